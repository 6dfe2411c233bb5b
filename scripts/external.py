from imaganation.audit import normalise_set
from imaganation.study.config.faces import FaceSettings
from imaganation.study.job import job

with job() as j:
    [folder] = j.supplied("folder")
    normalise_set(folder, j.out / "images.parquet", j.setting("faces", FaceSettings))
