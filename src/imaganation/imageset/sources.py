"""Read a set file or a plain folder alike."""

import os
from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from imaganation.folders import iter_image_files
from imaganation.imageset.entry import Entry, content_id
from imaganation.imageset.pixels import CANNOT_OPEN, MAX_BYTES, TOO_MANY_BYTES
from imaganation.imageset.store import read_index, read_set


def read_images(source: str | PathLike[str]) -> Iterator[Entry]:
    """Each image of a set file or a folder, in a fixed order, one at a time."""
    path = Path(source)
    return read_folder(path) if path.is_dir() else read_set(path)


def read_folder(folder: Path) -> Iterator[Entry]:
    copies: Counter[str] = Counter()
    for file in iter_image_files(folder):
        name = os.fsencode(file.relative_to(folder).as_posix())
        data, fault = _read_file(file)
        id = content_id(name if fault else data)
        copies[id] += 1
        if copies[id] > 1:
            id = f"{id}-{copies[id]}"
        yield Entry(id, data, origin=name.decode(errors="replace"), fault=fault)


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
