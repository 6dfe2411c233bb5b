"""Vote files in every supported format, each recognised by its content."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from imaganation.config.questions import fold
from imaganation.errors import InputError
from imaganation.labels.people.ballots import Ballot, left_out
from imaganation.labels.people.decisions import Decisions
from imaganation.labels.people.folder import holds_answers, is_database, is_decision
from imaganation.labels.people.formats import (
    installations,
    labelstudio,
    mturk,
    plain,
    wide,
    zooniverse,
)
from imaganation.labels.people.formats.columns import BY, Columns, saved_columns
from imaganation.labels.people.formats.header import read_vote_table
from imaganation.labels.people.page import database
from imaganation.tables import TextTable, column_name, read_text

GROUND_TRUTH = re.compile(r'"(source-ref|answerContent|datasetObjectId)"\s*:')


def read_ballots(
    files: Sequence[Path],
    questions: Collection[str] = (),
    columns: Columns | None = None,
    copies: Mapping[Path, Path] | None = None,
) -> list[list[Ballot]]:
    """The ballots of each of `files` that holds answers. Any decisions among them are applied.

    `questions` helps to tell answers from other columns. `columns` overrules what a file has saved.
    """
    asked = set(map(column_name, questions))
    found: dict[Path, list[Ballot]] = {path: [] for path in files if holds_answers(path)}
    exports: dict[Path, list[labelstudio.Annotation]] = {}
    whose: dict[Path, str] = {}
    for path in found:
        mapped = dict(columns or saved_columns(path))
        whose[path] = "".join(mapped.pop(BY, ()))
        if is_database(path):
            found[path] = database.read_ballots((copies or {}).get(path, path), path)
        elif (tasks := _json_in(path)) is not None:
            exports[path] = labelstudio.read_tasks(path, tasks, mapped, asked)
        elif {"annotator", "annotation_id"} <= set(
            (table := read_vote_table(path, mapped)).columns
        ):
            exports[path] = labelstudio.read_rows(path, list(table.placed_rows()), mapped, asked)
        else:
            found[path] = _of_table(table, mapped, asked)
    found |= installations.ballots(exports)
    found |= {p: [b._replace(by=by) for b in found[p]] for p, by in whose.items() if by}
    named = [_by_topic(path, found[path]) for path in files if path in found]
    return Decisions(filter(is_decision, files)).applied(named)


def _json_in(path: Path) -> list[Any] | None:
    with path.open("rb") as file:
        if file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            raise InputError(f"{path}: a workbook or archive. Save its votes as CSV.")
    if not (text := read_text(path)).strip():
        raise InputError(f"{path}: The file is empty.")
    if path.suffix.lower() != ".json" and not re.match(r"\s*(\[\s*[{\]]|\{\s*\")", text):
        return None
    if GROUND_TRUTH.search(text[: 2**16]) and not re.search(r'"data"\s*:', text[: 2**16]):
        raise InputError(
            f"{path}: output of SageMaker Ground Truth. Its manifest has merged labels and no "
            "raters, and its worker responses name no images. Join the two into a CSV table of "
            "image, rater and answer."
        )
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error}).") from None
    return content if isinstance(content, list) else [content]


def _of_table(table: TextTable, columns: Columns, asked: Collection[str]) -> list[Ballot]:
    def has(*starts: str) -> bool:
        return any(column.startswith(starts) for column in table.columns)

    if table.units:
        rest = replace(table, units=0)
        return _of_table(rest, columns, asked) + left_out(table.path, "row of units") * table.units
    if has("input:", "output:"):
        return mturk.read_toloka(table, columns)
    if has("answer.") or (has("hitid") and not table.rows):
        return mturk.read(table, columns)
    if has("_unit_id"):
        return plain.read_appen(table, columns, asked)
    if has("subject_data") and has("annotations"):
        return zooniverse.read(table, columns)
    if raters := wide.rater_columns(table, columns):
        return wide.read_by_rater(table, columns, raters)
    if wide.has_image_columns(table, columns):
        return wide.read_by_image(table, columns)
    return plain.read(table, columns, asked)


def _by_topic(path: Path, ballots: Sequence[Ballot]) -> list[Ballot]:
    """Where a file asks several things, its fields' names are the questions."""
    read = [ballot for ballot in ballots if not ballot.left_out]
    unnamed = {ballot.image for ballot in read if not ballot.topic}
    topics = {column_name(fold(topic)) for topic in {ballot.topic for ballot in read} if topic}
    several = len(topics) > 1 or any(ballot.topic and ballot.image in unnamed for ballot in read)
    file = str(path)
    return [b._replace(file=file, question=(several and b.topic) or b.question) for b in ballots]
