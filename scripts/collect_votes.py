from imaganation.labels.people import collect_votes
from imaganation.study.config.people import PeopleSettings
from imaganation.study.job import job

with job() as j:
    files, settings = j.supplied("votes"), j.setting("people", PeopleSettings)
    collect_votes(files, j.paths("simulated"), j.path("design"), j.questions(), settings, j.out)
