"""Migrate what earlier releases stored, before a run decides what it must make.

A migration that was killed is finished by the next run, and none makes a costly step run again.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from imaganation.config.secrets import concealed
from imaganation.engine.amendments import note_amendment, take_drafts
from imaganation.engine.declare import Trait, has
from imaganation.engine.hashes import Hashes
from imaganation.engine.layout import RECORD
from imaganation.engine.locks import take_idle_folder
from imaganation.engine.plan import Plan, Step
from imaganation.engine.record import save_record, step_fields
from imaganation.engine.revisions import git
from imaganation.engine.scripts import SEEN
from imaganation.engine.stored import Record, intact_record, intact_records
from imaganation.files import atomic, file_sha256, link_files, owner_only

PHOTOGRAPHS, SCRUBBED = "images.parquet", "without_metadata"
Migration = Callable[[], None]


def upgrade(plan: Plan) -> None:
    records = intact_records()
    # Each kind needs the records as the one before has left them.
    for needed in _scrubs, _relinks, _concealments, partial(_adoptions, plan):
        if migrations := list(needed(records)):
            with take_idle_folder(), owner_only():
                for migrate in migrations:
                    migrate()
            records = intact_records()


def _scrubs(records: dict[Path, Record]) -> Iterator[Migration]:
    """A crawl with a record of version 1 has each photograph as it was served, EXIF and all."""
    for folder, record in records.items():
        file = folder / PHOTOGRAPHS
        if record["format"] == 1 and has(record, Trait.IRREPLACEABLE) and file.exists():
            hashes = Hashes()
            count = int(hashes.remembered(file, "metadata", _count_with_metadata))
            hashes.save()
            yield from [partial(_scrub, folder, count)] * bool(count)


def _count_with_metadata(crawl: Path) -> str:
    from imaganation.imageset import read_images
    from imaganation.imageset.scrub import has_metadata

    return str(sum(has_metadata(entry.data) for entry in read_images(crawl)))


def _scrub(folder: Path, count: int) -> None:
    """The ids and the pixels stay, so all that was made from the crawl still follows from it."""
    from imaganation.imageset.scrub import without_metadata
    from imaganation.imageset.store import rewrite_set

    file, record = folder / PHOTOGRAPHS, intact_record(folder)
    with atomic(file) as draft:
        rewrite_set(file, draft, lambda e: replace(e, data=without_metadata(e.data, str(e.sha256))))
        if before := take_drafts(record, {file: draft}):
            after = {SCRUBBED: file_sha256(draft)}
            note_amendment(folder, record, images=count, stale=False, before=before, **after)
    print(f"Dropped the EXIF and other metadata of {count:,} photographs in {folder}.")


def _relinks(records: dict[Path, Record]) -> Iterator[Migration]:
    """The steps that read such a crawl now name it as it is."""
    renamed = {
        (str(folder / PHOTOGRAPHS), one["before"][PHOTOGRAPHS]): one[SCRUBBED]
        for folder, record in records.items()
        for one in record.get("amendments", [])
        if SCRUBBED in one
    }
    for folder, record in records.items():
        inputs = {path: renamed.get((path, sha), sha) for path, sha in record["inputs"].items()}
        if inputs != record["inputs"]:
            yield partial(save_record, folder, record | {"inputs": inputs})


def _concealments(records: dict[Path, Record]) -> Iterator[Migration]:
    """Early records have a generator's `command` and `env` as they were typed."""
    for folder, record in records.items():
        if concealed(record["step"]) != record["step"]:
            yield partial(save_record, folder, record | step_fields(Step(**record["step"])))


def _adoptions(plan: Plan, records: dict[Path, Record]) -> Iterator[Migration]:
    """An early training's key left out the files that its command can be seen to use.

    It takes its new key if those have not changed since it began.
    """
    for step in plan.steps.values():
        if not (seen := step.supplied.get(SEEN)) or step.record.exists():
            continue
        earlier = Path(replace(step, supplied=step.supplied | {SEEN: {}}).folder)
        record = records.get(earlier)
        if not record or SEEN in record["step"]["supplied"] or record.get("amendments"):
            continue
        whole = all((earlier / name).exists() for name in record["outputs"])
        if whole and all(_is_unchanged(Path(file), record) for file in seen):
            yield partial(_adopt, step, earlier, record)


def _is_unchanged(file: Path, record: Record) -> bool:
    if file.stat().st_mtime < datetime.fromisoformat(record["started"]).timestamp():
        return True
    if not (state := record.get("git")) or state["edited"]:
        return False
    then = git(
        "rev-parse", "--verify", "--quiet", "--end-of-options", f"{state['commit']}:./{file}"
    )
    return bool(then) and then == git("hash-object", "--", str(file))


def _adopt(step: Step, earlier: Path, record: Record) -> None:
    link_files(earlier, Path(step.folder), [RECORD])
    save_record(Path(step.folder), record | step_fields(replace(step, code=record["step"]["code"])))
