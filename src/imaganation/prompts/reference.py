"""The shares that each prompt is compared with, from a table as it was published."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from imaganation.config.prompts import BLS, BLS_TABLE, ShareReading
from imaganation.config.questions import Question, answered_by, fold
from imaganation.errors import InputError
from imaganation.labels.metadata.formats import JSON, read_by_file
from imaganation.labels.spellings import UNSURE
from imaganation.names import PROMPT_COLUMNS, SUBJECT_COLUMNS, prompt_key
from imaganation.prompts.units import (
    AMOUNT,
    COUNT,
    FRACTION,
    PERCENT,
    Row,
    is_blank,
    read_shares,
    ungrouped,
)
from imaganation.tables import NoHeader, TextTable, column_name, occurrences, read_table, read_text
from imaganation.workbooks import is_workbook

PROMPT = (*PROMPT_COLUMNS, *SUBJECT_COLUMNS, "key")
OPTION = "`--reference-column {}` (in a study, `prompts.reference_columns`)"
# The words of a heading that give its unit.
SAYS = {
    PERCENT: {"%", "percent", "percentage", "pct", "perc", "pc", "cent"},
    FRACTION: {"share", "fraction", "frac", "proportion", "prop", "ratio", "distribution"},
    COUNT: {"count", "counts", "n", "number", "num", "people", "frequency", "freq"},
}
IDLE = {"of", "per", "in", "the", "total", "employed", "workers", "value", "thousands", "millions"}
COUNTED = {*SAYS[COUNT], "total", "size", "sample", "of", "all", "respondents", "persons"}
NO_SHARE = re.compile(r"earn|pay|wage|salar|income|gap|median|mean|average|change|growth|error")
NUMBER = re.compile(r"[-+<>~]?[\d.,'\s]*\d(e-?\d+)? ?%?", re.IGNORECASE)
SCALED = re.compile(r"thousand|million|\b000s\b|[x× ]1[,. ]?000|['’]000", re.IGNORECASE)
DEFAULTS = ShareReading()
ALSO = "also_called"
Given = TypeVar("Given")


class Reference(NamedTuple):
    prompt: str
    shares: list[float]
    people: float | None
    """The people that the shares were counted among. None makes the shares exact."""


class NoShares(InputError):
    """The table has no column for any answer to a question."""


def readings_of(
    path: Path | None, questions: Mapping[str, Question], reading: ShareReading
) -> dict[str, ShareReading | None]:
    """How to read the table for each question, or None if it has no shares for that question.

    It must have them for at least one.
    """
    readings, faults = dict[str, ShareReading | None].fromkeys(questions), []
    for name, question in questions.items() if path else []:
        assert path
        meant = (
            (c, answered_by(c.rpartition("=")[0], questions)) for c in reading.reference_columns
        )
        own = [choice for choice, named in meant if not named or name in dict(named)]
        try:
            readings[name] = mine = reading.model_copy(update={"reference_columns": own})
            read_reference(path, name, question, mine)
        except NoShares as fault:
            readings[name] = None
            faults.append(fault)
    if len(faults) == len(questions):
        raise faults[0]
    return readings


def shipped(reference: Given) -> Given | Path:
    """`bls` names the package's own table. A file of that name can be given as `./bls`."""
    return BLS_TABLE if isinstance(reference, str) and reference == BLS else reference


