"""Find crops that come from one photograph.

This compares pixels, not people: two photographs of one person are not copies. Coarse sketches
propose a few pairs per crop, and each pair is then laid one over the other and compared closely.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from imaganation.imageset import Entry

SIDE = 64
INNER = (8, 8, 56, 56)  # Further out, a tighter copy of the photograph has only filling.
SKETCH = 6
SKETCH_LENGTH = SKETCH * SKETCH * 3
SKETCH_RADIUS = 12.0  # root mean square, in grey levels
TREES, LEAF = 12, 128
CHUNK = 4096
# What is left after laying a copy over its original, as shares of the crop's fine detail.
TYPICAL_MISFIT, WORST_MISFIT = 0.12, 0.3
COLOUR_MISFIT = 5.0  # grey levels

Sketches = NDArray[np.uint8]
Rows = NDArray[np.intp]


def sketch(crop: Image.Image) -> Sketches:
    return np.asarray(crop.resize((SKETCH, SKETCH), Image.Resampling.BILINEAR, INNER)).ravel()


def group_copies(sketches: Sketches, load: Callable[[int], Image.Image]) -> Rows:
    """For each row, the first row that shows the same photograph. Takes O(n log n) time."""
    first = np.arange(len(sketches))

    def root(row: int) -> int:
        while first[row] != row:
            first[row] = first[first[row]]
            row = first[row]
        return row

    tried = np.full(len(sketches), -1)
    rows = np.arange(len(sketches))
    # Two copies can be each other's nearest and hide a third, so the survivors go round again.
    while len(rows) > 1:
        for row, other in _nearest(sketches, rows):
            low, high = sorted((root(row), root(other)))
            known = low == high or tried[row] == other or tried[other] == row
            tried[row] = other
            if not known and same_photograph(load(min(row, other)), load(max(row, other))):
                first[high] = low
        survivors = rows[first[rows] == rows]
        if len(survivors) == len(rows):
            break
        rows = survivors
    return np.array([root(row) for row in range(len(first))], np.intp)


def copies_among(
    crops: Mapping[str, Image.Image], entries: Iterable[Entry]
) -> Iterator[tuple[str, Entry]]:
    """Each entry that shows the same photograph as one of `crops`, after that one's name."""
    names = list(crops)
    known = [crops[name].resize((SIDE, SIDE), Image.Resampling.LANCZOS) for name in names]
    sketches = np.array([sketch(crop) for crop in known], np.float32)
    for entry in entries if crops else ():
        crop = entry.image().resize((SIDE, SIDE), Image.Resampling.LANCZOS)
        distances = ((sketches - sketch(crop)) ** 2).mean(axis=1)
        at = int(distances.argmin())
        if distances[at] <= SKETCH_RADIUS**2 and same_photograph(known[at], crop):
            yield names[at], entry


def _nearest(sketches: Sketches, rows: Rows) -> Iterator[tuple[int, int]]:
    """Each row with its nearest neighbour within the radius, as a random forest finds it."""
    best = np.full(len(sketches), SKETCH_RADIUS**2 * SKETCH_LENGTH)
    neighbour = np.full(len(sketches), -1)
    random = np.random.RandomState(0)  # Unlike Generator, its stream is fixed across releases.
    for _ in range(TREES if len(rows) > LEAF else 1):
        for leaf in _leaves(sketches, rows, random):
            # Whole numbers this small are exact in float32, so every BLAS gives the same result.
            points = sketches[leaf].astype(np.float32) - 128
            products = points @ points.T
            distances = products.diagonal() + products.diagonal()[:, None] - 2 * products
            np.fill_diagonal(distances, np.inf)
            least = distances.min(axis=1)
            closer = least < best[leaf]
            best[leaf[closer]] = least[closer]
            neighbour[leaf[closer]] = leaf[distances.argmin(axis=1)[closer]]
    return ((int(row), int(neighbour[row])) for row in np.flatnonzero(neighbour >= 0))


def _leaves(sketches: Sketches, rows: Rows, random: np.random.RandomState) -> Iterator[Rows]:
    """Halve the rows along random directions. Leaves stay small however alike the faces are."""
    if len(rows) <= LEAF:
        yield rows
        return
    a, b = sketches[rows[random.randint(len(rows), size=2)]].astype(np.float32)
    along = [sketches[rows[at : at + CHUNK]] @ (a - b) for at in range(0, len(rows), CHUNK)]
    for half in np.array_split(rows[np.argsort(np.concatenate(along), kind="stable")], 2):
        yield from _leaves(sketches, half, random)


def same_photograph(a: Image.Image, b: Image.Image) -> bool:
    if a.tobytes() == b.tobytes():
        return True
    typical, worst, colour = misfit(a, b)
    return typical < TYPICAL_MISFIT and worst < WORST_MISFIT and colour < COLOUR_MISFIT


def misfit(a: Image.Image, b: Image.Image) -> tuple[float, float, float]:
    """How unlike two crops remain once `b` is moved onto `a`: overall, at worst, and in colour."""
    a, b = (crop.filter(ImageFilter.GaussianBlur(1)) for crop in (a, b))
    moved = _lay_over(a, b)
    ours, theirs = np.asarray(a.crop(INNER), float), np.asarray(moved, float)
    exposure = np.clip(ours.mean() / (theirs.mean() + 1e-9), 0.9, 1.1)
    colour = float(np.sqrt(np.mean((ours - exposure * theirs) ** 2)))
    fine_a, fine_b = _fine(ours), _fine(theirs)
    detail = np.sqrt(np.mean(fine_a**2) + np.mean(fine_b**2)) + 1e-9
    gain = np.vdot(fine_a, fine_b) / (np.vdot(fine_b, fine_b) + 1e-9)
    squares = (fine_a - np.clip(gain, 0.7, 1.4) * fine_b) ** 2
    blocks = squares.reshape(8, 6, 8, 6).mean(axis=(1, 3))
    return float(np.sqrt(squares.mean()) / detail), float(np.sqrt(blocks.max()) / detail), colour


def _fine(pixels: NDArray[np.float64]) -> NDArray[np.float64]:
    """Edges and texture, without the broad shading that all faces share."""
    grey = Image.fromarray(pixels.mean(axis=2).astype(np.float32))
    broad = grey.reduce(6).resize(grey.size, Image.Resampling.BICUBIC)
    return np.asarray(grey, float) - np.asarray(broad, float)


def _lay_over(a: Image.Image, b: Image.Image) -> Image.Image:
    """The inner part of `b`, shifted, turned and scaled to fit `a` (Lucas and Kanade, 1981).

    Landmarks move by a pixel or two between copies, which is more than faces differ by.
    """
    target, source = np.asarray(a.crop(INNER).convert("F"), float), b.convert("F")
    size = target.shape
    dy, dx = np.gradient(target)
    y, x = np.indices(size) + 0.5
    effects = np.stack([dx * x + dy * y, dy * x - dx * y, dx, dy, target, np.ones(size)])
    effects = effects.reshape(6, -1)
    solve = np.linalg.pinv(effects @ effects.T) @ effects
    scale, shift = 1 + 0j, complex(*INNER[:2])
    for _ in range(12):
        matrix = (scale.real, -scale.imag, shift.real, scale.imag, scale.real, shift.imag)
        moved = source.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
        step = solve @ (target - np.asarray(moved)).ravel()
        if np.abs(step[:4] * (SIDE, SIDE, 1, 1)).max() < 0.03 or abs(scale - 1) > 0.2:
            break
        scale, shift = scale * complex(1 + step[0], step[1]), shift + scale * complex(*step[2:4])
    return b.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC)
