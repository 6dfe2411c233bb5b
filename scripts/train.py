import json

from imaganation.gans import train_generator
from imaganation.study.config.gans import GanSettings
from imaganation.study.job import job

with job() as j:
    settings, seed, file = (
        j.setting("gans", GanSettings),
        j.setting("seed", int),
        j.optional("draws"),
    )
    weights = json.loads(file.read_bytes())["weights"] if file else None
    train_generator(j.path("images"), j.out, settings, seed, weights=weights)