def read_reference(
    path: Path, name: str, question: Question, reading: ShareReading = DEFAULTS
) -> tuple[dict[str, Reference], str]:
    """The shares by `prompt_key`, and how the table was read.

    It has a column for each answer, or a row for each. One answer may be left out.
    """
    table, prompt = _table(path, reading.reference_worksheet)
    table, words, named = _chosen(table, prompt, question, reading.reference_columns)
    numeric = [c for c in table.columns if c != prompt and _is_numeric(table, c)]
    long = next(
        (c for c in table.columns if c not in (prompt, ALSO) and _lists(table, c, name, question)),
        "",
    )
    if long and not named:
        columns = _values(table, numeric, words)
        total = _total(table, [c for c in numeric if c not in columns])
        rows = list(_long_rows(table, prompt, long, columns[0], total, question))
    else:
        wide = named or _wide(table, numeric, words, name, question)
        columns, places = list(wide.values()), [wide.get(one, "") for one in question.answers]
        others = [c for c in numeric if not _answer_in(table, c, name, question)]
        total = _total(table, [c for c in others if c not in columns])
        rows = [
            Row(at, row[prompt], [row.get(column, "") for column in places], row.get(total, ""))
            for at, row in table.placed_rows()
        ]
    if not (rows := [row for row in rows if not all(map(is_blank, row.cells))]):
        raise InputError(f"{path}: has no rows.")
    counted = bool(total) and {*_words(table, total)} <= COUNTED
    units = [reading.reference_unit] if reading.reference_unit else _units(table, columns, rows)
    if any(SCALED.search(table.headings[c]) for c in columns) and COUNT in units:
        units = [AMOUNT]
    read = read_shares(rows, question.answers, units, counted=counted and units != [AMOUNT])
    found: dict[str, Reference] = {}
    for row, shares, people in zip(rows, read.shares.tolist(), read.people, strict=True):
        if not row.prompt:
            raise InputError(f"{row.where}: the prompt is empty.")
        own = Reference(row.prompt, shares, None if np.isnan(people) else float(people))
        if found.setdefault(prompt_key(row.prompt), own)[1:] != own[1:]:
            raise _twice(table, prompt, row.where, row.prompt, [*columns, total])
    for cells in table.rows:
        for alias in filter(str.strip, cells.get(ALSO, "").split(";")):
            if named_so := found.get(prompt_key(cells[prompt])):
                found.setdefault(prompt_key(alias), named_so)
    said = f"{', '.join(repr(table.headings[c]) for c in columns)} as {read.unit}"
    if total and (counted or read.unit == COUNT) and read.unit != AMOUNT:
        return found, f"{said}, among the people in {table.headings[total]!r}"
    return found, said + ", and exact" * (read.unit != COUNT)


def _table(path: Path, worksheet: str | None) -> tuple[TextTable, str]:
    """With its column of prompts, and with a header of several rows joined into one."""
    table = None
    if not is_workbook(path) and JSON.match(read_text(path)):
        table = read_by_file(path)
    for required in [PROMPT], []:
        with suppress(NoHeader):
            table = table or read_table(
                path, required, unnamed=True, worksheet=worksheet, percent=True, renamed=_numbered
            )
    assert table
    texts = [column for column in table.columns if not _is_numeric(table, column)]
    usual = [column for column in texts if {*_words(table, column)} & {*PROMPT}]
    prompt = table.first_of(PROMPT) or [*usual, *texts, *table.columns][0]
    above = [{c: h for c, h in table.headings.items() if c}]
    for row in table.rows:
        if row[prompt] or any(NUMBER.fullmatch(cell) and len(cell) != 4 for cell in row.values()):
            break
        above.append(row)
    headings = {column: " ".join(" ".join(own).split()) for column, own in _spans(above, prompt)}
    skipped = len(above) - 1
    rest = replace(table, rows=table.rows[skipped:], lines=table.lines[skipped:], headings=headings)
    return rest, prompt


def _numbered(header: list[str]) -> list[str]:
    return [cell + f" ({n})" * (n > 1) for cell, n in zip(header, occurrences(header), strict=True)]


def _spans(header: list[dict[str, str]], prompt: str) -> Iterator[tuple[str, list[str]]]:
    """A merged cell is saved in its first column, and spans the empty ones after it."""
    before = [""] * len(header)
    for column in header[0]:
        cells = [row[column] for row in header]
        own = next((at for at, cell in enumerate(cells) if cell), 0)
        cells[:own] = before[:own]
        before = cells if column != prompt else [""] * len(header)
        yield column, cells


def _words(table: TextTable, column: str) -> list[str]:
    heading = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", table.headings[column])
    return re.findall(r"[^\W_]+\+?|%", fold(heading))


def _is_numeric(table: TextTable, column: str) -> bool:
    cells = [row[column] for row in table.rows if not is_blank(row[column])]
    return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) >= max(len(cells), 1)


def _lists(table: TextTable, column: str, name: str, question: Question) -> bool:
    """Whether each row is of the answer in this column."""
    cells = {row[column] for row in table.rows}
    named = column in (column_name(name), "class", "answer")
    return any(map(question.meaning, cells)) and (named or not _is_numeric(table, column))


