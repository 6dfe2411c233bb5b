"""Long work in parts, which outlive a kill and which several jobs can share."""

import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

PART = 512
Shard = tuple[int, int]
"""This job's number from 0, and how many jobs share the work."""
Row = tuple[Any, ...]
EarlierRows = Callable[[Sequence[str], Collection[str]], dict[str, Row]]
"""Given columns, and values of the first: the rows that earlier jobs worked out, by that value."""


class Parts:
    """A file for each `PART` rows, in `work/` beside `out`. `name` stands for what they hold."""

    def __init__(self, out: Path, name: str, count: int) -> None:
        self._folder = out.parent / "work" / name
        starts = range(0, count, PART)
        self.rows = {self._folder / f"{at}.parquet": range(count)[at : at + PART] for at in starts}

    def missing(self, shard: Shard | None) -> Iterator[tuple[Path, range]]:
        first, step = shard or (0, 1)
        return (part for part in list(self.rows.items())[first::step] if not part[0].exists())

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        with suppress(OSError):
            self._folder.parent.rmdir()
