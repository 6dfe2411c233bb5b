import json

from imaganation.stats import Evidence, analyse
from imaganation.study.config.stats import StatsSettings
from imaganation.study.job import job

with job() as j:
    evidence = Evidence(
        members=j.path("members") / "members.parquet",
        labels=j.path("labels"),
        votes=j.path("votes"),
        quality=j.path("quality"),
        outcomes=j.path("outcomes"),
        groups=j.path("groups"),
        drawn=json.loads((j.path("members") / "info.json").read_bytes())["drawn"],
    )
    analyse(evidence, j.questions(), j.setting("stats", StatsSettings), j.out)
