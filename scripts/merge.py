from imaganation.labels.merge import merge_sources
from imaganation.study.job import job

with job() as j:
    merge_sources(j.paths("votes"), j.path("people"), j.out)
