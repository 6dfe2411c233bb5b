"""A forgotten photograph also goes from each of the user's audits that holds it."""

from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from imaganation.engine.layout import FORGETTING
from imaganation.engine.stored import SET, files_of_kind, step_folders
from imaganation.exclusions import FILE, Exclusions
from imaganation.imageset import read_index
from imaganation.labels.people.archive import excluded_pictures, forget_images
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


def keep_out_of_audits(exclusions: Exclusions) -> None:
    """An audit's exclusions must outlive its cache, and hold for its copies too."""
    for audit in StoredAudit.all():
        if excluded_pictures(audit.votes, exclusions):
            exclusions.write(audit.home / FILE)
        if (audit.study / FILE).exists():
            audit.save()
    for votes in all_votes():
        forget_images(votes, exclusions=exclusions)
