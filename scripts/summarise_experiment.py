from imaganation.experiments.summary import summarise
from imaganation.study.config.stats import StatsSettings
from imaganation.study.job import job

with job() as j:
    summarise(j.setting("name", str), j.paths("tables"), j.setting("stats", StatsSettings), j.out)
