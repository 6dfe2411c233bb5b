"""Labels or scores that the user already has, for real and generated images alike."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from imaganation.config.questions import Question
from imaganation.errors import InputError
from imaganation.labels.files import Named
from imaganation.labels.metadata import FILE_COLUMNS, match_table, read_metadata
from imaganation.labels.records import unknown_answer
from imaganation.names import parts_of
from imaganation.parquet import read_frame, write_frame
from imaganation.tables import BLANKS, TextTable, column_name, number_in
from imaganation.votes import CANT_TELL, NOBODY, OWN, SEVERAL, make_votes, write_votes

log = logging.getLogger(__name__)
KIND, VERSION = "labels by file", 1
# Columns that say which folder a row's file lies in, from the outermost.
FOLDERS = [("model", "generator", "set"), ("prompt",)]


def own_answers(
    table: TextTable, names: Sequence[str], name: str, question: Question
) -> list[str | None]:
    """The table's answer for each image, which `names` gives as a path from its set's folder on."""
    answers = _answers(table, name, question)
    matched = match_table(
        _with_folders(table, names), [(f"i{at}", one) for at, one in enumerate(names)]
    )
    log.warning("%s", matched)
    found: list[str | None] = [None] * len(names)
    for row, id in matched.pairs:
        at = int(id[1:])
        if answers[row] and found[at] not in (None, answers[row]):
            raise InputError(
                f"{table.path}, line {table.lines[row]}: a second label for {names[at]}."
            )
        found[at] = answers[row] or found[at]
    return found


def _with_folders(table: TextTable, names: Sequence[str]) -> TextTable:
    """`1.png` may be in every folder, so a row's model and prompt become part of its path."""
    file, folders = table.first_of(FILE_COLUMNS), {p for name in names for p in parts_of(name)[:-1]}
    columns = [one for options in FOLDERS if (one := table.first_of(options))]
    if not (file and columns):
        return table

    def path(row: dict[str, str]) -> str:
        own = parts_of(row[file])
        above = [part for column in columns for part in parts_of(row[column]) if part in folders]
        return "/".join([*(part for part in above if part not in own), row[file]])

    return replace(table, rows=[row | {file: path(row)} for row in table.rows])


def _answers(table: TextTable, name: str, question: Question) -> list[str | None]:
    """From the attribute's column, or the highest of a column of scores for each answer.

    An empty cell is no label, which is not the same as "can't tell".
    """
    if column := table.first_of([column_name(question.column or name), "label", "answer"]):
        known: dict[str, str | None] = {NOBODY: NOBODY, SEVERAL: SEVERAL}
        for where, row in table.placed_rows():
            if (word := row[column]) not in known:
                known[word] = question.answer_for(word)
                if known[word] is None and word.casefold() not in BLANKS:
                    raise unknown_answer(where, word, name, question)
        return [known[row[column]] for row in table.rows]
    columns = [column_name(answer) for answer in question.answers]
    if not set(columns) <= set(table.columns):
        raise InputError(
            f"{table.path}: needs a column '{name}' of labels, or one of scores for each of "
            f"{', '.join(question.answers)}. It has: {', '.join(table.columns)[:300]}."
        )
    scores = [[number_in(where, row[one]) for one in columns] for where, row in table.placed_rows()]
    best = pd.DataFrame(scores, columns=question.answers).rank(axis=1, ascending=False) == 1
    labels = np.where(best.any(axis=1), best.idxmax(axis=1), CANT_TELL).tolist()
    return [
        None if np.isnan(row).all() else label for row, label in zip(scores, labels, strict=True)
    ]


def own_votes(path: Path, named: Named, questions: Mapping[str, Question], out: Path) -> None:
    """Write the table's votes on the only question, or on each one that it has a column for.

    `by-file.parquet` has them with a row for each image of `named`, since two files with the same
    pixels may have different labels.
    """
    images, table, labels = named.table(), read_metadata(path), {}
    asked = {n: q for n, q in questions.items() if column_name(q.column or n) in table.columns}
    for name, question in (asked or questions).items():
        labels[name] = own_answers(table, images["path"].tolist(), name, question)
    pairs = (
        (name, *pair)
        for name, own in labels.items()
        for pair in zip(images["image"], own, strict=True)
    )
    write_votes(
        out / "votes.parquet",
        make_votes({(image, name, OWN, OWN, answer) for name, image, answer in pairs if answer}),
    )
    write_frame(out / "by-file.parquet", pd.DataFrame(labels, dtype="str"), KIND, VERSION)


def with_own_labels(members: pd.DataFrame, by_file: Path) -> pd.DataFrame:
    """With a column `own:QUESTION`, which is filled for the real and generated images."""
    named = members.index[members["role"].isin(["real", "generated"])]
    return members.join(read_frame(by_file, KIND, VERSION).add_prefix("own:").set_axis(named))


def labelled_pictures(path: Path, name: str, question: Question) -> int:
    return sum(map(bool, _answers(read_metadata(path), name, question)))
