from imaganation.experiments.labelled import Minority
from imaganation.experiments.resample import resample
from imaganation.study.job import job

with job() as j:
    given = j.step.settings
    minority = Minority(
        given["experiments.question"], given["experiments.minority"], j.path("votes")
    )
    resample(
        j.path("trained"),
        j.path("pool"),
        minority,
        target=given["experiments.remedies.target"],
        count=given["samples.count"],
        doubtful=given["experiments.remedies.doubtful_share"],
        out=j.out / "images.parquet",
    )
