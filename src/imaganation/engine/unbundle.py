"""Check a bundle, in a scratch copy, with nothing but the installed package.

A bundle comes from someone else, so none of its code is run and none of its paths is trusted.
"""

import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path

from imaganation.config.questions import Question
from imaganation.engine.chain import Audit, check_steps, note_amendments, note_drift
from imaganation.engine.crate import METADATA, read_crate
from imaganation.engine.declare import DECLARED, Trait, has
from imaganation.engine.layout import RECORD, RESULTS
from imaganation.engine.plan import Step
from imaganation.engine.stored import STATISTICS, Record, folder_of
from imaganation.errors import InputError
from imaganation.files import file_sha256
from imaganation.folders import visible_files
from imaganation.votes import AS_CAST, LABEL_COLUMNS, NUMBERS, read_labels, read_numbers, read_votes

MAX_BYTES, MAX_FILES = 20 * 2**30, 200_000
COMPARISON = RESULTS / "comparison.csv"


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
            if record["step"]["rule"] not in DECLARED:
                audit.notes.append(f"{folder}: only the release that made it can recompute it.")
            elif folder.is_relative_to(STATISTICS) and not has(record, Trait.TABLES):
                audit.notes.append(f"{folder} reads images, so only the study can recompute it.")
        _check_completeness(audit, listed, copies)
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


def _check_completeness(
    audit: Audit, listed: Collection[Path], copies: Mapping[Path, Path]
) -> None:
    """The crate's list is unsigned, so the records decide what it must and may hold."""
    known = set(copies)
    for folder, record in audit.records.items():
        made, read = [folder / name for name in record["outputs"]], map(Path, record["inputs"])
        known.update(made, [folder / RECORD])
        wanted = [folder_of(path) / RECORD for path in record["inputs"]]
        if has(record, Trait.TABLES):
            wanted += [*made, *read, *map(Path, Step(**record["step"]).needs())]
        audit.problems += [f"{path}: missing." for path in wanted if not _is_here(path)]
    for path in listed:
        damaged = any(parent / RECORD in listed for parent in set(path.parents) - {*audit.records})
        if path.is_relative_to(RESULTS) and path not in known and not damaged:
            audit.problems.append(f"{path}: not made by the study.")
    source = copies.get(COMPARISON)
    if not source or source.name != COMPARISON.name:
        audit.problems.append(f"{COMPARISON}: missing, or not a copy of the comparison.")
    for copy, source in copies.items():
        maker = audit.records.get(folder_of(source))
        if maker and maker["step"]["rule"] in DECLARED and not has(maker, Trait.TABLES):
            audit.problems.append(f"{copy}: a copy of {source}, which cannot be recomputed.")


def _is_here(path: Path) -> bool:
    return path.resolve().is_relative_to(Path.cwd()) and path.exists()


def runnable(audit: Audit) -> dict[Path, Record]:
    """The steps that read only tables, where the bundle in this folder holds all of those."""
    return {
        folder: record
        for folder, record in audit.records.items()
        if (has(record, Trait.TABLES) or record["step"]["rule"] not in DECLARED)
        and all(map(_is_here, map(Path, Step(**record["step"]).needs())))
    }


def remerge(audit: Audit) -> Iterator[str]:
    """Merge people's votes again. Their own step cannot run here: it reads the raters' files."""
    from imaganation.labels.scales import mean_numbers, merged

    for folder, record in audit.records.items():
        names = ("votes.parquet", "labels.parquet", "summary.json", AS_CAST, NUMBERS)
        votes, labels, summary, as_cast, numbers = (folder / name for name in names)
        named = tuple(f"{folder / name}:" for name in names)
        if not has(record, Trait.MERGES_VOTES) or any(
            problem.startswith(named) for problem in audit.problems
        ):
            continue
        asked = record["step"]["settings"]["questions"] if as_cast.exists() else {}
        questions = {name: Question(**one) for name, one in asked.items() if one.get("scale")}
        cast = read_votes(as_cast if questions else votes)
        again = merged(cast, questions, json.loads(summary.read_bytes())["method"])
        tables = {labels: (read_labels(labels)[LABEL_COLUMNS], again[LABEL_COLUMNS])}
        if questions:
            tables[numbers] = read_numbers([numbers]), mean_numbers(cast, questions)
        rows = {
            file: [sorted(t.to_numpy().tolist()) for t in both] for file, both in tables.items()
        }
        wrong = [file for file, (stored, made) in rows.items() if stored != made]
        audit.problems += [f"{file}: not the labels that its votes give." for file in wrong]
        yield f"Merged the votes of {folder} again: {'FAILED' if wrong else 'identical'}"
