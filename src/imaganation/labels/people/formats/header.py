"""Find the header of a table of votes, whichever platform wrote it, or do without one."""

import csv
import io
from collections import Counter
from pathlib import Path

from imaganation.errors import InputError
from imaganation.labels.people.formats.columns import (
    ANSWER_COLUMNS,
    IMAGE_COLUMNS,
    RATER_COLUMNS,
    WAY_ON,
    Columns,
)
from imaganation.labels.people.formats.wide import RESPONDENTS
from imaganation.tables import (
    SEPARATORS,
    TextTable,
    column_name,
    occurrences,
    read_table,
    read_text,
)

# Each tells a header from a title above it. The surest come first.
SIGNS = [
    (
        *(*RATER_COLUMNS, "hitid", "assignment:worker_id", "assignment:assignment_id"),
        *("_unit_id", "subject_data", "responseid"),
    ),
    (*IMAGE_COLUMNS, *RESPONDENTS, "timestamp", "name"),
]


def read_vote_table(path: Path, columns: Columns) -> TextTable:
    given = [name for names in columns.values() for name in names]
    if given and all(name.isdecimal() for name in given):
        return _without_header(path)
    named = tuple(name for name in given if "*" not in name)
    for signs in filter(None, [named, *SIGNS]):
        try:
            table = read_table(path, [signs], renamed=_by_position)
        except InputError as error:
            if "no column named" not in str(error):
                raise
        else:
            # A title of one word may be such a name, too.
            if len(table.columns) > 1:
                return table
    try:
        return read_table(path, [])
    except InputError as error:
        raise InputError(f"{error} {WAY_ON}") from None


def _by_position(header: list[str]) -> list[str]:
    """A form may ask the same of every picture. Its pictures are then known by their order."""
    counts = Counter(filter(None, map(column_name, header)))
    if counts.keys() & {*IMAGE_COLUMNS} or len({*counts.values()} - {1}) != 1:
        return header
    return [
        f"{cell} [picture {number}]" if counts[column_name(cell)] > 1 else cell
        for cell, number in zip(header, occurrences(header), strict=True)
    ]


def _without_header(path: Path) -> TextTable:
    """Its columns are named by their places, from 1."""
    text = read_text(path)
    separator = max(SEPARATORS, key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
    try:
        found = [
            (reader.line_num, [c.strip() for c in row]) for row in reader if "".join(row).strip()
        ]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from None
    headings = {*IMAGE_COLUMNS, *ANSWER_COLUMNS, *SIGNS[0], "timestamp"}
    for line, cells in found:
        if len(cells) != len(found[0][1]) or any("\n" in cell for cell in cells):
            raise InputError(
                f"{path}, line {line}: this row has a different number of cells from the first "
                "row, or a line break in a cell. Correct the row."
            )
        if line == found[0][0] and headings.intersection(map(column_name, cells)):
            raise InputError(
                f"{path}, line {line}: this line looks like a header. Name the columns in --column "
                "by their headings, not by their numbers."
            )
    names = [str(place) for place in range(1, len(found[0][1]) + 1)] if found else []
    return TextTable(
        path=path,
        columns=names,
        rows=[dict(zip(names, cells, strict=True)) for _, cells in found],
        lines=[line for line, _ in found],
        headings={name: name for name in names},
    )
