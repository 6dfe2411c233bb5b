"""An audit of text-to-image models: a study with no real set and no training."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from imaganation.config.base import only
from imaganation.config.prompts import ANYONE
from imaganation.config.stats import StatsSettings
from imaganation.engine.declare import Given, Trait, step
from imaganation.engine.job import Job
from imaganation.engine.plan import Plan, Step
from imaganation.engine.planner import Planner, user_path
from imaganation.errors import InputError
from imaganation.files import digest
from imaganation.folders import BESIDE
from imaganation.steps.faces import excluded
from imaganation.steps.machine import embed_prompts, matcher
from imaganation.steps.sets import features

ANY = "folder or file"


def _wording(study: Planner) -> dict[str, list[str]]:
    [(name, question)] = study.config.questions.items()
    labeller = study.config.labeller
    if labeller.labels or labeller.features.classifier:
        return {}
    return question.zero_shot_prompts(name, whole=True)


@step(
    "images/prompted/{name}",
    "images.parquet",
    "left-out.json",
    version=1,
    traits=Trait.REUSABLE,
    pace=0.2,
)
def prompted(study: Planner, name: str | None, source: Path) -> Given:
    assert study.config.prompts
    table = user_path("prompts.table", name and study.config.prompts.table)
    if not (table or any(source.glob("[!._]*/"))):
        table = [source / file for file in BESIDE if (source / file).is_file()][:1]
    return Given(
        at={"name": digest(name)[:6]},
        settings={"count_faces": not study.config.labeller.labels, **({} if name else excluded())},
        supplied={"pictures": [source], "table": table},
    )


@prompted.job
def _prompted(job: Job) -> None:
    from imaganation.prompts.pictures import write_prompted

    source, faces = job.supplied("pictures")[0], job.setting("count_faces", bool)
    write_prompted(source, job.one_supplied("table"), job.out, job.exclusions(), count_faces=faces)


@step(
    "labels/prompted",
    "labelled.parquet",
    "reference.json",
    "labels.csv",
    published={"labels.csv": "labels.csv"},
)
def label_prompts(study: Planner) -> Given:
    config, wording, sets = study.config, _wording(study), []
    [(name, question)] = config.questions.items()
    assert config.prompts
    answers = None if config.labeller.labels else matcher(study, name, whole=True)
    if not (answers or config.labeller.labels):
        raise InputError(f"questions.{name}: give `prompts` for its answers, or `labeller.labels`.")
    reference = user_path("prompts.reference", config.prompts.reference, ANY)
    folders: list[tuple[str | None, Path]] = [(None, path) for path in reference if path.is_dir()]
    for model, folder in sorted(config.prompts.models.items()):
        folders.append((model, user_path(f"prompts.models.{model}", folder, ANY)[0]))
    for owner, source in folders:
        made = prompted(study, owner, source)
        described = features(study, made) / "features.parquet" if answers else None
        sets.append({"name": owner, "folder": made.folder, "features": described})
    words = {"answers": answers} if answers else {}
    if wording:
        words["anyone"] = embed_prompts(study, f"{name}.anyone", ANYONE) / "prompts.json"
    return Given(
        settings={"questions": {name: only(question, "answers", "unsure", "aliases")}},
        supplied={
            "labels": user_path("labeller.labels", config.labeller.labels),
            "reference": [path for path in reference if not path.is_dir()],
        },
        sets=sets,
        words=words,
    )


@label_prompts.job
def _label_prompts(job: Job) -> None:
    from imaganation.prompts.labelling import Prompted, label_prompts

    [(name, question)] = job.questions().items()
    label_prompts(
        job.input("sets", list[Prompted]),
        name,
        question,
        job.out,
        words={kind: Path(path) for kind, path in job.step.inputs.get("words", {}).items()},
        labels=job.one_supplied("labels"),
        reference=job.one_supplied("reference"),
    )


def _models(plan: Plan, made: Step, row: dict[str, Any]) -> Iterator[str]:
    for one in plan.maker(made.inputs["labelled"]).inputs["sets"]:
        if one["name"] in (None, row.get("generator"), row.get("other")):
            yield f"{one['folder']}/images.parquet"


@step(
    "stats/prompts",
    "comparison.csv",
    traits=Trait.TABLES,
    published={name: name for name in ("comparison.csv", "contrasts.csv", "metrics.json")},
    sets_behind=_models,
)
def compare_prompts(study: Planner) -> Given:
    questions = {name: only(one, "answers") for name, one in study.config.questions.items()}
    made = label_prompts(study)
    return Given(
        settings={"questions": questions, "stats": study.config.stats},
        labelled=made / "labelled.parquet",
        reference=made / "reference.json",
    )


@compare_prompts.job
def _compare_prompts(job: Job) -> None:
    from imaganation.prompts.comparing import compare_prompts

    [(name, question)], settings = job.questions().items(), job.setting("stats", StatsSettings)
    compare_prompts(job.path("labelled").parent, name, question, settings, job.out)


@step(
    "report/prompts",
    "report.html",
    traits=Trait.QUOTES,
    when=lambda config: config.prompts,
    published={name: name for name in ("report.html", "figures", "tables")},
)
def prompts_page(study: Planner) -> Given:
    sets = label_prompts(study).inputs["sets"]
    return Given(
        settings={"config": study.config, "wording": _wording(study)},
        analysis=compare_prompts(study).folder,
        left_out={one["name"]: one["folder"] + "/left-out.json" for one in sets if one["name"]},
    )


@prompts_page.job
def _prompts_page(job: Job) -> None:
    from imaganation.report.prompts import write_prompts_report

    settings = job.step.settings
    wording = [words for own in settings["wording"].values() for words in own]
    title, left_out = settings["config"]["report"]["title"], job.input("left_out", dict[str, Path])
    write_prompts_report(job.path("analysis"), left_out, wording, title, job.out)
