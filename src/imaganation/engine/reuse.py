"""Take over what finished jobs have worked out, in this study or in a neighbouring audit.

Their results are the only cache. So `forget` and `clean` have nothing else to remove, and since
a job's record is written last, two runs at once never see each other's half-written files.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from imaganation.engine.declare import DECLARED
from imaganation.engine.layout import NEIGHBOURS, RECORD, RESULTS
from imaganation.engine.plan import Step
from imaganation.engine.record import input_hashes, read_record
from imaganation.errors import InputError
from imaganation.files import file_sha256
from imaganation.parts import Row

Finished = tuple[Path, dict[str, Any]]


def _finished(step: Step, records: str) -> Iterator[Finished]:
    """The folders and records of the jobs of this step's rule and version."""
    pattern = f"{RESULTS}/{records}/{RECORD}"
    for path in [*sorted(Path().glob(pattern)), *sorted(NEIGHBOURS.glob(f"*/{pattern}"))]:
        with suppress(InputError, OSError):
            record = read_record(path.parent)
            if (record["step"]["rule"], record["step"]["version"]) == (step.rule, step.version):
                yield path.parent, record


def same_work(step: Step) -> Finished | None:
    """A job that differs only in where its inputs lay."""

    def work(one: Step, read: dict[str, str]) -> list[object]:
        files = {kind: sorted(hashes.values()) for kind, hashes in one.supplied.items()}
        return [one.keyed, files, list(read.values())]

    mine = None
    for other, record in _finished(step, f"{step.place}/*"):
        mine = mine or work(step, input_hashes(step))
        with suppress(OSError):
            same = work(Step(**record["step"]), record["inputs"]) == mine
            if same and all(file_sha256(other / n) == sha for n, sha in record["outputs"].items()):
                return other, record
    return None


def earlier_rows(
    step: Step, name: str, alike: Collection[str], columns: Sequence[str], wanted: Collection[str]
) -> Iterator[tuple[dict[str, Any], dict[str, Row]]]:
    """The record of each job whose table `name` has wanted rows, and those rows.

    A row is known by its first column. Only a job counts that had the same settings, supplied files
    and input files under the names in `alike`.
    """
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    def method(one: Step, read: dict[str, str]) -> list[object]:
        folders = tuple(f"{one.inputs[n]}/" for n in alike if n in one.inputs)
        return [
            [one.keyed.get(n) for n in alike],
            [sorted(one.supplied.get(n, {}).values()) for n in alike],
            [sha for path, sha in read.items() if path.startswith(folders)],
        ]

    mine, left = None, set(wanted)
    for other, record in _finished(step, DECLARED[step.rule].place.partition("{")[0] + "**"):
        mine = mine or method(step, input_hashes(step))
        if not left or method(Step(**record["step"]), record["inputs"]) != mine:
            continue
        # Another run may remove the file at any time.
        with suppress(OSError, pa.ArrowException), pq.ParquetFile(other / name) as file:
            own = left.intersection(file.read([columns[0]])[0].to_pylist())
            if not own or file_sha256(other / name) != record["outputs"].get(name):
                continue
            rows: dict[str, Row] = {}
            values = pa.array(own)
            for batch in file.iter_batches(4096, columns=list(columns)):
                kept = batch.filter(pc.is_in(batch[0], values))
                arrays = (column.to_numpy(zero_copy_only=False) for column in kept.columns)
                rows |= {row[0]: row for row in zip(*arrays, strict=True)}
            left -= own
            yield record, rows
