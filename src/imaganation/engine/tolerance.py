"""How far a result may move when another processor, thread count or library computes it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import ArrayLike
from PIL import Image

from imaganation.engine.declare import Trait, has
from imaganation.engine.stored import SET, Record, kind_of
from imaganation.imageset import read_images

# Of the largest element: a vector's small elements carry the rounding of its large ones. In 8
# bits, an input that tips over to the next level moves them by up to a fiftieth.
VECTORS = 3e-2
PIXEL_LEVELS = 2
DECIMAL = re.compile(r"(?<![\w.])(-?\d+(?:\.\d+(?:e[-+]?\d+)?|e-\d+))(?![\w.])")


@dataclass(frozen=True)
class Tolerance:
    relative: float
    absolute: float

    def allows(self, old: ArrayLike, new: ArrayLike) -> bool:
        return np.allclose(new, old, self.relative, self.absolute, equal_nan=True)


# What comes from pixels is computed in single precision.
MEASURED = Tolerance(1e-4, 1e-6)
STATISTICS = Tolerance(1e-4, 1e-12)
# Adversarial training magnifies a rounding error until the weights have nothing in common, so only
# the first line of losses is compared.
TRAINING = Tolerance(0.05, 0.05)


def tolerance_of(record: Record) -> Tolerance:
    if has(record, Trait.MODEL):
        return TRAINING
    return STATISTICS if has(record, Trait.TABLES) else MEASURED


def is_repeatable(name: str) -> bool:
    """vl-convert writes a PDF's fonts in any order. The SVG that it is made from does repeat."""
    return not name.endswith(".pdf")


def is_comparable(name: str, tolerance: Tolerance) -> bool:
    if tolerance is TRAINING:
        return name == "losses.csv"
    return Path(name).suffix in (".parquet", ".csv", ".json", ".png")


def departure(old: Path, new: Path, tolerance: Tolerance = MEASURED) -> str | None:
    """What in `new` lies beyond the tolerance, if anything."""
    if kind_of(old) == SET:
        return next(_in_sets(old, new), None)
    if old.suffix == ".parquet":
        return next(_in_tables(pq.read_table(old), pq.read_table(new), tolerance), None)
    if old.suffix == ".png":
        with Image.open(old) as first, Image.open(new) as second:
            return None if _alike(first, second) else "its pixels differ"
    count = 2 if tolerance is TRAINING else None
    lines = [path.read_text("utf-8", "replace").splitlines()[:count] for path in (old, new)]
    return next(_in_lines(lines[0], lines[1], tolerance), None)


def _alike(old: Image.Image, new: Image.Image) -> bool:
    first, second = (np.asarray(image.convert("RGB"), np.int16) for image in (old, new))
    return first.shape == second.shape and np.abs(first - second).max() <= PIXEL_LEVELS


def _in_sets(old: Path, new: Path) -> Iterator[str]:
    for first, second in zip_longest(read_images(old), read_images(new)):
        if not first or not second or first.id != second.id:
            yield "it holds other images"
        elif first.sha256 != second.sha256 and not _alike(first.image(), second.image()):
            yield f"image {first.id} differs by more than {PIXEL_LEVELS} levels"


def _in_tables(old: pa.Table, new: pa.Table, tolerance: Tolerance) -> Iterator[str]:
    if old.column_names != new.column_names or len(old) != len(new):
        yield "it has other rows or columns"
        return
    for name in old.column_names:
        first, second = old[name], new[name]
        if pa.types.is_floating(first.type) and pa.types.is_floating(second.type):
            same = tolerance.allows(first.to_numpy(), second.to_numpy())
        elif pa.types.is_floating(getattr(first.type, "value_type", pa.null())):
            then, now = (column.combine_chunks().flatten().to_numpy() for column in (first, second))
            limit = VECTORS * np.abs(then).max(initial=0)
            same = then.shape == now.shape and np.allclose(now, then, 0, limit)
        else:
            same = first.to_pylist() == second.to_pylist()
        if not same:
            yield f"column {name} differs"


def _in_lines(old: list[str], new: list[str], tolerance: Tolerance) -> Iterator[str]:
    """Decimal numbers may move. Counts, names and verdicts may not."""
    for number, pair in enumerate(zip_longest(old, new, fillvalue=""), 1):
        first, second = map(DECIMAL.split, pair)
        if first[::2] != second[::2] or not tolerance.allows(
            [float(text) for text in first[1::2]], [float(text) for text in second[1::2]]
        ):
            yield f"line {number} differs"
