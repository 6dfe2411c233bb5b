"""The private side of an audit: its study in the cache, and its votes among the user's data.

The study can be made again, so the cache may be deleted. The votes cannot, so they lie apart with
the audit's settings, and hold no face.
"""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from typing import Self

from platformdirs import user_cache_path, user_data_path
from pydantic import BaseModel, Field, ValidationError

from imaganation.config.load import CONFIG
from imaganation.config.registration import REGISTRATION
from imaganation.engine.frozen import FROZEN
from imaganation.engine.layout import (
    ALIAS_SECRET,
    MANIFEST,
    NEIGHBOURS,
    RECORD,
    VOTES,
    WORKFLOW,
)
from imaganation.engine.publish import publish
from imaganation.engine.stored import read_manifest
from imaganation.errors import InputError, require_format
from imaganation.exclusions import FILE, Exclusions
from imaganation.files import (
    copy_file,
    file_sha256,
    link_files,
    owner_only,
    restrict,
    write_text,
)
from imaganation.labels.people.archive import drop_faces, keeps_faces
from imaganation.labels.people.decisions import Decisions, decision_files, erase_withdrawn
from imaganation.labels.people.folder import ARCHIVE
from imaganation.labels.people.importing import copy_votes, import_votes
from imaganation.study.init import PROFILES, SNAKEFILE

VERSION = 1
NOTE = "audit.json"
# The study's files that are saved beside the note. With them, its results can be published again.
SAVED = [CONFIG, REGISTRATION, ALIAS_SECRET, MANIFEST]


def data_folder() -> Path:
    return user_data_path("imaganation")


def default_cache() -> Path:
    return user_cache_path("imaganation").resolve()


def new_name() -> str:
    return secrets.token_hex(8)


