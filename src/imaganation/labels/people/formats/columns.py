"""Which columns of a table hold the images, raters and answers: as the user says, or by name."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from imaganation.config.questions import fold
from imaganation.errors import InputError, require_format
from imaganation.files import write_json
from imaganation.labels.people.ballots import UNREAD, Ballot, left_out
from imaganation.labels.people.folder import COLUMNS
from imaganation.tables import BLANKS, column_name, read_text

VERSION = 1
ROLES = ("image", "rater", "answer", "question")
# Saved with the roles: whether people or a program gave the file's answers.
BY = "by"
RATER_COLUMNS = ("rater", "rater_id", "worker", "worker_id", "workerid", "annotator")
IMAGE_COLUMNS = ("image", "image_id", "image_url", "file", "file_name", "filename", "task", "item")
ANSWER_COLUMNS = ("answer", "label", "choice")
PICTURE = re.compile(r"\.(png|jpe?g|webp|bmp|gif|tiff?)([?#]|$)|^[0-9a-f]{64}$", re.IGNORECASE)
REMARKS = re.compile(r"comment|feedback|remark|^notes?$|^submit|^csrf")
# A spreadsheet writes booleans back in its own language.
TRUE = {"true", "1", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar"}
FALSE = {"false", "0", "falsch", "faux", "falso", "onwaar", *BLANKS}
WAY_ON = (
    "Say which columns to read, with `--column image=… --column rater=… --column answer=…` on "
    "`imaganation votes` or, in a study, on `imaganation import-votes FILE`. With no header, give "
    "their numbers."
)

# For some of the roles: headings, patterns with `*`, or places in a table that has no header.
Columns = Mapping[str, Sequence[str]]
Row = Mapping[str, str]


def parse_columns(pairs: Iterable[str]) -> Columns:
    columns: dict[str, list[str]] = defaultdict(list)
    for pair in pairs:
        role, _, column = (part.strip() for part in pair.partition("="))
        if role.lower() not in ROLES or not column:
            raise InputError(f"--column {pair}: give ROLE=COLUMN. Roles: {', '.join(ROLES)}.")
        columns[role.lower()].append(column)
    return dict(columns)


def note_of(file: Path) -> Path:
    return file.with_name(file.name + COLUMNS)


def save_columns(file: Path, columns: Columns) -> None:
    write_json(note_of(file), {"format": VERSION, "columns": columns})


def saved_columns(file: Path) -> Columns:
    if not (note := note_of(file)).exists():
        return {}
    try:
        content = json.loads(read_text(note))
        require_format(note, "list of columns", content["format"], VERSION)
        return TypeAdapter(dict[str, list[str]]).validate_python(content["columns"])
    except (json.JSONDecodeError, ValidationError, KeyError, TypeError):
        raise InputError(f"{note}: damaged. Import {file.name} with --column again.") from None


def select(where: object, names: Collection[str], columns: Columns, role: str) -> list[str]:
    """Those of `names` that the user gave this role."""
    chosen = []
    for given in columns.get(role, ()):
        # A form's fields are known without the prefix that its results file gives them.
        spellings = [column_name(given), re.sub(r"^\w+[.:]", "", column_name(given))]
        patterns = [re.escape(one).replace(r"\*", ".*") for one in spellings]
        found = next(
            filter(None, ([n for n in names if re.fullmatch(one, n)] for one in patterns)), None
        )
        if not found:
            raise InputError(
                f"{where}: --column {role}={given} fits none of: {', '.join(names)[:300]}."
            )
        chosen += found
    return list(dict.fromkeys(chosen))


def one_column(
    where: object, names: Collection[str], columns: Columns, role: str, usual: Iterable[str]
) -> str | None:
    chosen = select(where, names, columns, role)
    if len(chosen) > 1:
        raise InputError(f"{where}: only one column can be the {role}, not {', '.join(chosen)}.")
    return next((name for name in [*chosen, *usual] if name in names), None)


def image_column(where: object, rows: Sequence[Row], columns: Columns) -> str:
    """Of a task's fields, the one that is named for an image, or else the only picture."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    if named := one_column(where, names, columns, "image", IMAGE_COLUMNS):
        return named
    pictures = [n for n in names if any(PICTURE.search(row.get(n, "")) for row in rows)]
    if len(pictures) != 1:
        raise InputError(f"{where}: no field is named `image`. {WAY_ON}")
    return pictures[0]


def answer_columns(
    where: object, rows: Sequence[Row], image: str, others: Sequence[str], asked: Collection[str]
) -> list[str]:
    """Tell raters' answers from what was imported with the task, which an export mixes with them.

    Only answers can differ between the rows of one task. Failing that, a column's name is
    trusted, unless another column holds the same words.
    """
    others = [name for name in others if name in asked or not REMARKS.search(name)]
    if len(others) == 1:
        return others
    tasks = [(row.get("id") or row.get("_unit_id"), row.get(image)) for row in rows]
    cells = {
        name: {(task, fold(row.get(name, ""))) for task, row in zip(tasks, rows, strict=True)}
        for name in others
    }
    words = {name: {word for _, word in cells[name]} - BLANKS for name in others}
    varying = [name for name in others if len(cells[name]) > len(dict(cells[name]))]
    named = [name for name in others if name in {*asked, "answer", "choice"}]
    found = []
    for name in named:
        rivals = [
            other
            for other in others
            if other != name and words[other] & words[name] and not {name, other} <= set(asked)
        ]
        found.append([name] if name in varying or not rivals else sorted({*rivals} & {*varying}))
    if not all(found or [varying]):
        raise InputError(
            f"{where}: cannot tell which of {', '.join(others)[:200] or 'its columns'} holds the "
            "answer. Name it with `--column answer=…`, on `imaganation votes` or, in a study, on "
            "`imaganation import-votes FILE`."
        )
    return list(dict.fromkeys(name for part in found or [varying] for name in part))


def unread(where: object, rows: Sequence[Row], names: Iterable[str]) -> list[Ballot]:
    """Account for the cells of columns that might have been answers."""
    filled = {n: sum(row.get(n, "").casefold() not in BLANKS for row in rows) for n in names}
    return [one for n in filled for one in left_out(where, f"{UNREAD}: {n[:80]}", filled[n])]
