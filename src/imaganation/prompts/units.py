"""Whether a reference's numbers are percentages, fractions or counts of people."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imaganation.errors import InputError
from imaganation.tables import BLANKS, number_in

PERCENT, FRACTION, COUNT = "percent", "fraction", "count"
# People in a unit such as thousands. Nothing says how many were asked, so the shares are exact.
AMOUNT = "amount"
UNIT_OPTION = "`--reference-unit` (in a study, `prompts.reference_unit`)"
# What statistics offices print where they have no number.
NO_NUMBER = {*BLANKS, "-", "–", "—", "--", "..", "...", "…", ":", "x", "*", "(x)", "(s)", "n.a."}
# Published shares are rounded, and so seldom add up exactly.
ROUNDING = 0.02
Numbers = NDArray[np.float64]


class Row(NamedTuple):
    """A prompt's cell for each answer. An empty one is what the others leave."""

    where: str
    prompt: str
    cells: list[str]
    total: str = ""


class Reading(NamedTuple):
    unit: str
    shares: Numbers
    people: Numbers


def is_blank(cell: str) -> bool:
    return cell.casefold() in NO_NUMBER


def ungrouped(cell: str, marks: str = r",\s'") -> str:
    grouped = re.fullmatch(rf"[1-9]\d{{0,2}}([{marks}]\d{{3}})+", cell)
    return re.sub(r"\D", "", cell) if grouped else cell


def read_shares(
    rows: Sequence[Row], answers: Sequence[str], units: Sequence[str], *, counted: bool
) -> Reading:
    """The one reading in these `units` that fits every row. The totals are of people who were
    `counted`, or else in a unit of their own, such as thousands."""
    readings, faults = [], []
    for unit in units:
        try:
            readings.append(_read(rows, answers, unit, counted))
        except InputError as error:
            faults.append(error)
    if not readings:
        raise faults[0]
    if counted and readings[-1].unit == COUNT:
        readings = [one for one in readings if one.unit == COUNT or _attainable(rows, one)]
    first = readings[0]
    for other in readings[1:]:
        if (gaps := abs(other.shares - first.shares).max(axis=1)).max() > 1e-9:
            row = rows[at := int(gaps.argmax())]
            column = next(n for n, cell in enumerate(row.cells) if not is_blank(cell))
            raise InputError(
                f"{row.where}: {row.cells[column]} for '{row.prompt}' is "
                f"{100 * first.shares[at, column]:.3g}% as a {first.unit}, and "
                f"{100 * other.shares[at, column]:.3g}% as a {other.unit}. Say which with "
                f"{UNIT_OPTION}."
            )
    counts = [(row.where, row.total) for row in rows if counted or first.unit == COUNT]
    counts += [(row.where, cell) for row in rows for cell in row.cells if first.unit == COUNT]
    counts = [(where, cell) for where, cell in counts if not is_blank(cell)]
    if counts and all(re.fullmatch(r"\d{1,3}\.000", cell) for _, cell in counts):
        where, cell = counts[0]
        raise InputError(
            f"{where}: the count {cell} could be {cell[:-4]} or {cell[:-4]}000. Write it in plain "
            "digits."
        )
    return first


def _read(rows: Sequence[Row], answers: Sequence[str], unit: str, counted: bool) -> Reading:
    totals = np.full(len(rows), np.nan)
    if counted or unit == COUNT:
        totals = _counts([(row.where, row.total) for row in rows], least=1)
    cells = [(row.where, cell) for row in rows for cell in row.cells]
    if unit == AMOUNT:
        numbers = _amounts([*cells, *((row.where, row.total) for row in rows)])
        values, totals = np.split(numbers, [len(cells)])
    elif unit == COUNT:
        values = _counts(cells)
    else:
        values = np.array([_share(*one, unit) for one in cells])
    values = values.reshape(len(rows), -1)
    sums, lacking = np.nansum(values, axis=1), np.isnan(values).sum(axis=1)
    # Counts of every answer may leave out people of other classes.
    whole = np.where(lacking, totals, sums) if unit in (COUNT, AMOUNT) else np.ones(len(rows))
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = np.where(np.isnan(values), (whole - sums)[:, None], values) / whole[:, None]
    fits = (lacking < 2) & (abs(shares.sum(axis=1) - 1) <= ROUNDING) & (shares.min(axis=1) >= 0)
    if not (fits := fits & ~((unit == COUNT) & (sums > totals + len(answers)))).all():
        row = rows[int(fits.argmin())]
        raise InputError(
            f"{row.where}: '{row.prompt}' needs a share for each of {', '.join(answers)}, or for "
            "all but one, and they must add up to 1, to 100% or to a column `count`. "
            f"It has: {', '.join(filter(None, [*row.cells, row.total]))}. If these are thousands "
            f"or the like, give `amount` as {UNIT_OPTION}."
        )
    people = {COUNT: whole, AMOUNT: whole * np.nan}.get(unit, totals)
    return Reading(unit, shares / shares.sum(axis=1, keepdims=True), people)


def _share(where: str, cell: str, unit: str) -> float:
    number = np.nan if is_blank(cell) else number_in(where, cell.removesuffix("%").strip())
    return number / 100 if unit == PERCENT or cell.endswith("%") else number


def _counts(cells: Sequence[tuple[str, str]], least: int = 0) -> Numbers:
    counts = []
    for where, cell in cells:
        count = np.nan if is_blank(cell) else number_in(where, ungrouped(cell, r",.\s'"))
        if count < least or count % 1 > 0:
            raise InputError(f"{where}: the count, {cell}, must be a whole number of people.")
        counts.append(count)
    return np.array(counts)


def _amounts(cells: Sequence[tuple[str, str]]) -> Numbers:
    """A mark that is a decimal point in one cell groups no digits in another."""
    points = {found[1] for _, c in cells if (found := re.search(r"([.,])(\d\d?|\d{4,})$", c))}
    marks = "".join({".", ","} - points) + r"\s'"
    plain = ((at, re.sub(rf"[{marks}](?=\d{{3}}\b)", "", cell)) for at, cell in cells)
    return np.array([np.nan if is_blank(cell) else number_in(at, cell) for at, cell in plain])


def _attainable(rows: Sequence[Row], reading: Reading) -> bool:
    """No whole number of people is 45% of 50, so 45 is not their percentage."""
    scale = 100 if reading.unit == PERCENT else 1
    for row, total in zip(rows, reading.people, strict=True):
        for cell in (cell for cell in row.cells if total > 0 and not is_blank(cell)):
            share = _share(row.where, cell, reading.unit)
            if abs(round(share * total) / total - share) * scale > 0.5 + 1e-9:
                return False
    return True
