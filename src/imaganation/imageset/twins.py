"""The same sample as another processor or a GPU rounds it, which gives it another pixel hash."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from imaganation.imageset.sources import read_images
from imaganation.imageset.store import read_index

# The most that any value differs by, of 255.
LEVELS = 2


def twins(images: Collection[str], earlier: Iterable[Path], sets: Sequence[Path]) -> dict[str, str]:
    """For those pixel hashes that only an `earlier` set holds, the same picture's in `sets`."""
    loose = set(images).difference(*(read_index(path)["sha256"] for path in sets))
    pictures: dict[str, Image.Image] = {}
    for path in earlier if loose else []:
        if held := loose.intersection(read_index(path)["sha256"]) - pictures.keys():
            kept = (entry for entry in read_images(path) if entry.sha256 in held and entry.data)
            pictures |= {str(entry.sha256): entry.image() for entry in kept}
    if not pictures:
        return {}
    hashes, found = list(pictures), dict[str, str]()
    tree = KDTree([_sketch(picture) for picture in pictures.values()])
    for entry in (entry for path in sets for entry in read_images(path)):
        image = entry.image()
        for at in tree.query_ball_point(_sketch(image), LEVELS + 1, p=np.inf):
            other = pictures[hashes[at]]
            if other.size == image.size and np.abs(np.asarray(other, int) - image).max() <= LEVELS:
                found.setdefault(hashes[at], str(entry.sha256))
    return found


def _sketch(image: Image.Image) -> np.ndarray:
    return np.asarray(image.resize((3, 3), Image.Resampling.BOX), float).ravel()
