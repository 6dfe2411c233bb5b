"""What may leave a study: tables with no pixels and no names, and records less their addresses."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from imaganation.config.base import in_full, resolved
from imaganation.config.root import Config
from imaganation.config.secrets import concealed
from imaganation.engine.aliases import aliased
from imaganation.engine.declare import DECLARED
from imaganation.engine.plan import Step
from imaganation.engine.record import is_private
from imaganation.engine.stored import PRIVATE_TABLE, Record, kind_of
from imaganation.labels.people.folder import is_picture

WITHHELD = "(withheld)"
NAMING_COLUMNS = {"file", "path", "origin", "url", "page", "worker", "workerid"}
# An address, an e-mail address, an absolute path, or the name of a photograph.
IDENTIFYING = re.compile(
    r"\w://|^data:|\w@[\w-]+\.\w|(?:^|[\s\"'=(])(?:~?/[\w.-]+/|[A-Za-z]:\\)"
    r"|\w\.(?:jpe?g|jfif|png|webp|gif|avif|hei[cf]|tiff?|bmp)\b",
    re.IGNORECASE,
)


def objection(path: Path) -> str | None:
    """Why this file cannot go into a bundle. Its content decides, whichever stage made it."""
    if is_private(path) or kind_of(path) == PRIVATE_TABLE:
        return "is private"
    if path.suffix == ".parquet":
        schema = pq.read_schema(path)
        if not all(_is_plain(field.type) for field in schema):
            return "holds images or their features"
        if "rater" in schema.names and not _is_pseudonymous(path):
            return "names raters"
        columns, texts = schema.names, _parquet_texts(path)
    elif path.suffix == ".csv":
        with path.open(encoding="utf-8", newline="") as file:
            rows = csv.reader(file)
            columns, texts = next(rows, []), iter({cell for row in rows for cell in row})
        if "rater" in columns:
            return "names raters"
    elif path.suffix == ".json":
        columns, texts = [], _json_texts(json.loads(path.read_bytes()))
    else:
        return "is not a table"
    if any(name in columns for one in DECLARED.values() for name in one.personal_columns):
        return "has each photograph's measurements"
    if NAMING_COLUMNS & {name.lower() for name in columns} or any(map(IDENTIFYING.search, texts)):
        return "names files or addresses"
    return None


def _is_pseudonymous(votes: Path) -> bool:
    """People are numbered, and any other labeller votes under its source's name."""
    table = pq.read_table(votes, columns=["source", "rater"])
    pairs = table.group_by(["source", "rater"]).aggregate([]).to_pylist()
    return all(p["rater"] == p["source"] or re.fullmatch(r"rater-\d+", p["rater"]) for p in pairs)


def _is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _is_plain(kind: pa.DataType) -> bool:
    return _is_text(kind) or pa.types.is_primitive(kind) or pa.types.is_null(kind)


def _parquet_texts(path: Path) -> Iterator[str]:
    schema = pq.read_schema(path)
    yield from (value.decode() for value in (schema.metadata or {}).values())
    for field in schema:
        if _is_text(field.type):
            column = pq.read_table(path, columns=[field.name])[field.name]
            yield from filter(None, column.unique().to_pylist())


def _json_texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _json_texts(item)


def shareable_record(record: Record, runnable: bool, secret: bytes) -> Record:
    """A step that cannot be run from the bundle keeps only the settings in its key.

    The others are paths, contact addresses and the like. Files that the user supplied, which may
    be named after a person or a rater, are numbered instead.
    """
    step = concealed(record["step"])
    step["keyed"] = scrubbed(step["keyed"], secret)
    # The hash of a rated picture's file would show that its person is in the study.
    supplied = {
        kind: [
            aliased(sha, secret) if is_picture(Path(name)) else sha for name, sha in files.items()
        ]
        for kind, files in step["supplied"].items()
    }
    step["settings"] = _scrubbed(step["settings"]) if runnable else step["keyed"]
    step["supplied"] = {
        kind: {f"{kind} {number}": sha for number, sha in enumerate(sorted(hashes), 1)}
        for kind, hashes in supplied.items()
    }
    changed = Step(**step).key != Step(**record["step"]).key
    return record | {"step": step, "withheld": changed or record.get("withheld", False)}


def shareable_page(page: str, secret: bytes) -> str:
    """The report with no picture, since a sample can resemble a person, and with no address."""
    head, body = page.split("<body>", 1)
    body = re.sub(r"<img [^>]*>", "<p>(The picture is left out of the bundle.)</p>", body)
    body = re.sub(r"(?<=>)[^<]+", lambda text: _scrubbed(text[0]), body)
    return aliased(f"{head}<body>{body}", secret)


def shareable_config(report: Record, secret: bytes) -> str:
    """The config that the report was made under, with its defaults."""
    config = concealed(in_full(resolved(Config(**report["step"]["settings"]["config"]))))
    return yaml.safe_dump(scrubbed(config, secret), allow_unicode=True)


def scrubbed(value: Any, secret: bytes) -> Any:
    return json.loads(aliased(json.dumps(_scrubbed(value)), secret))


def _scrubbed(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {
            f"{WITHHELD} {n}" if IDENTIFYING.search(key) else key: _scrubbed(item, key)
            for n, (key, item) in enumerate(value.items())
        }
    if isinstance(value, list):
        return [_scrubbed(item, name) for item in value]
    if isinstance(value, str) and (name == "exclusions" or IDENTIFYING.search(value)):
        return WITHHELD
    return value
