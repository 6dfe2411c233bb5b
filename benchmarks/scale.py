"""Time and peak memory of the stages after cropping, at the paper's size and at ten times that.

    python benchmarks/scale.py WORK [TIMES ...]

Pictures and features are made up, and every real image has a label. Each stage has a process of
its own. The backbone is replaced, since it would take hours; all around it is real.
benchmarks/faces_memory.py covers cropping.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from imaganation.config.labeller import FeatureSettings, ProbeSettings
from imaganation.config.people import PeopleSettings
from imaganation.config.questions import Question
from imaganation.config.report import ReportSettings
from imaganation.config.stats import StatsSettings
from imaganation.imageset import Arm, Entry, list_members, read_index, write_members, write_set
from imaganation.labels.files import Named
from imaganation.labels.machine import extract_features, features, probe_votes
from imaganation.labels.merge import join_sources
from imaganation.labels.people.batching import design_study
from imaganation.labels.people.collect import collect_votes
from imaganation.report import ReportInputs, write_report
from imaganation.stats.analysis import analyse
from imaganation.stats.evidence import Evidence
from imaganation.stats.label_table import write_label_table
from imaganation.stats.quality import measure_quality
from imaganation.votes import RECORD, make_votes, write_votes

REAL, PER_SEED, GENERATORS, SEEDS, WIDTH = 17_245, 1667, "abcd", (1, 2, 3), 768
QUESTIONS = {"hair": Question(answers=["short", "long"], column="hair")}
AXES = np.random.default_rng(0).normal(size=(40, WIDTH)) / np.arange(1, 41)[:, None] ** 0.5


def arms() -> list[Arm]:
    sets = [("real", "real", None), *(("generated", g, s) for g in GENERATORS for s in SEEDS)]
    return [Arm(r, g, Path(f"{g}{s}.set"), Path(f"{g}{s}.features"), s) for r, g, s in sets]


def make_up(times: int) -> None:
    """Like faces, the pictures vary along some tens of directions. The first sets the class."""
    random = np.random.default_rng(1)
    for arm in arms():
        with write_set(arm.images, {"long": bool}) as images:
            for number in range(times * (REAL if arm.role == "real" else PER_SEED)):
                weights = random.normal(size=40)
                pixels = (128 + 12 * weights @ AXES).clip(0, 255).astype(np.uint8)
                image = Image.fromarray(pixels.reshape(16, 16, 3))
                images.add(Entry.of(f"{number:016x}", image, long=bool(weights[0] > 0.85)))
    real = read_index(arms()[0].images)
    pairs = zip(real["sha256"], np.where(real["long"], "long", "short"), strict=True)
    write_votes(Path("record"), make_votes((i, "hair", RECORD, RECORD, a) for i, a in pairs))


def describe() -> None:
    def vectors(images: list[Image.Image]) -> np.ndarray:
        return np.array(images, np.float32).reshape(len(images), -1) / 255

    features._look_at = lambda entry: (entry.image(), (entry.sha256, True, 1.0))
    features._describer = lambda *_: vectors
    for arm in arms():
        extract_features(arm.images, arm.features, FeatureSettings(), cache=Path())


def design() -> None:
    design_study(arms(), QUESTIONS, PeopleSettings(), Path("design"))
    collect_votes([], [], Path("design"), QUESTIONS, PeopleSettings(), Path("people"))


def compare() -> None:
    write_members(Path("members"), list_members(arms()))
    merged = (Path("merged", f"{name}.parquet") for name in ("labels", "votes", "scores"))
    evidence = Evidence(Path("members"), *merged, Path("quality"))
    analyse(evidence, QUESTIONS, StatsSettings(), Path("analysis"))


LABELS, ANALYSIS, PROBE = Path("merged/labels.parquet"), Path("analysis"), Path("probe")
STAGES = {
    "features": describe,
    "design": design,
    "probe": lambda: probe_votes(
        arms(), Path("record"), "hair", QUESTIONS["hair"], ProbeSettings(), PROBE
    ),
    "merge": lambda: join_sources(
        [Path("record"), PROBE / "votes.parquet"],
        Path("people"),
        LABELS.parent,
        [PROBE / "scores.parquet"],
    ),
    "quality": lambda: measure_quality(arms(), LABELS, Path("quality")),
    "compare": compare,
    "label_table": lambda: write_label_table(
        Named(arms(), [], {}), LABELS, ANALYSIS, Path("table")
    ),
    "report_page": lambda: write_report(
        ReportInputs(ANALYSIS, arms(), QUESTIONS), ReportSettings(), Path("report")
    ),
}


def measured(function, *arguments) -> tuple[float, float]:
    """CPU seconds and peak gigabytes."""
    if not (child := os.fork()):
        function(*arguments)
        os._exit(0)
    _, status, used = os.wait4(child, 0)
    assert not status
    return used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e9


if __name__ == "__main__":
    work, rows = Path(sys.argv[1]).resolve(), {}
    for times in map(int, sys.argv[2:] or [1, 10]):
        (work / str(times)).mkdir(parents=True, exist_ok=True)
        os.chdir(work / str(times))
        measured(make_up, times)
        for name, stage in STAGES.items():
            seconds, peak = measured(stage)
            rows.setdefault(name, {}).update({f"s at {times}×": seconds, f"GB at {times}×": peak})
            print(name, rows[name], file=sys.stderr, flush=True)
    print(pd.DataFrame(rows).T.round(2).to_string())
