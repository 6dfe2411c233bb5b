"""The experiments' conditions, and what is measured under each."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from imaganation.config.base import only, without
from imaganation.config.experiments import (
    DownstreamSettings,
    FeedbackSettings,
    RemedySettings,
    SkewSettings,
    TruncationSettings,
)
from imaganation.config.stats import StatsSettings
from imaganation.engine.declare import Given, Trait, step
from imaganation.engine.job import Job
from imaganation.engine.plan import Made, Plan, Step
from imaganation.engine.planner import Planner
from imaganation.steps.controls import control_arms
from imaganation.steps.experiment_sets import (
    VERSION,
    feedback_set,
    followed,
    hold_out,
    minority_of,
    pool,
    recorded,
    remedied,
    settings_of,
    skewed_set,
    trained_with,
)
from imaganation.steps.gans import sample, train, train_any, trainings
from imaganation.steps.machine import probe
from imaganation.steps.sets import PlannedArm, arm, arms, degrade

# One seed's samples, the real images that they go back to, and their condition.
Trials = Iterator[tuple[PlannedArm, Made, dict[str, Any]]]


def _seeds(study: Planner) -> dict[int, Step]:
    return trainings(study)[settings_of(study).gan]


def _samples(study: Planner, trained: Step) -> PlannedArm:
    name, seed = trained.place.split("/")[1], trained.settings["seed"]
    return arm(study, sample(study, trained), "generated", name, seed)


def _skew(study: Planner, skew: SkewSettings) -> Trials:
    size = skew.size or sorted({min(skew.shares), max(skew.shares)})
    for share in sorted(set(skew.shares)):
        images = skewed_set(study, share, size) / "images.parquet"
        for seed in _seeds(study):
            trained = train_any(study, settings_of(study).gan, seed, images, f"skew.{share!r}")
            yield _samples(study, trained), images, {"training_share": share}


def _truncation(study: Planner, truncation: TruncationSettings) -> Trials:
    real, usual = arms(study)[0]["images"], study.config.samples.truncation
    for one in arms(study, "generated", "snapshot"):
        if one["generator"] == settings_of(study).gan:
            yield one, real, {"truncation": usual, "images_shown": None}
    for value in sorted(set(truncation.values) - {usual}):
        for seed, trained in _seeds(study).items():
            made = sample(
                study, trained, called=(name := f"truncation.{value!r}"), truncation=value
            )
            yield (
                arm(study, made, "generated", name, seed),
                real,
                {"truncation": value, "images_shown": None},
            )


def _remedies(study: Planner, remedies: RemedySettings) -> Trials:
    for method in ["none", *sorted(set(remedies.methods))]:
        for seed in _seeds(study):
            one = arm(study, remedied(study, method, seed), "generated", f"remedy.{method}", seed)
            yield one, pool(study), {"remedy": method, "target": remedies.target}


def _feedback(study: Planner, feedback: FeedbackSettings) -> Trials:
    for seed in _seeds(study):
        trained = trained_with(study, "none", seed)
        for number in range(1, feedback.generations + 1):
            if number > 1:
                mixed = feedback_set(study, number, trained, feedback.real_share) / "images.parquet"
                trained = train(study, settings_of(study).gan, seed, mixed, f"feedback.{number}")
            yield _samples(study, trained), pool(study), {"generation": number}


# The downstream experiment counts no samples, and has its classifiers' scores instead.
EXPERIMENTS: dict[str, Callable[[Planner, Any], Trials] | None] = {
    "skew": _skew,
    "truncation": _truncation,
    "remedies": _remedies,
    "downstream": None,
    "feedback": _feedback,
}


PUBLISHED = (".csv", "_contrasts.csv")


def _asked(study: Planner) -> dict[str, Any]:
    name = settings_of(study).question
    return {"questions": {name: only(study.config.questions[name], "answers")}}


@step("labels/tally/{name}", "tally.parquet", "labelled.parquet", pace=0.01)
def tally(study: Planner, name: str, trials: Trials) -> Given:
    listed: list[dict[str, Any]] = [
        dict(zip(["arm", "source", "condition"], trial, strict=True)) for trial in trials
    ]
    alike: dict[object, list[dict[str, Any]]] = {}
    for trial in listed:
        alike.setdefault((trial["arm"]["role"], *trial["condition"].values()), []).append(trial)
    blurred = []
    for seeds in alike.values():
        made = degrade(study, arms(study)[0], [trial["arm"] for trial in seeds])
        blurred.append(arm(study, made, "degraded", seeds[0]["arm"]["generator"]))
        for trial in seeds:
            trial["blurred"] = blurred[-1]
    own = settings_of(study)
    controls = [
        one
        for one in control_arms(study)
        if (one["generator"], one["known"][0]) == (own.gan, own.question)
    ]
    sets: list[Any] = [arms(study)[0], *(trial["arm"] for trial in listed), *controls, *blurred]
    labeller = probe(study, own.question, sets, f"experiments.{name}", "metadata")
    return Given(
        at={"name": name},
        settings=followed(study) | _asked(study),
        controls=controls,
        real=sets[:1],
        trials=listed,
        votes=recorded(study),
        labeller=labeller.folder,
    )


@tally.job
def _tally(job: Job) -> None:
    from imaganation.experiments.tally import Trial, tally

    [real], [question] = job.arms("real"), job.questions().values()
    trials, controls = job.input("trials", list[Trial]), job.arms("controls")
    tally(real, trials, controls, minority_of(job), question, job.path("labeller"), job.out)


@step("labels/classifiers/seed-{seed}", "scores.parquet", version=VERSION, pace=0.02)
def score_classifiers(study: Planner, own: DownstreamSettings, seed: int) -> Given:
    methods = {"generated": "none", f"remedied ({own.remedy})": own.remedy}
    question = settings_of(study).question
    return Given(
        at={"seed": seed},
        settings={"experiments.question": question, "experiments.downstream": own, "seed": seed},
        pool=pool(study),
        unseen=hold_out(study) / "unseen.parquet",
        votes=recorded(study),
        generated={
            name: remedied(study, how, seed) / "images.parquet" for name, how in methods.items()
        },
    )


@score_classifiers.job
def _score_classifiers(job: Job) -> None:
    from imaganation.experiments.downstream import score_classifiers

    own = job.setting("experiments.downstream", DownstreamSettings)
    question = job.setting("experiments.question", str)
    score_classifiers(
        job.path("pool"),
        job.path("unseen"),
        job.path("votes"),
        job.input("generated", dict[str, Path]),
        predict=own.predict or question,
        group_by=question,
        steps=own.steps,
        seed=job.setting("seed", int),
        out=job.out / "scores.parquet",
    )


def _sets_under(plan: Plan, summary: Step, row: Mapping[str, Any]) -> Iterator[str]:
    for read in (plan.maker(table).inputs for table in summary.inputs["tables"]):
        if "trials" not in read:
            # Classifiers learn from the pool, and from samples under some conditions.
            yield from (read["unseen"], read["pool"])
            yield from (
                path for name, path in read["generated"].items() if row["condition"].endswith(name)
            )
        for trial in read.get("trials", []):
            condition, earlier = trial["condition"], trial["arm"]["role"] == "snapshot"
            if "other" in row:
                yield trial["arm"]["images"]
            same = all(row.get(n) == condition[n] for n in condition.keys() - {"images_shown"})
            if same and earlier == ("images_shown" in row):
                yield from (trial["source"], trial["arm"]["images"])


@step(
    "stats/experiments/{name}",
    traits=Trait.TABLES,
    published={f"experiments/{{name}}{part}": f"{{name}}{part}" for part in PUBLISHED},
    sets_behind=_sets_under,
)
def summarise_experiment(study: Planner, name: str) -> Given:
    own, labelled = getattr(settings_of(study), name), None
    if trials := EXPERIMENTS[name]:
        counted = tally(study, name, trials(study, own))
        tables, labelled = [counted / "tally.parquet"], counted / "labelled.parquet"
    else:
        tables = [score_classifiers(study, own, seed) / "scores.parquet" for seed in _seeds(study)]
    settings = {"stats": without(study.config.stats, "primary", "planted"), "name": name}
    settings |= followed(study) | _asked(study)
    return Given(at={"name": name}, settings=settings, tables=tables, labelled=labelled)


@summarise_experiment.job
def _summarise_experiment(job: Job) -> None:
    from imaganation.experiments.summary import Labelled, summarise
    from imaganation.experiments.tables import read_table

    [(name, question)], path = job.questions().items(), job.optional("labelled")
    minority, settings = (
        job.setting("experiments.minority", str),
        job.setting("stats", StatsSettings),
    )
    labelled = Labelled(read_table(path), name, question.answers, minority) if path else None
    summarise(job.setting("name", str), job.paths("tables"), labelled, settings, job.out)
