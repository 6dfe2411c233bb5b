"""The shares that each prompt is compared with, from a table in any of the usual shapes."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from imaganation.config.questions import Question, fold
from imaganation.errors import InputError
from imaganation.labels.records import unknown_answer
from imaganation.tables import TextTable, column_name, number_in, read_table

PROMPT = ("prompt", "occupation", "profession", "job")
SHARE = ("share", "fraction", "proportion", "percent", "percentage", "pct")
COUNT = ("count", "total", "n", "size")
UNITS = re.compile(rf"(?<![^\W_])({'|'.join(SHARE)}|of)(?![^\W_])|[%()]")
# Published shares are rounded, and so seldom add up exactly.
ROUNDING = 0.02


class Reference(NamedTuple):
    prompt: str
    shares: list[float]
    people: float | None
    """The people that the shares were counted among. None makes the shares exact."""


def prompt_key(prompt: str) -> str:
    """The same for a prompt as it is typed, and as a folder is named after it."""
    return " ".join(re.findall(r"[^\W_]+", fold(prompt))) or prompt


def read_reference(path: Path, name: str, question: Question) -> dict[str, Reference]:
    """By `prompt_key`. A column for each answer, or a row for each; one answer may be left out."""
    table = read_table(path, [PROMPT])
    cells, totals = _cells(table, name, question)
    wheres, prompts = zip(*cells, strict=True) if cells else ((), ())
    values = np.array([[_value(where, c) for c in row] for (where, _), row in cells.items()])
    if not len(values):
        raise InputError(f"{path}: has no rows.")
    marked = any("%" in cell for row in cells.values() for cell in row)
    headed = any(re.search("percent|pct|%", heading) for heading in table.columns)
    sums, whole = np.nansum(values, axis=1), ~np.isnan(values).any(axis=1)
    percent = (
        marked or headed or (sums.max() > 1 + ROUNDING and (abs(sums - 100) <= 2)[whole].all())
    )
    counted = not percent and sums.max() > 1 + ROUNDING and not np.nansum(values % 1)
    found: dict[str, Reference] = {}
    for where, prompt, row, total in zip(wheres, prompts, values, totals, strict=True):
        if counted and not np.isnan(row).any():
            total = row.sum()
        shares = row / (100 if percent else total or 1 if counted else 1)
        if np.isnan(shares).sum() == 1:
            shares = np.nan_to_num(shares, nan=1 - np.nansum(shares))
        if not (abs(shares.sum() - 1) <= ROUNDING and shares.min() >= 0):
            raise InputError(
                f"{where}: '{prompt}' needs a share for each of {', '.join(question.answers)}, or "
                "for all but one, and they must add up to 1 or to 100%."
            )
        if not prompt:
            raise InputError(f"{where}: the prompt is empty.")
        key, own = prompt_key(prompt), Reference(prompt, (shares / shares.sum()).tolist(), total)
        if found.setdefault(key, own) != own:
            raise InputError(f"{where}: '{found[key].prompt}' has other shares on an earlier line.")
    return found


def _cells(
    table: TextTable, name: str, question: Question
) -> tuple[dict[tuple[str, str], list[str]], list[float | None]]:
    """Each prompt's cell for each answer, by where its first line is, and each one's total."""
    prompt, count = table.first_of(PROMPT) or "", table.first_of(COUNT)
    long, share = table.first_of([column_name(name), "class", "answer"]), table.first_of(SHARE)
    wide = {
        answer: column
        for column in table.columns
        if (answer := question.meaning(UNITS.sub(" ", column).replace("_", " ")))
    }
    if not wide and not (long and (share or count)):
        raise InputError(
            f"{table.path}: needs a column named for each of {', '.join(question.answers)}, or the "
            f"columns '{name}' and 'share'. It has: {', '.join(table.columns)[:300]}."
        )
    cells: dict[tuple[str, str], list[str]] = {}
    first: dict[str, tuple[str, str]] = {}
    totals: dict[tuple[str, str], float | None] = {}
    for where, row in table.placed_rows():
        at = (
            (where, row[prompt])
            if wide
            else first.setdefault(fold(row[prompt]), (where, row[prompt]))
        )
        own = cells.setdefault(at, [row.get(wide.get(one, ""), "") for one in question.answers])
        totals[at] = _total(where, row[count]) if count and (wide or share) else None
        if not wide and long:
            if (answer := question.meaning(row[long])) is None:
                raise unknown_answer(where, row[long], name, question)
            if own[question.answers.index(answer)]:
                raise InputError(f"{where}: '{row[prompt]}' has a second row for '{answer}'.")
            own[question.answers.index(answer)] = row[share or count or ""]
    return cells, list(totals.values())


def ungrouped(cell: str) -> str:
    return re.sub(r"\D", "", cell) if re.fullmatch(r"[1-9]\d{0,2}([,\s]\d{3})+", cell) else cell


def _value(where: str, cell: str) -> float:
    return number_in(where, ungrouped(cell.removesuffix("%").strip()))


def _total(where: str, cell: str) -> float | None:
    total = number_in(where, ungrouped(cell))
    if total < 1 or total % 1 > 0:
        raise InputError(f"{where}: the count, {cell}, must be a whole number of people.")
    return None if np.isnan(total) else total
