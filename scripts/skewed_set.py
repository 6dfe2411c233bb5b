from imaganation.experiments.labelled import Minority
from imaganation.experiments.sets import skewed_set
from imaganation.study.job import job

with job() as j:
    given = j.step.settings
    minority = Minority(
        given["experiments.question"], given["experiments.minority"], j.path("votes")
    )
    size = given["experiments.skew.size"]
    skewed_set(j.path("real"), minority, given["share"], size, j.out / "images.parquet")
