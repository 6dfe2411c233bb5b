"""The sets that a study compares, and their features."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from imaganation.config.base import only, without
from imaganation.config.controls import DrawnSettings
from imaganation.config.faces import FACES_VERSION, FaceSettings
from imaganation.config.labeller import (
    DINOV2,
    FEATURES_VERSION,
    NORMALISE_VERSION,
    SIMPLE,
    FeatureSettings,
)
from imaganation.config.prompts import PromptSettings
from imaganation.engine.declare import Given, Trait, step
from imaganation.engine.job import Job
from imaganation.engine.layout import RESULTS
from imaganation.engine.plan import Made, Step
from imaganation.engine.planner import Planner, user_path
from imaganation.errors import InputError
from imaganation.files import digest
from imaganation.folders import visible_files
from imaganation.steps.faces import FOLDER, crawls, excluded, gather
from imaganation.steps.gans import sample, stored_samples, trainings
from imaganation.steps.prompts import prompted, prompted_sets

if TYPE_CHECKING:
    from imaganation.labels.files import Named

FINDING = ("size", "crop", "zoom", "fallback", "search_side")
NORMALISED = f"{NORMALISE_VERSION}.{FACES_VERSION}"
REAL = "real"


class PlannedArm(TypedDict):
    """An `imageset.Arm` whose files may not exist yet."""

    role: str
    generator: str
    seed: int | None
    images: Made
    features: Made | None
    known: NotRequired[list[str]]


@lru_cache(maxsize=1)
def folders(study: Planner) -> dict[str, list[Path]]:
    """The user's folders, by the place of their set. Only an audit has the real one here."""
    config, kind = study.config, "folder or file"
    found = (
        {REAL: user_path("images.folder", config.images.folder, kind)} if config.is_audit else {}
    )
    for name, seeds in sorted(config.external.items()):
        seen: dict[str, Path] = {}
        for seed, folder in enumerate(seeds, 1):
            [path] = found[f"{name}/seed-{seed}"] = user_path(f"external.{name}", folder, kind)
            if (first := seen.setdefault(study.hashes.of(path), path)) is not path:
                raise InputError(
                    f"{first} and {path} hold the same files. Each folder counts as an "
                    "independent seed, so give it once."
                )
    for control in config.controls:
        for answer, folder in control.folders.items():
            found[control.name_of(answer)] = user_path("controls.folders", folder, kind)
    return found


def _tile(study: Planner) -> str | None:
    """None at its default, which no key holds."""
    return None if study.config.tile == "auto" else study.config.tile


@step("images/external/{set}", "images.parquet", version=NORMALISED, pace=0.4)
def external(study: Planner, name: str) -> Given:
    settings = {"faces": only(study.config.faces, *FINDING), "tile": _tile(study), **excluded()}
    return Given(at={"set": name}, settings=settings, supplied={"folder": folders(study)[name]})


@external.job
def _external(job: Job) -> None:
    from imaganation.external.normalise import normalise_set

    faces = job.setting("faces", FaceSettings)
    normalise_set(
        job.supplied("folder")[0],
        job.out / "images.parquet",
        faces,
        job.step.settings.get("tile") or "auto",
        job.exclusions(),
    )


@step("images/survey/{set}", "survey.parquet", version=NORMALISED, pace=0.35, traits=Trait.REUSABLE)
def survey(study: Planner, name: str) -> Given:
    settings = {
        "faces": only(study.config.faces, *FINDING),
        **({} if name == REAL else {"tile": _tile(study)}),
        **excluded(),
    }
    return Given(at={"set": name}, settings=settings, supplied={"folder": folders(study)[name]})


@survey.job
def _survey(job: Job) -> None:
    from imaganation.external.survey import write_survey

    faces = job.setting("faces", FaceSettings)
    tile = job.step.settings["tile"] or "auto" if "tile" in job.step.settings else None
    write_survey(
        job.supplied("folder")[0], job.out / "survey.parquet", faces, job.exclusions(), tile
    )


@step("images/formats", "formats.json", version=NORMALISED)
def choose_format(study: Planner) -> Given:
    surveys = {name: survey(study, name) / "survey.parquet" for name in folders(study)}
    return Given(settings={"faces": only(study.config.faces, "size")}, surveys=surveys)


@choose_format.job
def _choose_format(job: Job) -> None:
    from imaganation.external.formats import write_formats

    size = job.setting("faces", FaceSettings).size
    write_formats(job.input("surveys", dict[str, Path]), size, job.out)


