"""Votes from the local labellers."""

from functools import lru_cache

from imaganation.config.base import only
from imaganation.config.labeller import ANYONE, SIMPLE, FeatureSettings, ProbeSettings
from imaganation.engine.declare import Given, step
from imaganation.engine.job import Job
from imaganation.engine.plan import Made, Step
from imaganation.engine.planner import Planner
from imaganation.steps.controls import control_arms
from imaganation.steps.labels import own_votes, record_votes
from imaganation.steps.people import collect_votes
from imaganation.steps.sets import PlannedArm, arms, with_backbone


@step("labels/words/{name}", "words.json")
def embed_words(study: Planner, name: str, words: dict[str, list[str]]) -> Given:
    return with_backbone(study, {"name": name}, {f"questions.{name}.prompts": words})


@embed_words.job
def _embed_words(job: Job) -> None:
    from imaganation.labels.machine.zero_shot import embed_words

    embed_words(
        job.setting("questions", dict[str, list[str]]),
        job.out / "words.json",
        job.setting("labeller.features", FeatureSettings),
        cache=job.optional("backbone") or job.out,
    )


@step("labels/classes/{name}", "words.json")
def pick_classes(study: Planner, name: str) -> Given:
    question = only(study.config.questions[name], "answers", "aliases")
    return with_backbone(study, {"name": name}, {"questions": {name: question}})


@pick_classes.job
def _pick_classes(job: Job) -> None:
    from imaganation.labels.machine.zero_shot import pick_classes

    [question], cache = job.questions().values(), job.optional("backbone") or job.out
    settings = job.setting("labeller.features", FeatureSettings)
    pick_classes(question, job.out / "words.json", settings, cache=cache)


def matcher(study: Planner, name: str) -> Made | None:
    """What lets the backbone answer this question with no labels, if anything does."""
    model, words = (
        study.config.labeller.features,
        study.config.questions[name].zero_shot_words(name, whole=bool(study.config.prompts)),
    )
    if model.classifier:
        return pick_classes(study, name) / "words.json"
    return (
        embed_words(study, name, words) / "words.json"
        if words and model.backbone != SIMPLE
        else None
    )


def anyone(study: Planner) -> Made | None:
    """What tells whole pictures of people from other pictures, if the backbone can."""
    model = study.config.labeller.features
    if not study.config.prompts or model.classifier or model.backbone == SIMPLE:
        return None
    return embed_words(study, "anyone.shown", ANYONE) / "words.json"


@step("labels/probe/{name}", "votes.parquet", "scores.parquet", "accuracy.json")
def probe(
    study: Planner, name: str, sets: list[PlannedArm], called: str = "", fit_on: str = ""
) -> Given:
    question = study.config.questions[name]
    question = question.model_copy(update={"fit_on": fit_on or question.fit_on})
    by_people, words = question.learns_from == "people", matcher(study, name)
    return Given(
        at={"name": called or name},
        settings={
            "questions": {name: only(question, "answers", "column", "fit_on")},
            "labeller.probe": study.config.labeller.probe,
        },
        arms=sets,
        words=words,
        anyone=words and anyone(study),
        own=by_people and study.config.labeller.labels and own_votes(study) / "votes.parquet",
        labels=collect_votes(study) / "labels.parquet"
        if by_people
        else record_votes(study) / "votes.parquet",
    )


@probe.job
def _probe(job: Job) -> None:
    from imaganation.labels.machine import probe_votes

    [(name, question)], settings = (
        job.questions().items(),
        job.setting("labeller.probe", ProbeSettings),
    )
    more = {name: job.optional(name) for name in ("words", "anyone", "own")}
    probe_votes(job.arms(), job.path("labels"), name, question, settings, job.out, **more)


def for_models(study: Planner, *, on_scale: bool = False) -> list[str]:
    questions = study.config.questions
    able = (name for name, one in questions.items() if one.is_for_models(name))
    return sorted(name for name in able if bool(questions[name].scale) == on_scale)


@lru_cache(maxsize=1)
def probes(study: Planner) -> dict[str, Step]:
    return {
        name: probe(study, name, arms(study) + control_arms(study)) for name in for_models(study)
    }
