"""The least of an .xlsx file that spreadsheets open."""

import zipfile
from itertools import repeat
from string import ascii_uppercase
from xml.sax.saxutils import escape

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006/relationships"


class Percent(float):
    """Shown as a percentage."""


def _cell(value, column, row):
    if isinstance(value, Percent):
        return f'<c r="{column}{row}" s="1"><v>{value}</v></c>'
    if isinstance(value, str):
        return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    return f"<c><v>{value}</v></c>"


def _links(kind, targets):
    each = (
        f'<Relationship Id="r{n}" Type="{LINKS}/{kind}" Target="{t}"/>'
        for n, t in enumerate(targets)
    )
    return f'<Relationships xmlns="{PACKAGE}">{"".join(each)}</Relationships>'


def write_workbook(path, **sheets):
    names = "".join(
        f'<sheet name="{s}" sheetId="{n + 1}" r:id="r{n}"/>' for n, s in enumerate(sheets)
    )
    with zipfile.ZipFile(path, "w") as book:
        formats = '<cellXfs><xf numFmtId="0"/><xf numFmtId="9"/></cellXfs>'
        book.writestr("xl/styles.xml", f'<styleSheet xmlns="{MAIN}">{formats}</styleSheet>')
        book.writestr("_rels/.rels", _links("officeDocument", ["xl/workbook.xml"]))
        book.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns="{MAIN}" xmlns:r="{LINKS}"><sheets>{names}</sheets></workbook>',
        )
        book.writestr(
            "xl/_rels/workbook.xml.rels",
            _links("worksheet", [f"worksheets/{s}.xml" for s in sheets]),
        )
        for name, rows in sheets.items():
            data = "".join(
                f'<row r="{at}">{"".join(map(_cell, row, ascii_uppercase, repeat(at)))}</row>'
                for at, row in enumerate(rows, 1)
            )
            book.writestr(
                f"xl/worksheets/{name}.xml",
                f'<worksheet xmlns="{MAIN}"><sheetData>{data}</sheetData></worksheet>',
            )
    return path
