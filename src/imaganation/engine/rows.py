"""Find a row of the statistics by its id, and the images that it is about."""

import csv
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from imaganation.engine.declare import DECLARED
from imaganation.engine.lineage import Lineage
from imaganation.engine.plan import Step
from imaganation.engine.stored import SET, kind_of
from imaganation.errors import InputError

# The filled cells of a row, by their columns.
Cells = Mapping[str, Any]
# The published paper's counts, and the study's settings.
WITHOUT_IMAGES = ("paper", "settings")


def find_row(lineage: Lineage, id: str) -> tuple[Step, Path, Cells]:
    """The step and the file that hold the row, and its filled cells."""
    for step in (step for step in reversed(lineage.steps) if step.place.startswith("stats/")):
        # Parquet first, since a CSV file guards its text against spreadsheets.
        names = sorted(lineage.record(step.folder)["outputs"], key=lambda n: ".parquet" not in n)
        for path in filter(Path.exists, (Path(step / name) for name in names)):
            if row := next((row for row in _rows(path) if row.get("row") == id), None):
                twin = Path(step / f"{path.stem}.csv")
                filled = {k: v for k, v in row.items() if v not in (None, "") and v == v}
                return step, twin if twin.exists() else path, filled
    raise InputError(f"{id}: no such row in the published statistics. Is it from an older report?")


def _rows(path: Path) -> Iterator[Cells]:
    if kind_of(path) and "row" in pq.read_schema(path).names:
        yield from pq.read_table(path).to_pylist()
    elif path.suffix == ".csv":
        with path.open(encoding="utf-8", newline="") as file:
            yield from csv.DictReader(file)
    elif path.suffix == ".json":
        try:
            yield from _objects(json.loads(path.read_bytes()))
        except ValueError:
            raise InputError(f"{path}: cannot be read. Try `imaganation verify`.") from None


def _objects(value: Any) -> Iterator[Cells]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for item in value if isinstance(value, list) else []:
        yield from _objects(item)


def sets_behind(lineage: Lineage, step: Step, row: Cells) -> list[Path]:
    """The sets that the row counts or measures."""
    behind = DECLARED[step.rule].sets_behind
    paths = map(Path, dict.fromkeys(behind(lineage.plan, step, row) if behind else []))
    return [path for path in paths if kind_of(path) == SET]
