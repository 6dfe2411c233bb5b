"""Take a photograph's rows out of crawls and crops, and say so in their records."""

import json
from contextlib import ExitStack, suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from imaganation.engine.amendments import earlier_hashes, note_amendment, take_drafts
from imaganation.engine.stored import folder_of, intact_record
from imaganation.errors import InputError
from imaganation.exclusions import Exclusions
from imaganation.files import atomic


def count_rows(path: Path, exclusions: Exclusions) -> int:
    """How many rows of a table are about excluded photographs."""
    if path.suffix == ".csv":
        return sum(_is_about(line, exclusions) for line in path.read_bytes().splitlines())
    if path.suffix != ".parquet":
        return 0
    # A lens study measures a pair even if it cannot crop it.
    table = pq.read_table(path, columns=[*{"id", "pair"} & set(pq.read_schema(path).names)])
    return sum(exclusions.has_id(str(id)) for column in table for id in column.to_pylist())


def _is_about(line: bytes, exclusions: Exclusions) -> bool:
    return exclusions.has_id(line.partition(b",")[0].decode(errors="replace"))


def amend_step(folder: Path, exclusions: Exclusions) -> None:
    """The record changes before the files do, so that a second try mends a killed one."""
    counts = {path: count_rows(path, exclusions) for path in sorted(folder.glob("[!.]*"))}
    with ExitStack() as stack:
        drafts = {}
        for path in filter(counts.get, counts):
            drafts[path] = stack.enter_context(atomic(path))
            _copy_without(path, drafts[path], exclusions)
        # Entered last, and so replaced first: the count must not fall twice.
        if (summary := folder / "summary.json").exists() and counts.get(folder / "images.parquet"):
            drafts[summary] = stack.enter_context(atomic(summary))
            drafts[summary].write_text(
                _recounted(summary, drafts[folder / "images.parquet"]), "utf-8"
            )
        # A record that is missing or edited stays so, for `verify` to report.
        with suppress(InputError):
            _amend_record(folder, drafts, max(counts.values(), default=0))


def _copy_without(path: Path, draft: Path, exclusions: Exclusions) -> None:
    if path.suffix == ".csv":
        lines = path.read_bytes().splitlines(keepends=True)
        draft.write_bytes(b"".join(line for line in lines if not _is_about(line, exclusions)))
        return
    file = pq.ParquetFile(path)
    with file, pq.ParquetWriter(draft, file.schema_arrow, use_dictionary=False) as writer:
        for group in map(file.read_row_group, range(file.num_row_groups)):
            kept = [not exclusions.has_id(id) for id in group["id"].to_pylist()]
            if any(kept):
                writer.write_table(group.filter(pa.array(kept)))


def _recounted(summary: Path, images: Path) -> str:
    """A crawl's summary as it would be had the photograph been excluded from the start."""
    content, left = json.loads(summary.read_bytes()), pq.read_metadata(images).num_rows
    dropped = content["dropped"]
    dropped["excluded"] = dropped.get("excluded", 0) + content["images"] - left
    return json.dumps(content | {"images": left}, indent=2, ensure_ascii=False) + "\n"


def _amend_record(folder: Path, drafts: dict[Path, Path], images: int) -> None:
    before = take_drafts(record := intact_record(folder), drafts)
    for name, sha in record["inputs"].items():
        with suppress(InputError):
            maker = intact_record(folder_of(name))
            if sha in earlier_hashes(maker, Path(name).name):
                before[name], record["inputs"][name] = sha, maker["outputs"][Path(name).name]
    if before:
        note_amendment(folder, record, images=images, stale=False, before=before)
