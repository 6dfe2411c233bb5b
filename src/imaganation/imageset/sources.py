"""Read a set file or a plain folder alike."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from imaganation.folders import below, name_in, picture_files
from imaganation.imageset.arrays import NoImages, is_array
from imaganation.imageset.entry import Entry, content_id
from imaganation.imageset.packed import is_archive, is_packed, read_packed
from imaganation.imageset.pixels import CANNOT_OPEN, MAX_BYTES, TOO_MANY_BYTES
from imaganation.imageset.store import read_index, read_set


def read_images(source: str | PathLike[str]) -> Iterator[Entry]:
    """Each image of a set file, a folder or an archive, in a fixed order, one at a time."""
    path = Path(source)
    if is_packed(path):
        return _numbered(read_packed(path, path.name))
    return read_folder(path) if path.is_dir() else read_set(path)


def read_folder(folder: Path) -> Iterator[Entry]:
    # Beside loose pictures, an archive is more likely a copy of them than a shard.
    if holds_shards(folder):
        files = picture_files(folder)
        return _numbered(e for file in files for e in read_packed(file, name_in(folder, file)))
    return _numbered(entry for file in picture_files(folder) for entry in _entries(folder, file))


def count_images(source: Path) -> int:
    files = list(picture_files(source)) if source.is_dir() else []
    if files and not any(is_archive(file) or is_array(file) for file in files):
        return len(files)
    return sum(1 for _ in read_images(source))


def holds_shards(folder: Path) -> bool:
    return all(map(is_archive, picture_files(folder)))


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
