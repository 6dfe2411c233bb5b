"""Copy a finished plan's results to the names that people and other programs know."""

import json
import secrets
from collections.abc import Iterator
from pathlib import Path

from imaganation.engine.layout import ALIAS_SECRET, CACHE, MANIFEST, RESULTS, STAGE_FOLDERS, VOTES
from imaganation.engine.plan import Plan
from imaganation.engine.private import keep_to_owner
from imaganation.engine.record import is_private, sealed
from imaganation.files import copy_file, file_sha256, restrict, write_text
from imaganation.folders import visible_files


def published_files(plan: Plan) -> dict[Path, Path]:
    """Each stable name, and the keyed file that it is a copy of."""
    copies = {}
    for name, made in plan.published.items():
        source = Path(made)
        for file in visible_files(source) if source.is_dir() else [source]:
            # A private file does not travel, so a clone may lack it.
            if file.exists() or not is_private(file):
                copies[RESULTS / name / file.relative_to(source)] = file
    return copies


def is_published(plan: Plan) -> bool:
    """Whether every stable name holds this plan's results, as they now are."""
    try:
        listed = json.loads(MANIFEST.read_bytes())["records"]
        copies = map(Path, plan.marker.read_text().splitlines())
        whole = all(copy.exists() or is_private(copy) for copy in copies)
        return whole and listed == _records(plan) and all(_private_copies_agree(plan))
    except (OSError, ValueError, KeyError):
        return False


def _private_copies_agree(plan: Plan) -> Iterator[bool]:
    """A pull brings every other stable name up to date, and leaves these as they were."""
    for name, made in plan.published.items():
        if is_private(Path(name)):
            copy, source = (f.exists() and file_sha256(f) for f in (RESULTS / name, Path(made)))
            yield copy == source


def study_secret() -> bytes:
    if not ALIAS_SECRET.exists():
        write_text(ALIAS_SECRET, f"{secrets.token_hex(32)}\n")
        restrict(ALIAS_SECRET)
    return ALIAS_SECRET.read_bytes().strip()


def _records(plan: Plan) -> dict[str, str]:
    return {step.folder: file_sha256(step.record) for step in plan.steps.values()}


def publish(plan: Plan) -> None:
    """The marker goes first and comes back last, so a half-made copy is never taken as done."""
    for marker in plan.marker.parent.glob("*"):
        for line in marker.read_text().splitlines():
            if RESULTS.resolve() in (old := Path(line)).resolve().parents:
                old.unlink(missing_ok=True)
        marker.unlink()
    copies = published_files(plan)
    for name in plan.published:
        if is_private(Path(name)):
            (RESULTS / name).unlink(missing_ok=True)
    for target, source in copies.items():
        copy_file(source, target)
        if is_private(target) or target.suffix == ".parquet":
            restrict(target)
    # results.dvc lists these, whichever stages a study has.
    for folder in [VOTES, CACHE, *(RESULTS / name for name in [*STAGE_FOLDERS, "experiments"])]:
        folder.mkdir(exist_ok=True)
    study_secret()
    keep_to_owner()
    plan.write(MANIFEST, records=_records(plan))
    write_text(MANIFEST, sealed(MANIFEST.read_text()))
    write_text(plan.marker, "".join(f"{target}\n" for target in copies))
