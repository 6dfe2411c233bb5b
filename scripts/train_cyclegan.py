from imaganation.study.config.translation import TranslationSettings
from imaganation.study.job import job
from imaganation.translation import train_translator

with job() as j:
    settings = j.setting("translation", TranslationSettings)
    train_translator(j.path("source"), j.path("images"), j.out, settings, j.setting("seed", int))
