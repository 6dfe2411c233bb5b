"""Check files against their records, and each record against those of the steps that it read."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from imaganation.engine.code import code_hash
from imaganation.engine.declare import DECLARED
from imaganation.engine.hashes import Hashes
from imaganation.engine.layout import RECORD
from imaganation.engine.plan import Step
from imaganation.engine.record import outputs_in, package_versions
from imaganation.engine.stored import Record, files_of, folder_of, intact_record
from imaganation.errors import InputError
from imaganation.files import file_sha256

MAX_NAMED = 5


@dataclass
class Audit:
    """Each problem begins with the file that it is about. Notes are no reason to fail."""

    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    records: dict[Path, Record] = field(default_factory=dict)
    """The intact ones, by folder."""
    files: int = 0
    planned: dict[str, Step] = field(default_factory=dict)
    """The steps of the config, by key. They have the settings that records withhold."""

    def recorded_hash(self, path: str | Path) -> str | None:
        folder = folder_of(path)
        made = files_of(self.records[folder]) if folder in self.records else {}
        return made.get(Path(path).relative_to(folder).as_posix())


def check_steps(
    audit: Audit, folders: Iterable[Path], held: Collection[Path] | None = None
) -> None:
    """`held` names the files that should be here, if that is not all of them."""
    for folder in folders:
        try:
            record = intact_record(folder)
        except InputError as error:
            audit.problems.append(str(error))
            continue
        audit.records[folder] = record
        if not record.get("withheld") and Path(Step(**record["step"]).folder) != folder:
            audit.problems.append(f"{folder / RECORD}: its settings do not give this folder's key.")
        _check_files(audit, folder, record, held)
    for folder, record in audit.records.items():
        for path, read in record["inputs"].items():
            if folder_of(path) in audit.records and audit.recorded_hash(path) != read:
                audit.problems.append(f"{folder}: stale, made from another version of {path}.")


def _check_files(audit: Audit, folder: Path, record: Record, held: Collection[Path] | None) -> None:
    found, recorded = outputs_in(folder), dict(record["outputs"])
    # Private files do not travel, so only those that are here can be checked.
    for name, sha in record.get("private", {}).items():
        if (folder / name).exists():
            found[name], recorded[name] = file_sha256(folder / name), sha
    audit.files += len(found)
    for name in sorted(found.keys() | recorded.keys()):
        path = folder / name
        if name not in recorded:
            audit.problems.append(f"{path}: not made by the study.")
        elif name not in found:
            if held is None or path in held:
                audit.problems.append(f"{path}: missing.")
        elif found[name] != recorded[name]:
            audit.problems.append(f"{path}: changed since it was made.")


def note_drift(audit: Audit) -> None:
    """Say where the installed code and libraries are not those that made the results."""
    hashes, installed = Hashes(), package_versions()
    codes, libraries = defaultdict(set), set()
    for record in audit.records.values():
        codes[record["step"]["rule"]].add(record["step"]["code"])
        for name, version in record["packages"].items():
            if installed.get(name, version) != version:
                libraries.add(f"{name} {version} → {installed[name]}")
    changed = [
        rule
        for rule, then in sorted(codes.items())
        if rule not in DECLARED or then != {code_hash(DECLARED[rule].run, hashes)}
    ]
    if changed:
        audit.notes.append(
            f"Code drift: the code of {', '.join(changed)} has changed since it ran. "
            "`--recompute` shows whether the results would."
        )
    if libraries:
        audit.notes.append(f"Libraries have changed since: {some(sorted(libraries))}.")


def note_amendments(audit: Audit, folder: Path, record: Record) -> None:
    for amendment in record.get("amendments", []):
        count, when = amendment["images"], amendment["at"][:10]
        images = f"{count} image{'s' if count != 1 else ''}"
        if "without_metadata" in amendment:
            audit.notes.append(f"{folder}: amended on {when}, to drop the metadata of {images}.")
        elif amendment["stale"]:
            audit.notes.append(f"{folder}: stale, trained on {images} forgotten on {when}.")
        else:
            audit.notes.append(f"{folder}: amended on {when}, when `forget` removed {images}.")


def some(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more
