from imaganation.study.config.tone import ToneSettings
from imaganation.study.job import job
from imaganation.tone import measure_set

with job() as j:
    palette = next(map(str, j.supplied("palette")), None)
    measure_set(j.path("images"), j.out / "tones.parquet", ToneSettings(palette=palette))
