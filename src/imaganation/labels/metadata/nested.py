"""JSON as classifiers and generators write it, as flat records."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from imaganation.errors import InputError
from imaganation.names import EXTENSIONS
from imaganation.votes import NOBODY, SEVERAL
from imaganation.workbooks import cell_text

MAX_DEPTH, MAX_FIELDS = 6, 200
Record = dict[str, str]


def json_values(path: Path, text: str) -> list[tuple[int, object]]:
    """Each value in the text, with the line on which it starts."""
    values: list[tuple[int, object]] = []
    decoder, at, line = json.JSONDecoder(), 0, 1
    try:
        while start := re.compile(r"\S").search(text, at):
            line += text.count("\n", at, start.start())
            value, at = decoder.raw_decode(text, start.start())
            values.append((line, value))
            line += text.count("\n", start.start(), at)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}, line {line}: nested too deeply, or too long a number.") from None
    return values


def json_records(
    path: Path, text: str, label: str, file_columns: Sequence[str]
) -> Iterator[tuple[int, Record]]:
    """An object on each line, a list of objects, or one object with an entry for each file."""
    values = json_values(path, text)
    match [value for _, value in values]:
        case [{"labels": None}]:
            raise InputError(f"{path}: its `labels` is null: the data set was made without any.")
        case [{"labels": [[_, _], *_] as pairs}]:
            if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
                raise InputError(f"{path}: each of its `labels` should be a file and its class.")
            values = list(enumerate(({"file": file, label: one} for file, one in pairs), 1))
        case [list(items)]:
            values = list(enumerate(items, 1))
        case [dict(whole)] if not any(isinstance(whole.get(one), str) for one in file_columns):
            values = list(enumerate(_entries(whole, label), 1))
    for at, (line, value) in enumerate(values):
        if not isinstance(value, dict) or (at and line == values[at - 1][0]):
            raise InputError(f"{path}, line {line}: expected one object, with a file and labels.")
        yield line, flat(value)


def _entries(whole: dict[str, object], label: str) -> Iterator[object]:
    """The records may be wrapped, as in `{"settings": …, "results": […]}`."""
    by_file = any(map(_is_picture, whole))
    wrapped = [
        part
        for part in ([] if by_file else whole.values())
        if (isinstance(part, list) and part and isinstance(part[0], dict))
        or (isinstance(part, dict) and any(map(_is_picture, part)))
    ]
    if len(wrapped) == 1:
        yield from wrapped[0] if isinstance(wrapped[0], list) else _entries(wrapped[0], label)
        return
    for key, value in whole.items():
        if isinstance(value, list) and value and all(map(_is_picture, value)):
            yield from ({"file": file, label: key} for file in value)
        else:
            fields = {name or label: cell for name, cell in flat(value).items()}
            yield fields | {"file" if by_file else "key": key}


def _is_picture(name: object) -> bool:
    return isinstance(name, str) and bool(EXTENSIONS.search(name.casefold()))


def flat(value: object, depth: int = 0) -> Record:
    """`{"gender": {"label": "man"}}` has the field `gender.label`. A bare value has no name."""
    if isinstance(value, list) and value and all(isinstance(one, dict) for one in value):
        if all(one.keys() == {"label", "score"} for one in value):
            # Hugging Face's pipelines list every class.
            return flat(max(value, key=lambda one: _number(one["score"]))["label"], depth)
        # DeepFace lists every face.
        first = flat(value[0], depth)
        return dict.fromkeys(first, SEVERAL) if len(value) > 1 else first
    if isinstance(value, list):
        return flat(value[0], depth + 1) if len(value) == 1 and depth < MAX_DEPTH else {}
    if not isinstance(value, dict):
        return {"": cell_text(value).strip()}
    # A record's scores for a thousand classes are no labels.
    if depth >= MAX_DEPTH or (depth and len(value) > MAX_FIELDS):
        return {}
    # Told to go on where it finds no face, DeepFace describes the whole picture.
    if value.get("face_confidence") == 0 and "region" in value:
        return dict.fromkeys(flat(value | {"face_confidence": 1}, depth), NOBODY) | {
            key: cell for key, cell in value.items() if _is_picture(cell)
        }
    return {
        ".".join(filter(None, [key, name])): cell
        for key, part in value.items()
        for name, cell in flat(part, depth + 1).items()
    }


def _number(value: object) -> float:
    return value if isinstance(value, int | float) else 0.0
