"""Votes from the metadata and from services."""

import logging
from pathlib import Path

from imaganation.config.base import only
from imaganation.config.metadata import LabelReading, MetadataSettings
from imaganation.config.services import ServiceSettings
from imaganation.engine.declare import Given, Trait, step
from imaganation.engine.job import Job
from imaganation.engine.layout import CACHE, RESULTS
from imaganation.engine.planner import Planner, user_path
from imaganation.errors import InputError
from imaganation.folders import visible_files
from imaganation.steps.faces import crawls
from imaganation.steps.gans import stored_samples
from imaganation.steps.sets import arms, named, origins, real_set, with_names


# Experiments train on sets drawn by these votes, and a clone cannot make them again. So raise the
# version when the same metadata would give other votes.
@step("labels/record", "votes.parquet", "groups.parquet", version=1)
def record_votes(study: Planner) -> Given:
    config, real = study.config, real_set(study)
    recorded = {
        name: only(question, "answers", "unsure", "aliases", "column")
        for name, question in config.questions.items()
        if question.column
    }
    truth = [made.folder for site, made in crawls(study) if site.url.startswith("demo:")]
    if recorded and not (config.images.metadata or truth):
        name = next(iter(recorded))
        raise InputError(f"questions.{name}.column: there is no `images.metadata` to read it from.")
    return Given(
        settings={
            "questions": recorded,
            "images": only(config.images, "folder", *MetadataSettings.model_fields),
        },
        supplied={
            "metadata": user_path("images.metadata", config.images.metadata, "folder or file")
        },
        real=real / "images.parquet",
        origins=origins(study),
        truth=truth,
    )


@record_votes.job
def _record_votes(job: Job) -> None:
    from imaganation.labels.records import record_votes

    images = dict(job.step.settings.get("images", {}))
    folder = images.pop("folder", None)
    record_votes(
        [*job.supplied("metadata"), *(crawl / "truth.csv" for crawl in job.paths("truth"))],
        job.path("real"),
        job.paths("origins"),
        job.questions(),
        votes=job.out / "votes.parquet",
        groups=job.out / "groups.parquet",
        folder=folder and Path(folder).expanduser(),
        settings=MetadataSettings(**images),
    )


@record_votes.precheck
def _check_metadata(job: Job) -> None:
    from imaganation.labels.records import check_metadata

    images = dict(job.step.settings.get("images", {}))
    folder = images.pop("folder", None)
    crawled = [path for path in job.paths("origins") if path.is_relative_to(RESULTS / "crawls")]
    for table in job.supplied("metadata") if job.questions() and not job.paths("truth") else []:
        own = folder and Path(folder).expanduser()
        check_metadata(table, crawled, job.questions(), own, MetadataSettings(**images))


@step("labels/own", "votes.parquet", "by-file.parquet", "unlabelled.json")
def own_votes(study: Planner) -> Given:
    config = study.config
    asked = {
        n: only(q, "answers", "unsure", "aliases", "column", "label_column", "label_map")
        for n, q in config.questions.items()
    }
    supplied = {"labels": user_path("labeller.labels", config.labeller.labels)}
    settings = {"questions": asked, "labeller.reading": config.labeller.reading}
    return with_names(study, settings, supplied=supplied)


@own_votes.job
def _own_votes(job: Job) -> None:
    from imaganation.labels.own import own_votes

    reading = job.setting("labeller.reading", LabelReading)
    own_votes(job.supplied("labels")[0], reading, named(job), job.questions(), job.out)


@step("labels/services/{name}", "votes.parquet", traits=Trait.NETWORK)
def service(study: Planner, name: str) -> Given:
    config, own = study.config, study.config.services.enabled[name]
    asked = {
        n: only(q, "answers", "unsure", "aliases")
        for n, q in config.questions.items()
        if n == own.question
    }
    # While nothing has been sent, so that a dry run and the start of a run say it in time.
    if own.caution and not (CACHE / "services" / f"{name}.sqlite").exists():
        logging.getLogger(__name__).warning("services.%s: %s", name, own.caution)
    stored = user_path(f"services.{name}.stored", getattr(own, "stored", None), "folder")
    return Given(
        at={"name": name},
        settings={"questions": asked, "services": only(config.services, name)},
        supplied={"stored": [file for folder in stored for file in visible_files(folder)]},
        images=[one["images"] for one in arms(study, "real", "generated")],
    )


@service.job
def _service(job: Job) -> None:
    from imaganation.labels.services import service_votes

    settings = job.setting("services", ServiceSettings)
    [name] = settings.enabled
    images, earlier = job.paths("images"), stored_samples()
    service_votes(name, images, job.questions(), settings, job.out, cache=CACHE, earlier=earlier)
