from imaganation.labels.machine import degrade
from imaganation.study.job import job

with job() as j:
    count = j.setting("samples.count", int)
    degrade(j.arms("real")[0], j.arms("generated"), j.out / "images.parquet", count=count)
