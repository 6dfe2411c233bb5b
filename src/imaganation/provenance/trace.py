"""From a row of the statistics, or from one image, to the votes, images, weights and pages."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from imaganation.errors import InputError
from imaganation.exclusions import Exclusions
from imaganation.faces import read_outcomes
from imaganation.imageset import read_index
from imaganation.provenance.chain import some
from imaganation.provenance.lineage import NO_PRIVATE_TABLE, Lineage
from imaganation.provenance.private import restore_private_tables
from imaganation.provenance.stored import LABELS, OUTCOMES, SET, VOTES, kind_of
from imaganation.study.steps import Step
from imaganation.votes import make_votes, read_labels, read_votes

ROW_ID = re.compile(r"r[0-9a-f]{7,8}")
SHORTEST_HASH = 12
Row = dict[str, Any]


@dataclass
class Trace:
    sections: dict[str, list[str]] = field(default_factory=dict)
    """Lines under their headings."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """The rows behind those lines, by file name."""


def trace(id: str) -> Trace:
    id, lineage = id.strip().removeprefix("#").lower(), Lineage()
    restore_private_tables()
    return _trace_row(lineage, id) if ROW_ID.fullmatch(id) else _trace_image(lineage, id)


def _trace_row(lineage: Lineage, id: str) -> Trace:
    step, path, row = _find_row(lineage, id)
    shown = [f"{name}: {_plain(value)}" for name, value in row.items() if name != "row"]
    found = Trace({f"Row {id}, in {path}": shown})
    before = lineage.before(step)
    sets = _sets_behind(lineage, [*before, step], row)
    images = _index(sets)
    found.sections["Images"] = [
        f"{name}: {(images['set'] == name).sum():,} in {path}" for name, path in sets.items()
    ]
    found.tables["images.csv"] = images
    _add_votes(found, [Path(path) for path in lineage.record(step.folder)["inputs"]], images, row)
    makers = [lineage.plan.maker(str(path)) for path in sets.values()]
    behind = {s.key: s for maker in makers for s in [*lineage.before(maker), maker]}
    found.sections["Weights"] = lineage.models(list(behind.values()))
    photographs = set(images["id"])
    for _, path in lineage.files([s for s in behind.values() if s.rule == "gather"], SET):
        photographs.update(read_index(path)["id"])
    _add_sources(found, lineage, list(behind.values()), photographs)
    return found


def _find_row(lineage: Lineage, id: str) -> tuple[Step, Path, Row]:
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
    if path.suffix == ".parquet" and "row" in pq.read_schema(path).names:
        yield from pq.read_table(path).to_pylist()
    elif path.suffix == ".csv":
        with path.open(encoding="utf-8", newline="") as file:
            yield from csv.DictReader(file)
    elif path.suffix == ".json":
        yield from _objects(json.loads(path.read_bytes()))


def _objects(value: Any) -> Iterator[Row]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for item in value if isinstance(value, list) else []:
        yield from _objects(item)


def _plain(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _sets_behind(lineage: Lineage, steps: list[Step], row: Row) -> dict[str, Path]:
    """The real set and those that the row names; or, with no arms, every set that was measured."""
    arms = next((s.inputs["arms"] for s in reversed(steps) if s.rule == "members"), None)
    if arms is None:
        read = {path for s in steps if not s.place.startswith("images/") for path in s.needs()}
        made = lineage.files([step for step in steps if not step.place.startswith("crawls/")], SET)
        return {step.place: path for step, path in made if read & {str(path), step.folder}}
    roles = {row.get("role", "generated")}
    if "images_shown" in row:
        roles = {"generated" if row.get("final") else "snapshot"}
    elif "control" in row:
        roles = {"degraded"}
    return {
        " ".join([arm["generator"], arm["role"], f"seed {arm['seed']}"])
        .removesuffix(" seed None")
        .replace(" generated", "")
        .replace("real real", "real"): Path(arm["images"])
        for arm in arms
        if arm["role"] == "real"
        or (
            arm["role"] in roles
            # These tables are about the real photographs alone.
            and not row.keys() & {"stage", "outcome"}
            and row.get("generator") in (None, arm["generator"])
            and row.get("seed") in (None, arm["seed"])
        )
    }


def _index(sets: dict[str, Path]) -> pd.DataFrame:
    parts = [
        read_index(path)[["id", "sha256"]].assign(set=name, file=str(path))
        for name, path in sets.items()
    ]
    empty = pd.DataFrame(columns=["id", "sha256", "set", "file"])
    return pd.concat(parts or [empty]).rename(columns={"sha256": "image"})


def _add_votes(found: Trace, paths: list[Path], images: pd.DataFrame, row: Row) -> None:
    """The votes and labels in `paths` on these images, for the row's questions and sources."""
    questions = {row[name] for name in ("question", "other_question") if name in row}
    named = ["source", "counted_by", "checked_by", "planted_by", "other"]
    sources = {row[name] for name in named if name in row}

    def about(table: pd.DataFrame) -> pd.DataFrame:
        table = table[table["question"].isin(questions or table["question"])]
        table = table[table["source"].isin(sources or table["source"])]
        return images[["set", "id", "image"]].merge(table, on="image")

    lines, cast = [], [about(make_votes([]))]
    for path in paths:
        if kind_of(path) == VOTES:
            cast.append(about(read_votes(path)))
            for (question, source), votes in cast[-1].groupby(["question", "source"]):
                count = len(votes.drop_duplicates(["image", "rater"]))
                raters = votes["rater"].nunique()
                by = f" by {raters:,} raters" * (raters > 1)
                lines.append(f"{question}, {source}: {count:,}{by} in {path}")
        elif kind_of(path) == LABELS:
            labels = found.tables["labels.csv"] = about(read_labels(path))
            found.sections[f"Labels, counted again from {path}"] = [
                f"{question}, {source}, {name}: "
                + ", ".join(f"{k} {n:,}" for k, n in sorted(part["label"].value_counts().items()))
                for (question, source, name), part in labels.groupby(["question", "source", "set"])
            ]
    found.sections["Votes"], found.tables["votes.csv"] = lines, pd.concat(cast)


