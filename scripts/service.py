from imaganation.labels.services import service_votes
from imaganation.study.config.services import ServiceSettings
from imaganation.study.job import job
from imaganation.study.layout import CACHE

with job() as j:
    settings = j.setting("services", ServiceSettings)
    [name] = settings.enabled
    service_votes(name, j.paths("images"), j.questions(), settings, j.out, cache=CACHE)
