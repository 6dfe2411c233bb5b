"""The loss log, which also stops a run that has gone wrong."""

import math
from pathlib import Path
from typing import Any

import torch

from imaganation.errors import ImaganationError
from imaganation.files import write_text
from imaganation.gans.stepper import Result

DIVERGED = 1e7


class TrainingFailed(ImaganationError):
    """The run cannot give a generator. A retry would fail in the same way."""

    def __init__(self, step: int, cause: str) -> None:
        super().__init__(
            f"Training failed at step {step:,}: {cause}. Try a lower `learning_rate` or a larger "
            "`batch`; losses.csv shows the run up to here."
        )


class LossLog:
    """Means of each loss between rows. Values wait on the device until `check` fetches them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows: list[dict[str, float]] = []
        self.waiting: list[tuple[int, Result]] = []
        self._sums: dict[str, list[float]] = {}

    def add(self, step: int, result: Result) -> None:
        self.waiting.append((step, result))

    def check(self) -> None:
        if not self.waiting:
            return
        waiting, self.waiting = self.waiting, []
        values = iter(torch.cat([values for _, (_, values) in waiting]).tolist())
        for step, (names, _) in waiting:
            for name, value in zip(names, values, strict=False):
                if not abs(value) < DIVERGED:
                    self.write()
                    state = "is NaN" if math.isnan(value) else f"has diverged to {value:.3g}"
                    raise TrainingFailed(step, f"the {name} loss {state}")
                total, count = self._sums.get(name, (0, 0))
                self._sums[name] = [total + value, count + 1]

    def end_row(self, step: int, shown: int) -> None:
        self.check()
        means = {name: total / count for name, (total, count) in self._sums.items()}
        self.rows.append({"step": step, "images_shown": shown, **means})
        self._sums = {}

    def latest(self) -> str:
        means = list(self.rows[-1].items())[2:] if self.rows else []
        return ", ".join(f"{name} {value:.3f}" for name, value in means)

    def write(self) -> None:
        names = ["step", "images_shown"]
        names += sorted({name for row in self.rows for name in row} - set(names))
        lines = [names] + [[_cell(row.get(name)) for name in names] for row in self.rows]
        write_text(self.path, "".join(",".join(line) + "\n" for line in lines))

    def state_dict(self) -> dict[str, Any]:
        self.check()
        return {"rows": self.rows, "sums": self._sums}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.rows, self._sums = state["rows"], state["sums"]


def _cell(value: float | None) -> str:
    return "" if value is None else str(value) if isinstance(value, int) else f"{value:.6g}"