@step("images/evened/{set}", "images.parquet", version=NORMALISED, pace=0.05, traits=Trait.REUSABLE)
def even_out(study: Planner, name: str) -> Given:
    return Given(
        at={"set": name},
        settings={"faces": only(study.config.faces, *FINDING)},
        supplied={"folder": folders(study)[name]},
        survey=survey(study, name) / "survey.parquet",
        treatment=choose_format(study) / f"{name}.json",
    )


@even_out.job
def _even_out(job: Job) -> None:
    from imaganation.external.normalise import even_out

    found, treatment, faces = (
        job.path("survey"),
        job.path("treatment"),
        job.setting("faces", FaceSettings),
    )
    even_out(job.supplied("folder")[0], found, treatment, job.out / "images.parquet", faces)


@step("images/drawn/{name}/seed-{seed}", "images.parquet", pace=0.1)
def draw_samples(study: Planner, name: str, seed: int) -> Given:
    own, faces = without(study.config.drawn[name], "seeds"), only(study.config.faces, *FINDING)
    settings = {f"drawn.{name}": own, "seed": seed, "faces": faces}
    return Given(
        at={"name": name, "seed": seed}, settings=settings, size=study.config.drawn[name].count
    )


@draw_samples.job
def _draw_samples(job: Job) -> None:
    from imaganation.demo.portraits_studies import draw_samples

    own, faces = job.setting("drawn", DrawnSettings), job.setting("faces", FaceSettings)
    draw_samples(own, job.setting("seed", int), faces, job.out / "images.parquet")


def origins(study: Planner) -> list[Made]:
    """The sets whose private tables say where each real image came from."""
    if study.config.prompts:
        return [one["images"] for one in arms(study, REAL)]
    found, real = [made / "images.parquet" for _, made in crawls(study)], real_set(study)
    if study.config.is_audit:
        return [real / "images.parquet"]
    return found + (real.inputs["parts"][FOLDER][:1] if study.config.images.folder else [])


def with_names(study: Planner, settings: dict[str, Any], **more: Any) -> Given:
    """For a job that calls `named`. What the user's folders are called is in no key."""
    where = {"where.images": only(study.config.images, "folder")}
    where["where.external"] = only(study.config, "external")
    if study.config.prompts:
        where["where.prompts"] = only(study.config.prompts, "models")
    sets = pixels_of(arms(study, "real", "generated"))
    return Given(settings=settings | where, arms=sets, origins=origins(study), **more)


def named(job: Job) -> "Named":
    from imaganation.labels.files import Named, by_folder, by_name

    if prompts := job.step.settings.get("where.prompts"):
        leads = by_name(folders := PromptSettings(**prompts).seeds)
    else:
        folders = dict(job.step.settings["where.external"]["external"])
        if real := job.step.settings["where.images"]["folder"]:
            folders[REAL] = [real]
        leads = by_folder(folders)
    sources = {name: [Path(one).expanduser() for one in own] for name, own in folders.items()}
    return Named(job.arms(), job.paths("origins"), leads, sources)


def supplied_set(study: Planner, name: str) -> Step:
    return (even_out if study.config.is_audit else external)(study, name)


def real_set(study: Planner) -> Step:
    return even_out(study, REAL) if study.config.is_audit else gather(study)


@step("images/degraded/{name}", "images.parquet", pace=0.03)
def degrade(study: Planner, real: PlannedArm, generated: list[PlannedArm]) -> Given:
    name = generated[0]["generator"] + ".snapshots" * (generated[0]["role"] == "snapshot")
    return Given(
        at={"name": digest(name)[:6] if study.config.prompts else name},
        settings={"samples.count": study.config.samples.count},
        size=min(study.config.samples.count, study.size_of(real["images"])),
        real=pixels_of([real]),
        generated=pixels_of(generated),
    )


@degrade.job
def _degrade(job: Job) -> None:
    from imaganation.labels.machine.degraded import degrade

    count = job.setting("samples.count", int)
    degrade(job.arms("real")[0], job.arms("generated"), job.out / "images.parquet", count=count)


@step("labels/backbone", version=2, traits=Trait.NETWORK | Trait.REUSABLE)
def fetch_backbone(study: Planner) -> Given:
    model = without(study.config.labeller.features, "size", "precision")
    return Given(settings={"labeller.features": model})


@fetch_backbone.job
def _fetch_backbone(job: Job) -> None:
    from imaganation.labels.machine.backbone import fetch_backbone

    fetch_backbone(job.setting("labeller.features", FeatureSettings), job.out)


def with_backbone(
    study: Planner, at: dict[str, str], settings: dict[str, Any], **inputs: Any
) -> Given:
    model = study.config.labeller.features
    own = user_path("labeller.features.folder", model.folder, "folder")
    return Given(
        at=at,
        settings={"labeller.features": model, **settings},
        supplied={"backbone": [file for folder in own for file in visible_files(folder)]},
        **inputs,
        backbone=model.downloads and fetch_backbone(study).folder,
    )


