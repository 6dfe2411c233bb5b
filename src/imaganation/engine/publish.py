"""Copy a finished plan's results to the names that people and other programs know."""

import json
import secrets
from contextlib import nullcontext
from pathlib import Path

from imaganation.engine.layout import (
    ALIAS_SECRET,
    CACHE,
    MANIFEST,
    RESULTS,
    STAGE_FOLDERS,
    STATE,
    VOTES,
)
from imaganation.engine.plan import Plan
from imaganation.engine.private import keep_to_owner
from imaganation.engine.record import is_private, sealed
from imaganation.files import copy_file, file_sha256, owner_only, restrict, write_json, write_text
from imaganation.folders import visible_files

# The hashes of the private files that were last given stable names in this folder.
PRIVATE_COPIES = STATE / "private-copies.json"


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
        alike = (_hash_of(copy) == _hash_of(made) for copy, made in _private_copies(plan).items())
        return whole and listed == _records(plan) and all(alike)
    except (OSError, ValueError, KeyError):
        return False


def _private_copies(plan: Plan) -> dict[Path, Path]:
    return {RESULTS / n: Path(made) for n, made in plan.published.items() if is_private(Path(n))}


def _hash_of(file: Path) -> str | None:
    return file_sha256(file) if file.exists() else None


def refresh_private_copies(plan: Plan) -> None:
    """A pull or a checkout brings every other stable name up to date, and leaves these behind.

    One that has been edited since it was published stays, for `verify` to report.
    """
    published = json.loads(PRIVATE_COPIES.read_bytes()) if PRIVATE_COPIES.exists() else []
    copies = _private_copies(plan).items()
    if any(_hash_of(source) != _hash_of(copy) in [None, *published] for copy, source in copies):
        _publish_private(plan)


@owner_only()
def _publish_private(plan: Plan) -> None:
    copies = _private_copies(plan)
    for copy, source in copies.items():
        copy_file(source, copy) if source.exists() else copy.unlink(missing_ok=True)
    write_json(PRIVATE_COPIES, list(filter(None, map(_hash_of, copies))))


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
    for target, source in copies.items():
        # The rating design's pictures are the only Parquet file among them.
        with owner_only() if is_private(target) or target.suffix == ".parquet" else nullcontext():
            copy_file(source, target)
    _publish_private(plan)
    # results.dvc lists these, whichever stages a study has.
    for folder in [VOTES, CACHE, *(RESULTS / name for name in [*STAGE_FOLDERS, "experiments"])]:
        folder.mkdir(exist_ok=True)
    study_secret()
    keep_to_owner()
    plan.write(MANIFEST, records=_records(plan))
    write_text(MANIFEST, sealed(MANIFEST.read_text()))
    write_text(plan.marker, "".join(f"{target}\n" for target in copies))
