"""Long tables, with a row for each rater and image: a plain one, and Appen's full report."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from imaganation.config.questions import fold
from imaganation.errors import InputError
from imaganation.labels.people.ballots import BY_PEOPLE, BY_PROGRAM, MODEL, Ballot, image_name
from imaganation.labels.people.formats.columns import (
    ANSWER_COLUMNS,
    IMAGE_COLUMNS,
    RATER_COLUMNS,
    TRUE,
    WAY_ON,
    Columns,
    answer_columns,
    image_column,
    one_column,
    select,
    unread,
)
from imaganation.tables import TextTable, identifier

SCORES, HUMAN = re.compile("score|confidence|prob|logit"), ("people", "person", "human")


def read(table: TextTable, columns: Columns, asked: Collection[str]) -> list[Ballot]:
    rater = _column(table, columns, "rater", RATER_COLUMNS)
    # Public crowdsourcing sets call the thing that was rated the question.
    image = _column(table, columns, "image", [*IMAGE_COLUMNS, "question"])
    names = [name for name in table.columns if name not in (image, rater)]
    question = one_column(table.path, names, columns, "question", ["question"])
    others = [name for name in names if name not in (question, "wording", "source")]
    answers = (
        select(table.path, others, columns, "answer")
        or [name for name in ANSWER_COLUMNS if name in others][:1]
        or [name for name in others if name in asked or len(others) == 1]
        or [_column(table, {}, "answer", ())]
    )
    ballots = list(_ballots(table, image, rater, answers, question))
    lone = len({ballot.rater for ballot in ballots}) == 1
    scored = lone and any(map(SCORES.search, set(others) - set(answers)))
    stated = (fold(row.get("source", "")) for row in table.rows for _ in answers)
    ballots = [
        ballot._replace(scored=scored, by=_whose(source))
        for ballot, source in zip(ballots, stated, strict=True)
    ]
    return ballots + unread(table.path, table.rows, set(others) - set(answers))


def _whose(source: str) -> str:
    if source in HUMAN:
        return BY_PEOPLE
    return BY_PROGRAM if source == BY_PROGRAM or MODEL.search(source) else ""


def read_appen(table: TextTable, columns: Columns, asked: Collection[str]) -> list[Ballot]:
    if "_worker_id" not in table.columns:
        raise InputError(
            f"{table.path}: Appen's aggregated report holds no single rater's votes. Download the "
            "full report instead."
        )
    if not table.rows:
        return []
    image = image_column(table.path, table.rows, columns)
    others = [
        name
        for name in table.columns
        if name != image and not name.startswith("_") and not name.endswith(("_gold", "_reason"))
    ]
    answers = (
        select(table.path, others, columns, "answer")
        or [name for name in others if f"{name}_gold" in table.columns]
        or answer_columns(table.path, table.rows, image, others, asked)
    )
    rows = (row for row in table.rows for _ in answers)
    ballots = []
    for row, ballot in zip(rows, _ballots(table, image, "_worker_id", answers, None), strict=True):
        gold = row.get(f"{ballot.field}_gold", "") if fold(row.get("_golden", "")) in TRUE else ""
        # A test question may allow several answers, a line each.
        gold = ballot.answer if ballot.answer in gold.splitlines() else gold.partition("\n")[0]
        ballots.append(
            ballot._replace(
                assignment=fold(f"{ballot.rater} {row['_unit_id']}"),
                rejected=fold(row.get("_tainted", "")) in TRUE,
                gold=gold,
                counts=not gold,
            )
        )
    return ballots + unread(table.path, table.rows, set(others) - set(answers))


def _ballots(
    table: TextTable, image: str, rater: str, answers: Sequence[str], question: str | None
) -> Iterator[Ballot]:
    folded = cache(fold)
    for where, row in table.placed_rows():
        for column in (image, rater):
            if not row[column]:
                raise InputError(f"{where}: the column '{column}' is empty.")
        who, what = identifier(where, row[rater]), identifier(where, row[image])
        for answer in answers:
            yield Ballot(
                where,
                folded(who),
                image_name(what),
                row[answer],
                row[question] if question else "",
                field=answer,
                topic=answer,
                asked=row.get("wording", ""),
            )


def _column(table: TextTable, columns: Columns, role: str, usual: Sequence[str]) -> str:
    if (name := one_column(table.path, table.columns, columns, role, usual)) is None:
        raise InputError(
            f"{table.path}: no column named {role}. "
            f"The header has: {', '.join(table.columns)[:300]}. {WAY_ON}"
        )
    return name
