from pathlib import Path
from tempfile import TemporaryDirectory

from imaganation.demo.portraits_studies import draw_lens
from imaganation.exclusions import Exclusions
from imaganation.study.config.faces import FaceSettings
from imaganation.study.config.tone import LensSettings
from imaganation.study.job import job
from imaganation.tone import measure_lens, read_palette

with job() as j, TemporaryDirectory() as scratch:
    lens = j.setting("lens", LensSettings)
    measure_lens(
        draw_lens(lens, Path(scratch)) if lens.drawn else lens,
        j.out,
        name=j.setting("name", str),
        palette=read_palette(next(iter(j.supplied("palette")), None)),
        crops=j.setting("faces", FaceSettings),
        exclusions=Exclusions(frozenset(j.step.settings.get("exclusions") or [])),
    )
