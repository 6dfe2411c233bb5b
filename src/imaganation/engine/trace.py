"""From a row of the statistics, or from one image, to the votes, images, weights and pages."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from imaganation.engine.aliases import unaliased
from imaganation.engine.chain import some
from imaganation.engine.declare import Trait, has
from imaganation.engine.lineage import NO_PRIVATE_TABLE, Lineage
from imaganation.engine.origins import ID_LENGTH
from imaganation.engine.plan import Step
from imaganation.engine.private import restore_private_tables
from imaganation.engine.rows import WITHOUT_IMAGES, Cells, find_row, sets_behind
from imaganation.engine.stored import LABELS, SET, VOTES, kind_of
from imaganation.errors import InputError
from imaganation.exclusions import Exclusions
from imaganation.imageset import read_index, read_members
from imaganation.votes import make_votes, read_labels, read_votes

ROW_ID = re.compile(r"r[0-9a-f]{7,8}")
SHORTEST_HASH = 12


@dataclass
class Trace:
    sections: dict[str, list[str]] = field(default_factory=dict)
    """Lines under their headings."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """The rows behind those lines, by file name."""


def trace(id: str) -> Trace:
    id, lineage = id.strip().removeprefix("#").lower(), Lineage()
    restore_private_tables()
    if ROW_ID.fullmatch(id):
        return _trace_row(lineage, id)
    if lineage.bundled:
        raise InputError(f"{id}: a bundle holds no image. Give a row id, such as r1a2b3c4d.")
    return _trace_image(lineage, id)


def _trace_row(lineage: Lineage, id: str) -> Trace:
    step, path, row = find_row(lineage, id)
    shown = [f"{name}: {_plain(value)}" for name, value in row.items() if name != "row"]
    found = Trace({f"Cells {id}, in {path}": shown})
    if path.stem in WITHOUT_IMAGES:
        found.sections["Images"] = ["None: this row was not measured in this study."]
        return found
    record = lineage.record(step.folder)
    made_by = f"{step.rule} (imaganation {record['imaganation']}, code {step.code[:12]})"
    if git := record.get("git"):
        made_by += f" at commit {git['commit'][:12]}" + ", with uncommitted edits," * git["edited"]
    found.sections[f"Computed by {made_by} from"] = list(step.needs())
    _add_arithmetic(found, path.parent / "data" / "arithmetic.parquet", path.stem, row)
    if lineage.bundled:
        return _from_members(found, lineage, step, row)
    makers = {path: lineage.plan.maker(str(path)) for path in sets_behind(lineage, step, row)}
    images = _index({path: maker.place.removeprefix("images/") for path, maker in makers.items()})
    # A set of snapshots holds samples from each of them.
    images = images[images["images_shown"].isin([-1, row.get("images_shown")])]
    if "prompt" in row and "members" in step.inputs:
        members = read_members(Path(step.inputs["members"], "members.parquet"))
        own = members[members["prompt"] == row["prompt"]]
        images = images[images["id"].isin(own[own["generator"].isin(_sets_of(row))]["id"])]
    found.tables["images.csv"] = images = images.drop(columns=["images_shown", "prompt"])
    sizes = images.groupby(["set", "file"], sort=False).size()
    found.sections["Images"] = [f"{name}: {n:,} in {file}" for (name, file), n in sizes.items()]
    if not row.keys() & {"quantity", "outcome"}:
        _add_votes(found, _tables_read(lineage, step), images, row)
    earlier = {s.key for maker in makers.values() for s in [*lineage.before(maker), maker]}
    behind = [other for other in lineage.steps if other.key in earlier]
    found.sections["Weights"] = lineage.models(behind)
    _add_sources(found, lineage, behind, _photographs(lineage, behind, images, row))
    return found


def _add_arithmetic(found: Trace, path: Path, table: str, row: Cells) -> None:
    if table != "comparison" or not path.exists():
        return
    lines = pd.read_parquet(path)
    for name in row.keys() & {"generator", "source", "question", "class", "prompt"} & {*lines}:
        lines = lines[lines[name] == row[name]]
    found.tables["arithmetic.csv"] = lines = lines[["what", "sum", "value"]]
    found.sections["Arithmetic"] = [
        f"{what}: {f'{sum_} = ' * bool(sum_)}{value:.6g}" for what, sum_, value in lines.to_numpy()
    ]


def _from_members(found: Trace, lineage: Lineage, step: Step, row: Cells) -> Trace:
    """In a bundle, the table of members stands in for the sets."""
    found.sections["Weights"] = lineage.models(
        [one for one in lineage.before(step) if row.get("generator") in one.place.split("/")]
    )
    if "members" in step.inputs:
        table = read_members(Path(step.inputs["members"], "members.parquet"))
        own = table["generator"].isin([row.get("generator"), row.get("other")])
        table = table[(table["role"] == "real") | (own & (table["role"] == "generated"))]
        table = table[table["prompt"] == row["prompt"]] if "prompt" in row else table
        names = table["generator"] + ("/seed-" + table["seed"].astype("str")).fillna("")
        images = found.tables["images.csv"] = table[["id", "image"]].assign(set=names)
        sizes = images.groupby("set", sort=False).size()
        found.sections["Images, by their aliases"] = [f"{s}: {n:,}" for s, n in sizes.items()]
        _add_votes(found, _tables_read(lineage, step), images, row)
    return found


def _sets_of(row: Cells) -> list[object]:
    return ["real", row.get("generator"), row.get("other")]


def _plain(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _tables_read(lineage: Lineage, step: Step) -> list[Path]:
    """What the step read, or, if it only sums up others, what those read."""
    for readers in [step], map(lineage.plan.maker, step.needs()):
        read = (path for reader in readers for path in lineage.record(reader.folder)["inputs"])
        if {VOTES, LABELS} & set(map(kind_of, paths := list(map(Path, dict.fromkeys(read))))):
            break
    return paths


def _photographs(lineage: Lineage, steps: list[Step], images: pd.DataFrame, row: Cells) -> set[str]:
    """Those that the row counts, and those that its generators learnt from."""
    if row.keys() & {"outcome", "stage"}:
        table = pd.concat(lineage.outcomes(steps) or [images])
        for name in row.keys() & {"site", "outcome"}:
            table = table[table[name] == row[name]]
        return set(table["id"].str[:ID_LENGTH])
    models = [record for step in steps if has(record := lineage.record(step.folder), Trait.MODEL)]
    read = {Path(path) for record in models for path in record["inputs"]}
    ids = [images["id"], *(read_index(path)["id"] for path in read if kind_of(path) == SET)]
    return set(pd.concat(ids).str[:ID_LENGTH])


def _index(sets: dict[Path, str]) -> pd.DataFrame:
    """Every image of the sets, which are given with their names."""
    columns = ["id", "sha256", "images_shown", "prompt"]
    parts = [
        read_index(path).reindex(columns=columns, fill_value=-1).assign(set=name, file=str(path))
        for path, name in sets.items()
    ]
    empty = pd.DataFrame(columns=[*columns, "set", "file"])
    return pd.concat(parts or [empty], ignore_index=True).rename(columns={"sha256": "image"})


def _add_votes(found: Trace, paths: list[Path], images: pd.DataFrame, row: Cells) -> None:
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
        if count := tables[-1]["id"].nunique():
            lines.append(f"{step.folder}: {count:,} from {where}")
    found.sections["Sources"] = lines
    if tables:
        found.tables["sources.private.csv"] = pd.concat(tables).fillna("")


def _trace_image(lineage: Lineage, id: str) -> Trace:
    if Exclusions.read().has_id(id):
        raise InputError(f"{id}: this image is excluded; `imaganation forget` removes all of it.")
    sets = {p: str(p) for _, p in lineage.files(lineage.steps, SET) if ".private" not in p.name}
    every = _index(sets).drop(columns="images_shown")
    id = unaliased(id, {*every["id"], *every["image"]})
    hit = every["id"] == id
    if len(id) >= SHORTEST_HASH:
        hit |= every["image"].str.startswith(id)
    # A photograph keeps its id from the crawl on, but two generators' samples share theirs.
    photograph = every["id"].str.extract(rf"^([0-9a-f]{{{ID_LENGTH}}})(?:-|$)", expand=False)
    ids = {id, *photograph[hit].dropna()}
    hit |= photograph.isin(ids)
    images = every[hit | every["image"].isin(every["image"][hit])]
    outcomes = [
        f"{row['site']}: {row['outcome']}"
        + (f" of {row['duplicate_of']}" if pd.notna(row["duplicate_of"]) else "")
        for table in lineage.outcomes(lineage.steps)
        for row in table.to_dict("records")
        if row["id"][:ID_LENGTH] in ids
    ]
    if images.empty and not outcomes:
        raise InputError(
            f"{id}: no such image in the published study. Give an image's id or pixel hash, or a "
            "row id from the report, such as r1a2b3c4d."
        )
    rows = images[["id", "image", "file"]].to_numpy()
    found = Trace({"Images": [f"{one}  pixels {sha[:16]}  in {file}" for one, sha, file in rows]})
    found.tables["images.csv"], found.sections["Outcome"] = images.drop(columns="set"), outcomes
    tables = [read_votes(path) for _, path in lineage.files(lineage.steps, VOTES)]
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
    trained = [s for s in lineage.steps if files & lineage.record(s.folder)["inputs"].keys()]
    found.sections["Used to train"] = lineage.models(trained)
    _add_sources(found, lineage, lineage.steps if outcomes else makers, ids)
    if (private := found.tables.get("sources.private.csv")) is not None:
        for row in private.drop(columns=["id", "source"]).to_dict("records"):
            found.sections["Sources"] += [f"  {name}: {text}" for name, text in row.items() if text]
    return found
