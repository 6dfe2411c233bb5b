"""The outcomes table: a row for every input, saying that it was kept or why it was not.

It holds no pixels, names or addresses.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from imaganation.faces.rows import GROUP_ROWS, write_rows
from imaganation.parquet import open_stamped, read_frame, stamp

KIND, VERSION = "outcomes table", 1

KEPT = "kept"
NO_FACE = "no face"
GROUP = "group photo"
PLACEHOLDER = "placeholder"
DUPLICATE = "duplicate"
EXCLUDED = "excluded"


@dataclass(frozen=True)
class Outcome:
    """`outcome` is one of the words above, or the reason why the file could not be decoded."""

    id: str
    outcome: str
    site: str | None = None
    duplicate_of: str | None = None
    faces: int = 0
    detector: str | None = None
    face_width: float | None = None
    filled: float | None = None


SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "outcome": pa.string(),
        "site": pa.string(),
        "duplicate_of": pa.string(),
        "faces": pa.int64(),
        "detector": pa.string(),
        "face_width": pa.float64(),
        "filled": pa.float64(),
    },
    metadata=stamp(KIND, VERSION),
)


@contextmanager
def write_outcomes(path: Path) -> Iterator[Callable[[Outcome], None]]:
    with write_rows(path, SCHEMA) as add:
        yield lambda outcome: add(vars(outcome))


def iter_outcomes(path: Path) -> Iterator[Outcome]:
    for batch in open_stamped(path, KIND, VERSION)[0].iter_batches(GROUP_ROWS, use_threads=False):
        yield from (Outcome(**row) for row in batch.to_pylist())


def read_outcomes(path: Path) -> pd.DataFrame:
    return read_frame(path, KIND, VERSION)