class StoredAudit(BaseModel):
    format: int = VERSION
    id: str = Field(default_factory=new_name)
    family: str = Field(default_factory=new_name)
    """The same for an audit and for all its copies."""
    state: str = Field(default_factory=new_name)
    """It changes whenever a command changes the audit. The audit's folder has it too."""
    folder: Path | None = None
    """Where the audit's folder was last seen. None for a state that is kept for copies."""
    caches: list[Path]
    """Every cache that has held its study, the present one first."""

    @property
    def home(self) -> Path:
        return data_folder() / "audits" / self.id

    @property
    def votes(self) -> Path:
        return data_folder() / VOTES / self.id

    @property
    def study(self) -> Path:
        return self.caches[0] / "audits" / self.id

    @classmethod
    def all(cls) -> list[Self]:
        """The least recently changed first."""
        notes = sorted(data_folder().glob(f"audits/*/{NOTE}"), key=lambda n: n.stat().st_mtime_ns)
        return list(map(cls._read, notes))

    @classmethod
    def _read(cls, note: Path) -> Self:
        try:
            audit = cls.model_validate_json(note.read_bytes())
        except ValidationError as error:
            raise InputError(
                f"{note}: not a note of an audit ({error.errors()[0]['msg']})."
            ) from None
        require_format(note, "note of an audit", audit.format, VERSION)
        return audit

    @owner_only()
    def write(self) -> None:
        write_text(self.home / NOTE, self.model_dump_json(indent=2))

    def use_cache(self, cache: Path) -> None:
        self.caches = list(dict.fromkeys([cache.resolve(), *self.caches]))

    def kin(self) -> list[Self]:
        return [one for one in self.all() if one.family == self.family]

    @owner_only()
    def save(self) -> None:
        """Keep what would be lost with the cache."""
        for name in SAVED:
            if (self.study / name).exists():
                copy_file(self.study / name, self.home / name)
        if (exclusions := Exclusions.read(self.study / FILE)).ids:
            for one in self.kin():
                exclusions.write(one.home / FILE)

    @owner_only()
    def branch(self, *, results: bool = True) -> Self:
        """Another audit in the same state, with votes of its own. Its study is made when needed."""
        self.save()
        other = self.model_copy(update={"id": new_name(), "folder": None})
        if self.votes.is_dir():
            copy_votes(self.votes, other.votes)
        for name in [FILE, *(SAVED if results else [])]:
            if (self.home / name).exists():
                copy_file(self.home / name, other.home / name)
        other.write()
        return other

    @owner_only()
    def set_up(self) -> None:
        """Give the audit a study that has its votes, its settings and, if it can, its results."""
        self.votes.mkdir(parents=True, exist_ok=True)
        close_up(self.caches[0])
        if not (self.study / "Snakefile").exists():
            for profile in PROFILES:
                copy_file(WORKFLOW / profile, self.study / profile)
            for name in [
                name for name in SAVED if name != MANIFEST and (self.home / name).exists()
            ]:
                copy_file(self.home / name, self.study / name)
            self._take_results()
        write_text(self.study / "Snakefile", SNAKEFILE)
        if not (neighbours := self.study / NEIGHBOURS).is_symlink():
            neighbours.parent.mkdir(exist_ok=True)
            neighbours.symlink_to("../..")
        self.link_votes()
        if (exclusions := Exclusions.read(self.home / FILE)).ids - Exclusions.read(
            self.study / FILE
        ).ids:
            exclusions.write(self.study / FILE)

    @owner_only()
    def link_votes(self) -> None:
        """Votes that lie in the study itself, as an earlier release left them, are moved out."""
        link = self.study / VOTES
        if link.is_dir() and not link.is_symlink():
            if not any(self.votes.glob("**/[!.]*.*")):
                shutil.rmtree(self.votes, ignore_errors=True)
                copy_votes(link, self.votes)
            else:
                import_votes(link, self.votes, Exclusions())
            drop_faces(self.votes)
            shutil.rmtree(link)
        if link.resolve() != self.votes.resolve():
            link.unlink(missing_ok=True)
            link.symlink_to(self.votes)

    def _take_results(self) -> None:
        """Link the very results that were published, if the cache still has them all."""
        if not (self.home / MANIFEST).exists():
            return
        with chdir(self.home):
            plan, records = read_manifest()
        found = {folder: next(self._holders(folder, sha), None) for folder, sha in records.items()}
        for folder, source in found.items():
            if source:
                link_files(source, self.study / folder)
        if all(found.values()):
            with chdir(self.study):
                publish(plan)

    def _holders(self, folder: str, sha: str) -> Iterator[Path]:
        records = self.study.parent.glob(f"*/{folder}/{RECORD}")
        return (record.parent for record in records if file_sha256(record) == sha)

    @owner_only()
    def pass_on_withdrawals(self) -> None:
        """A rater who withdraws is erased from every copy of the audit."""
        files = decision_files(self.votes)
        final = [file for file in files if Decisions([file]).all[0].action == "withdrawn"]
        for one in (one for one in self.kin() if one.id != self.id and one.votes.is_dir()):
            for file in final:
                copy_file(file, one.votes / ARCHIVE / file.name)
            erase_withdrawn(one.votes, final)
            shutil.rmtree(one.study / FROZEN, ignore_errors=True)


def close_up(cache: Path) -> None:
    """Only their owner may read any audit, and no audit's votes may hold a face."""
    for folder in data_folder(), cache / "audits":
        folder.mkdir(parents=True, exist_ok=True)
        restrict(folder)
    for votes in filter(keeps_faces, all_votes()):
        drop_faces(votes)


def all_votes() -> list[Path]:
    return sorted(data_folder().glob(f"{VOTES}/*/"))


def all_studies() -> list[Path]:
    """The study of every audit in any cache that this user's audits are known to have used."""
    caches = {default_cache(), *(cache for one in StoredAudit.all() for cache in one.caches)}
    studies = (config.parent for cache in caches for config in cache.glob(f"audits/*/{CONFIG}"))
    return sorted(study for study in studies if os.access(study, os.W_OK))
