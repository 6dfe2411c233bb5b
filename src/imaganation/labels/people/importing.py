"""Bring in votes that were collected elsewhere: add to what is here, and replace nothing."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from imaganation.errors import InputError
from imaganation.exclusions import Exclusions
from imaganation.files import file_sha256, owner_only, restrict
from imaganation.folders import visible_files
from imaganation.labels.people.archive import drop_faces, forget_images, keeps_faces, read_forgotten
from imaganation.labels.people.decisions import decision_files, erase_withdrawn
from imaganation.labels.people.folder import ARCHIVE, COLUMNS, DATABASE, FORGOTTEN, is_database
from imaganation.labels.people.formats import read_ballots
from imaganation.labels.people.formats.columns import (
    BY,
    Columns,
    note_of,
    save_columns,
    saved_columns,
)
from imaganation.labels.people.page import database

IMPORTED = "imported"


@owner_only()
def import_votes(
    source: Path, votes: Path, exclusions: Exclusions, columns: Columns | None = None
) -> list[Path]:
    """Copy a vote file, or another `votes/` folder, into `votes`. Returns the new files.

    `columns` is saved beside the file, which may then be one that is in `votes` already.
    """
    if columns:
        if source.is_dir() or is_database(source):
            raise InputError(f"{source}: --column and --by go with a single table of votes.")
        read_ballots([source], (), None if columns.keys() == {BY} else columns)
        if votes.resolve() in source.resolve().parents:
            return _note_columns(source, columns)
    if (
        votes.resolve().is_relative_to(source.resolve())
        or votes.resolve() in source.resolve().parents
    ):
        raise InputError(
            f"{source} and {votes} overlap. Fetch the votes into a folder of their own."
        )
    votes.mkdir(parents=True, exist_ok=True)
    restrict(votes)
    # Hidden, so that no run reads it before the forgotten pictures are out.
    with tempfile.TemporaryDirectory(prefix=".", dir=votes) as scratch:
        staged = Path(scratch)
        for name, file in _files(source):
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            _snapshot(file, staged / name) if is_database(file) else shutil.copyfile(
                file, staged / name
            )
        forget_images(staged, read_forgotten(votes), exclusions)
        forget_images(votes, read_forgotten(staged), exclusions)
        if not keeps_faces(votes):
            drop_faces(staged)
        for folder in staged, votes:
            erase_withdrawn(folder, [*decision_files(votes), *decision_files(staged)])
        added = []
        for file in (file for file in visible_files(staged) if not file.name.endswith(COLUMNS)):
            mapped = columns or saved_columns(file)
            name, sha = file.relative_to(staged), file_sha256(file)
            # A design is named by its content.
            archived = name.parts[0] == ARCHIVE
            if (votes / name).exists() and (archived or file_sha256(votes / name) == sha):
                added += _note_columns(votes / name, columns)
                continue
            # The page writes to its own database, so another never takes that name.
            taken = (votes / name).exists() or is_database(file)
            target = votes / IMPORTED / sha[:12] / name if taken else votes / name
            if not target.exists() and name.name != FORGOTTEN:
                target.parent.mkdir(parents=True, exist_ok=True)
                # A newer export of a table has the columns of the one before.
                added += _note_columns(target, mapped or saved_columns(votes / name))
                added.append(file.replace(target))
            else:
                added += _note_columns(target, columns)
    return added


def copy_votes(votes: Path, target: Path) -> None:
    """An exact copy of a folder of votes, even while a page is writing to it."""

    def copy(name: str, to: str) -> None:
        if Path(name).name != DATABASE:
            shutil.copyfile(name, to)
            return
        # Nothing is committed while this transaction reads.
        with database.checked(Path(name)):
            shutil.copyfile(name, to)

    shutil.copytree(votes, target, copy_function=copy, ignore=shutil.ignore_patterns("*-journal"))


def _note_columns(file: Path, columns: Columns | None) -> list[Path]:
    if not columns:
        return []
    # Saying whose the votes are leaves their columns as they were, and the other way round.
    saved = saved_columns(file)
    kept = {role: own for role, own in saved.items() if role == BY or columns.keys() == {BY}}
    save_columns(file, {**kept, **columns})
    return [note_of(file)]


def _files(source: Path) -> Iterator[tuple[Path, Path]]:
    for file in visible_files(source) if source.is_dir() else [source]:
        if not file.name.endswith("-journal"):
            yield file.relative_to(source if source.is_dir() else source.parent), file


def _snapshot(source: Path, copy: Path) -> None:
    """Whole, even if a page is writing to it or was killed while it did."""
    with database.checked(source) as original, closing(sqlite3.connect(copy)) as target:
        original.backup(target)
