"""Erase the excluded photographs, and what was computed from them, from the study's folder.

Crawls and crops lose the rows. Weights stay, marked as stale, since they took days. All else
that came from the photograph goes, whatever stage made it: a run makes it again.
"""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from imaganation.engine import hashes
from imaganation.engine.amendments import note_amendment
from imaganation.engine.declare import Trait, has
from imaganation.engine.layout import CACHE, GALLERY, LOGS, MANIFEST, RECORD, RESULTS, VOTES
from imaganation.engine.plan import Plan
from imaganation.engine.private import PRIVATE
from imaganation.engine.recompute import SCRATCH
from imaganation.engine.record import is_private, is_resumable
from imaganation.engine.stored import (
    OUTCOMES,
    SET,
    Record,
    files_of_kind,
    folder_of,
    intact_record,
    intact_records,
    kind_of,
    lies_in,
    read_manifest,
    step_folders,
)
from imaganation.errors import InputError
from imaganation.exclusions import Exclusions
from imaganation.files import PARTIAL, write_bytes
from imaganation.forgetting import own_files
from imaganation.forgetting.amend import amend_step, count_rows
from imaganation.forgetting.find import Wanted
from imaganation.forgetting.likeness import Forgotten, as_picture
from imaganation.imageset import read_index
from imaganation.labels.people.archive import excluded_pictures, forget_images, read_forgotten
from imaganation.labels.services import forget_replies


@dataclass
class Erased:
    """What erasing takes, by step folder."""

    amended: list[Path] = field(default_factory=list)
    removed: list[Path] = field(default_factory=list)
    stale: list[Path] = field(default_factory=list)
    """Models trained on the photographs, or on what was made from them."""
    weights_remain: bool = False
    pixel_hashes: set[str] = field(default_factory=set)
    own_files: list[Path] = field(default_factory=list)
    """The user's files that are the photographs. They are never touched."""
    own_archives: list[tuple[Path, str]] = field(default_factory=list)
    """Those that hold them among other pictures, with what they are called there."""
    metadata: list[Path] = field(default_factory=list)


def survey(exclusions: Exclusions) -> Erased:
    erased, folders, records = Erased(), step_folders(), intact_records()
    holders = {f for f in folders if any(count_rows(p, exclusions) for p in f.glob("[!.]*"))}
    sources = {f for f in folders if lies_in(f, Trait.PHOTOGRAPHS)}
    erased.amended = sorted(holders & sources)
    held = set()
    for path in (path for folder in holders for path in files_of_kind(folder, SET)):
        index = read_index(path)
        found = index["sha256"][index["id"].map(exclusions.has_id).astype(bool)]
        erased.pixel_hashes.update(found)
        if len(found):
            held.add(str(path))
    # The archive outlives the crops that an earlier design showed.
    erased.pixel_hashes |= excluded_pictures(VOTES, exclusions)
    if holders:
        models = {folder for folder, record in records.items() if has(record, Trait.MODEL)}
        erased.removed = sorted(_downstream(holders, folders, records) - sources - models)
        # A photograph that was dropped on its way to the real set reached no model.
        readers = {
            folder
            for folder, record in records.items()
            if held & record["inputs"].keys() and not files_of_kind(folder, OUTCOMES)
        }
        exposed = _downstream(readers, folders, records) & models
        erased.stale = sorted(f for f in exposed if not records[f].get("amendments"))
    marked = (one["stale"] for record in records.values() for one in record.get("amendments", []))
    erased.weights_remain = bool(erased.stale) or any(marked)
    forgotten = Forgotten(exclusions, erased.pixel_hashes | read_forgotten(VOTES))
    found = dict.fromkeys(own_files.holders(records, forgotten))
    erased.own_files = [file for file, name in found if not name]
    erased.own_archives = [(file, name) for file, name in found if name]
    erased.metadata = own_files.tables(records)
    return erased


