"""Why a job failed, left where the controlling process finds it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from imaganation.engine.plan import Step
from imaganation.errors import ImaganationError, explain, gpu_is_full
from imaganation.files import write_text

# A second try would end in the same way, or might not.
REFUSED, CRASHED = ".refused", ".crashed"


@contextmanager
def noting_failure(run: Path, step: Step) -> Iterator[None]:
    def note(ending: str, cause: str) -> str:
        with suppress(OSError):
            write_text(run / f"{step.key}{ending}", f"Error in {step.place}: {cause}")
        return f"Error in {step.place}: {cause}"

    for earlier in failures(run, step.key):
        earlier.unlink(missing_ok=True)
    try:
        yield
    except ImaganationError as error:
        sys.exit(note(REFUSED, explain(error)))
    except Exception as error:
        if isinstance(error, OSError) or gpu_is_full(error):
            sys.exit(note(CRASHED, explain(error)))
        note(CRASHED, f"{error!r}. Its log is under logs/{step.place}.")
        raise


def failures(run: Path, key: str = "*") -> list[Path]:
    return sorted(file for ending in (REFUSED, CRASHED) for file in run.glob(f"{key}{ending}"))
