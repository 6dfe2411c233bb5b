"""Find a row of the statistics by its id, and the images that it is about."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from imaganation.errors import InputError
from imaganation.provenance.lineage import Lineage
from imaganation.provenance.stored import SET, kind_of
from imaganation.study.steps import Made, Step

Row = dict[str, Any]
# The published paper's counts, and the study's settings.
WITHOUT_IMAGES = ("paper", "settings")


def find_row(lineage: Lineage, id: str) -> tuple[Step, Path, Row]:
    """The step and the file that hold the row, and its filled cells."""
    for step in (step for step in reversed(lineage.steps) if step.place.startswith("stats/")):
        # Parquet first, since a CSV file guards its text against spreadsheets.
        names = sorted(lineage.record(step.folder)["outputs"], key=lambda n: ".parquet" not in n)
        for path in (Path(step / name) for name in names):
            if row := next((row for row in _rows(path) if row.get("row") == id), None):
                twin = Path(step / f"{path.stem}.csv")
                filled = {k: v for k, v in row.items() if v not in (None, "") and v == v}
                return step, twin if twin.exists() else path, filled
    raise InputError(f"{id}: no such row in the published statistics. Is it from an older report?")


def _rows(path: Path) -> Iterator[Row]:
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


def _objects(value: Any) -> Iterator[Row]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for item in value if isinstance(value, list) else []:
        yield from _objects(item)


def sets_behind(lineage: Lineage, step: Step, row: Row) -> list[Path]:
    """The sets that the row counts or measures."""
    maker = lineage.plan.maker
    if step.rule == "compare_pairs":
        paths = [maker(step.inputs["pairs"]) / "images.parquet"]
    elif step.rule == "compare_tones":
        tables = [step.inputs["real"], *step.inputs["generated"].get(row.get("generator"), [])]
        paths = [maker(table).inputs["images"] for table in tables]
    elif step.rule == "summarise_experiment":
        paths = [Made(path) for table in step.needs() for path in _of_experiment(maker(table), row)]
    else:
        members = step if "arms" in step.inputs else maker(step.inputs["members"])
        paths = [arm["images"] for arm in members.inputs["arms"] if _is_about(row, arm)]
    return [path for path in map(Path, dict.fromkeys(paths)) if kind_of(path) == SET]


def _is_about(row: Row, arm: dict[str, Any]) -> bool:
    if arm["role"] == "real":
        return True
    role = row.get("role", "generated")
    if "images_shown" in row:
        role = "generated" if row.get("final") else "snapshot"
    elif "control" in row:
        role = "degraded"
    return (
        arm["role"] == role
        and row.get("generator") == arm["generator"]
        and row.get("seed") in (None, arm["seed"])
    )


def _of_experiment(measured: Step, row: Row) -> Iterator[str]:
    if "trials" not in measured.inputs:
        # Classifiers learn from the pool, and from samples under some conditions.
        yield from (measured.inputs["unseen"], measured.inputs["pool"])
        samples = measured.inputs["generated"].items()
        yield from (path for name, path in samples if row["condition"].endswith(name))
        return
    for trial in measured.inputs["trials"]:
        condition, earlier = trial["condition"], trial["arm"]["role"] == "snapshot"
        same = all(row.get(name) == condition[name] for name in condition.keys() - {"images_shown"})
        if same and earlier == ("images_shown" in row):
            yield from (trial["source"], trial["arm"]["images"])