def _add_sources(found: Trace, lineage: Lineage, steps: list[Step], ids: set[str]) -> None:
    lines, tables = [], []
    for step, table in lineage.sources(steps):
        if table is None:
            lines.append(f"{step.folder}: {NO_PRIVATE_TABLE}")
            continue
        tables.append(table[table["id"].isin(ids)].assign(source=step.folder))
        pages = sorted(set(tables[-1]["page"]) - {""})
        where = some(pages or [path for paths in step.supplied.values() for path in paths])
        if len(tables[-1]):
            lines.append(f"{step.folder}: {len(tables[-1]):,} from {where}")
    found.sections["Sources"] = lines
    if tables:
        found.tables["sources.private.csv"] = pd.concat(tables)


def _trace_image(lineage: Lineage, id: str) -> Trace:
    if Exclusions.read().has_id(id):
        raise InputError(f"{id}: this image is excluded; `imaganation forget` removes all of it.")
    sets = {str(p): p for _, p in lineage.files(lineage.steps, SET) if ".private" not in p.name}
    every = _index(sets)
    hit = every["id"] == id
    if len(id) >= SHORTEST_HASH:
        hit |= every["image"].str.startswith(id)
    # A photograph keeps its id from the crawl on, but two generators' samples share theirs.
    ids = {id} | {one for one in every["id"][hit] if re.fullmatch(r"[0-9a-f]{16}(-\d+)?", one)}
    hit |= every["id"].isin(ids)
    images = every[hit | every["image"].isin(every["image"][hit])]
    outcomes = [
        f"{row['site']}: {row['outcome']}"
        + (f" of {row['duplicate_of']}" if pd.notna(row["duplicate_of"]) else "")
        for _, path in lineage.files([s for s in lineage.steps if s.rule == "gather"], OUTCOMES)
        for row in read_outcomes(path).loc[lambda table: table["id"].isin(ids)].to_dict("records")
    ]
    if images.empty and not outcomes:
        raise InputError(
            f"{id}: no such image in the published study. Give an image's id or pixel hash, or a "
            "row id from the report, such as r1a2b3c4d."
        )
    rows = images[["id", "image", "file"]].to_numpy()
    found = Trace({"Images": [f"{one}  pixels {sha[:16]}  in {file}" for one, sha, file in rows]})
    found.tables["images.csv"], found.sections["Outcome"] = images.drop(columns="set"), outcomes
    merged = [step for step in lineage.steps if step.rule == "merge"]
    tables = [read_votes(path) for _, path in lineage.files(merged, VOTES)]
    votes = pd.concat([table[table["image"].isin(images["image"])] for table in tables])
    found.tables["votes.csv"] = votes = votes.drop_duplicates()
    found.sections["Votes"] = [
        f"{image[:16]}  {question}, {source}: "
        + ", ".join(f"{k} {n}" for k, n in sorted(cast["answer"].value_counts().items()))
        for (image, question, source), cast in votes.groupby(["image", "question", "source"])
    ]
    files = set(images["file"])
    makers = [lineage.plan.maker(file) for file in sorted(files)]
    drew = {lineage.plan.maker(path).key for maker in makers for path in maker.needs()}
    found.sections["Drawn by"] = lineage.models([s for s in lineage.steps if s.key in drew])
    trained = [step for step in lineage.steps if files & set(step.needs())]
    found.sections["Used to train"] = lineage.models(trained)
    _add_sources(found, lineage, lineage.steps if outcomes else makers, ids)
    if (private := found.tables.get("sources.private.csv")) is not None:
        for row in private.drop(columns=["id", "source"]).to_dict("records"):
            found.sections["Sources"] += [f"  {name}: {text}" for name, text in row.items() if text]
    return found
