from imaganation.labels.machine import fetch_backbone
from imaganation.study.config.labeller import FeatureSettings
from imaganation.study.job import job

with job() as j:
    fetch_backbone(j.setting("labeller.features", FeatureSettings), j.out)
