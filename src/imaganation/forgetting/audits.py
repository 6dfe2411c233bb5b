"""A forgotten photograph also goes from each of the user's audits that holds it."""

from collections.abc import Collection, Iterator
from contextlib import chdir
from pathlib import Path, PurePosixPath

from imaganation.engine.layout import FORGETTING, VOTES
from imaganation.engine.stored import SET, files_of_kind, step_folders
from imaganation.exclusions import FILE, Exclusions
from imaganation.imageset import read_index
from imaganation.labels.people.archive import excluded_pictures, forget_images
from imaganation.labels.people.folder import holds_answers, is_database, vote_files
from imaganation.study.audit_store import StoredAudit, all_studies, all_votes


def other_holders(exclusions: Exclusions) -> Iterator[Path]:
    """The studies, other than the one in this folder, that have it or were cut short erasing it."""
    for study in all_studies():
        if study.resolve() == Path.cwd():
            continue
        with chdir(study):
            sets = (path for folder in step_folders() for path in files_of_kind(folder, SET))
            held = any(exclusions.has_id(id) for path in sets for id in read_index(path)["id"])
        if held or (study / FORGETTING).exists():
            yield study


def naming_votes(names: Collection[str]) -> list[Path]:
    """The tables of votes, here and in the audits, that name one of these files."""
    words = [PurePosixPath(name).name.encode() for name in names]
    files = {file.resolve() for votes in [VOTES, *all_votes()] for file in vote_files(votes)}
    tables = (file for file in sorted(files) if holds_answers(file) and not is_database(file))
    return [file for file in tables if any(word in file.read_bytes() for word in words)]


def keep_out_of_audits(exclusions: Exclusions) -> None:
    """An audit's exclusions must outlive its cache, and hold for its copies too."""
    for audit in StoredAudit.all():
        if excluded_pictures(audit.votes, exclusions):
            exclusions.write(audit.home / FILE)
        if (audit.study / FILE).exists():
            audit.save()
    for votes in all_votes():
        forget_images(votes, exclusions=exclusions)
