"""Work in a study's folder, or in the study behind an audit's folder."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Literal

from imaganation.config.load import CONFIG
from imaganation.engine.layout import MANIFEST
from imaganation.engine.private import keep_to_owner
from imaganation.errors import InputError
from imaganation.study.audit_folder import before_change, find_audit, has_results_of, is_audit
from imaganation.study.audit_store import StoredAudit

# What a command does there: it reads the settings, reads the results, or changes something.
Purpose = Literal["settings", "results", "change"]


def is_study(folder: Path) -> bool:
    """Or an audit. A server that only hosts the rating page has a config and no Snakefile."""
    with suppress(OSError, ValueError):
        return is_audit(folder) or (folder / CONFIG).is_file()
    return False


@contextmanager
def in_study(folder: Path, purpose: Purpose) -> Iterator[StoredAudit | None]:
    """Yields the audit, if the folder is one's."""
    if not is_audit(folder):
        with chdir(folder):
            if CONFIG.exists() and Path("Snakefile").exists():
                keep_to_owner()
            yield None
        return
    audit = find_audit(folder)
    if not (audit.study / CONFIG).exists():
        raise InputError(
            f"{folder}: the cache no longer has this audit's study. Give the audit's command "
            "again, with this folder as --out. Its votes are kept."
        )
    if purpose == "results" and not has_results_of(folder, audit.study):
        gone = "has been run since" if (audit.study / MANIFEST).exists() else "has lost its results"
        raise InputError(
            f"{folder}: its study at {audit.study} {gone}. `imaganation run {folder}` brings both "
            "up to date, with the audit's votes."
        )
    if purpose == "change":
        before_change(audit)
    with chdir(audit.study):
        try:
            yield audit
        finally:
            if purpose == "change":
                audit.save()
