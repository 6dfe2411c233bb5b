"""The pictures and labels behind the last finished run, under their own pixel hashes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from imaganation.config.questions import Question
from imaganation.engine.job import Job
from imaganation.engine.plan import Plan
from imaganation.engine.stored import read_manifest
from imaganation.errors import InputError
from imaganation.imageset import Arm, read_members
from imaganation.stats.evidence import with_codes
from imaganation.stats.observations import Observations
from imaganation.votes import read_labels, read_scores


@dataclass(frozen=True)
class Published:
    plan: Plan
    arms: list[Arm]
    members: pd.DataFrame
    labels: pd.DataFrame
    scores: pd.DataFrame
    questions: dict[str, Question]

    @classmethod
    def read(cls) -> Self:
        """Of the study in this folder."""
        plan = read_manifest()[0]
        compared = plan.maker(plan.published["comparison.csv"])
        listed = plan.maker(compared.inputs["members"])
        if gone := [p for step in (compared, listed) for p in step.needs() if not Path(p).exists()]:
            raise InputError(f"{gone[0]} is missing. Run the study again.")
        job = Job(compared, Path(compared.folder))
        return cls(
            plan,
            Job(listed, Path(listed.folder)).arms(),
            read_members(Path(listed / "members.parquet")),
            read_labels(job.path("labels")),
            read_scores(job.path("scores")),
            job.questions(),
        )

    def seen(self, name: str) -> Observations:
        question = self.questions[name]
        table = with_codes(self.members, self.labels, name, question.answers, self.scores)
        return replace(Observations.of(table, name, question.answers), scale=question.on_scale)
