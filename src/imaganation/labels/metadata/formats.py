"""Each kind of file that holds labels, as one table."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from imaganation.config.metadata import DEFAULTS, MetadataSettings
from imaganation.errors import InputError
from imaganation.labels.metadata.nested import json_records
from imaganation.names import EXTENSIONS
from imaganation.tables import (
    SEPARATORS,
    NoHeader,
    TextTable,
    make_table,
    read_table,
    read_text,
    split_rows,
)
from imaganation.workbooks import is_workbook

FILE_COLUMNS = (
    *("file", "file_name", "filename", "path", "file_path", "filepath", "image_path", "img_path"),
    *("image", "image_name", "image_id", "url"),
)
CELEBA = re.compile(r"\s*\d+\s*\n[ \t]*\w+([ \t]+\w+)+\s*\n\S+([ \t]+-?1)+\s")
# Fair Diffusion's counts: a prompt, and below it `man: 166, woman: 84`.
TALLY = re.compile(r"^([^\n:]+)\n(\w+: \d+(, \w+: \d+)+)")
JSON = re.compile(r'\s*(\[\s*)?\{\s*"')


def read_by_file(
    path: Path,
    columns: Sequence[str] = (),
    settings: MetadataSettings = DEFAULTS,
    *,
    label: str = "label",
    data: bytes | None = None,
) -> TextTable:
    """A lone label with no name is called `label`. `data` is that of a file in an archive."""
    if data is None and is_workbook(path):
        return _with_header(path, columns, settings.worksheet, None)
    if CELEBA.match(text := re.sub(r"\r+\n?", "\n", whole := read_text(path, data))):
        return _celeba(path, text)
    if TALLY.match(text):
        found = re.finditer(TALLY.pattern, text, re.MULTILINE)
        tallies = ({"prompt": one[1]} | dict(re.findall(r"(\w+): (\d+)", one[2])) for one in found)
        return from_records(path, enumerate(tallies, 1))
    if JSON.match(text):
        return from_records(path, json_records(path, text, label, FILE_COLUMNS))
    return _without_header(path, text, label) or _with_header(path, columns, None, whole)


def _with_header(
    path: Path, columns: Sequence[str], worksheet: str | None, text: str | None
) -> TextTable:
    """The header is surest where it has a usual name for the file's column."""
    with suppress(NoHeader):
        required: list[str | tuple[str, ...]] = [(*FILE_COLUMNS, "id"), *columns]
        return read_table(path, required, unnamed=True, worksheet=worksheet, text=text)
    return read_table(path, columns, unnamed=True, worksheet=worksheet, text=text)


def _celeba(path: Path, text: str) -> TextTable:
    """A count, the attributes' names with none for the file, and rows of 1 and -1."""
    lines = [(at, row.split()) for at, row in enumerate(text.splitlines(), 1) if row.strip()]
    _, (_, header), *body = lines
    for line, cells in body:
        if len(cells) != len(header) + 1:
            raise InputError(
                f"{path}, line {line}: this line does not have exactly one value for each "
                "attribute."
            )
    return make_table(path, ["file", *header], body)


def _without_header(path: Path, text: str, label: str) -> TextTable | None:
    """A list whose first line already holds a picture's name and its labels."""
    first = text.lstrip().partition("\n")[0]
    separator = max(SEPARATORS, key=first.count) if set(first) & set(SEPARATORS) else " "
    cells = next(split_rows(path, first, separator), (0, [""]))[1]
    if len(cells) < 2 or not EXTENSIONS.search(cells[0].casefold()):
        return None
    width = max(at for at, cell in enumerate(cells, 1) if cell)
    header = ["file", *([label] if width == 2 else [""] * (width - 1))]
    return make_table(path, header, split_rows(path, text, separator, len(cells)), unnamed=True)


def from_records(path: Path, records: Iterable[tuple[int, Mapping[str, str]]]) -> TextTable:
    rows = list(records)
    header = list(dict.fromkeys(key for _, row in rows for key in row))
    cells = ((at, [row.get(key, "") for key in header]) for at, row in rows)
    return make_table(path, header, cells, unnamed=True)


def name_pattern(pattern: str) -> re.Pattern[str]:
    """`{name}` is a label and `*` is anything. It fits the end of a path, less its extension."""
    pieces = [
        f"(?P<{piece[1:-1]}>[^/]+?)" if at % 2 else re.escape(piece).replace(r"\*", "[^/]*")
        for at, piece in enumerate(re.split(r"(\{\w+\})", pattern.replace("{}", "*")))
    ]
    try:
        return re.compile(rf"(?:.*/)?{''.join(pieces)}(?:\.[a-z]\w+)*", re.IGNORECASE)
    except re.error:
        raise InputError(f"The name pattern '{pattern}' must name each label once.") from None
