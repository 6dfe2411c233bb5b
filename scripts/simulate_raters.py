from imaganation.demo.raters import simulate
from imaganation.study.config.people import PeopleSettings
from imaganation.study.job import job

with job() as j:
    settings = j.setting("people", PeopleSettings)
    simulate(j.path("design"), j.questions(), settings, j.out / "simulated.csv")
