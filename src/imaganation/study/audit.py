"""An audit is a study that a command writes and runs. Its folder gets what may be passed on."""

import io
import json
import logging
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import chdir
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from imaganation.config.load import CONFIG, load_config
from imaganation.engine import layout, locks
from imaganation.engine.aliases import without_real_names
from imaganation.engine.frozen import frozen_in, frozen_votes
from imaganation.engine.job import run_job
from imaganation.engine.layout import MANIFEST, VOTES
from imaganation.engine.publish import is_published, publish, study_secret
from imaganation.engine.status import to_make
from imaganation.engine.stored import read_manifest
from imaganation.errors import ImaganationError, InputError
from imaganation.files import owner_only, write_bytes, write_text
from imaganation.folders import iter_image_files, visible_files
from imaganation.imageset import read_info
from imaganation.outputs import own_output
from imaganation.steps import Plan, make_plan
from imaganation.study.audit_folder import OWNER, audit_for, before_change, is_audit
from imaganation.study.audit_store import StoredAudit
from imaganation.votes import RECORD, read_votes

log = logging.getLogger(__name__)
LABELS = Path("labels.csv")
NAMES = ["report.html", "comparison.csv", LABELS.name]


def run_audit(
    config: Mapping[str, Any],
    out: Path,
    cache: Path | None,
    profile: str | None,
    inputs: Sequence[Path | None],
) -> Path:
    """Run the study, and write its report and tables in `out`. Returns the study's folder."""
    if prompts := config.get("prompts"):
        sources = list(chain(*prompts["models"].values()))
    else:
        sources = [config["images"]["folder"], *chain(*config["external"].values())]
    _check_sources(sources, out, *filter(None, [cache]))
    if profile and Path(profile).is_dir():
        profile = str(Path(profile).resolve())
    text = yaml.safe_dump(dict(config), allow_unicode=True)
    with own_output(out.resolve(), OWNER, NAMES, inputs=inputs, shareable=True) as draft:
        audit = audit_for(out, cache)
        _check_sources(sources, audit.study)
        _update(audit, text, ["--profile", profile] if profile else [], draft)
    return audit.study


def run_again(audit: StoredAudit, arguments: Sequence[str]) -> None:
    """Run an audit as it was last given, with Snakemake if there are `arguments` for it."""
    assert audit.folder
    if not (config := audit.study / CONFIG).exists():
        raise InputError(f"{audit.folder}: its settings are gone. Give the audit's command again.")
    with chdir(audit.study):
        gone = [path for path in load_config().personal_paths if not path.exists()]
    if gone:
        raise InputError(
            f"{gone[0]} is no longer there. Give the audit's command again with the new paths and "
            f"--out {audit.folder}. Its votes are kept."
        )
    with own_output(audit.folder, OWNER, NAMES, shareable=True) as draft:
        _update(audit, config.read_text("utf-8"), arguments, draft)


def _update(audit: StoredAudit, config: str, arguments: Sequence[str], draft: Path) -> None:
    assert audit.folder
    if vote := next(iter(visible_files(audit.folder / VOTES)), None):
        raise InputError(
            f"{vote}: votes are not kept in an audit's folder, because that folder is meant to be "
            "shared. Move the file out, and give it to `imaganation import-votes FILE "
            f"{audit.folder}`."
        )
    with chdir(audit.study):
        before = CONFIG.exists() and CONFIG.read_text("utf-8")
        published = MANIFEST.exists() and Plan.read(MANIFEST)
        if not (is_audit(audit.folder) and before == config and _is_done()):
            before_change(audit)
        try:
            with owner_only():
                write_text(CONFIG, config)
                plan = _run(arguments)
        except Exception:
            # The folder still shows the earlier results, which must go on verifying.
            if before and published and all(s.record.exists() for s in published.steps.values()):
                write_text(CONFIG, before)
                publish(published)
            raise
        finally:
            audit.save()
        for name, content in shared_files(plan).items():
            write_bytes(draft / name, content)


def _is_done() -> bool:
    plan = make_plan(load_config())
    return is_published(plan) and not to_make(plan)


def _run(arguments: Sequence[str]) -> Plan:
    """Without Snakemake the jobs run in this process, which spares each one its imports."""
    config = load_config()
    if arguments:
        command = [sys.executable, "-m", "snakemake", *arguments]
        failed = subprocess.run(command, env={layout.BRIEF: "1", **os.environ}).returncode
        plan = make_plan(config, frozen_in(Plan.read(MANIFEST)) if MANIFEST.exists() else {})
        if failed or not is_published(plan):
            raise ImaganationError(f"the audit is unfinished. Its logs are in {Path.cwd()}/logs.")
    else:
        with locks.take_idle_folder(), frozen_votes() as frozen:
            plan = make_plan(config, frozen)
            for step in map(plan.steps.__getitem__, to_make(plan)):
                log.warning("Making %s", step.place)
                run_job(step)
            publish(plan)
    if not config.labeller.labels:
        _require_labels(plan)
    return plan


def _require_labels(plan: Plan) -> None:
    for step in (step for step in plan.steps.values() if step.rule == "place_on_scale"):
        if read_votes(Path(step / "votes.parquet")).empty:
            raise InputError(
                "The age labeller needs a --backbone that reads text, as the default does."
            )
    for step in (step for step in plan.steps.values() if step.rule == "probe"):
        accuracy = json.loads(Path(step / "accuracy.json").read_bytes())
        if not (accuracy["fitted"] or accuracy["zero_shot"]):
            unfit = "The model neither reads text nor has these answers as its classes."
            raise InputError(accuracy["message"] if accuracy["fitted_on"] == RECORD else unfit)


def shared_files(plan: Plan) -> dict[Path, bytes]:
    """What an audit's folder holds, from the study in this folder."""
    folders = (Path(plan.published[name]).parent for name in ("comparison.csv", "report.html"))
    files = {f.relative_to(folder): f for folder in folders for f in visible_files(folder)}
    del files[Path(layout.RECORD)]
    files[LABELS] = Path(plan.published[LABELS.name])
    table = pd.read_csv(files[LABELS], dtype="str", keep_default_na=False)
    # A sample that copies a photograph has lost its file's name, as the photographs have.
    real = (table.get("generator") == "real") | (table["file"] == table.get("id", "") + ".png")
    names = set(table[real].filter(["id", "image"]).to_numpy().flat)
    shared = {name: without_real_names(f, names, study_secret()) for name, f in files.items()}
    if real.any():
        # The order of the real rows follows their files' names.
        table = pd.read_csv(io.BytesIO(shared[LABELS]), dtype="str", keep_default_na=False)
        table = pd.concat([table[real].sort_values(["image", "id"]), table[~real]])
        shared[LABELS] = table.to_csv(index=False, lineterminator="\n").encode()
    return shared


def changed_copies(out: Path) -> list[str]:
    """Where an audit's folder differs from what the study in this folder gives."""
    return [
        f"{file}: {'changed' if file.exists() else 'missing'}, as against the audit's study."
        for name, content in shared_files(read_manifest()[0]).items()
        if not (file := out / name).exists() or file.read_bytes() != content
    ]


def _check_sources(names: list[str], *written: Path) -> None:
    sources = list(map(Path, names))
    for source in sources:
        if not source.is_dir():
            read_info(source)
        elif not any(iter_image_files(source)):
            raise InputError(f"{source}: holds no images.")
        for other in [*written, *(one for one in sources if one != source)]:
            if other.resolve().is_relative_to(source):
                raise InputError(f"{other} lies in {source}, so it would be read as part of it.")
