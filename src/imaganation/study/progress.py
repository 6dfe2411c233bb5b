"""What `imaganation run` shows in place of Snakemake's list of jobs, which stays in its log."""

import logging
import sys
import threading
import time
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from imaganation.engine.plan import Plan, Step
from imaganation.engine.record import read_record
from imaganation.parts import PART

LISTING = LogEvent.WORKFLOW_STARTED, LogEvent.RUN_INFO, LogEvent.RESOURCES_INFO
# About the seconds that a job takes to start, and those between two looks at the long ones.
START, PAUSE = 3, 5
# Between the ends of steps, a line is printed for each such part of the whole run.
TOLD = 0.05
BAR = "{desc} {percentage:3.0f}%|{bar}| about {remaining} left"


class Progress(logging.Filter):
    """A bar on a terminal, and otherwise a line whenever the run has got further.

    Each step weighs as much as the seconds that it is expected to take.
    """

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self._plan, self._lock, self._ended = plan, threading.Lock(), threading.Event()
        self._waiting: dict[int, Step] = {}
        self._bar: Any = None
        for handler in logging.getLogger("snakemake.logging").handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(self)

    def start(self, dag: Any) -> None:
        for job in dag.needrun_jobs():
            step = self._plan.steps.get(job.wildcards_dict.get("key"))
            if step and step.rule == job.rule.name:
                self._waiting[dag.jobid(job)] = step
        self._steps, total = len(self._waiting), sum(map(self._weight, self._waiting.values()))
        self._bar = tqdm(total=total or 1, bar_format=BAR, smoothing=0, leave=False, disable=None)
        self._total, self._told, self._started = total, 0.0, time.monotonic()
        threading.Thread(target=self._watch, daemon=True).start()

    def filter(self, record: logging.LogRecord) -> bool:
        event = getattr(record, "event", None)
        if event == LogEvent.JOB_FINISHED:
            self._show(getattr(record, "job_id", None))
        running = self._bar is not None
        return record.levelno > logging.INFO or not (running or event in LISTING)

    def end(self) -> None:
        self._ended.set()
        if self._bar is not None:
            self._bar.close()

    def _watch(self) -> None:
        while not self._ended.wait(PAUSE):
            self._show()

    def _weight(self, step: Step) -> float:
        return START + self._plan.costs[step.key].seconds

    def _left(self, step: Step) -> float:
        """A step that works in parts shows how far it is, on whichever node it runs."""
        parts = len(list(Path(step.folder).glob("work/*/[!.]*.parquet")))
        done = parts * PART / max(self._plan.costs[step.key].images, 1)
        return self._weight(step) * (1 - min(done, 0.99))

    def _show(self, finished: int | None = None) -> None:
        with self._lock:
            if step := self._waiting.pop(finished, None) if finished is not None else None:
                self._total -= self._excess(step)
            left = sum(map(self._left, self._waiting.values()))
            done = self._total - left
            counted = f"{self._steps - len(self._waiting)} of {self._steps} steps"
            self._bar.total, self._bar.n, self._bar.desc = self._total, done, counted
            self._bar.refresh()
            if self._bar.disable and (step or done > self._told + TOLD * self._total):
                self._told = done
                clock = tqdm.format_interval((time.monotonic() - self._started) * left / done)
                made = f": made {step.place}" if step else ""
                print(f"{counted}, about {clock} left{made}", file=sys.stderr)

    def _excess(self, step: Step) -> float:
        """A guess that was far too high, as a crawl's size can be, must not set the pace."""
        took = START + read_record(Path(step.folder))["seconds"] if step.record.exists() else START
        return max(self._weight(step) - 2 * took, 0)
