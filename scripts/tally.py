from imaganation.experiments.labelled import Minority
from imaganation.experiments.tally import Trial, tally
from imaganation.study.job import job

with job() as j:
    given = j.step.settings
    minority = Minority(
        given["experiments.question"], given["experiments.minority"], j.path("votes")
    )
    trials = j.input("trials", list[Trial])
    tally(j.arms("real")[0], trials, minority, j.path("judge"), j.out / "tally.parquet")
