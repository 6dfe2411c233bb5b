"""Tables as people save them, and CSV files that are safe to open in a spreadsheet.

The Snakefile reads `sites.tsv` through this module, so it imports nothing heavy.
"""

import csv
import io
import logging
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import median_high
from typing import TYPE_CHECKING

from bs4 import UnicodeDammit

from imaganation.errors import InputError
from imaganation.files import digest, write_text
from imaganation.workbooks import Rows, is_workbook, read_workbook

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)
MAX_BYTES = 512 * 2**20
HEADER_WITHIN = 30
SEPARATORS = ",\t;|"
# Copying from a web page, or joining files, leaves these around a value.
INVISIBLE = " \u200b\u200e\u200f\u2060\ufeff"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# What R, pandas, databases and spreadsheets write for an empty cell.
BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "<na>"}
# A cell of the row that explains a header, as in `(years)` or `[id]`.
UNIT = re.compile(r"\(\D[^()]*\)|\[[^\W\d][^][]*\]|\[[%-]\]")

# One cell can hold a whole form's answers, or an image as a data URL.
csv.field_size_limit(MAX_BYTES)


class NoHeader(InputError):
    """No row has the columns that are required."""


@dataclass(frozen=True)
class TextTable:
    """Trimmed text cells under normalised column names; `lines[i]` is where `rows[i]` ends.

    `headings` gives each column's name as the file spells it. `units` counts the rows of units
    that were left out.
    """

    path: Path
    columns: list[str]
    rows: list[dict[str, str]]
    lines: list[int]
    headings: dict[str, str]
    units: int = 0

    def first_of(self, names: Sequence[str]) -> str | None:
        return next((name for name in names if name in self.columns), None)

    def placed_rows(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Each row, after the words with which a message names it."""
        for line, row in zip(self.lines, self.rows, strict=True):
            yield f"{self.path}, line {line}", row


def column_name(text: str) -> str:
    """`Recorded Gender`, `recorded-gender` and `recorded_gender` name the same column."""
    return "_".join(text.casefold().replace("-", " ").split())


def occurrences(header: Sequence[str]) -> Iterator[int]:
    """How often each heading has come so far. An empty one never has."""
    seen = Counter[str]()
    for name in map(column_name, header):
        seen[name] += bool(name)
        yield seen[name]


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def read_text(path: Path, data: bytes | None = None) -> str:
    """`data` is the content of a file that lies in an archive."""
    data = read_bytes(path) if data is None else data
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path}: not a text file. Save it as CSV in UTF-8.")
    return text


def read_table(
    path: Path,
    required: Sequence[str | tuple[str, ...]],
    *,
    unnamed: bool = False,
    worksheet: str | None = None,
    text: str | None = None,
    percent: bool = False,
    renamed: Callable[[list[str]], list[str]] = list,
) -> TextTable:
    """Read the text or workbook whose header is the first row that has every required column.

    A tuple lists the names that one column may go by. With `unnamed`, a column that has no heading
    is kept, as `column_<its number>`. `text` is the file's, if it has been read. With `percent`, a
    workbook's cell that shows 90% is `90%` and not `0.9`.
    """
    wanted = [[names] if isinstance(names, str) else list(names) for names in required]
    if text is None and is_workbook(path):
        sheets = _worksheets(path, worksheet, percent)
        headers = _find_headers(path, sheets, wanted)
        if len(headers) > 1:
            raise InputError(
                f"{path}: the sheets {', '.join(headers)} could each be the table. Keep one, or "
                "name that of the labels with `--worksheet` (in a study, `images.worksheet`)."
            )
        [(name, (start, header))] = headers.items()
        return make_table(path, renamed(header), (r for r in sheets[name] if r[0] > start), unnamed)
    text = read_text(path) if text is None else text
    # The first wins a tie, as between the readings of a single column.
    marks = sorted(SEPARATORS, key=lambda mark: (mark, path.suffix.lower()) != ("\t", ".tsv"))
    headers = _find_headers(
        path, {mark: split_rows(path, text[: 2**20], mark) for mark in marks}, wanted
    )
    separator = max(headers, key=lambda mark: len(headers[mark][1]))
    start, header = headers[separator]
    rows = split_rows(path, text, separator, width=len(header))
    return make_table(path, renamed(header), (row for row in rows if row[0] > start), unnamed)


def make_table(
    path: Path, header: list[str], body: Iterable[tuple[int, list[str]]], unnamed: bool = False
) -> TextTable:
    """A table from its header, and the number and cells of each line below that."""
    columns = [column_name(cell) or f"column_{at}" * unnamed for at, cell in enumerate(header, 1)]
    named = [name for name in columns if name]
    if len(set(named)) < len(named):
        twice = Counter(named).most_common(1)[0][0]
        raise InputError(f"{path}: the column '{twice}' appears twice in the header.")
    rows: list[dict[str, str]] = []
    lines, units = [], 0
    for line, cells in body:
        # Files that were joined end to end repeat their header.
        if cells == header:
            continue
        if (
            not rows
            and len(filled := [*filter(None, cells)]) > 1
            and all(map(UNIT.fullmatch, filled))
        ):
            log.warning("%s, line %d: left out as a row of units.", path, line)
            units += 1
            continue
        if any(cells[len(columns) :]):
            raise InputError(f"{path}, line {line}: more cells than the header has columns.")
        cells += [""] * (len(columns) - len(cells))
        rows.append({name: cell for name, cell in zip(columns, cells, strict=False) if name})
        lines.append(line)
    return TextTable(path, named, rows, lines, dict(zip(columns, header, strict=True)), units)


def _worksheets(path: Path, chosen: str | None, percent: bool) -> dict[str, Rows]:
    sheets = read_workbook(path, percent)
    if chosen and chosen not in sheets:
        raise InputError(f"{path}: no sheet named {chosen}. It has: {', '.join(sheets)}.")
    return {
        name: [(at, cells) for at, row in rows if any(cells := _trimmed(row))]
        for name, rows in sheets.items()
        if chosen in (None, name)
    }


def _find_headers(
    path: Path, readings: Mapping[str, Iterable[tuple[int, list[str]]]], wanted: list[list[str]]
) -> dict[str, tuple[int, list[str]]]:
    """The header of each reading that has one. With no names to go by, it is the first full row."""

    def missing(cells: list[str]) -> list[str]:
        names = set(map(column_name, cells))
        return [options[0] for options in wanted if names.isdisjoint(map(column_name, options))]

    def reach(cells: list[str]) -> int:
        return max(at for at, cell in enumerate(cells) if cell)

    found, seen = {}, []
    for name, rows in readings.items():
        first = list(islice(rows, HEADER_WITHIN))
        seen += [cells for _, cells in first]
        usual = 0 if wanted or not first else median_high(reach(cells) for _, cells in first)
        for line, cells in first:
            full = reach(cells) >= usual or 2 * sum(map(bool, cells)) > usual + 1
            if full and not missing(cells):
                found[name] = line, cells
                break
    if found:
        return found
    if not wanted:
        raise InputError(f"{path}: the file is empty.")
    closest = min(seen, key=lambda cells: (len(missing(cells)), -len(cells)), default=[])
    raise NoHeader(
        f"{path}: no column named {', '.join(sorted(missing(closest)))}. "
        + (f"The header has: {', '.join(closest)[:300]}." if closest else "The file is empty.")
    )


def split_rows(
    path: Path, text: str, separator: str, width: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """The number and cells of each filled row. Given the table's `width`, quotes are checked."""
    held: list[str] = []

    def lines() -> Iterator[str]:
        # An extra empty line is a row of its own, unless an open quotation mark swallows it.
        for line in chain(io.StringIO(text, newline=""), ["\n"]):
            held.append(line)
            yield line

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    row: list[str] = []
    start = end = 0
    try:
        for row in reader:
            start, end = end + 1, reader.line_num
            if width and held[-1] != "\n" and _swallows("".join(held), row, separator, width):
                where = f"line {end}" if start == end else f"lines {start} to {end}"
                raise InputError(
                    f"{path}, {where}: stray quotation marks make one cell of several. Remove "
                    "them, and write out any value that one repeats."
                )
            held.clear()
            if any(cells := _trimmed(row)):
                yield end, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from None
    if width and row:
        raise InputError(f"{path}, line {start}: a quotation mark is opened and never closed.")


def _swallows(record: str, row: list[str], separator: str, width: int) -> bool:
    """Whether what a record quotes is cells or rows between two stray marks, and no one cell."""
    if '"' not in record:
        return False
    lines = re.split(r"[\r\n]+", record.rstrip("\r\n"))
    if len(lines) == 1:
        return len(row) < width == record.count(separator) + 1
    mark = re.escape(separator)
    cell = rf'(?> *"(?:[^"]|"")*+" *|(?! *")[^{mark}\r\n]*)'
    if not re.fullmatch(rf"{cell}(?:{mark}{cell})*[\r\n]*", record):
        return True
    if len(row) != width and any(row[width:]):
        return True

    def kind(line: str) -> tuple[bool, bool]:
        first = line.partition(separator)[0].strip(' "')
        return bool(re.search(r"\d", first)), bool(re.search(r"\.\w", first))

    later = [line for line in lines[1:] if line.count(separator) == width - 1 > 0]
    alone = re.search(rf'(^|{mark}) *" *({mark}|\s*$)', lines[0])
    ditto = alone and re.search(rf'(^|{mark}) *" *({mark}|\s*$)', lines[-1])
    if ditto and (later or re.search(rf'{mark} *" *({mark}|\s*$)', lines[-1])):
        return True
    whole = lines[0].count(separator) >= width - 1 > 1
    return any(kind(line) == kind(lines[0]) and (whole or any(kind(line))) for line in later)


def _trimmed(row: list[str]) -> list[str]:
    return [cell.strip().strip(INVISIBLE) for cell in row]


def identifier(where: str, cell: str) -> str:
    """An id as it was before a spreadsheet took it for a number, if that can be known."""
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", cell, re.IGNORECASE):
        raise InputError(
            f"{where}: a spreadsheet rounded this id to {cell}. Restore it, and format the column "
            "as text."
        )
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def number_in(where: str, cell: str) -> float:
    """A finite number, with a decimal point or comma. An empty cell is NaN."""
    if cell.casefold() in BLANKS:
        return math.nan
    if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?", cell, re.IGNORECASE):
        raise InputError(f"{where}: '{cell[:80]}' is not a number.")
    return float(cell.replace(",", "."))


def row_id(table: str, names: Sequence[object]) -> str:
    """It depends on a row's names and not on its values, so it lasts from run to run."""
    return f"r{digest(table, list(names))[:8]}"


def as_text(cell: object) -> object:
    """Stop a spreadsheet from running a cell of text as a formula; numbers pass unchanged."""
    if not isinstance(cell, str) or not cell.startswith(FORMULA_STARTS):
        return cell
    return cell if cell.removeprefix("-").replace(".", "", 1).isdecimal() else f"'{cell}"


def write_csv(path: Path, frame: "pd.DataFrame") -> None:
    safe = frame.rename(columns=as_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].astype(object).map(as_text)
    write_text(path, safe.to_csv(index=False, lineterminator="\n"))
