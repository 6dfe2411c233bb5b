from pathlib import Path

from imaganation.study.config.stats import StatsSettings
from imaganation.study.job import job
from imaganation.tone import compare_tones

with job() as j:
    generated = j.input("generated", dict[str, list[Path]])
    compare_tones(j.path("real"), generated, j.out, alpha=j.setting("stats", StatsSettings).alpha)
