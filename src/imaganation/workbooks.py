"""A spreadsheet's own file, as the rows of text that it would save."""

import datetime as dt
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

from imaganation.errors import InputError

MAX_BYTES, MAX_CELLS = 512 * 2**20, 20_000_000
SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# A sign in quotation marks, or after a backslash, is only printed.
LITERAL = re.compile(r'"[^"]*"|\\.')

Rows = list[tuple[int, list[str]]]
"""Each row's number and cells."""


def is_workbook(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(4) in SIGNATURES
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def read_workbook(path: Path, percent: bool = False) -> dict[str, Rows]:
    """The visible sheets of an .xlsx, .xls or .ods file, by name.

    With `percent`, the cells that an .xlsx file shows as percentages are given so.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    sheets = {}
    try:
        if _unpacked_size(path) > MAX_BYTES:
            raise InputError(f"{path}: unpacks to more than the limit of {MAX_BYTES // 2**20} MB.")
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            for about in book.sheets_metadata:
                if about.visible == SheetVisibleEnum.Visible:
                    sheet = book.get_sheet_by_name(about.name)
                    if sheet.total_height * sheet.total_width > MAX_CELLS:
                        raise InputError(f"{path}: more than the limit of {MAX_CELLS:,} cells.")
                    rows = enumerate(sheet.to_python(skip_empty_area=False), 1)
                    sheets[about.name] = [(at, list(map(cell_text, row))) for at, row in rows]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path}: not a text file, nor a workbook that can be read ({error}). "
            "Save it as CSV in UTF-8."
        ) from None
    # Without formats, a number that could be a fraction or a percentage is refused later.
    with suppress(LookupError, ValueError, SyntaxError, zipfile.BadZipFile):
        for name, row, column in _percentages(path) if percent else ():
            with suppress(LookupError, ValueError):
                cells = sheets[name][row][1]
                cells[column] = f"{100 * float(cells[column]):.12g}%"
    return sheets


def _percentages(path: Path) -> Iterator[tuple[str, int, int]]:
    """The sheet, row and column of each. Calamine gives no cell's format: see ECMA-376, 18.8."""
    with zipfile.ZipFile(path) as book:

        def found(part: str, pattern: str) -> list[Element]:
            return fromstring(book.read(f"xl/{part}")).findall(pattern)

        formats = {"9", "10"} | {
            one.get("numFmtId")
            for one in found("styles.xml", "{*}numFmts/*")
            if "%" in LITERAL.sub("", one.get("formatCode", ""))
        }
        styles = [one.get("numFmtId") in formats for one in found("styles.xml", "{*}cellXfs/*")]
        parts = {one.get("Id"): one.get("Target") for one in found("_rels/workbook.xml.rels", "*")}
        for sheet in found("workbook.xml", "{*}sheets/*") if any(styles) else ():
            [link] = (value for key, value in sheet.items() if key.endswith("}id"))
            for cell in found(str(parts[link]).removeprefix("/xl/"), "{*}sheetData/*/*[@s][@r]"):
                if styles[int(cell.attrib["s"])]:
                    letters = cell.attrib["r"].rstrip("0123456789")
                    column = sum(26**n * (ord(one) - 64) for n, one in enumerate(letters[::-1]))
                    yield (
                        sheet.attrib["name"],
                        int(cell.attrib["r"][len(letters) :]) - 1,
                        column - 1,
                    )


def cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        # Past 15 digits a spreadsheet has rounded the number, which its exponent shows.
        return str(int(value)) if abs(value) < 1e15 else f"{value:.14E}"
    if isinstance(value, dt.datetime) and value.time() == dt.time():
        return str(value.date())
    return "" if value is None else str(value)


def _unpacked_size(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())
