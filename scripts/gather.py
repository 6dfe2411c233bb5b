from pathlib import Path

from imaganation.exclusions import Exclusions
from imaganation.faces import gather
from imaganation.study.config.faces import FaceSettings
from imaganation.study.job import job

with job() as j:
    gather(
        j.input("parts", dict[str, tuple[Path, Path]]),
        j.out / "images.parquet",
        j.setting("faces", FaceSettings),
        outcomes=j.out / "outcomes.parquet",
        exclusions=Exclusions(frozenset(j.step.settings["exclusions"] or [])),
    )