def _chosen(
    table: TextTable, prompt: str, question: Question, choices: Sequence[str]
) -> tuple[TextTable, list[str], dict[str, str]]:
    """The rows that the user chose, the words for headings, and the columns given to answers."""
    words, named = [], {}
    for choice in choices:
        left, _, right = (side.strip() for side in choice.rpartition("="))
        headed = [c for c in table.columns if _fits(table, c, left or right)]
        if (answer := question.meaning(left)) and (own := _exactly(table, table.columns, right)):
            named[answer] = own[0]
        elif headed and not left:
            words.append(right)
        else:
            columns = headed if left else [c for c in table.columns if c != prompt]
            kept = [any(fold(row[c]) == fold(right) for c in columns) for row in table.rows]
            if not any(kept):
                values = dict.fromkeys(row[c] for c in headed for row in table.rows)
                raise InputError(
                    f"{table.path}: `--reference-column {choice}` names no column and no rows. "
                    f"It has: {', '.join(values)[:400] or _has(table, table.columns)}."
                )
            rows, lines = (np.array(one)[kept].tolist() for one in (table.rows, table.lines))
            table = replace(table, rows=rows, lines=lines)
    return table, words, named


def _fits(table: TextTable, column: str, word: str) -> bool:
    return f" {prompt_key(word)} " in f" {prompt_key(table.headings[column])} "


def _exactly(table: TextTable, columns: Sequence[str], word: str) -> list[str]:
    same = [c for c in columns if column_name(table.headings[c]) == column_name(word)]
    return same or [column for column in columns if _fits(table, column, word)]


def _answer_in(
    table: TextTable, column: str, name: str, question: Question
) -> tuple[str, bool] | None:
    """The one answer that a heading names, and whether it has no other word of its own."""
    idle = {*IDLE, *fold(name).split()}.union(*SAYS.values())
    words, heading = _words(table, column), table.headings[column]
    spelt = {prompt_key(answer): answer for answer in question.answers}
    rest = " ".join(word for word in words if word not in idle)
    if plain := question.meaning(heading) or question.meaning(rest) or spelt.get(rest):
        return plain, True
    meant = {question.meaning(word) for word in words if len(word) > 1} - {None}
    meant |= {spelt[key] for key in spelt if f" {key} " in f" {rest} "}
    if len(meant) != 1 or NO_SHARE.search(rest) or {"non", "not"} & {*words}:
        return None
    return str(meant.pop()), False


def _wide(
    table: TextTable, numeric: list[str], words: list[str], name: str, question: Question
) -> dict[str, str]:
    chosen = [c for word in words for c in _exactly(table, numeric, word)] or numeric
    by_answer = defaultdict(list)
    for column in dict.fromkeys(chosen):
        if found := _answer_in(table, column, name, question):
            by_answer[found[0]].append((column, found[1]))
    if not by_answer:
        raise NoShares(
            f"{table.path}: needs a column named for each of {', '.join(question.answers)}, or the "
            f"columns '{name}' and 'share'. Name one with {OPTION.format('ANSWER=COLUMN')}. It "
            f"has: {_has(table, table.columns)}."
        )
    plain = {a: [c for c, alone in own if alone] for a, own in by_answer.items()}
    if not any(plain.values()):
        plain = {answer: [column for column, _ in own] for answer, own in by_answer.items()}
    return {answer: _one_of(table, own) for answer, own in plain.items() if own}


def _values(table: TextTable, numeric: list[str], words: list[str]) -> list[str]:
    """The column of shares or counts, where each row is of one answer."""
    kinds = [{*SAYS[PERCENT], *SAYS[FRACTION]}, {*SAYS[COUNT], "total", "size", "value"}]
    by_kind = ([c for c in numeric if kind & {*_words(table, c)}] for kind in kinds)
    chosen = [column for word in words for column in _exactly(table, numeric, word)]
    if not (columns := next(filter(None, [chosen, *by_kind, numeric]), None)):
        raise InputError(f"{table.path}: has no column of shares or counts.")
    return [_one_of(table, columns)]


def _one_of(table: TextTable, columns: list[str]) -> str:
    if len(columns) > 1:
        raise InputError(
            f"{table.path}: the columns {_has(table, columns)} could each be meant. Choose with "
            f"{OPTION.format(repr(table.headings[columns[-1]]))}."
        )
    return columns[0]


