from pathlib import Path

from imaganation.study.job import job
from imaganation.tone import read_palette
from imaganation.translation import translate_held_out

with job() as j:
    trained = j.input("trained", dict[int, Path])
    palette = read_palette(next(iter(j.supplied("palette")), None))
    translate_held_out(j.path("source"), trained, j.path("tones"), j.out, palette)
