"""Read a set file or a plain folder alike."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from imaganation.errors import InputError
from imaganation.folders import below, name_in, note_files, picture_files
from imaganation.imageset.arrays import NoImages, is_array
from imaganation.imageset.entry import Entry, content_id
from imaganation.imageset.packed import is_archive, is_packed, packed_notes, read_packed
from imaganation.imageset.pixels import CANNOT_OPEN, MAX_BYTES, TOO_MANY_BYTES, extension
from imaganation.imageset.store import read_index, read_set
from imaganation.names import EXTENSIONS, SPLIT, is_overview
from imaganation.tables import read_bytes

log = logging.getLogger(__name__)
# Beside archives that hold this many times as many, loose pictures are previews.
PREVIEWS = 5
SHARD_NUMBER = re.compile(r"(^|[-_.])((shard|part|data|chunk|batch)[-_]?)?\d+(-of-\d+.*)?$")


def read_images(source: str | PathLike[str]) -> Iterator[Entry]:
    """Each image of a set file, a folder or an archive, in a fixed order, one at a time."""
    path = Path(source)
    if is_packed(path):
        return _numbered(read_packed(path, path.name))
    if not path.is_dir():
        return read_set(path)
    if shards := shards_in(path):
        return _numbered(_of_shards(path, shards))
    return _numbered(entry for file in picture_files(path) for entry in _entries(path, file))


def read_notes(source: Path) -> Iterator[tuple[str, bytes]]:
    """The tables and captions in a folder or archive, named as its pictures' origins are."""
    yield from ((name_in(source, file), read_bytes(file)) for file in note_files(source))
    for archive, lead in (shards_in(source) if source.is_dir() else {source: ""}).items():
        yield from packed_notes(archive, lead)


def count_images(source: Path) -> int:
    """About how many samples it holds, by their names alone where they are loose."""
    files = list(picture_files(source)) if source.is_dir() else []
    names = [below(source, file) for file in files if EXTENSIONS.search(file.name.lower())]
    if not names or any(map(is_packed, files)):
        names = [entry.origin or "" for entry in read_images(source) if extension(entry.data)]
    return sum(not is_overview(name) for name in names) or len(names)


def shards_in(folder: Path) -> dict[Path, str]:
    """The archives that hold a folder's pictures, each with the start of its origins."""
    files = list(picture_files(folder))
    archives = [file for file in files if is_archive(file) or _is_cut_short(file)]
    if not archives:
        return {}
    shards = {file: _lead(below(folder, file)) * (len(archives) > 1) for file in archives}
    loose = {
        entry.id: entry.origin or ""
        for file in files
        if file not in shards
        for entry in _entries(folder, file)
        if extension(entry.data)
    }
    if not loose:
        return shards
    packed = {entry.id for entry in _of_shards(folder, shards) if extension(entry.data)}
    if packed <= loose.keys():
        return {}
    if len(packed) < PREVIEWS * len(own := [loose[id] for id in loose if id not in packed]):
        raise InputError(
            f"{folder}: holds loose pictures, such as {own[0]}, and others in archives, such as "
            f"{below(folder, archives[0])}. Unpack the archives, or move one kind out."
        )
    if own:
        log.warning(
            "%s: only the archives were read. These loose pictures beside them were ignored: %s.",
            folder,
            ", ".join(own[:5]),
        )
    return shards


def _is_cut_short(file: Path) -> bool:
    if file.suffix.lower() != ".parquet" or not file.is_file():
        return False
    with file.open("rb") as opened:
        opened.seek(max(file.stat().st_size - 4, 0))
        return opened.read() != b"PAR1"


def _lead(name: str) -> str:
    """An archive stands for a folder of its name, unless that only numbers it."""
    folder, _, file = name.rpartition("/")
    stem = re.sub(r"(\.tar)?\.\w+$", "", file)
    bare = SHARD_NUMBER.sub("", stem)
    return "/".join(filter(None, [folder, bare if bare == stem or SPLIT.fullmatch(bare) else ""]))


def _of_shards(folder: Path, shards: dict[Path, str]) -> Iterator[Entry]:
    for file, lead in shards.items():
        yield from read_packed(file, name_in(folder, file), lead)


def _numbered(entries: Iterable[Entry]) -> Iterator[Entry]:
    copies: Counter[str] = Counter()
    for entry in entries:
        copies[entry.id] += 1
        yield replace(entry, id=f"{entry.id}-{copies[entry.id]}") if copies[entry.id] > 1 else entry


def _entries(folder: Path, file: Path) -> Iterator[Entry]:
    if is_array(file):
        with suppress(NoImages):
            yield from read_packed(file, name_in(folder, file))
            return
    data, fault = _read_file(file)
    id = content_id(os.fsencode(below(folder, file)) if fault else data)
    yield Entry(id, data, origin=name_in(folder, file), fault=fault)


def _read_file(file: Path) -> tuple[bytes, str | None]:
    """One bad file is a counted reason, and must not end the reading of its folder."""
    try:
        if not file.is_file():
            return b"", CANNOT_OPEN
        if file.stat().st_size > MAX_BYTES:
            return b"", TOO_MANY_BYTES
        return file.read_bytes(), None
    except OSError:
        return b"", CANNOT_OPEN


def read_array(path: Path, size: int) -> NDArray[np.uint8]:
    """A set of square crops as one (images, size, size, 3) array, with no second copy."""
    array = np.empty((len(read_index(path)), size, size, 3), np.uint8)
    for row, entry in enumerate(read_set(path)):
        array[row] = np.asarray(entry.image().resize((size, size), Image.Resampling.LANCZOS))
    return array
