"""One version of a study: a folder, an audit's `--out`, a bundle or a git revision."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from imaganation.engine import unbundle
from imaganation.engine.layout import MANIFEST
from imaganation.engine.revisions import at_revision, commit_of
from imaganation.study.audit_folder import is_audit
from imaganation.study.entering import in_study


def inside(name: str, wanted: Callable[[Path], bool]) -> AbstractContextManager[object]:
    """Of a revision, only the `wanted` files are fetched."""
    path = Path(name)
    if path.exists() and unbundle.is_bundle(path):
        return unbundle.inside(path)
    if path.is_dir() and (is_audit(path) or (path / MANIFEST).exists() or not commit_of(name)):
        return in_study(path, "results")
    return at_revision(name, wanted)
