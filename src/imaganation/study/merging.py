"""Take in a co-author's data, after git has merged what is text.

What only one side changed is taken. Results add up by key, and votes and paid replies as unions.
"""

import hashlib
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from imaganation.engine.layout import CACHE, RECORD, RESULTS, STAGE_FOLDERS, STATE, VOTES
from imaganation.engine.private import PRIVATE
from imaganation.engine.revisions import Revision, git
from imaganation.engine.stored import folder_of
from imaganation.exclusions import Exclusions
from imaganation.files import owner_only
from imaganation.labels.people.archive import forget_images
from imaganation.labels.people.decisions import decision_files, erase_withdrawn
from imaganation.labels.people.importing import import_votes
from imaganation.labels.services.cache import add_replies

THEIRS = STATE / "theirs"


@dataclass
class Merged:
    results: set[Path] = field(default_factory=set)
    files: list[Path] = field(default_factory=list)
    conflicts: list[Path] = field(default_factory=list)
    """Inputs that both sides changed. Ours stay, and theirs lie under `THEIRS`."""


@owner_only()
def merge_study(name: str) -> Merged:
    unmerged = git("diff", "--name-only", "--relative", "--diff-filter=U", "-z") or ""
    for file in unmerged.split("\0"):
        if file.endswith(("dvc.lock", ".dvc")):
            git("checkout", "--ours", "--", file)
    theirs, merged = Revision(name), Merged()
    ancestor = git("merge-base", "HEAD", name)
    now, base = theirs.hashes(), Revision(ancestor).hashes() if ancestor else {}
    changed = [path for path in sorted(now | base) if now.get(path) != base.get(path)]
    _add_results(theirs, [path for path in now if _is_result(path)], changed, merged)
    with tempfile.TemporaryDirectory(dir=STATE) as scratch:
        for path in (path for path in changed if not path.is_relative_to(RESULTS)):
            ours = _md5(path)
            if ours == now.get(path):
                continue
            if ours == base.get(path):
                merged.files.append(path)
                theirs.fetch(path, path) if path in now else path.unlink()
            elif path in now and path.is_relative_to(VOTES):
                theirs.fetch(path, scratch / path)
            elif path in now and path.match(f"{CACHE}/services/*.sqlite"):
                add_replies(path, theirs.fetch(path, scratch / path))
                merged.files.append(path)
            elif path in now and not (path.is_relative_to(CACHE) or path.is_relative_to(PRIVATE)):
                merged.conflicts.append(path)
                theirs.fetch(path, THEIRS / path)
        if (scratch / VOTES).exists():
            merged.files += import_votes(scratch / VOTES, VOTES, Exclusions.read())
    if VOTES.is_dir():
        forget_images(VOTES, exclusions=Exclusions.read())
        erase_withdrawn(VOTES, decision_files(VOTES))
    return merged


def _is_result(path: Path) -> bool:
    return any(path.is_relative_to(RESULTS / stage) for stage in STAGE_FOLDERS)


def _add_results(theirs: Revision, files: list[Path], changed: list[Path], merged: Merged) -> None:
    """Each record comes last, so that a folder that is half fetched does not count as done."""
    folders = {folder_of(path) for path in set(files).intersection(changed)}
    merged.results = {folder for folder in folders if not (folder / RECORD).exists()}
    for path in sorted(files, key=lambda path: path.name == RECORD):
        if folder_of(path) in merged.results:
            theirs.fetch(path, path)


def _md5(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "md5").hexdigest()
