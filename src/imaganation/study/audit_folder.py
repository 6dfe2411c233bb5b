"""Which stored audit a folder stands for, however the folder was moved or copied.

The folder names a state of its audit. A command that changes an audit first keeps a copy of that
state, and then gives the folder a new one. So a copy of the folder still finds what it had.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from imaganation.config.load import CONFIG
from imaganation.engine.layout import MANIFEST, POINTER, RESULTS, VOTES
from imaganation.errors import InputError, require_format
from imaganation.files import digest, file_sha256, owner_only, write_text
from imaganation.labels.people.folder import vote_files
from imaganation.locking import lock_on
from imaganation.outputs import written
from imaganation.study.audit_store import StoredAudit, data_folder, default_cache, new_name
from imaganation.votes import IMPORTED, PEOPLE

VERSION = 2
OWNER, REPORT = "audit", "report.html"


class Pointer(BaseModel):
    """What the folder says of its audit. It names no person, so it travels with the folder."""

    format: int = VERSION
    id: str = Field(pattern=r"^[0-9a-f]+$")
    cache: str | None
    """From the folder, unless it is the default one."""
    state: str = ""


def is_audit(folder: Path) -> bool:
    return (folder / POINTER).is_file()


def _pointer(folder: Path) -> Pointer:
    try:
        pointer = Pointer.model_validate_json((folder / POINTER).read_bytes())
    except ValidationError:
        raise InputError(
            f"{folder / POINTER}: this file should say where the audit's study is kept, but it is "
            "damaged."
        ) from None
    require_format(folder / POINTER, "note of an audit's study", pointer.format, VERSION)
    # Version 1 names no state, and its report is what tells one from another.
    pointer.state = pointer.state or digest(pointer.id, written(folder, OWNER).get(REPORT))[:16]
    return pointer


@contextmanager
def _locked() -> Iterator[None]:
    with owner_only():
        held = lock_on(data_folder() / "audits.lock").acquire()
    with held:
        yield


def find_audit(folder: Path) -> StoredAudit:
    """The audit of a folder that `audit` or `audit-prompts` wrote, with its study set up."""
    with _locked():
        if not (audit := _find(folder.resolve())):
            raise InputError(
                f"{folder}: this audit's study is not on this machine. It holds faces, so it stays "
                "where the audit ran. Run the audit again, or ask for its bundle."
            )
        audit.set_up()
    return audit


def audit_for(out: Path, cache: Path | None) -> StoredAudit:
    """The audit that a command is about to run into `out`: the one that is there, or a new one."""
    out = out.resolve()
    with _locked():
        audit = _find(out) if is_audit(out) else _last_at(out, cache)
        audit = audit or StoredAudit(folder=out, caches=[default_cache()] * (cache is None))
        if cache:
            audit.use_cache(cache)
        audit.write()
        audit.set_up()
    return audit


def before_change(audit: StoredAudit) -> None:
    """Keep the present state for any copy of the folder, and give the folder a new one."""
    assert audit.folder
    with _locked():
        if (audit.study / MANIFEST).exists() or vote_files(audit.votes):
            audit.branch()
        audit.state = new_name()
        own = audit.caches[0] != default_cache()
        cache = os.path.relpath(audit.caches[0], audit.folder) if own else None
        pointer = Pointer(id=audit.id, cache=cache, state=audit.state)
        write_text(audit.folder / POINTER, pointer.model_dump_json(indent=2) + "\n")
        audit.write()


def has_results_of(folder: Path, study: Path) -> bool:
    report = study / RESULTS / REPORT
    return report.exists() and file_sha256(report) in written(folder, OWNER).get(REPORT, [])


def _find(folder: Path) -> StoredAudit | None:
    pointer = _pointer(folder)
    cache = (folder / pointer.cache).resolve() if pointer.cache else default_cache()
    stored = StoredAudit.all()
    if same := [one for one in stored if one.state == pointer.state]:
        free = sorted(
            (one for one in same if not _is_taken(one, folder)),
            key=lambda one: one.folder != folder,
        )
        audit = free[0] if free else same[0].branch()
    elif named := _known_as(pointer.id, cache, stored):
        ours = has_results_of(folder, named.study)
        free_to_take = not _is_taken(named, folder) and (
            ours or not (named.study / MANIFEST).exists()
        )
        _require_votes(folder, named.votes)
        audit = named if free_to_take else named.branch(results=ours)
    else:
        _require_votes(folder, data_folder() / VOTES / pointer.id)
        return None
    before = audit.model_copy(deep=True)
    audit.folder, audit.state = folder, pointer.state
    # The folder and its cache may have moved together.
    if not audit.study.parent.exists() and (cache / "audits").is_dir():
        audit.use_cache(cache)
    if audit != before:
        audit.write()
    return audit


def _is_taken(audit: StoredAudit, folder: Path) -> bool:
    """Whether another folder still stands for it, of which `folder` is then a copy."""
    other = audit.folder
    if other is None or other == folder:
        return False
    try:
        return is_audit(other) and _pointer(other).state == audit.state
    except (InputError, OSError):
        return False


def _known_as(id: str, cache: Path, stored: list[StoredAudit]) -> StoredAudit | None:
    """The audit with this id. An earlier release, or another machine, has left no note of it."""
    audit = next((one for one in stored if one.id == id), None)
    found = StoredAudit(id=id, caches=[cache])
    if (found.study / CONFIG).exists() and not (found.study / VOTES).is_symlink():
        found.link_votes()
    if not audit and ((found.study / CONFIG).exists() or found.votes.is_dir()):
        found.write()
        return found
    return audit


def _last_at(out: Path, cache: Path | None) -> StoredAudit | None:
    """The audit whose folder was here, and has been deleted or moved. Its votes still count."""
    stored = StoredAudit.all()
    if earlier := [one for one in stored if one.folder == out]:
        return earlier[-1]
    # An earlier release named each audit after its folder's path.
    audit = _known_as(digest(str(out))[:16], (cache or default_cache()).resolve(), stored)
    if audit is None or audit.folder:
        return None
    audit.folder = out
    return audit


def _require_votes(folder: Path, votes: Path) -> None:
    if vote_files(votes) or not (labels := folder / "labels.csv").exists():
        return
    with labels.open(encoding="utf-8") as file:
        columns = file.readline().strip().split(",")
    if any(name.endswith((f".{PEOPLE}", f".{IMPORTED}")) for name in columns):
        raise InputError(
            f"{folder}: its findings rest on votes, which are not at {votes}. Copy that folder "
            "from the machine where the audit ran, or audit into another --out without them."
        )
