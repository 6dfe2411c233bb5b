"""Run steps again in a scratch folder, each on its stored inputs, and compare the results."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from imaganation.engine.chain import Audit, some
from imaganation.engine.declare import DECLARED, Trait, has
from imaganation.engine.layout import PLAN_VARIABLE, STAGE_FOLDERS, STATE, STEP_SCRIPT
from imaganation.engine.plan import Plan, Step
from imaganation.engine.record import read_record, setups
from imaganation.engine.stored import Record
from imaganation.engine.tolerance import departure, is_comparable, is_repeatable, tolerance_of
from imaganation.errors import InputError, nearest
from imaganation.files import file_sha256

ALL = "all"
# In the study, because a cluster node's /tmp is often small, and so that `forget` finds it.
SCRATCH = STATE / "scratch"


def choose(records: dict[Path, Record], stages: Sequence[str]) -> list[Path]:
    """The steps that `stages` name: by rule, or by a folder below `results/`."""
    names = {folder: _names(record) for folder, record in records.items()}
    offline = [f for f, record in records.items() if not has(record, Trait.NETWORK)]
    wanted = {stage.strip("/").removeprefix("results/") for stage in stages}
    for stage in sorted(wanted):
        if any(stage in names[folder] for folder in offline):
            continue
        if any(stage in known for known in names.values()):
            raise InputError(f"--recompute {stage}: steps that use the network are never rerun.")
        choices = {name for folder in offline for name in names[folder]}
        raise InputError(
            f"--recompute {stage}: no such step here. Did you mean "
            f"`{nearest(stage, choices) or ALL}`? Give a rule, `{ALL}`, or a folder in results/: "
            f"{', '.join(STAGE_FOLDERS[1:])}."
        )
    return [folder for folder in offline if names[folder] & wanted]


def _names(record: Record) -> set[str]:
    place = Path(record["step"]["place"])
    return {ALL, record["step"]["rule"], *(part.as_posix() for part in [place, *place.parents])}


def recompute(audit: Audit, folders: Sequence[Path]) -> Iterator[str]:
    """Add what differs to `audit`, and yield a line as each step ends."""
    for folder in folders:
        before = len(audit.problems)
        SCRATCH.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(dir=SCRATCH))
        try:
            verdict = _recompute(audit, folder, scratch)
        finally:
            shutil.rmtree(scratch)
        yield f"Recomputed {folder}: {verdict if len(audit.problems) == before else 'FAILED'}"


def _recompute(audit: Audit, folder: Path, scratch: Path) -> str:
    record, out = audit.records[folder], scratch / "out"
    step = Step(**record["step"])
    if record.get("withheld"):
        step = audit.planned.get(folder.name, step)
    if error := _run(step, record, scratch / "plan.json", out):
        audit.problems.append(f"{folder}: cannot be recomputed. {error}")
        return ""
    again, tolerance = read_record(out), tolerance_of(record)
    old, new = record["outputs"], again["outputs"]
    names = [name for name in sorted(old.keys() | new.keys()) if old.get(name) != new.get(name)]
    other, unchecked = _other_setup(record, again), []
    for name in names:
        if not (is_comparable(name, tolerance) if other else is_repeatable(name)):
            unchecked.append(name)
        elif name not in old or name not in new:
            audit.problems.append(f"{folder / name}: made by only one of the two runs.")
        elif not other:
            audit.problems.append(f"{folder / name}: differs when recomputed on the same set-up.")
        elif not (folder / name).exists() or file_sha256(folder / name) != old[name]:
            audit.problems.append(f"{folder / name}: differs when recomputed, and is damaged.")
        elif how := departure(folder / name, out / name, tolerance):
            audit.problems.append(f"{folder / name}: beyond the tolerance when recomputed: {how}.")
    if not names or not other:
        return "identical" + ", less its PDFs, which are not compared" * bool(unchecked)
    if len(unchecked) == len(old):
        return f"not comparable ({other})"
    return f"within tolerance ({other})" + f"; not comparable: {some(unchecked)}" * bool(unchecked)


def _run(step: Step, record: Record, plan: Path, out: Path) -> str | None:
    """Run the step as its record describes it. Returns the error, if it fails."""
    if step.rule not in DECLARED:
        return f"This release has no rule `{step.rule}`; {record['imaganation']} made the results."
    Plan({step.key: step}).write(plan, for_jobs=True)
    # Snakemake sets all of these to a job's threads.
    counts = ["OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR"]
    threads = {f"{name}_NUM_THREADS": str(record["device"]["threads"]) for name in counts}
    done = subprocess.run(
        [sys.executable, STEP_SCRIPT, step.rule, step.key, out],
        env=os.environ | threads | {PLAN_VARIABLE: str(plan)},
        capture_output=True,
        text=True,
        errors="replace",
    )
    last = done.stderr.strip().splitlines()[-1:] or [f"It ended with status {done.returncode}."]
    return last[0] if done.returncode else None


def _other_setup(then: Record, now: Record) -> str | None:
    """Why the same bits cannot be asked for. Changed code is no such reason."""
    devices = [one["device"] for one in setups(then)]
    if any(one["gpu"] for one in [*devices, now["device"]]):
        return "a GPU"
    if any(one != now["device"] for one in devices):
        return "another processor"
    shared = then["packages"].keys() & now["packages"].keys() - {"imaganation"}
    changed = any(then["packages"][name] != now["packages"][name] for name in shared)
    mixed = len({one["libraries"] for one in setups(then)}) > 1
    if changed or mixed or then["python"] != now["python"]:
        return "other libraries"
    return "amended by `forget`" if then.get("amendments") else None
