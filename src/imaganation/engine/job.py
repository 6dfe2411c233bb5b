"""One job: what it is given, and how it comes to have a record."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import TypeAdapter

from imaganation.config.questions import Question
from imaganation.engine.declare import DECLARED, Trait, has
from imaganation.engine.hashes import Hashes
from imaganation.engine.kept import keep, restore
from imaganation.engine.layout import NEIGHBOURS, RECORD, RESULTS
from imaganation.engine.locks import hold_job
from imaganation.engine.plan import Step
from imaganation.engine.record import (
    SHARD_DEVICE,
    Clock,
    device,
    input_hashes,
    is_resumable,
    read_record,
    threads,
    write_record,
)
from imaganation.engine.status import lost_outputs
from imaganation.errors import ImaganationError, InputError
from imaganation.exclusions import Exclusions
from imaganation.files import file_sha256, link_files, owner_only, write_json
from imaganation.parts import Shard

if TYPE_CHECKING:
    from imaganation.imageset import Arm

T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    step: Step
    out: Path
    shard: Shard | None = None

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

    def one_supplied(self, kind: str) -> Path | None:
        return next(iter(self.supplied(kind)), None)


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
            link_files(other, folder, [RECORD])
        else:
            DECLARED[step.rule].run(Job(step, folder))
        _require_unchanged(step)
        write_record(step, folder, started)
        if run and not out and "SLURM_JOB_ID" in os.environ:
            keep(run, folder, DECLARED[step.rule].outputs)


def run_shard(step: Step, shard: Shard) -> None:
    """Do a part of the step's work, which its own job then finds done."""
    with owner_only(), hold_job(f"{step.key}-{shard[0]}", f"a shard of {step.place}"):
        if not _same_work(step):
            DECLARED[step.rule].run(Job(step, Path(step.folder), shard))
            write_json(Path(step.folder, f"{SHARD_DEVICE}-{shard[0]}.json"), device())


def _is_whole(step: Step) -> bool:
    return step.record.exists() and not lost_outputs(step)


def _clear(out: Path, afresh: bool) -> None:
    """Remove what an earlier attempt left, except what lets this one resume."""
    out.mkdir(parents=True, exist_ok=True)
    (out / RECORD).unlink(missing_ok=True)
    for path in out.iterdir():
        if afresh or not is_resumable(path.relative_to(out)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _same_work(step: Step) -> Path | None:
    """The folder of a finished job that differs only in where its inputs lay."""
    if not has(step, Trait.REUSABLE):
        return None

    def work(one: Step, read: dict[str, str]) -> list[object]:
        files = {kind: sorted(hashes.values()) for kind, hashes in one.supplied.items()}
        return [one.rule, one.version, one.keyed, files, list(read.values())]

    mine = work(step, input_hashes(step))
    records = f"{RESULTS}/{step.place}/*/{RECORD}"
    for other in (
        path.parent for path in [*Path().glob(records), *NEIGHBOURS.glob(f"*/{records}")]
    ):
        with suppress(InputError, OSError):
            record = read_record(other)
            same = work(Step(**record["step"]), record["inputs"]) == mine
            if same and all(file_sha256(other / n) == sha for n, sha in record["outputs"].items()):
                return other
    return None


def _require_unchanged(step: Step) -> None:
    hashes = Hashes()
    for files in step.supplied.values():
        for path, planned in files.items():
            if hashes.of(Path(path)) != planned:
                raise ImaganationError(f"{path} changed during the run. Run again to take it in.")
