from imaganation.labels.machine import probe_votes
from imaganation.study.config.labeller import ProbeSettings
from imaganation.study.job import job

with job() as j:
    [(name, question)] = j.questions().items()
    settings = j.setting("labeller.probe", ProbeSettings)
    probe_votes(j.arms(), j.path("labels"), name, question, settings, j.out)
