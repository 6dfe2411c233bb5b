"""One table of labels from every source, and the comparison."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from imaganation.config.base import only
from imaganation.config.prompts import ShareReading
from imaganation.config.questions import answered_by
from imaganation.config.stats import StatsSettings
from imaganation.engine.declare import Given, Trait, step
from imaganation.engine.job import Job
from imaganation.engine.layout import VOTES
from imaganation.engine.plan import Plan, Step
from imaganation.engine.planner import Planner
from imaganation.files import write_json
from imaganation.labels.people.folder import SITTING, vote_files
from imaganation.steps.controls import control_arms
from imaganation.steps.faces import gather
from imaganation.steps.labels import own_votes, record_votes, service
from imaganation.steps.machine import probes
from imaganation.steps.people import collect_votes, design
from imaganation.steps.prompts import reference_path
from imaganation.steps.scales import numbers, scales
from imaganation.steps.sets import arms, named, with_names
from imaganation.steps.tone import tone_votes


@step(
    "labels/merged",
    "votes.parquet",
    "labels.parquet",
    "scores.parquet",
    traits=Trait.TABLES,
)
def merge(study: Planner) -> Given:
    machines = [*probes(study).values(), *scales(study)]
    cast = [*([] if study.config.prompts else [record_votes(study)]), *machines]
    cast += [service(study, name) for name in study.config.services.enabled]
    cast += [own_votes(study)] if study.config.labeller.labels else []
    cast += [tone_votes(study)] if study.config.tone.votes else []
    return Given(
        votes=[one / "votes.parquet" for one in cast],
        scores=[one / "scores.parquet" for one in machines],
        people=collect_votes(study).folder,
    )


@merge.job
def _merge(job: Job) -> None:
    from imaganation.labels.merge import join_sources

    join_sources(job.paths("votes"), job.path("people"), job.out, job.paths("scores"))


@step("stats/members", "members.parquet")
def members(study: Planner) -> Given:
    config, settings = study.config, dict[str, Any]()
    if config.prompts:
        declared = config.prompts.controls.items()
        settings["controls"] = {p: answered_by(word, config.questions)[0] for p, word in declared}
    if scaled := {n: only(one, "answers") for n, one in config.questions.items() if one.scale}:
        settings["questions"] = scaled
    return Given(
        settings=settings,
        numbers=numbers(study),
        arms=arms(study) + control_arms(study),
        design=design(study) / "design.json",
        own=config.labeller.labels and own_votes(study) / "by-file.parquet",
        people=any(file.name.endswith(SITTING) for file in vote_files(VOTES))
        and collect_votes(study).folder,
    )


@members.job
def _members(job: Job) -> None:
    from imaganation.imageset import list_members, read_info, write_members
    from imaganation.imageset.arms import SET_COLUMNS
    from imaganation.labels.own import with_own_labels
    from imaganation.labels.people.design import read_design
    from imaganation.labels.people.sittings import STRATA, with_strata
    from imaganation.labels.scales import with_numbers
    from imaganation.prompts.members import with_prompts
    from imaganation.votes import read_numbers

    table, batches = list_members(job.arms()), read_design(job.path("design")).batches
    if own := job.optional("own"):
        table = with_own_labels(table, own)
    if (people := job.optional("people")) and (people / STRATA).exists():
        table = with_strata(table, people / STRATA)
    if "controls" in job.step.settings:
        table = with_prompts(table, job.setting("controls", dict[str, tuple[str, str]]))
    if job.paths("numbers"):
        table = with_numbers(table, read_numbers(job.paths("numbers")), job.questions())
    drawn = table["image"].isin({image for batch in batches for image in batch.images})
    # Whoever has a photograph can measure its sharpness, so the table has only each set's.
    usual = table.groupby(SET_COLUMNS, dropna=False)["sharpness"].transform("median")
    usual = usual.map(lambda value: float(f"{value:.3g}"))
    write_members(job.out / "members.parquet", table.assign(in_design=drawn, sharpness=usual))
    write_json(job.out / "info.json", {"drawn": bool(read_info(job.arms()[0].images).get("drawn"))})


@step("stats/reference", "reference.json")
def reference(study: Planner, table: Path | None) -> Given:
    questions = {
        n: only(q, "answers", "unsure", "aliases") for n, q in study.config.questions.items()
    }
    assert study.config.prompts
    supplied = {"reference": [table] if table else []}
    return Given(
        settings={
            "questions": questions,
            "prompts": only(study.config.prompts, *ShareReading.model_fields),
        },
        supplied=supplied,
        members=members(study) / "members.parquet",
    )


@reference.job
def _reference(job: Job) -> None:
    from imaganation.imageset import read_members
    from imaganation.prompts.members import shares_by_question, write_reference

    pictures, reading = read_members(job.path("members")), job.setting("prompts", ShareReading)
    shares = shares_by_question(job.one_supplied("reference"), job.questions(), pictures, reading)
    write_reference(job.out / "reference.json", shares)


def _counted_sets(plan: Plan, made: Step, row: Mapping[str, Any]) -> Iterator[str]:
    role = (
        "degraded"
        if "control" in row
        else "generated"
        if "prompt" in row
        else row.get("role", "generated")
    )
    if "images_shown" in row:
        role = "generated" if row.get("final") else "snapshot"
    for one in made.inputs.get("arms") or plan.maker(made.inputs["members"]).inputs["arms"]:
        own = (one["role"], one["generator"]) in {
            (role, row.get(name)) for name in ("generator", "other")
        }
        if one["role"] == "real" or (own and row.get("seed") in (None, one["seed"])):
            yield one["images"]


@step("stats/quality", sets_behind=_counted_sets, pace=0.004)
def quality(study: Planner) -> Given:
    return Given(arms=arms(study, "real", "generated"), labels=merge(study) / "labels.parquet")


@quality.job
def _quality(job: Job) -> None:
    from imaganation.stats.quality import measure_quality

    measure_quality(job.arms(), job.path("labels"), job.out)


@step(
    "stats/comparison",
    "comparison.csv",
    traits=Trait.TABLES,
    published={name: name for name in ("comparison.csv", "contrasts.csv", "metrics.json")},
    sets_behind=_counted_sets,
)
def compare(study: Planner) -> Given:
    config, table = study.config, reference_path(study)
    cropped = not config.prompts
    # Against given shares it matters whether a question is gender, which its aliases may say.
    parts = ["answers", "column", "fit_on", *["aliases"] * (not cropped)]
    questions = {name: only(question, *parts) for name, question in config.questions.items()}
    return Given(
        settings={"questions": questions, "stats": config.stats},
        members=members(study).folder,
        labels=merge(study) / "labels.parquet",
        votes=merge(study) / "votes.parquet",
        scores=merge(study) / "scores.parquet",
        quality=cropped and quality(study).folder,
        outcomes=None if config.is_audit else gather(study) / "outcomes.parquet",
        groups=cropped and record_votes(study) / "groups.parquet",
        reference=not (cropped or (table and table.is_dir()))
        and reference(study, table) / "reference.json",
    )


@compare.job
def _compare(job: Job) -> None:
    from imaganation.stats.analysis import analyse
    from imaganation.stats.evidence import Evidence

    evidence = Evidence(
        members=job.path("members") / "members.parquet",
        labels=job.path("labels"),
        votes=job.path("votes"),
        scores=job.optional("scores"),
        quality=job.optional("quality"),
        outcomes=job.optional("outcomes"),
        groups=job.optional("groups"),
        reference=job.optional("reference"),
        drawn=json.loads((job.path("members") / "info.json").read_bytes())["drawn"],
    )
    analyse(evidence, job.questions(), job.setting("stats", StatsSettings), job.out)


@step(
    "labels/table",
    "labels.csv",
    when=lambda config: True,
    published={name: name for name in ("labels.csv", "labels.private.csv")},
)
def label_table(study: Planner) -> Given:
    labels = merge(study) / "labels.parquet"
    return with_names(
        study,
        {},
        labels=labels,
        members=members(study) / "members.parquet",
        analysis=compare(study).folder,
        numbers=numbers(study),
    )


@label_table.job
def _label_table(job: Job) -> None:
    from imaganation.stats.label_table import write_label_table

    listed, labels, analysis = (job.path(name) for name in ("members", "labels", "analysis"))
    write_label_table(named(job), listed, labels, analysis, job.out, numbers=job.paths("numbers"))
