"""What a script in `scripts/` runs inside: its step's inputs and settings, and its record."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import TypeAdapter

from imaganation.errors import ImaganationError, explain
from imaganation.provenance.record import is_resumable, write_record
from imaganation.study.config.questions import Question
from imaganation.study.control import hold_job
from imaganation.study.hashes import Hashes
from imaganation.study.layout import PLAN_VARIABLE, RECORD
from imaganation.study.steps import Plan, Step

if TYPE_CHECKING:
    from imaganation.imageset import Arm

T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    step: Step
    out: Path

    @property
    def cores(self) -> int:
        return int(os.environ.get("OMP_NUM_THREADS", 1))

    def setting(self, name: str, kind: type[T]) -> T:
        """The setting called `name`, or the one below it: `gans` finds `gans.dcgan`."""
        settings = self.step.settings
        below = (value for key, value in settings.items() if key.startswith(f"{name}."))
        return TypeAdapter(kind).validate_python(settings.get(name, next(below, None)))

    def questions(self) -> dict[str, Question]:
        return self.setting("questions", dict[str, Question])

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


@contextmanager
def job() -> Iterator[Job]:
    """Run the step whose key is the first argument. A second argument redirects its output.

    The record is written last, so a folder without one is never taken as done.
    """
    step = Plan.read(Path(os.environ[PLAN_VARIABLE])).steps[sys.argv[1]]
    out = Path(sys.argv[2] if len(sys.argv) > 2 else step.folder)
    try:
        with hold_job(step.key, f"{step.rule} of {step.place}"):
            started = time.time()
            _clear(out)
            _require_unchanged(step)
            yield Job(step, out)
            _require_unchanged(step)
            write_record(step, out, started)
    except (ImaganationError, OSError) as error:
        sys.exit(f"Error in {step.place}: {explain(error)}")


def _clear(out: Path) -> None:
    """Remove what an earlier attempt left, except what lets this one resume."""
    out.mkdir(parents=True, exist_ok=True)
    (out / RECORD).unlink(missing_ok=True)
    for path in out.iterdir():
        if not is_resumable(path.relative_to(out)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _require_unchanged(step: Step) -> None:
    hashes = Hashes()
    for files in step.supplied.values():
        for path, planned in files.items():
            if hashes.of(Path(path)) != planned:
                raise ImaganationError(f"{path} changed during the run. Run again to take it in.")