def _downstream(holders: set[Path], folders: list[Path], records: dict[Path, Record]) -> set[Path]:
    """Where a record or an input's folder is gone, nothing shows that a result is free of them."""
    tainted = holders | {folder for folder in folders if folder not in records}
    makers = {folder: set(map(folder_of, record["inputs"])) for folder, record in records.items()}
    tainted |= {folder for folder, before in makers.items() if not before <= records.keys()}
    while more := {f for f, before in makers.items() if f not in tainted and before & tainted}:
        tainted |= more
    return tainted


def erase(erased: Erased, wanted: Wanted, exclusions: Exclusions) -> None:
    """Whatever a killed try has done of this, a second one does the rest."""
    exclusions.write()
    # What an interrupted job half wrote cannot be searched by id.
    for root in RESULTS, PRIVATE, VOTES, *LOGS:
        for partial in list(root.rglob(f".*{PARTIAL}")):
            partial.unlink()
    forget_images(VOTES, erased.pixel_hashes)
    forget_replies(CACHE, erased.pixel_hashes)
    _scrub_logs({*wanted.addresses, *wanted.names})
    shutil.rmtree(SCRATCH, ignore_errors=True)
    GALLERY.unlink(missing_ok=True)
    if wanted.names:
        hashes.FILE.unlink(missing_ok=True)
    for folder in erased.stale:
        _mark_stale(folder, len(wanted.ids), Forgotten(exclusions, erased.pixel_hashes))
    _unpublish({*erased.amended, *erased.removed})
    for folder in filter(Path.exists, erased.removed):
        # Without its record, a folder that is only half removed does not count as done.
        (folder / RECORD).unlink(missing_ok=True)
        shutil.rmtree(folder)
    for folder in step_folders():
        if lies_in(folder, Trait.PHOTOGRAPHS):
            shutil.rmtree(folder / "work", ignore_errors=True)
    for folder in [*step_folders(PRIVATE), *erased.amended]:
        amend_step(folder, exclusions)


def _mark_stale(folder: Path, count: int, forgotten: Forgotten) -> None:
    """It keeps its weights, in whatever form. Its previews and samples can show real faces."""

    def goes(name: Path) -> bool:
        file = folder / name
        if is_resumable(name) or is_private(name) or not file.exists():
            return True
        samples = len(name.parts) == 1 and kind_of(file) == SET
        return bool(samples or as_picture(file) or any(forgotten.names_in(file)))

    for path in list(folder.rglob("*")):
        if path.is_file() and path != folder / RECORD and goes(path.relative_to(folder)):
            path.unlink()
    if not (record := intact_record(folder)).get("amendments"):
        gone = [name for name in record["outputs"] if goes(Path(name))]
        before = {name: record["outputs"].pop(name) for name in gone}
        note_amendment(folder, record, images=count, stale=True, before=before)


def _unpublish(changed: set[Path]) -> None:
    try:
        plan, listed = read_manifest()
        if not changed & set(map(Path, listed)):
            return
    except InputError:
        plan = Plan()
    if not changed:
        return
    copies = [RESULTS / name for name in ["report.html", "figures", "rating", *plan.published]]
    for marker in plan.marker.parent.glob("*"):
        copies += [*map(Path, marker.read_text().splitlines()), marker]
    for copy in [*copies, MANIFEST]:
        if RESULTS.resolve() in copy.resolve().parents:
            shutil.rmtree(copy) if copy.is_dir() else copy.unlink(missing_ok=True)


def _scrub_logs(texts: set[str]) -> None:
    words = [text.split("://", 1)[-1].encode() for text in texts]
    for log in (log for folder in LOGS if words for log in folder.rglob("*.log")):
        lines = log.read_bytes().splitlines(keepends=True) if log.is_file() else []
        kept = [line for line in lines if not any(word in line for word in words)]
        if len(kept) < len(lines):
            write_bytes(log, b"".join(kept))
