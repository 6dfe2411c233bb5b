"""Tables of labels that come with no pictures, as one row for each label and its count."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from imaganation.config.questions import GENDERS, Question, fold
from imaganation.errors import InputError
from imaganation.labels.answers import answers_in, label_words, on_scale, row_answers
from imaganation.labels.metadata import FILE_COLUMNS
from imaganation.labels.metadata.formats import name_pattern, read_by_file
from imaganation.labels.spellings import MAX_ANSWERS, UNSURE
from imaganation.study.choices import Choices
from imaganation.tables import BLANKS, NoHeader, TextTable, column_name, make_table
from imaganation.workbooks import cell_text

log = logging.getLogger(__name__)
Table: TypeAlias = pd.DataFrame | str | PathLike[str]
SET, COUNT = "table", "count"
COUNTS = ("count", "counts", "n", "frequency", "freq", "images", "pictures")
TOTALS = {"total", "totals", "grand total", "all", "overall", "sum"}


def read_rows(
    given: Table | Mapping[str, Table], columns: Sequence[str], choices: Choices
) -> TextTable:
    """Several tables become one, with their names in the column `table`."""
    if not isinstance(given, Mapping):
        return _with_fields(_read(given, columns, choices), choices)
    tables = {name: read_rows(one, columns, choices) for name, one in given.items()}
    headings = {SET: SET} | {c: h for one in tables.values() for c, h in one.headings.items()}
    empty = dict.fromkeys(headings, "")
    return TextTable(
        Path(" and ".join(str(one.path) for one in tables.values())),
        list(headings),
        [empty | row | {SET: name} for name, one in tables.items() for row in one.rows],
        [line for one in tables.values() for line in one.lines],
        headings,
    )


def _read(table: Table, columns: Sequence[str], choices: Choices) -> TextTable:
    if not isinstance(table, pd.DataFrame):
        with suppress(NoHeader):
            return read_by_file(Path(table), columns, choices.settings)
        return read_by_file(Path(table), (), choices.settings)
    cells = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    rows = ([cell_text(cell).strip() for cell in row] for row in cells)
    return make_table(Path("The table"), list(map(str, table)), enumerate(rows, 1), unnamed=True)


def _with_fields(table: TextTable, choices: Choices) -> TextTable:
    """Each field of the name pattern is a further column."""
    if not (pattern := choices.settings.name_pattern):
        return table
    column = column_name(choices.settings.file_column or table.first_of(FILE_COLUMNS) or "file")
    fits, rows = name_pattern(pattern), []
    for where, row in table.placed_rows():
        if not (found := fits.fullmatch(name := row.get(column, "").replace("\\", "/"))):
            raise InputError(f"{where}: '{name[:200]}' in '{column}' does not fit '{pattern}'.")
        rows.append(row | {column_name(field): cell for field, cell in found.groupdict().items()})
    headings = table.headings | {column_name(field): field for field in fits.groupindex}
    return replace(table, rows=rows, columns=list(headings), headings=headings)


def by_answer(table: TextTable, attribute: str, question: Question) -> TextTable | None:
    """A column of counts for each answer becomes a row for each. An empty cell is none."""
    if question.label_column or column_name(attribute) in table.columns:
        return None
    words = {*map(fold, question.answers), *(w for own, _ in GENDERS for w in own if len(w) > 1)}
    counts = [column for column in table.columns if fold(table.headings[column]) in words | UNSURE]
    cells = {row[column] for row in table.rows for column in counts}
    if len(counts) < 2 or not all(fold(cell).isdecimal() for cell in cells - {""}):
        return None
    numbers = _counts_in(table, counts)
    label = column_name(attribute)
    headings = table.headings | {label: attribute, COUNT: COUNT}
    rows = [
        row | {label: table.headings[column], COUNT: str(number)}
        for row, own in zip(table.rows, numbers, strict=True)
        for column, number in zip(counts, own, strict=True)
    ]
    lines = [line for line in table.lines for _ in counts]
    return TextTable(table.path, list(headings), rows, lines, headings)


def _counts_in(table: TextTable, columns: list[str]) -> list[list[int]]:
    """Numbers that add up to 100 in every row, beside another total, are percentages of that."""
    numbers = [[int(fold(row[column]) or 0) for column in columns] for row in table.rows]
    total, names = table.first_of([*COUNTS, "total"]), ", ".join(columns)
    sizes = [int(row[total]) if total and row[total].isdecimal() else None for row in table.rows]
    percent = all(abs(sum(own) - 100) < len(own) for own in numbers) and all(sizes)
    percent = percent and any(size != sum(own) for own, size in zip(numbers, sizes, strict=True))
    for line, own, size in zip(table.lines, numbers, sizes, strict=True):
        if size and percent:
            own[:] = [round(number * size / 100) for number in own]
        if size is not None and (sum(own) > size or (percent and sum(own) != size)):
            raise InputError(
                f"{table.path}, line {line}: {names} are neither counts nor percentages of the "
                f"{size} pictures in '{total}'. Give whole counts."
            )
    unit = f"percentages of the pictures in '{total}'" if percent else "counts of pictures"
    log.warning("%s: read %s as %s.", table.path, names, unit)
    return numbers


def without_totals(table: TextTable, cells: pd.DataFrame) -> pd.DataFrame:
    """A table of counts often ends in its sums, which are no prompt and no model."""
    names = cells.filter(["generator", "prompt"]).map(fold)
    sums = (names.isin(TOTALS) & (names.nunique() > 1)).any(axis=1)
    if COUNT not in cells or not sums.any():
        return cells
    log.warning("%s: left out the totals, from line %d.", table.path, table.lines[sums.idxmax()])
    return cells[~sums]


def answered(
    table: TextTable, attribute: str, question: Question, choices: Choices
) -> tuple[Question, pd.Series, str]:
    """The question with its answers, each row's answer, and the column that they are from."""
    if scale := on_scale(table, attribute, question, choices.mapping):
        question = Question(**scale, label_column=question.label_column)
    if not question.answers:
        found = answers_in(table, attribute, question, choices.mapping)
        question = question.model_copy(update={"answers": sorted(found)})
    if not 2 <= len({*map(fold, question.answers)}) == len(question.answers) <= MAX_ANSWERS:
        raise InputError(f"--answers must list from 2 to {MAX_ANSWERS} different answers.")
    answers, said = row_answers(table, attribute, question, choices.mapping)
    log.warning("%s", said)
    column = column_name(label_words(table, attribute, question)[0])
    return question, pd.Series(answers, dtype=object).fillna(""), column


def cells_of(table: TextTable, columns: Mapping[str, str]) -> pd.DataFrame:
    """The columns under their roles. Each value is spelt as it most often is."""
    cells = {}
    for role, name in columns.items():
        if column_name(name) not in table.columns:
            has = ", ".join(table.headings.values())[:400]
            raise InputError(f"{table.path}: no column named {name}. It has: {has}.")
        text = [row[column_name(name)] for row in table.rows]
        counts = Counter(text)
        usual = {fold(word): word for word, _ in reversed(counts.most_common())}
        usual |= dict.fromkeys(BLANKS, "")
        cells[role] = list(map({word: usual[fold(word)] for word in counts}.__getitem__, text))
    return pd.DataFrame(cells, range(len(table.rows)), dtype=object)
