"""The rating page may store a vote at any moment, so a run reads a copy of its database."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from imaganation.engine.layout import STATE, VOTES
from imaganation.engine.plan import Plan
from imaganation.files import file_sha256, owner_only
from imaganation.labels.people.folder import DATABASE

LIVE, FROZEN = VOTES / DATABASE, STATE / "frozen"


@contextmanager
def frozen_votes() -> Iterator[dict[Path, str]]:
    """Yields the hash to plan with in place of the file's own. The copy lasts as long as this."""
    if not LIVE.exists():
        yield {}
        return
    from imaganation.labels.people.page.database import checked

    copy = FROZEN / secrets.token_hex(4)
    try:
        with owner_only(), checked(LIVE):
            FROZEN.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(LIVE, copy)
        copy = copy.rename(f"{copy}.{(sha := file_sha256(copy))}")
        yield {LIVE: sha}
    finally:
        copy.unlink(missing_ok=True)


def as_planned(path: Path, sha: str) -> Path:
    """Where to read a supplied file, which had this hash when the run was planned."""
    return next(FROZEN.glob(f"*.{sha}"), path) if path == LIVE else path


def frozen_in(plan: Plan) -> dict[Path, str]:
    supplied = (step.supplied.get("votes", {}) for step in plan.steps.values())
    return next(({LIVE: own[str(LIVE)]} for own in supplied if str(LIVE) in own), {})
