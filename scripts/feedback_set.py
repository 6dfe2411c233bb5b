from imaganation.experiments.sets import feedback_set
from imaganation.study.job import job

with job() as j:
    real_share = j.setting("experiments.feedback.real_share", float)
    feedback_set(j.path("pool"), j.path("trained"), real_share, j.out / "images.parquet")
