"""One job: what it is given, and how it comes to have a record."""

import os
import shutil
import sys
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import TypeAdapter

from imaganation.config.questions import Question
from imaganation.engine.declare import DECLARED, Trait, has
from imaganation.engine.frozen import as_planned
from imaganation.engine.hashes import Hashes
from imaganation.engine.kept import keep, restore
from imaganation.engine.layout import RECORD
from imaganation.engine.locks import hold_job
from imaganation.engine.plan import Step
from imaganation.engine.record import (
    SHARD_DEVICE,
    Clock,
    device,
    is_resumable,
    note_reuse,
    threads,
    write_record,
)
from imaganation.engine.reuse import Finished, earlier_rows, same_work
from imaganation.engine.status import lost_outputs
from imaganation.errors import ImaganationError, gpu_is_full
from imaganation.exclusions import Exclusions
from imaganation.files import link_files, owner_only, write_json
from imaganation.parts import EarlierRows, Row, Shard

if TYPE_CHECKING:
    from imaganation.imageset import Arm

T = TypeVar("T")
# The seconds that a job waits before each new try, when it finds its GPU full.
FULL_GPU_PAUSES = 15, 30, 60


@dataclass(frozen=True)
class Job:
    step: Step
    out: Path
    shard: Shard | None = None
    afresh: bool = False
    """It was forced or is being checked, so it takes nothing over from other jobs."""

    @property
    def cores(self) -> int:
        return threads()

    def setting(self, name: str, kind: type[T]) -> T:
        """The setting called `name`, or the one below it: `gans` finds `gans.dcgan`."""
        settings = self.step.settings
        below = (value for key, value in settings.items() if key.startswith(f"{name}."))
        return TypeAdapter(kind).validate_python(settings.get(name, next(below, None)))

    def questions(self) -> dict[str, Question]:
        return self.setting("questions", dict[str, Question])

    def exclusions(self) -> Exclusions:
        return Exclusions(frozenset(self.step.settings.get("exclusions") or []))

    def path(self, name: str) -> Path:
        return Path(self.step.inputs[name])

    def optional(self, name: str) -> Path | None:
        return self.path(name) if name in self.step.inputs else None

    def paths(self, name: str) -> list[Path]:
        return [Path(path) for path in self.step.inputs.get(name, [])]

    def input(self, name: str, kind: type[T]) -> T:
        return TypeAdapter(kind).validate_python(self.step.inputs[name])

    def arms(self, name: str = "arms") -> "list[Arm]":
        from imaganation.imageset import Arm

        return TypeAdapter(list[Arm]).validate_python(self.step.inputs.get(name, []))

    def supplied(self, kind: str) -> list[Path]:
        return [Path(path) for path in self.step.supplied.get(kind, {})]

    def frozen(self, kind: str) -> dict[Path, Path]:
        """Each supplied file, and where its planned bytes are."""
        hashes = self.step.supplied.get(kind, {})
        return {Path(path): as_planned(Path(path), sha) for path, sha in hashes.items()}

    def one_supplied(self, kind: str) -> Path | None:
        return next(iter(self.supplied(kind)), None)

    def earlier(self, name: str, *alike: str) -> EarlierRows:
        """Rows of the table `name`, from jobs that were alike in these settings and inputs."""

        def rows(columns: Sequence[str], wanted: Collection[str]) -> dict[str, Row]:
            found: dict[str, Row] = {}
            jobs = [] if self.afresh else earlier_rows(self.step, name, alike, columns, wanted)
            for record, own in jobs:
                note_reuse(self.out, record)
                found |= own
            return found

        return rows


def run_job(step: Step, out: Path | None = None, *, run: Path | None = None) -> None:
    """The record is written last, so a folder without one is never taken as done.

    `out` is another folder to write in, and `run` is the folder of the run that the job is part of.
    """
    folder, forced = out or Path(step.folder), run and run / f"{step.key}.forced"
    afresh = bool(out or (forced and forced.exists()))
    with owner_only(), hold_job(step.key, f"{step.rule} of {step.place}"):
        if has(step, Trait.IRREPLACEABLE) and not out and _is_whole(step):
            print(f"{step.folder} is kept, since it cannot be made again.")
            return
        if run and not out and restore(run, folder) and _is_whole(step):
            return
        started = Clock.now()
        _clear(folder, afresh)
        if forced:
            forced.unlink(missing_ok=True)
        _require_unchanged(step)
        if not afresh and (other := _same_work(step)):
            link_files(other[0], folder, [RECORD])
            note_reuse(folder, other[1])
        else:
            _work(Job(step, folder, afresh=afresh))
        _require_unchanged(step)
        write_record(step, folder, started)
        if run and not out and "SLURM_JOB_ID" in os.environ:
            keep(run, folder, DECLARED[step.rule].outputs)


def run_shard(step: Step, shard: Shard) -> None:
    """Do a part of the step's work, which its own job then finds done."""
    with owner_only(), hold_job(f"{step.key}-{shard[0]}", f"a shard of {step.place}"):
        if not _same_work(step):
            _work(Job(step, Path(step.folder), shard))
            write_json(Path(step.folder, f"{SHARD_DEVICE}-{shard[0]}.json"), device())


def _work(job: Job) -> None:
    """Every step that uses a GPU can resume, so one that finds its GPU full is just run again."""
    for seconds in FULL_GPU_PAUSES:
        try:
            return DECLARED[job.step.rule].run(job)
        except RuntimeError as error:
            if not gpu_is_full(error):
                raise
        from imaganation.gans.machine import leave_gpu

        # Only here has the error been dropped, and with it the tensors that its traceback held.
        leave_gpu()
        print(f"The GPU is full. Trying again in {seconds} seconds.", file=sys.stderr, flush=True)
        time.sleep(seconds)
    DECLARED[job.step.rule].run(job)


def _is_whole(step: Step) -> bool:
    return step.record.exists() and not lost_outputs(step)


def _clear(out: Path, afresh: bool) -> None:
    """Remove what an earlier attempt left, except what lets this one resume."""
    out.mkdir(parents=True, exist_ok=True)
    (out / RECORD).unlink(missing_ok=True)
    for path in out.iterdir():
        if afresh or not is_resumable(path.relative_to(out)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _same_work(step: Step) -> Finished | None:
    return same_work(step) if has(step, Trait.REUSABLE) else None


def _require_unchanged(step: Step) -> None:
    hashes = Hashes()
    for files in step.supplied.values():
        for path, planned in files.items():
            if hashes.of(as_planned(Path(path), planned)) != planned:
                raise ImaganationError(f"{path} changed during the run. Run again to take it in.")