@step("labels/converted", "ranges.safetensors", version=1, traits=Trait.REUSABLE)
def convert_backbone(study: Planner) -> Given:
    model = without(study.config.labeller.features, "size", "precision")
    return with_backbone(study, {}, {"labeller.features": model})


@convert_backbone.job
def _convert_backbone(job: Job) -> None:
    from imaganation.labels.machine.converted import convert_backbone

    settings = job.setting("labeller.features", FeatureSettings)
    convert_backbone(settings, job.out, cache=job.optional("backbone") or job.out)


@step(
    "labels/features/{set}",
    "features.parquet",
    version=f"{FEATURES_VERSION}.{FACES_VERSION}",
    traits=Trait.REUSABLE | Trait.SHARDED,
)
def features(study: Planner, made: Step) -> Given:
    at = {"set": made.place.removeprefix("images/")}
    model = study.config.labeller.features
    # The features of other models once depended on the processor, and these two's never did.
    exact = model.backbone in (SIMPLE, DINOV2)
    return with_backbone(
        study,
        at,
        {} if exact else {"arithmetic": "int8" if model.quantised else "float32"},
        pace=model.pace,
        images=made / "images.parquet",
        converted=model.quantised and convert_backbone(study).folder,
    )


@features.job
def _features(job: Job) -> None:
    from imaganation.labels.machine import extract_features

    method = "labeller.features", "arithmetic", "backbone", "converted"
    extract_features(
        job.path("images"),
        job.out / "features.parquet",
        job.setting("labeller.features", FeatureSettings),
        cache=job.optional("backbone") or job.out,
        converted=job.optional("converted"),
        shard=job.shard,
        cores=job.cores,
        earlier=job.earlier("features.parquet", *method),
    )


def arm(
    study: Planner, made: Step, role: str, generator: str, seed: int | None = None
) -> PlannedArm:
    """Describe the set that `made` writes to the labeller, and give it its part in the study."""
    images, described = made / "images.parquet", None
    if study.config.uses_models or not study.config.prompts:
        described = features(study, made) / "features.parquet"
    return PlannedArm(role=role, generator=generator, seed=seed, images=images, features=described)


def _prompted_arms(study: Planner) -> list[PlannedArm]:
    sets = prompted_sets(study)
    found = [
        arm(study, made, "generated" if name else REAL, name or REAL, seed)
        for name, seed, made in sets
    ]
    for name in (
        study.config.generators if found[0]["role"] == REAL and found[0]["features"] else []
    ):
        blurred = degrade(study, found[0], [one for one in found if one["generator"] == name])
        found.append(arm(study, blurred, "degraded", name))
    return found


@lru_cache(maxsize=1)
def _every_arm(study: Planner) -> list[PlannedArm]:
    if study.config.prompts:
        return _prompted_arms(study)
    config, found = study.config, [arm(study, real_set(study), REAL, REAL)]
    for name in config.generators:
        trained = trainings(study).get(name, {})
        sets = {seed: sample(study, training) for seed, training in trained.items()}
        for seed, _ in enumerate(config.external.get(name, []), 1):
            sets[seed] = supplied_set(study, f"{name}/seed-{seed}")
        for seed in range(1, config.drawn[name].seeds + 1) if name in config.drawn else []:
            sets[seed] = draw_samples(study, name, seed)
        generated = [arm(study, made, "generated", name, seed) for seed, made in sets.items()]
        found += [*generated, arm(study, degrade(study, found[0], generated), "degraded", name)]
        for seed, training in trained.items():
            gan = config.gans[name]
            if gan.snapshots and config.samples.snapshot_count and not gan.command:
                found.append(
                    arm(study, sample(study, training, "snapshots"), "snapshot", name, seed)
                )
    return found


def arms(study: Planner, *roles: str) -> list[PlannedArm]:
    """The sets that have these roles, or all. The real one comes first."""
    return [one for one in _every_arm(study) if not roles or one["role"] in roles]


def pixels_of(arms: list[PlannedArm]) -> list[dict[str, Any]]:
    """The arms less their features, for a step that a change of backbone should leave alone."""
    return [{name: value for name, value in arm.items() if name != "features"} for arm in arms]


def stored_sets() -> list[Path]:
    """The real and generated sets under every key. Votes may name the pictures of any of them."""
    places = (
        RESULTS / made.place.partition("{")[0] for made in (gather, external, even_out, prompted)
    )
    return (
        sorted(file for place in places for file in place.rglob("images.parquet"))
        + stored_samples()
    )
