"""Tables as people save them, and CSV files that are safe to open in a spreadsheet.

The Snakefile reads `sites.tsv` through this module, so it imports nothing heavy.
"""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from charset_normalizer import from_bytes

from imaganation.errors import InputError
from imaganation.files import write_text

if TYPE_CHECKING:
    import pandas as pd

MAX_BYTES = 512 * 2**20
HEADER_WITHIN = 30
SEPARATORS = ",\t;|"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Table:
    """Trimmed text cells under normalised column names; `lines[i]` is where `rows[i]` ends."""

    path: Path
    columns: list[str]
    rows: list[dict[str, str]]
    lines: list[int]


def column_name(text: str) -> str:
    """`Recorded Gender`, `recorded-gender` and `recorded_gender` name the same column."""
    return "_".join(text.casefold().replace("-", " ").split())


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MB.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise InputError(f"{path}: not a text file. Save it as CSV in UTF-8.")
    return str(text)


def read_table(path: Path, required: Sequence[str]) -> Table:
    """Read the table whose header is the first row that has every required column."""
    text = read_text(path)
    wanted = {column_name(name) for name in required}
    separator, start, columns = _find_header(path, text, wanted)
    named = [name for name in columns if name]
    if len(set(named)) < len(named):
        twice = next(name for name in named if named.count(name) > 1)
        raise InputError(f"{path}, line {start}: the column '{twice}' appears twice.")
    rows, lines = [], []
    for line, cells in _rows(path, text, separator):
        if line <= start:
            continue
        if any(cells[len(columns) :]):
            raise InputError(f"{path}, line {line}: more cells than the header has columns.")
        cells += [""] * (len(columns) - len(cells))
        rows.append({name: cell for name, cell in zip(columns, cells, strict=False) if name})
        lines.append(line)
    return Table(path, named, rows, lines)


def _find_header(path: Path, text: str, wanted: set[str]) -> tuple[str, int, list[str]]:
    found, seen = [], []
    for separator in SEPARATORS:
        for line, cells in islice(_rows(path, text[: 2**20], separator), HEADER_WITHIN):
            names = [column_name(cell) for cell in cells]
            seen.append(names)
            if wanted <= set(names):
                found.append((separator, line, names))
                break
    if found:
        return max(found, key=lambda header: len(header[2]))
    closest = max(seen, key=lambda names: (len(wanted & set(names)), len(names)), default=[])
    raise InputError(
        f"{path}: no column named {', '.join(sorted(wanted - set(closest)))}. "
        + (f"The header has: {', '.join(closest)[:300]}." if closest else "The file is empty.")
    )


def _rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from None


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
