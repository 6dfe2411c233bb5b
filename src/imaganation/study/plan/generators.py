"""Training, sampling, and the sets that a study compares."""

from dataclasses import dataclass
from typing import Any, TypedDict

from imaganation.folders import visible_files
from imaganation.study.config.faces import FACES_VERSION
from imaganation.study.config.gans import MODEL_VERSIONS, SAMPLING_VERSION
from imaganation.study.config.labeller import FEATURES_VERSION, NORMALISE_VERSION
from imaganation.study.plan.images import Real
from imaganation.study.plan.planner import Planner, only, user_folder, without
from imaganation.study.steps import Made, Step


class PlannedArm(TypedDict):
    """An `imageset.Arm` whose files may not exist yet."""

    role: str
    generator: str
    seed: int | None
    images: Made
    features: Made


@dataclass(frozen=True)
class Generators:
    trained: dict[str, dict[int, Step]]
    arms: list[PlannedArm]
    """The real set first."""


def add_generators(planner: Planner, real: Real) -> Generators:
    config = planner.config
    real_arm = add_arm(planner, real.gathered, "real", "real")
    arms, trained = [real_arm], {}
    for name in config.generators:
        if name in config.gans:
            seeds = sorted(config.gans[name].seeds)
            trained[name] = {s: add_training(planner, name, s, real.images) for s in seeds}
            sets = {s: add_samples(planner, step) for s, step in trained[name].items()}
        else:
            folders = enumerate(config.external[name], 1)
            sets = {s: _add_external(planner, name, s, folder) for s, folder in folders}
        generated = [add_arm(planner, step, "generated", name, s) for s, step in sets.items()]
        degraded = planner.add(
            "degrade",
            f"images/degraded/{name}",
            settings={"samples.count": config.samples.count},
            real=pixels_of([real_arm]),
            generated=pixels_of(generated),
        )
        arms += [*generated, add_arm(planner, degraded, "degraded", name)]
        if name in config.gans and config.gans[name].snapshots and config.samples.snapshot_count:
            for seed, step in trained[name].items():
                earlier = add_samples(planner, step, "snapshots")
                arms.append(add_arm(planner, earlier, "snapshot", name, seed))
    return Generators(trained, arms)


def add_training(
    planner: Planner,
    name: str,
    seed: int,
    images: Made,
    *,
    called: str = "",
    weights: Made | None = None,
) -> Step:
    """Train the entry `name` of `gans`. An experiment files the run under a name of its own."""
    gan = planner.config.gans[name]
    return planner.add(
        "train",
        f"gans/{called or name}/seed-{seed}",
        version=MODEL_VERSIONS[gan.model],
        settings={f"gans.{name}": gan, "seed": seed},
        images=images,
        draws=weights,
    )


def add_samples(
    planner: Planner, trained: Step, kind: str = "samples", *, place: str = "", **changes: Any
) -> Step:
    unread = "snapshot_count" if kind == "samples" else "count"
    return planner.add(
        "sample",
        place or trained.place.replace("gans/", f"images/{kind}/", 1),
        version=SAMPLING_VERSION,
        settings={
            "samples": without(planner.config.samples.model_copy(update=changes), unread),
            "snapshots": kind == "snapshots" or None,
        },
        trained=trained.folder,
    )


def _add_external(planner: Planner, name: str, seed: int, folder: str) -> Step:
    return planner.add(
        "external",
        f"images/external/{name}/seed-{seed}",
        version=f"{NORMALISE_VERSION}.{FACES_VERSION}",
        settings={
            "faces": only(planner.config.faces, "size", "crop", "zoom", "fallback", "search_side")
        },
        supplied={"folder": [user_folder(f"external.{name}", folder)]},
    )


def add_arm(
    planner: Planner, made: Step, role: str, generator: str, seed: int | None = None
) -> PlannedArm:
    """Describe the set that `made` writes to the labeller, and give it its part in the study."""
    settings = planner.config.labeller.features
    named = {"labeller.features": settings}
    backbone, own = None, []
    if settings.downloads:
        pinned = {"labeller.features": without(settings, "size")}
        backbone = planner.add("fetch_backbone", "labels/backbone", version=1, settings=pinned)
    if settings.folder:
        own = visible_files(user_folder("labeller.features.folder", settings.folder))
    features = planner.add(
        "features",
        made.place.replace("images/", "labels/features/", 1),
        version=f"{FEATURES_VERSION}.{FACES_VERSION}",
        settings=named,
        supplied={"backbone": own},
        images=made / "images.parquet",
        backbone=backbone and backbone.folder,
    )
    images, described = made / "images.parquet", features / "features.parquet"
    return PlannedArm(role=role, generator=generator, seed=seed, images=images, features=described)


def with_roles(arms: list[PlannedArm], *roles: str) -> list[PlannedArm]:
    return [arm for arm in arms if arm["role"] in roles]


def pixels_of(arms: list[PlannedArm]) -> list[dict[str, Any]]:
    """The arms less their features, for a step that a change of backbone should leave alone."""
    return [{name: value for name, value in arm.items() if name != "features"} for arm in arms]
