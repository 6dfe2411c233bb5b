from imaganation.study.config.tone import ToneSettings
from imaganation.study.job import job
from imaganation.tone import tone_votes

with job() as j:
    settings = j.setting("tone", ToneSettings)
    tone_votes(j.paths("tables"), j.questions(), settings, j.out / "votes.parquet")
