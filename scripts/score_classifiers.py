from pathlib import Path

from imaganation.experiments.downstream import score_classifiers
from imaganation.study.config.experiments import DownstreamSettings
from imaganation.study.job import job

with job() as j:
    settings = j.setting("experiments.downstream", DownstreamSettings)
    question = j.setting("experiments.question", str)
    score_classifiers(
        j.path("pool"),
        j.path("unseen"),
        j.path("votes"),
        j.input("generated", dict[str, Path]),
        predict=settings.predict or question,
        group_by=question,
        steps=settings.steps,
        seed=j.setting("seed", int),
        out=j.out / "scores.parquet",
    )
