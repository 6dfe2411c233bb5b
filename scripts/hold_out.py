from imaganation.experiments.sets import hold_out
from imaganation.study.job import job

with job() as j:
    share = j.setting("experiments.held_out", float)
    hold_out(j.path("real"), share, j.out / "images.parquet", j.out / "unseen.parquet")
