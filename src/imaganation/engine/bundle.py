"""Write the audit bundle: every record, the workflow, and the tables behind every statistic."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import filterfalse
from pathlib import Path

from imaganation import __version__
from imaganation.config.base import in_full
from imaganation.config.registration import REGISTRATION, read_registration
from imaganation.engine.aliases import alias_file
from imaganation.engine.crate import write_crate
from imaganation.engine.declare import Trait, has
from imaganation.engine.layout import RESULTS, WORKFLOW
from imaganation.engine.publish import study_secret
from imaganation.engine.record import save_record
from imaganation.engine.sharing import (
    objection,
    scrubbed,
    shareable_config,
    shareable_page,
    shareable_record,
)
from imaganation.engine.stored import (
    SET,
    STATISTICS,
    Record,
    files_of_kind,
    intact_record,
    read_manifest,
)
from imaganation.errors import InputError
from imaganation.files import atomic, file_sha256, write_json, write_text
from imaganation.folders import visible_files
from imaganation.imageset import read_info

README = """\
# {title}

The audit bundle of a study made with imaganation {version}. It holds no image, no rater's id,
and no address or file name of a person.{marks}

Images go by aliases, which only the study's own folder can tie to a photograph.

To check every file and recompute the statistics, with imaganation {version} installed:

    imaganation verify THIS_BUNDLE --recompute

| Path | Holds |
| --- | --- |
| `report.html` | The report, less its pictures |
| `config.yaml` | Every setting that can change a result, less paths, addresses and commands |
| `registration.json` | The settings as they were registered, if they were |
| `results/comparison.csv` | The study's result |
| `results/stats/` | Every table of statistics. A `row` id in the report names a row here |
| `results/labels/`, `results/images/` | The votes, labels and counts that they are computed from |
| `results/crawls/`, `results/gans/` | Each crawl's counts and each model's losses |
| `results/**/provenance.json` | Each job's settings, git commit, libraries, device and hashes |
| `workflow/` | The rules, scripts and environments |
| `ro-crate-metadata.json` | The same as a Workflow Run RO-Crate, with each file's SHA-256 |

These steps can be recomputed here:

{runnable}

These read images, so their tables are evidence. `--recompute` in the study itself checks them:

{measured}
"""


@dataclass
class Contents:
    records: dict[Path, Record]
    files: set[Path] = field(default_factory=set)
    runnable: set[Path] = field(default_factory=set)
    withheld: dict[Path, str] = field(default_factory=dict)
    """Files of the statistics that are left out, and why."""

    @property
    def measured(self) -> list[Path]:
        return [f for f in self.records if f.is_relative_to(STATISTICS) and f not in self.runnable]


def write_bundle(out: Path, title: str, license: str) -> Contents:
    """Bundle the published results of the study in this folder, as a folder or a `.zip`."""
    if out.exists():
        raise InputError(f"{out} exists already. Choose another name.")
    plan, listed = read_manifest()
    contents = _choose({Path(folder): intact_record(Path(folder)) for folder in listed})
    published = {RESULTS / name: Path(made) for name, made in plan.published.items()}
    copies = {copy: source for copy, source in published.items() if source in contents.files}
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=f".{out.name}.") as scratch:
        root = Path(scratch, "bundle")
        sources = {file: file for file in contents.files} | copies | dict(_workflow())
        secret, hashes = study_secret(), {}
        for name, source in sources.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, root / name)
            if name.is_relative_to(RESULTS):
                alias_file(root / name, secret)
                hashes[name] = file_sha256(root / name)
        for folder, record in contents.records.items():
            shared = shareable_record(record, folder in contents.runnable, secret)
            shared["inputs"] = {p: hashes.get(Path(p), sha) for p, sha in record["inputs"].items()}
            shared["outputs"] = {n: hashes.get(folder / n, s) for n, s in record["outputs"].items()}
            save_record(root / folder, shared)
        marks = _marks(contents)
        page = Path(plan.published["report.html"])
        write_text(root / page.name, shareable_page(page.read_text("utf-8"), secret))
        write_text(root / "config.yaml", shareable_config(contents.records[page.parent], secret))
        if REGISTRATION.exists():
            write_json(root / REGISTRATION, scrubbed(in_full(read_registration()), secret))
        write_text(root / "README.md", _readme(title, marks, contents))
        description = f"The votes, labels, statistics and provenance of a study of skew.{marks}"
        about = {"name": title, "description": description, "license": license}
        write_crate(root, contents.records, copies, about=about)
        _zip(root, out) if out.suffix.lower() == ".zip" else root.rename(out)
    return contents


def _choose(records: dict[Path, Record]) -> Contents:
    """All that the statistics read and write, and the tables that the report quotes besides."""
    contents, refused = Contents(records), cache(objection)
    for folder, record in records.items():
        read = list(map(Path, record["inputs"]))
        made = [folder / name for name in record["outputs"]]
        if has(record, Trait.TABLES):
            if path := next(filter(refused, [*read, *made]), None):
                raise InputError(
                    f"{path} {refused(path)}, so it cannot be shared, and {folder} cannot be "
                    "recomputed without it. Look for an answer or a group that reads like an "
                    "address or a photograph's name."
                )
            contents.runnable.add(folder)
            contents.files.update(read, made)
        elif folder.is_relative_to(STATISTICS):
            contents.files.update(filterfalse(refused, made))
            contents.withheld |= {path: reason for path in made if (reason := refused(path))}
        elif has(record, Trait.QUOTES):
            contents.files.update(filterfalse(refused, read))
    return contents


def _workflow() -> Iterator[tuple[Path, Path]]:
    patterns = ["Snakefile", "rules/*.smk", "scripts/*.py", "envs/*.yaml"]
    for path in (path for pattern in patterns for path in WORKFLOW.glob(pattern)):
        yield "workflow" / path.relative_to(WORKFLOW), path


def _marks(contents: Contents) -> str:
    drawn = any(read_info(s).get("drawn") for f in contents.records for s in files_of_kind(f, SET))
    simulated = any(has(record, Trait.SIMULATED) for record in contents.records.values())
    return " The study has drawn faces." * drawn + " It has simulated raters." * simulated


def _readme(title: str, marks: str, contents: Contents) -> str:
    def bullets(folders: list[Path]) -> str:
        return "\n".join(f"- `{folder.as_posix()}`" for folder in sorted(folders)) or "None."

    return README.format(
        title=" ".join(title.split()),
        version=__version__,
        marks=marks,
        runnable=bullets(list(contents.runnable)),
        measured=bullets(contents.measured),
    )


def _zip(root: Path, out: Path) -> None:
    """Entries carry no time, so that the same study gives the same bytes."""
    with atomic(out) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for path in visible_files(root):
            entry = zipfile.ZipInfo(path.relative_to(root).as_posix())
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
