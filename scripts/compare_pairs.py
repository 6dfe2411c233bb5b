from imaganation.study.config.stats import StatsSettings
from imaganation.study.config.tone import ToneSettings
from imaganation.study.job import job
from imaganation.tone import compare_pairs

with job() as j:
    compare_pairs(
        j.path("pairs"),
        j.out,
        j.setting("tone", ToneSettings),
        alpha=j.setting("stats", StatsSettings).alpha,
        votes=j.paths("votes"),
        questions=j.questions(),
    )
