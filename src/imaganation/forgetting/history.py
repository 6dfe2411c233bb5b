"""Every file that DVC has held for a study, in any commit or in none, and what is in each."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from dvc.exceptions import DvcException
from dvc.repo import Repo

from imaganation.engine.layout import STATE, VOTES
from imaganation.engine.revisions import git
from imaganation.engine.stored import KEY
from imaganation.errors import ImaganationError

WORKSPACE = "workspace"
# What a file of several pictures begins with, and the ending under which it is read.
PACKED = {
    rb"PK\x03\x04": (".zip", ".npz"),
    rb"PAR1": (".parquet",),
    rb"\x93NUMPY": (".npy",),
    rb"\x1f\x8b|.{257}ustar": (".tar",),
}


@dataclass(frozen=True)
class Stored:
    """One version of one file. `name` is its path below whatever DVC tracks, if that is known."""

    name: PurePosixPath
    md5: str

    @property
    def key(self) -> str | None:
        """That of the step that made it."""
        return next(filter(KEY.fullmatch, reversed(self.name.parts)), None)


class History:
    def __init__(self, repo: Repo, stores: list[Any]) -> None:
        _require_whole_history()
        self._stores = stores
        revisions = repo.brancher(all_commits=True, all_branches=True, all_tags=True)
        versions = {revision: _outputs(repo, revision) for revision in revisions}
        self.now = set(self._files(versions[WORKSPACE]))
        self.irreplaceable = set(
            self._files(o for o in versions[WORKSPACE] if o[0] in ("results/crawls", str(VOTES)))
        )
        self.all = set(self._files(set().union(*versions.values())))
        # A version that was locked and never committed. A shared cache also holds other studies'.
        if Path(stores[0].path).resolve().is_relative_to(repo.root_dir):
            cached = set(stores[0].all())
            self.all |= set(self._files(("", md5) for md5 in cached if md5.endswith(".dir")))
            unnamed = cached - {one.md5 for one in self.all}
            self.all |= {Stored(PurePosixPath(), m) for m in unnamed if not m.endswith(".dir")}

    def _files(self, tracked: Iterable[tuple[str, str]]) -> Iterator[Stored]:
        for path, md5 in tracked:
            if md5.endswith(".dir"):
                entries = json.loads(self.read(md5) or b"[]")
                yield from (Stored(PurePosixPath(e["relpath"]), e["md5"]) for e in entries)
            else:
                yield Stored(PurePosixPath(path), md5)

    def open(self, md5: str) -> IO[bytes] | None:
        store = next((store for store in self._stores if store.exists(md5)), None)
        return store.fs.open(store.oid_to_path(md5), "rb") if store else None

    def read(self, md5: str, most: int = -1) -> bytes:
        if (file := self.open(md5)) is None:
            return b""
        with file:
            return file.read(most)

    def endings(self, md5: str) -> tuple[str, ...]:
        """Those that a file of several pictures may have, by its content. Any other has none."""
        start = self.read(md5, 512)
        return next((e for mark, e in PACKED.items() if re.match(mark, start, re.DOTALL)), ())

    @contextmanager
    def as_file(self, md5: str, ending: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=STATE) as scratch:
            file, cache = Path(scratch, f"object{ending}"), self._stores[0]
            if cache.exists(md5):
                file.symlink_to(cache.oid_to_path(md5))
            elif source := self.open(md5):
                with source, file.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
            yield file


def _outputs(repo: Repo, revision: str) -> set[tuple[str, str]]:
    """The path and the hash of all that DVC tracks at the revision which `repo` is set to."""
    try:
        return {(out.def_path, out.hash_info.value) for out in repo.index.outs if out.hash_info}
    except DvcException:
        if revision == WORKSPACE:
            raise
    # DVC cannot read a commit that has conflict markers, but the hashes of both sides are there.
    commit, pattern = revision.partition(",")[0], r"[0-9a-f]{32}(\.dir)?"
    found = git("grep", "-ohE", pattern, commit, "--", "*.dvc", "*dvc.lock") or ""
    return {("", md5) for md5 in found.split()}


def _require_whole_history() -> None:
    """A version that only an absent commit names would stay on the remote, unseen."""
    fetched = git("config", "--get-all", "remote.origin.fetch")
    steps = ["git remote set-branches origin '*'"] * bool(fetched and "*" not in fetched)
    if git("rev-parse", "--is-shallow-repository") == "true":
        steps.append("git fetch --unshallow")
    elif steps:
        steps.append("git fetch")
    if steps:
        raise ImaganationError(
            "this clone lacks some of the study's commits, so the person remains in whatever those "
            f"put on the remote. Nothing was purged. Run `{' && '.join(steps)}` first."
        )
