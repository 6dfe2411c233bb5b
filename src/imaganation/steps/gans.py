"""Training and sampling."""

import json
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from imaganation.config.base import without
from imaganation.config.gans import MODEL_VERSIONS, SAMPLING_VERSION, GanSettings, SampleSettings
from imaganation.engine.declare import Given, Trait, step
from imaganation.engine.job import Job
from imaganation.engine.layout import RESULTS
from imaganation.engine.plan import Made, Step
from imaganation.engine.planner import Planner, user_path
from imaganation.engine.scripts import SEEN, named_files, seen_files
from imaganation.folders import visible_files
from imaganation.steps.faces import gather


@step("gans/{name}/seed-{seed}", "weights.pt", "losses.csv", traits=Trait.MODEL)
def train(
    study: Planner, name: str, seed: int, images: Made, called: str = "", draws: Made | None = None
) -> Given:
    """Train the entry `name` of `gans`. An experiment files the run under a name of its own."""
    gan, count = study.config.gans[name], study.size_of(images) or 1
    return Given(
        pace=gan.paces(study.config.faces.size)[0] * gan.budget(count) / count,
        at={"name": called or name, "seed": seed},
        version=MODEL_VERSIONS[gan.model],
        settings={f"gans.{name}": gan, "seed": seed},
        images=images,
        draws=draws,
    )


@train.job
def _train(job: Job) -> None:
    from imaganation.gans.stage import train_generator

    draws, settings = job.optional("draws"), job.setting("gans", GanSettings)
    weights = json.loads(draws.read_bytes())["weights"] if draws else None
    train_generator(
        job.path("images"), job.out, settings, job.setting("seed", int), weights=weights
    )


@step("gans/{name}/seed-{seed}", "samples.parquet", version=1, traits=Trait.MODEL)
def train_own(study: Planner, name: str, seed: int, images: Made, called: str = "") -> Given:
    gan = study.config.gans[name]
    command, listed = gan.command or "", _files_in(f"gans.{name}.files", gan.files)
    code = sorted({*named_files(command), *listed})
    count = study.config.samples.count if "{count}" in command else None
    return Given(
        at={"name": called or name, "seed": seed},
        settings={f"gans.{name}": gan, "seed": seed, "samples.count": count},
        supplied={"code": code, SEEN: seen_files(command, code)},
        images=images,
    )


def _files_in(key: str, names: list[str]) -> list[Path]:
    paths = (path for name in names for path in user_path(key, name, "file or folder"))
    files = (file for path in paths for file in visible_files(path) or [path])
    return [file for file in files if "__pycache__" not in file.parts]


@train_own.job
def _train_own(job: Job) -> None:
    from imaganation.faces.tiles import samples_in
    from imaganation.gans.own import run_command

    settings, count = job.setting("gans", GanSettings), job.step.settings["samples.count"]
    run_command(job.path("images"), job.out, settings, job.setting("seed", int), count, samples_in)


def train_any(study: Planner, name: str, seed: int, images: Made, called: str = "") -> Step:
    own = study.config.gans[name].command
    return (train_own if own else train)(study, name, seed, images, called)


@lru_cache(maxsize=1)
def trainings(study: Planner) -> dict[str, dict[int, Step]]:
    """The study's own generators, by name and seed."""
    return {
        name: {
            seed: train_any(study, name, seed, gather(study) / "images.parquet")
            for seed in sorted(gan.seeds)
        }
        for name, gan in sorted(study.config.gans.items())
    }


@step(
    "images/{kind}/{name}/seed-{seed}",
    "images.parquet",
    version=SAMPLING_VERSION,
    traits=Trait.SHARDED,
)
def sample(
    study: Planner, trained: Step, kind: str = "samples", called: str = "", **changes: Any
) -> Given:
    unread = "snapshot_count" if kind == "samples" else "count"
    settings = without(study.config.samples.model_copy(update=changes), unread)
    [gan] = (GanSettings(**one) for key, one in trained.settings.items() if key.startswith("gans."))
    earlier = gan.snapshots * study.config.samples.snapshot_count
    return Given(
        # Only ProGAN's snapshots can have been taken at a lower resolution, and are then left out.
        version=f"{SAMPLING_VERSION}.1" if (kind, gan.model) == ("snapshots", "progan") else None,
        size=study.config.samples.count if kind == "samples" else earlier,
        pace=gan.paces(study.config.faces.size)[1],
        at={
            "kind": kind,
            "name": called or trained.place.split("/")[1],
            "seed": trained.settings["seed"],
        },
        settings={"samples": settings, "snapshots": kind == "snapshots" or None},
        trained=trained.folder,
    )


@sample.job
def _sample(job: Job) -> None:
    settings, earlier = job.setting("samples", SampleSettings), bool(job.step.settings["snapshots"])
    trained, out = job.path("trained"), job.out / "images.parquet"
    if (trained / "samples.parquet").exists():
        from imaganation.gans.own import first_samples

        return (
            None if job.shard else first_samples(trained / "samples.parquet", out, settings.count)
        )
    from imaganation.gans.stage import sample_set

    return sample_set(trained, out, settings, snapshots=earlier, shard=job.shard)


def stored_samples() -> list[Path]:
    """Under every key. Votes on one of these may be meant for a sample that was drawn again."""
    return sorted(RESULTS.glob("images/samples/*/*/*/images.parquet"))


def _wrong_gradients(record: Mapping[str, Any]) -> str | None:
    models = [s.get("model") for s in record["step"]["settings"].values() if isinstance(s, dict)]
    if not (record["format"] == 1 and record["device"]["gpu"] and "progan" in models):
        return None
    return (
        "this ProGAN was trained on a GPU with wrong gradients. Delete the folder, and run the "
        "study to train it again."
    )


train.flaw = _wrong_gradients
