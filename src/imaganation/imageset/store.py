"""The image set file, written and read by row group."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from imaganation.files import atomic
from imaganation.imageset.entry import Entry
from imaganation.imageset.packed import is_packed
from imaganation.imageset.pixels import pixel_hash
from imaganation.parquet import open_stamped, stamp

KIND, VERSION = "image set", 1
GROUP_ROWS, GROUP_BYTES = 1024, 32 * 2**20
CORE = {
    "id": pa.string(),
    "parent_id": pa.string(),
    "sha256": pa.string(),
    "image": pa.struct([("bytes", pa.binary()), ("path", pa.string())]),
}
TYPES = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    bytes: pa.binary(),
}
# With this, Hugging Face datasets decodes the `image` column.
HUGGING_FACE = {b"huggingface": json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})}


class SetWriter:
    """Takes entries one at a time and holds at most one row group in memory."""

    def __init__(self, file: pq.ParquetWriter) -> None:
        self.count = 0
        self._file = file
        self._rows: list[dict[str, Any]] = []
        self._bytes = 0

    def add(self, entry: Entry) -> None:
        self._rows.append(
            {
                **entry.meta,
                "id": entry.id,
                "parent_id": entry.parent_id,
                "sha256": entry.sha256 or pixel_hash(entry.image()),
                "image": {"bytes": entry.data, "path": None},
            }
        )
        self.count += 1
        self._bytes += len(entry.data)
        if len(self._rows) >= GROUP_ROWS or self._bytes >= GROUP_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            self._file.write_table(pa.Table.from_pylist(self._rows, self._file.schema))
        self._rows, self._bytes = [], 0


@contextmanager
def write_set(
    path: Path, columns: Mapping[str, type] | None = None, info: dict[str, Any] | None = None
) -> Iterator[SetWriter]:
    """Write a set atomically.

    `columns` names the metadata to keep of each entry. `info` describes the whole set;
    `info["drawn"]` marks drawn faces, and every set made from such a set carries it on.
    """
    fields = CORE | {name: TYPES[kind] for name, kind in (columns or {}).items()}
    schema = pa.schema(fields, metadata=stamp(KIND, VERSION, info) | HUGGING_FACE)
    with atomic(path) as scratch, pq.ParquetWriter(scratch, schema, use_dictionary=False) as file:
        writer = SetWriter(file)
        yield writer
        writer.flush()


def rewrite_set(path: Path, out: Path, change: Callable[[Entry], Entry]) -> None:
    """Copy a set with each entry changed, and with its columns and its stamp as they are."""
    with pq.ParquetWriter(out, pq.read_schema(path), use_dictionary=False) as file:
        writer = SetWriter(file)
        for entry in read_set(path):
            writer.add(change(entry))
        writer.flush()


def read_set(path: Path) -> Iterator[Entry]:
    file, _ = open_stamped(path, KIND, VERSION)
    for group in range(file.num_row_groups):
        for row in file.read_row_group(group, use_threads=False).to_pylist():
            id, data = row.pop("id"), row.pop("image")["bytes"]
            yield Entry(id, data, row.pop("sha256"), row.pop("parent_id"), row)


def read_index(path: Path) -> pd.DataFrame:
    """Every column of a set but the images themselves."""
    file, _ = open_stamped(path, KIND, VERSION)
    light = [f.name for f in file.schema_arrow if f.name != "image" and f.type != pa.binary()]
    return file.read(light).to_pandas()


def read_info(source: Path) -> dict[str, Any]:
    return {} if source.is_dir() or is_packed(source) else open_stamped(source, KIND, VERSION)[1]
