from imaganation.gans import train_generator
from imaganation.study.config.gans import GanSettings
from imaganation.study.job import job

with job() as j:
    train_generator(j.path("images"), j.out, j.setting("gans", GanSettings), j.setting("seed", int))
