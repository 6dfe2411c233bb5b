"""Check a study: are its results whole, as they were made, and those that its config asks for?"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow.parquet as pq

from imaganation.config.load import load_config
from imaganation.engine.chain import Audit, check_steps, note_amendments, note_drift, some
from imaganation.engine.declare import DECLARED, Trait
from imaganation.engine.layout import MANIFEST, RECORD, RESULTS, VOTES
from imaganation.engine.locks import require_no_forgetting
from imaganation.engine.plan import Plan
from imaganation.engine.planner import make_plan
from imaganation.engine.private import PRIVATE
from imaganation.engine.publish import refresh_private_copies
from imaganation.engine.record import is_private
from imaganation.engine.status import pending
from imaganation.engine.stored import (
    PRIVATE_TABLE,
    SET,
    files_of,
    files_of_kind,
    folder_of,
    intact_record,
    lies_in,
    read_manifest,
    step_folders,
)
from imaganation.errors import InputError
from imaganation.exclusions import Exclusions
from imaganation.files import file_sha256
from imaganation.folders import visible_files
from imaganation.labels.people.folder import ARCHIVE


def verify_study(configfiles: Sequence[Path] = ()) -> Audit:
    """Covers the published results, those of the config, and every crawl."""
    require_no_forgetting()
    audit, config = Audit(), load_config(overrides=configfiles)
    published, listed, plan = None, dict[str, str](), None
    try:
        published, listed = read_manifest()
        refresh_private_copies(published)
    except InputError as error:
        audit.problems.append(str(error))
    try:
        plan = make_plan(config)
    except InputError as error:
        audit.problems.append(f"{error} So the results cannot be checked against the config.")

    audit.planned = plan.steps if plan else {}
    finished = [folder for folder in step_folders() if (folder / RECORD).exists()]
    planned = {Path(step.folder) for step in audit.planned.values()}
    others = [f for f in finished if f in planned or lies_in(f, Trait.IRREPLACEABLE)]
    check_steps(audit, dict.fromkeys([*map(Path, listed), *others]))
    if published:
        _check_manifest(audit, published, listed)
    if plan and (not published or plan.key != published.key):
        _explain_staleness(audit, plan, published is not None)
    _check_exclusions(audit)
    for folder, record in audit.records.items():
        declared = DECLARED.get(record["step"]["rule"])
        if flaw := declared and declared.flaw and declared.flaw(record):
            audit.problems.append(f"{folder}: {flaw}")
    for folder in finished:
        with suppress(InputError):
            note_amendments(audit, folder, audit.records.get(folder) or intact_record(folder))
    note_drift(audit)
    return audit


def _check_manifest(audit: Audit, published: Plan, listed: dict[str, str]) -> None:
    if not published.marker.exists():
        audit.problems.append(f"{published.marker}: missing.")
    _check_copies(audit, published)
    for folder, sha in listed.items():
        record = Path(folder, RECORD)
        if Path(folder) in audit.records and file_sha256(record) != sha:
            audit.problems.append(f"{record}: not the record that {MANIFEST} lists.")


def _check_copies(audit: Audit, published: Plan) -> None:
    names: list[Path] = []
    for name, made in published.published.items():
        folder, copy = folder_of(made), RESULTS / name
        if folder not in audit.records:
            continue
        sources = [folder / output for output in files_of(audit.records[folder])]
        copies = {copy / s.relative_to(made): s for s in sources if s.is_relative_to(made)}
        names += copies
        for path, source in copies.items():
            audit.files += path.is_file()
            if path.is_file() and file_sha256(path) != audit.recorded_hash(source):
                audit.problems.append(f"{path}: changed. It should be a copy of {source}.")
            # A private file does not travel, so a clone may lack it.
            elif not (path.is_file() or is_private(source)):
                audit.problems.append(f"{path}: missing. It is a copy of {source}.")
        # One published name may lie below another.
        inner = [RESULTS / other for other in published.published if other != name]
        for path in visible_files(copy):
            if not (path in copies or any(map(path.is_relative_to, inner))):
                audit.problems.append(f"{path}: not made by the study.")
    # The next run removes the files that the marker lists.
    whole = all(folder_of(made) in audit.records for made in published.published.values())
    if whole and published.marker.exists():
        lines = published.marker.read_text(errors="replace").splitlines(keepends=True)
        if any(".private" not in line for line in {*lines} ^ {f"{name}\n" for name in names}):
            audit.problems.append(f"{published.marker}: changed since it was made.")


def _explain_staleness(audit: Audit, plan: Plan, published: bool) -> None:
    if published:
        audit.problems.append(
            f"{RESULTS / 'report.html'}: stale, as the config, inputs or code have changed since. "
            "`imaganation run` brings it up to date."
        )
    # `pending` trusts the records and the manifest, and damage to those is reported already.
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        unmade = []
        for job in pending(plan):
            place = RESULTS / job.step.place
            causes = [cause for cause in job.causes if not cause.startswith("follows ")]
            if causes == ["is new"]:
                unmade.append(str(place))
            elif causes:
                audit.problems.append(f"{place}: stale ({'; '.join(causes)}).")
        if unmade:
            audit.problems.append(f"{some(unmade)}: not made yet.")


def _check_exclusions(audit: Audit) -> None:
    """A pull or a checkout can bring back an image that was forgotten, here or in another clone."""
    exclusions = Exclusions.read()
    if not exclusions.ids:
        return
    for folder in [*step_folders(), *step_folders(PRIVATE), VOTES / ARCHIVE]:
        with suppress(InputError, OSError):
            for path in files_of_kind(folder, SET, PRIVATE_TABLE):
                column = "parent_id" if folder.is_relative_to(VOTES) else "id"
                ids = pq.read_table(path, columns=[column])[column].drop_null().to_pylist()
                if id := next(filter(exclusions.has_id, ids), None):
                    audit.problems.append(
                        f"{path}: holds an excluded image. Run `imaganation forget {id}`."
                    )
