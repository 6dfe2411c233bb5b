from imaganation.labels.machine import extract_features
from imaganation.study.config.labeller import FeatureSettings
from imaganation.study.job import job

with job() as j:
    settings, backbone = j.setting("labeller.features", FeatureSettings), j.optional("backbone")
    extract_features(
        j.path("images"), j.out / "features.parquet", settings, cache=backbone or j.out
    )
