"""Read a set file or a plain folder alike."""

from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from imaganation.folders import image_files
from imaganation.imageset.entry import Entry, content_id
from imaganation.imageset.store import read_index, read_set


def read_images(source: str | PathLike[str]) -> Iterator[Entry]:
    """Each image of a set file or a folder, in a fixed order, one at a time."""
    path = Path(source)
    return read_folder(path) if path.is_dir() else read_set(path)


def read_folder(folder: Path) -> Iterator[Entry]:
    copies: Counter[str] = Counter()
    for file in image_files(folder):
        data = file.read_bytes()
        id = content_id(data)
        copies[id] += 1
        origin = file.relative_to(folder).as_posix()
        yield Entry(id if copies[id] == 1 else f"{id}-{copies[id]}", data, origin=origin)


def read_array(path: Path, size: int) -> NDArray[np.uint8]:
    """A set of square crops as one (images, size, size, 3) array, with no second copy."""
    array = np.empty((len(read_index(path)), size, size, 3), np.uint8)
    for row, entry in enumerate(read_set(path)):
        array[row] = entry.image().resize((size, size), Image.Resampling.LANCZOS)
    return array
