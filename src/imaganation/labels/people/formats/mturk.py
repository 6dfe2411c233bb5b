"""Results of Mechanical Turk, Turkle and Toloka: a row has a task's inputs and one rater's form."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from imaganation.config.questions import fold
from imaganation.errors import InputError
from imaganation.labels.people.ballots import PIXEL_HASH, UNREAD, Ballot, image_name, left_out
from imaganation.labels.people.formats.columns import (
    FALSE,
    IMAGE_COLUMNS,
    PICTURE,
    RATER_COLUMNS,
    REMARKS,
    TRUE,
    Columns,
    one_column,
    select,
)
from imaganation.tables import BLANKS, TextTable, column_name

TOLOKA = {
    "input:": "input.",
    "output:": "answer.",
    "golden:": "golden.",
    "assignment:worker_id": "workerid",
    "assignment:assignment_id": "assignmentid",
    "assignment:status": "assignmentstatus",
    # The time at which it was rejected.
    "assignment:rejected": "reject",
}
# What a plain HTML checkbox sends when it is ticked. It sends nothing when it is not.
TICKS = {"on": "off", "checked": "not checked", "true": "false"}
# By field: an answer, or the state of each of its options.
Form = dict[str, Any]


def read_toloka(table: TextTable, columns: Columns) -> list[Ballot]:
    def renamed(name: str) -> str:
        start = next((start for start in TOLOKA if name.startswith(start)), "")
        return TOLOKA.get(start, "") + name.removeprefix(start)

    if "assignment:worker_id" not in table.columns:
        raise InputError(
            f"{table.path}: a Toloka file with no ASSIGNMENT:worker_id. Download the pool's "
            "results, not their aggregation, with the Tolokers' ids."
        )
    names = {name: renamed(name) for name in table.columns}
    rows = [{names[name]: cell for name, cell in row.items()} for row in table.rows]
    headings = {new: new for new in names.values()}
    return read(replace(table, columns=list(headings), rows=rows, headings=headings), columns)


def read(table: TextTable, columns: Columns) -> list[Ballot]:
    inputs = [c.removeprefix("input.") for c in table.columns if c.startswith("input.")]
    forms = [_form(where, row, table.headings, inputs) for where, row in table.placed_rows()]
    if not any(forms):
        return []
    # A form that nobody filled in still has its column.
    empty = {c[7:] for c in table.columns if re.fullmatch(r"answer\.(?!task_?answers)[^.]+", c)}
    fields = sorted({field for form in forms for field in form} | empty)
    same = _pictures(table, columns, inputs, fields)
    chosen = select(table.path, fields, columns, "answer") or [
        field
        for field in fields
        if field in same or not (REMARKS.search(field) or field == "question")
    ]
    if not (pairs := _pairs(same, chosen)):
        raise InputError(
            f"{table.path}: cannot tell which input each answer is about. Give Input.X and "
            "Answer.X the same X or number, or choose the picture with `--column image=Input.X`. "
            f"Inputs: {', '.join(inputs)[:200]}. Answers: {', '.join(fields)[:200]}."
        )
    unticked = _checkboxes(forms, pairs)
    if (
        unticked.keys() == pairs.keys()
        and len(kinds := {(pairs[f][1], unticked[f]) for f in pairs}) == 1
    ):
        # A box that nobody ticked has no column.
        [(topic, word)] = kinds
        for name in set(same.values()) - {name for name, _ in pairs.values()}:
            if _number(name):
                pairs[name], unticked[name] = (name, topic), word
    worker = one_column(table.path, table.columns, columns, "rater", RATER_COLUMNS) or ""
    ballots = []
    for (where, cells), form in zip(table.placed_rows(), forms, strict=True):
        row = defaultdict(str, {n: c for n, c in cells.items() if c.casefold() not in BLANKS})
        # Turkle's worker ids are row numbers of one installation, and empty for a guest.
        rater = ("rater" not in columns and row["turkle.username"]) or row[worker]
        assignment = fold(f"{rater} {row['hitid']} {row['assignmentid'] or where}")
        rejected = (
            fold(row["assignmentstatus"]) == "rejected"
            or fold(row["reject"]) not in FALSE
            or fold(row["accept:verdict"]) == "-"
        )
        for field, (name, topic) in pairs.items():
            if row[f"input.{name}"]:
                answer = _answer(f"{where}, {field}", form.pop(field, None))
                if field in unticked and answer.casefold() in BLANKS:
                    answer = unticked[field]
                ballot = Ballot(
                    where,
                    fold(rater) or f"guest {assignment}",
                    image_name(row[f"input.{name}"]),
                    answer,
                    question=row["input.question"],
                    field=field,
                    topic=topic,
                    gold=row[f"golden.{field}"],
                    counts=not row[f"golden.{field}"],
                    assignment=assignment,
                    rejected=rejected,
                    asked=row["input.wording"],
                )
                ballots.append(ballot)
        for field in (field for field in form if str(form[field]).casefold() not in BLANKS):
            ballots += left_out(where, f"{UNREAD}: {field[:80]}")
    return ballots


def _form(
    where: str, row: Mapping[str, str], headings: Mapping[str, str], inputs: Collection[str]
) -> Form:
    form: Form = {}
    for column, cell in row.items():
        kind, _, field = column.partition(".")
        if kind != "answer":
            continue
        if field in ("taskanswers", "task_answers"):
            try:
                for part in [] if cell.casefold() in BLANKS else json.loads(cell):
                    form |= {column_name(name): value for name, value in part.items()}
            except (ValueError, TypeError, AttributeError, RecursionError):
                raise InputError(f"{where}: Answer.taskAnswers is no JSON list of forms.") from None
        elif "." in field and field not in inputs:
            options = form.setdefault(field.partition(".")[0], {})
            if isinstance(options, dict):
                options[headings[column].split(".", 2)[2]] = cell
        elif cell:
            form[field] = cell
    return form


def _pictures(
    table: TextTable, columns: Columns, inputs: Sequence[str], fields: Collection[str]
) -> dict[str, str]:
    """The inputs that are pictures, each with the input under which that picture is read."""
    if chosen := select(table.path, inputs, columns, "image"):
        return {name: name for name in chosen}
    inputs = [name for name in inputs if name not in ("question", "wording")]
    cells = {name: [row[f"input.{name}"] for row in table.rows] for name in inputs}
    addresses = [n for n in inputs if any(re.match(r"\w+://\S+$", cell) for cell in cells[n])]
    if any(len(set(column)) > 1 for column in cells.values()):
        # Less a link that all tasks share, such as to their instructions.
        addresses = [n for n in addresses if len(set(cells[n])) > 1 or PICTURE.search(cells[n][0])]
    pictures = (
        [n for n in inputs if n in addresses or any(map(PICTURE.search, cells[n]))]
        or [name for name in inputs if name.rstrip("0123456789_") in IMAGE_COLUMNS]
        or [name for name in inputs if name in fields]
        or inputs
    )
    same = {name: name for name in pictures}
    for name in (name for name in pictures if name not in addresses):
        twins = [address for address in addresses if _number(address) == _number(name)]
        if len(twins) == 1 and _is_name_of(cells[name], cells[twins[0]]):
            # Two folders may hold the same name, so the address is the safer one.
            hashed = any(map(PIXEL_HASH.search, cells[name]))
            same[name] = same[twins[0]] = name if hashed else twins[0]
    return same


def _is_name_of(names: Sequence[str], addresses: Sequence[str]) -> bool:
    return len(set(zip(addresses, names, strict=True))) == len(set(addresses))


def _pairs(same: Mapping[str, str], fields: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Each field's picture and topic: by its name, by its number, or as there is one picture."""
    pictures = set(same.values())
    numbered: dict[str, list[str]] = defaultdict(list)
    for picture in pictures:
        numbered[_number(picture)].append(picture)
    pairs = {}
    for field in fields:
        start = next((name for name in same if field.startswith(f"{name}_")), None)
        if field in same:
            pairs[field] = same[field], ""
        elif start:
            pairs[field] = same[start], field.removeprefix(f"{start}_")
        elif len(pictures) == 1:
            pairs[field] = next(iter(pictures)), field
        elif _number(field) and len(numbered[_number(field)]) == 1:
            pairs[field] = numbered[_number(field)][0], re.sub(r"_?\d+", "", field).strip("_")
    return pairs


