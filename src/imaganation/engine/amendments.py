"""Change a finished step's files in place, and say so in its record."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from imaganation.engine.record import save_record
from imaganation.engine.stored import Record
from imaganation.files import file_sha256


def take_drafts(record: Record, drafts: dict[Path, Path]) -> dict[str, str]:
    """Give the record the hashes of the drafts that will replace its files; return the old ones."""
    before = {}
    for hashes in record["outputs"], record.get("private", {}):
        for path, draft in drafts.items():
            if (name := path.name) not in hashes:
                continue
            # A file that was damaged already must not come out of this as sound.
            if (sha := file_sha256(path)) in [hashes[name], *earlier_hashes(record, name)]:
                before[name], hashes[name] = sha, file_sha256(draft)
    return before


def earlier_hashes(record: Record, name: str) -> Iterator[str]:
    amendments = record.get("amendments", [])
    return (one["before"][name] for one in amendments if name in one["before"])


def note_amendment(
    folder: Path, record: Record, *, images: int, stale: bool, before: dict[str, str], **more: Any
) -> None:
    """`before` keeps the hashes that the record held until now."""
    at = datetime.now(UTC).isoformat(timespec="seconds")
    amendment = {"at": at, "images": images, "stale": stale, "before": before, **more}
    save_record(folder, record | {"amendments": [*record.get("amendments", []), amendment]})