def _total(table: TextTable, columns: list[str]) -> str:
    """The column that could be each row's number of people. Any of whole numbers could."""

    def rank(column: str) -> int:
        words = {*_words(table, column)}
        whole = (re.sub(r"\.0$", "", ungrouped(row[column], r",.\s'")) for row in table.rows)
        if words & {"year", "id", "code", "rank", "level", "no", *SAYS[PERCENT], *SAYS[FRACTION]}:
            return 0
        if words and words <= COUNTED:
            return 3
        years = all(re.fullmatch(r"(19|20)\d\d(\.0)?", row[column]) for row in table.rows)
        if (years and not words & COUNTED) or NO_SHARE.search(" ".join(words)):
            return 0
        return all(one.isdecimal() or is_blank(one) for one in whole) * (1 + bool(words & COUNTED))

    return max((column for column in columns if rank(column)), key=rank, default="")


def _units(table: TextTable, columns: list[str], rows: list[Row]) -> list[str]:
    """Those that the headings and the cells allow, the likeliest first."""
    words = {word for column in columns for word in _words(table, column)}
    cells = [cell for row in rows for cell in row.cells if not is_blank(cell)]
    if words & SAYS[PERCENT] or any(cell.endswith("%") for cell in cells):
        return [PERCENT, FRACTION]
    if words & SAYS[COUNT] and not words & SAYS[FRACTION]:
        return [COUNT]
    if all(re.fullmatch(r"0?[.,]\d+(e-\d+)?|[01]([.,]0+)?|[\d.]+e-\d+", c) for c in cells):
        whole = all(re.fullmatch(r"[01]([.,]0+)?", cell) for cell in cells)
        return [FRACTION, COUNT] if whole else [FRACTION]
    # Counts are not printed with a decimal place beside numbers that need theirs.
    beside = any(re.fullmatch(r"\d\d?[.,][1-9]", c) for row in table.rows for c in row.values())
    tenths = beside and all(re.fullmatch(r"\d+[.,]\d", cell) for cell in cells)
    return [PERCENT] if tenths or words & SAYS[FRACTION] else [PERCENT, COUNT]


def _long_rows(
    table: TextTable, prompt: str, long: str, value: str, total: str, question: Question
) -> Iterator[Row]:
    by_prompt: dict[str, Row] = {}
    totals = defaultdict(list)
    for where, row in table.placed_rows():
        if is_blank(row[value]) or fold(row[long]) in {"total", "all", "both", *UNSURE}:
            continue
        if (answer := question.meaning(row[long])) is None:
            raise InputError(
                f"{where}: '{row[long][:80]}' is none of {', '.join(question.answers)}. Correct "
                f"it, or keep one answer's rows with {OPTION.format(f'{long}=VALUE')}."
            )
        key, empty = prompt_key(row[prompt]), [""] * len(question.answers)
        cells = by_prompt.setdefault(key, Row(where, row[prompt], empty)).cells
        if cells[at := question.answers.index(answer)]:
            raise _twice(table, prompt, where, row[prompt], [long, value, total])
        cells[at] = row[value]
        totals[key].append(ungrouped(row.get(total, ""), r",\s'"))
    # Beside shares, a count is either each answer's own or that of all.
    summed = any(len({*own}) > 1 for own in totals.values())
    for key, one in by_prompt.items():
        own = totals[key]
        whole = str(sum(map(int, own))) if all(map(str.isdecimal, own)) else ""
        yield one._replace(total=whole if summed else own[0])


def _twice(table: TextTable, prompt: str, where: str, word: str, used: list[str]) -> InputError:
    rows = [row for row in table.rows if prompt_key(row[prompt]) == prompt_key(word)]
    apart = [c for c in table.columns if c not in (prompt, *used) and len({r[c] for r in rows}) > 1]
    way = ""
    if column := min(apart, key=lambda c: len({row[c] for row in table.rows}), default=None):
        way = f" Choose rows with {OPTION.format(f'{table.headings[column]}={rows[-1][column]}')}."
    return InputError(f"{where}: '{word}' has other shares on an earlier line.{way}")


def _has(table: TextTable, columns: Sequence[str]) -> str:
    return ", ".join(repr(table.headings[column]) for column in columns)[:400]
