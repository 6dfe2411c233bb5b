"""The pictures of text-to-image models, which are a study's sets with a prompt for each."""

from collections.abc import Iterator
from pathlib import Path

from imaganation.config.base import only
from imaganation.config.labeller import SIGLIP
from imaganation.config.prompts import PromptReading
from imaganation.engine.declare import Given, Trait, step
from imaganation.engine.job import Job
from imaganation.engine.plan import Step
from imaganation.engine.planner import Planner, user_path
from imaganation.files import digest
from imaganation.folders import below, note_files
from imaganation.steps.faces import excluded

ANY = "folder or file"
# The shorter side at which pictures are kept for the default model, and for any other.
SIDES = 224, 512


@step(
    "images/prompted/{name}",
    "images.parquet",
    "left-out.json",
    version=3,
    traits=Trait.REUSABLE,
    pace=0.2,
)
def prompted(study: Planner, name: str | None, seed: int | None, source: Path) -> Given:
    """Real photographs have no `name`. Their captions may name people, and are not read."""
    config, model = study.config, study.config.labeller.features
    assert config.prompts
    table = user_path("prompts.table", name and config.prompts.table)
    notes = note_files(source) if name and not table else []
    reading = only(config.prompts, *PromptReading.model_fields)
    default = (model.backbone, model.folder) == (SIGLIP, None) or not config.uses_models
    return Given(
        at={"name": f"{digest(name)[:6]}.{seed}" if name else "real"},
        settings={
            "count_faces": config.uses_models,
            "side": SIDES[not default],
            "tile": config.tile if name else "none",
            "prompts": reading if name else PromptReading(prompt_from="folder"),
            "model": name if table else None,
            "captions and tables": digest([(below(source, f), study.hashes.of(f)) for f in notes]),
            **excluded(),
        },
        supplied={"pictures": [source], "table": table},
    )


@prompted.job
def _prompted(job: Job) -> None:
    from imaganation.prompts.finding import find_prompts
    from imaganation.prompts.pictures import write_prompted

    source, own = job.supplied("pictures")[0], job.step.settings
    reading = job.setting("prompts", PromptReading)
    found = find_prompts(source, job.one_supplied("table"), own["model"] or "", reading)
    options = {name: own[name] for name in ("count_faces", "side", "tile")}
    options |= {"cores": job.cores, "earlier": job.earlier("images.parquet", "count_faces", "tile")}
    write_prompted(source, *found, job.out, job.exclusions(), **options)


def reference_path(study: Planner) -> Path | None:
    named = study.config.prompts and study.config.prompts.reference_file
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
