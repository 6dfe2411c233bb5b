from imaganation.exclusions import Exclusions
from imaganation.faces import crop_all
from imaganation.study.config.faces import FaceSettings
from imaganation.study.job import job

with job() as j:
    crop_all(
        j.optional("images") or j.supplied("folder")[0],
        j.out / "crops.parquet",
        j.setting("faces", FaceSettings),
        outcomes=j.out / "outcomes.parquet",
        cores=j.cores,
        exclusions=Exclusions(frozenset(j.step.settings.get("exclusions") or [])),
    )
