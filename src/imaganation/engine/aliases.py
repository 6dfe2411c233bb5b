"""The names that images go by outside their study, which nobody can derive from a photograph.

An id or a pixel hash becomes its HMAC under the study's secret. A table's order, and a
measurement of the pixels, would point to a row just as well, so those go too.
"""

import hmac
import io
import json
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from imaganation.engine.declare import DECLARED
from imaganation.engine.layout import ALIAS_SECRET
from imaganation.engine.publish import study_secret
from imaganation.files import write_text
from imaganation.imageset.arms import SET_COLUMNS
from imaganation.parquet import STAMP, stamped, write_frame

# A whole cell of a CSV file or a whole JSON string, less a suffix such as `-2` or `.png`.
IMAGE = re.compile(
    r'(?<![^\n,"])(?:[0-9a-f]{64}|[0-9a-f]{16})(?=(?:-[\w-]+)?(?:\.png)?(?:[,"\r\n]|$))'
)


def aliased(text: str, secret: bytes, only: Collection[str] | None = None) -> str:
    """The text with an alias for each image's name in it, or for those among `only`."""

    def alias(found: re.Match[str]) -> str:
        name = found[0]
        kept = only is not None and name not in only
        return name if kept else hmac.digest(secret, name.encode(), "sha256").hex()[: len(name)]

    return IMAGE.sub(alias, text)


def unaliased(name: str, known: Iterable[str]) -> str:
    """The one of the `known` ids and pixel hashes that has this alias, or else `name` itself."""
    if not ALIAS_SECRET.exists():
        return name
    secret = study_secret()
    return next((one for one in known if aliased(one, secret) == name), name)


def without_real_names(path: Path, real: Collection[str], secret: bytes) -> bytes:
    """A file's content, with aliases for these ids and pixel hashes of real photographs."""
    names = {name.partition("-")[0] for name in real}
    if names and path.suffix == ".parquet":
        frame, stamp = _read(path)
        if _alias_frame(frame, secret, names):
            pq.write_table(stamped(frame, **stamp), content := io.BytesIO())
            return content.getvalue()
    elif names and path.suffix == ".csv":
        return aliased(path.read_bytes().decode(), secret, names).encode()
    return path.read_bytes()


def alias_file(path: Path, secret: bytes) -> None:
    """Rewrite a table that names images, as the step that makes it would from aliased inputs."""
    if path.suffix != ".parquet":
        write_text(path, aliased(path.read_bytes().decode(), secret))
        return
    frame, stamp = _read(path)
    if _alias_frame(frame, secret):
        write_frame(path, _unlinked(frame, stamp["kind"]), **stamp)


def _read(path: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    table = pq.read_table(path)
    return table.to_pandas(), json.loads(table.schema.metadata[STAMP])


def _alias_frame(frame: pd.DataFrame, secret: bytes, only: Collection[str] | None = None) -> bool:
    """Whether it named any such image."""
    changed = False
    for column in frame.select_dtypes(["object", "string"]):
        names = {name: aliased(name, secret, only) for name in frame[column].dropna().unique()}
        if any(name != alias for name, alias in names.items()):
            frame[column], changed = frame[column].map(names).astype(frame[column].dtype), True
    return changed


def _unlinked(frame: pd.DataFrame, kind: str) -> pd.DataFrame:
    if kind == "members table":
        sets = frame.groupby(SET_COLUMNS, sort=False, dropna=False).ngroup()
        return frame.assign(set=sets).sort_values(["set", "image", "id"]).drop(columns="set")
    for declared in DECLARED.values():
        if unlink := declared.unlinkers.get(kind):
            return unlink(frame)
    if kind == "outcomes table":
        return frame[["id", "outcome", "site"]].sort_values(["id", "outcome", "site"])
    if kind in ("votes table", "labels table", "scores table", "numbers table", "groups table"):
        return frame.sort_values(list(frame))
    return frame