def _number(name: str) -> str:
    digits = re.findall(r"\d+", name)
    return (digits[-1].lstrip("0") or "0") if digits else ""


def _checkboxes(forms: Sequence[Form], pairs: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    """For each field that is a single checkbox, the answer that no tick stands for."""
    options: dict[str, set[str]] = defaultdict(set)
    sent: dict[str, set[str]] = defaultdict(set)
    for form in forms:
        for field in form.keys() & pairs.keys():
            if isinstance(form[field], dict):
                options[field].update(form[field])
            else:
                sent[pairs[field][1]] |= {fold(str(form[field]))} - BLANKS
    found = {}
    for field, (_, topic) in pairs.items():
        word, *more = options[field] or sent[topic] or {""}
        if not more and fold(word) != "label" and (options[field] or word in TICKS):
            found[field] = TICKS.get(fold(word), f"not {word}")
    return found


def _answer(where: str, value: Any) -> str:
    if not isinstance(value, dict):
        return "" if value is None else str(value)
    options = {name: str(state) for name, state in value.items()}
    # <crowd-image-classifier> gives {"label": answer}.
    if [name.casefold() for name in options] == ["label"]:
        return next(iter(options.values()))
    for name, state in options.items():
        if fold(state) not in TRUE | FALSE:
            raise InputError(f"{where}: '{name}' is '{state[:80]}', and should be true or false.")
    chosen = [name for name, state in options.items() if fold(state) in TRUE]
    if len(chosen) > 1:
        raise InputError(f"{where}: more than one answer is chosen ({', '.join(chosen)}).")
    return chosen[0] if chosen else ""
