from imaganation.experiments.labelled import Minority
from imaganation.experiments.resample import resample
from imaganation.study.job import job

with job() as j:
    given = j.step.settings
    minority = Minority(
        given["experiments.question"], given["experiments.minority"], j.path("votes")
    )
    target, count = given["experiments.remedies.target"], given["samples.count"]
    resample(j.path("trained"), j.path("pool"), minority, target, count, j.out / "images.parquet")
