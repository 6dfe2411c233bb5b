"""The pictures of text-to-image models, which are a study's sets with a prompt for each."""

from collections.abc import Iterator
from pathlib import Path

from imaganation.engine.declare import Given, Trait, step
from imaganation.engine.job import Job
from imaganation.engine.plan import Step
from imaganation.engine.planner import Planner, user_path
from imaganation.files import digest
from imaganation.folders import BESIDE
from imaganation.steps.faces import excluded

ANY = "folder or file"


@step(
    "images/prompted/{name}",
    "images.parquet",
    "left-out.json",
    version=2,
    traits=Trait.REUSABLE,
    pace=0.2,
)
def prompted(study: Planner, name: str | None, seed: int | None, source: Path) -> Given:
    assert study.config.prompts
    table = user_path("prompts.table", name and study.config.prompts.table)
    if not (table or any(source.glob("[!._]*/"))):
        table = [source / file for file in BESIDE if (source / file).is_file()][:1]
    return Given(
        at={"name": f"{digest(name)[:6]}.{seed}" if name else "real"},
        settings={"count_faces": study.config.uses_models, **excluded()},
        supplied={"pictures": [source], "table": table},
    )


@prompted.job
def _prompted(job: Job) -> None:
    from imaganation.prompts.pictures import write_prompted

    source, faces = job.supplied("pictures")[0], job.setting("count_faces", bool)
    write_prompted(source, job.one_supplied("table"), job.out, job.exclusions(), count_faces=faces)


def reference_path(study: Planner) -> Path | None:
    named = study.config.prompts and study.config.prompts.reference
    return next(iter(user_path("prompts.reference", named or None, ANY)), None)


def prompted_sets(study: Planner) -> Iterator[tuple[str | None, int | None, Step]]:
    """Each model's, seed by seed. The reference's real photographs come first, with no name."""
    assert study.config.prompts
    if (real := reference_path(study)) and real.is_dir():
        yield None, None, prompted(study, None, None, real)
    for name, folders in sorted(study.config.prompts.seeds.items()):
        for seed, folder in enumerate(folders, 1):
            [source] = user_path(f"prompts.models.{name}", folder, ANY)
            yield name, seed, prompted(study, name, seed, source)
