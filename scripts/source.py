from pathlib import Path
from tempfile import TemporaryDirectory

from imaganation.demo.portraits_studies import draw_source
from imaganation.exclusions import Exclusions
from imaganation.imageset import read_index
from imaganation.study.config.faces import FaceSettings
from imaganation.study.config.tone import ToneSettings
from imaganation.study.config.translation import SourceSettings
from imaganation.study.job import job
from imaganation.translation import prepare_source

with job() as j, TemporaryDirectory() as scratch:
    source = j.setting("translation.source", SourceSettings)
    prepare_source(
        draw_source(source, Path(scratch)) if source.drawn else source,
        j.out,
        j.setting("faces", FaceSettings),
        count=source.count or len(read_index(j.path("real"))),
        split=j.setting("tone", ToneSettings).split,
        exclusions=Exclusions(frozenset(j.step.settings.get("exclusions") or [])),
    )
