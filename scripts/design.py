from imaganation.labels.people import design_study
from imaganation.study.config.people import PeopleSettings
from imaganation.study.job import job

with job() as j:
    design_study(j.arms(), j.questions(), j.setting("people", PeopleSettings), j.out)
