"""Parquet files stamped with what they hold and their format version."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from imaganation.errors import InputError, require_format
from imaganation.files import atomic
from imaganation.folders import STAMP


def stamp(kind: str, version: int, info: dict[str, Any] | None = None) -> dict[bytes, bytes]:
    return {STAMP: json.dumps({"kind": kind, "version": version, "info": info or {}}).encode()}


def open_stamped(path: Path, kind: str, version: int) -> tuple[pq.ParquetFile, dict[str, Any]]:
    """The file and the `info` in its stamp, if it is a `kind` that this release can read."""
    try:
        file = pq.ParquetFile(path, pre_buffer=False)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file or folder.") from None
    except (OSError, pa.ArrowInvalid) as error:
        raise InputError(f"{path}: not a readable {kind} ({error})") from None
    found = json.loads((file.schema_arrow.metadata or {}).get(STAMP, b"{}"))
    if found.get("kind") != kind:
        raise InputError(f"{path}: this Parquet file is not an imaganation {kind}.")
    require_format(path, kind, found["version"], version)
    return file, found["info"]


def stamped(
    frame: pd.DataFrame, kind: str, version: int, info: dict[str, Any] | None = None
) -> pa.Table:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    return table.replace_schema_metadata(table.schema.metadata | stamp(kind, version, info))


def write_frame(
    path: Path, frame: pd.DataFrame, kind: str, version: int, info: dict[str, Any] | None = None
) -> None:
    with atomic(path) as scratch:
        pq.write_table(stamped(frame, kind, version, info), scratch)


def read_frame(
    path: Path, kind: str, version: int, columns: list[str] | None = None
) -> pd.DataFrame:
    return open_stamped(path, kind, version)[0].read(columns=columns).to_pandas()
