from imaganation.gans import sample_set
from imaganation.study.config.gans import SampleSettings
from imaganation.study.job import job

with job() as j:
    settings, snapshots = j.setting("samples", SampleSettings), bool(j.step.settings["snapshots"])
    sample_set(j.path("trained"), j.out / "images.parquet", settings, snapshots=snapshots)
