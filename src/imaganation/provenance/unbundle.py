"""Check a bundle, in a scratch copy, with nothing but the installed package.

A bundle comes from someone else, so none of its code is run and none of its paths is trusted.
"""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from imaganation.errors import InputError
from imaganation.files import file_sha256
from imaganation.folders import visible_files
from imaganation.provenance.chain import Audit, check_steps, note_amendments, note_drift
from imaganation.provenance.crate import METADATA, read_crate
from imaganation.provenance.stored import Record, folder_of
from imaganation.study.layout import RECORD, RESULTS
from imaganation.study.steps import Step

MAX_BYTES, MAX_FILES = 20 * 2**30, 200_000


def is_bundle(path: Path) -> bool:
    return path.is_file() or (path / METADATA).exists()


@contextmanager
def inside(bundle: Path) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as scratch:
        if bundle.is_dir():
            shutil.copytree(bundle, scratch, dirs_exist_ok=True, copy_function=shutil.copyfile)
        else:
            _unzip(bundle, Path(scratch))
        # Zipping a bundle's folder by hand puts it one level down.
        found = [*Path(scratch).glob(METADATA.name), *Path(scratch).glob(f"*/{METADATA}")]
        if not found:
            raise InputError(f"{bundle}: not a bundle, since it has no {METADATA}.")
        with chdir(found[0].parent):
            yield


def _unzip(bundle: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(bundle) as archive:
            entries = archive.infolist()
            if len(entries) > MAX_FILES or sum(e.file_size for e in entries) > MAX_BYTES:
                raise InputError(f"{bundle}: over {MAX_FILES:,} files or {MAX_BYTES >> 30} GiB.")
            archive.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{bundle}: not a readable zip file ({error}).") from None


def verify_bundle() -> Audit:
    """Check the bundle in this folder."""
    audit, (listed, copies) = Audit(), read_crate()
    found = {path: file_sha256(path) for path in visible_files(Path()) if path != METADATA}
    folders = [path.parent for path in listed if path.name == RECORD and path in found]
    try:
        check_steps(audit, folders, held=listed)
        for folder, record in audit.records.items():
            note_amendments(audit, folder, record)
            for path in record["inputs"]:
                if folder_of(path) / RECORD not in listed:
                    audit.problems.append(f"{folder_of(path) / RECORD}: missing.")
        note_drift(audit)
    except (KeyError, TypeError, AttributeError, StopIteration):
        raise InputError(f"{RESULTS}: a record was not written by imaganation.") from None
    named = {problem.partition(": ")[0] for problem in audit.problems}
    for path in sorted(found.keys() | listed.keys()):
        if str(path) in named:
            continue
        if path not in listed:
            audit.problems.append(f"{path}: not part of the bundle.")
        elif found.get(path) != listed[path]:
            audit.problems.append(f"{path}: {'changed' if path in found else 'missing'}.")
        elif path in copies and found[path] != listed.get(copies[path]):
            audit.problems.append(f"{path}: changed. It should be a copy of {copies[path]}.")
    audit.problems = list(dict.fromkeys(audit.problems))
    audit.files = len(found)
    return audit


def runnable(audit: Audit) -> dict[Path, Record]:
    """The steps whose inputs are all in the bundle in this folder."""
    here = set(visible_files(Path()))

    def has_inputs(record: Record) -> bool:
        step = Step(**record["step"])
        inputs = set(map(Path, record["inputs"]))
        return bool(inputs) and inputs <= here and not any(step.supplied.values())

    return {folder: record for folder, record in audit.records.items() if has_inputs(record)}
