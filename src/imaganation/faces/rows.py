"""Write a table a row at a time, holding one row group at most."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from imaganation.files import atomic

GROUP_ROWS = 4096


@contextmanager
def write_rows(path: Path, schema: pa.Schema) -> Iterator[Callable[[Mapping[str, object]], None]]:
    rows: list[Mapping[str, object]] = []
    with atomic(path) as scratch, pq.ParquetWriter(scratch, schema) as file:

        def add(row: Mapping[str, object]) -> None:
            if len(rows) == GROUP_ROWS:
                file.write_table(pa.Table.from_pylist(rows, schema))
                rows.clear()
            rows.append(row)

        yield add
        file.write_table(pa.Table.from_pylist(rows, schema))
