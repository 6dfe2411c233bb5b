from imaganation.stats import measure_quality
from imaganation.study.job import job

with job() as j:
    measure_quality(j.arms(), j.path("labels"), j.out)
