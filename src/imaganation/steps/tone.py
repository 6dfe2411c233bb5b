"""Measured skin tone, lens studies, and the analysis that they share with translation."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from imaganation.config.base import only
from imaganation.config.faces import FACES_VERSION, FaceSettings
from imaganation.config.stats import StatsSettings
from imaganation.config.tone import TONE_SET_VERSION, TONE_VERSION, LensSettings, ToneSettings
from imaganation.engine.declare import Given, Trait, step
from imaganation.engine.job import Job
from imaganation.engine.plan import Made, Plan, Step
from imaganation.engine.planner import Planner, user_path
from imaganation.steps.faces import excluded
from imaganation.steps.machine import for_models, probe
from imaganation.steps.sets import PlannedArm, arm, arms

if TYPE_CHECKING:
    import pandas as pd


def palette(study: Planner) -> dict[str, list[Path]]:
    return {"palette": user_path("tone.palette", study.config.tone.palette)}


@step(
    "labels/tone/{set}",
    "tones.parquet",
    version=f"{TONE_VERSION}.{FACES_VERSION}.{TONE_SET_VERSION}",
    traits=Trait.REUSABLE,
    pace=0.03,
)
def measure_tone(study: Planner, of: PlannedArm) -> Given:
    name = study.plan.maker(of["images"]).place.removeprefix("images/")
    pace = 0.6 if study.config.prompts else None
    return Given(at={"set": name}, supplied=palette(study), images=of["images"], pace=pace)


@measure_tone.job
def _measure_tone(job: Job) -> None:
    from imaganation.tone import measure_set

    settings = ToneSettings(palette=next(map(str, job.supplied("palette")), None))
    measure_set(job.path("images"), job.out / "tones.parquet", settings)


def _as_histograms(tones: "pd.DataFrame") -> "pd.DataFrame":
    from imaganation.tone.histograms import as_histograms

    return as_histograms(tones)


measure_tone.unlinkers = {"tone table": _as_histograms}


def tones(study: Planner, of: PlannedArm) -> Made:
    return measure_tone(study, of) / "tones.parquet"


@step("labels/tone-votes", "votes.parquet")
def tone_votes(study: Planner) -> Given:
    tone, questions = study.config.tone, study.config.questions
    return Given(
        settings={
            "tone": only(tone, "votes"),
            "questions": {n: only(questions[n], "answers") for n in tone.votes},
        },
        tables=[tones(study, one) for one in arms(study, "real", "generated")],
    )


@tone_votes.job
def _tone_votes(job: Job) -> None:
    from imaganation.tone.sets import tone_votes

    settings = job.setting("tone", ToneSettings)
    tone_votes(job.paths("tables"), job.questions(), settings, job.out / "votes.parquet")


def _measured_sets(plan: Plan, compared: Step, row: Mapping[str, Any]) -> list[str]:
    tables = [compared.inputs["real"], *compared.inputs["generated"].get(row.get("generator"), [])]
    return [plan.maker(table).inputs["images"] for table in tables]


@step("stats/tone", "summary.json", traits=Trait.TABLES, sets_behind=_measured_sets)
def compare_tones(study: Planner) -> Given:
    generated: dict[str, list[Made]] = {}
    for one in arms(study, "generated"):
        generated.setdefault(one["generator"], []).append(tones(study, one))
    settings = {"stats": only(study.config.stats, "alpha")}
    return Given(settings=settings, real=tones(study, arms(study)[0]), generated=generated)


@compare_tones.job
def _compare_tones(job: Job) -> None:
    from imaganation.tone.distribution import compare_tones

    generated, alpha = (
        job.input("generated", dict[str, list[Path]]),
        job.setting("stats", StatsSettings).alpha,
    )
    compare_tones(job.path("real"), generated, job.out, alpha=alpha)


@step("images/lens/{name}", "pairs.parquet", "images.parquet", traits=Trait.FILE_NAMES, pace=0.5)
def lens(study: Planner, name: str) -> Given:
    own, supplied = study.config.lens[name], palette(study)
    for key, kind in ("before", "folder"), ("after", "folder"), ("metadata", "file"):
        supplied[key] = user_path(f"lens.{name}.{key}", getattr(own, key), kind)
    faces = only(study.config.faces, "size", "crop", "zoom")
    settings = {f"lens.{name}": own, "name": f"lens-{name}", "faces": faces, **excluded()}
    return Given(
        at={"name": name}, settings=settings, supplied=supplied, size=own.drawn and 2 * own.count
    )


@lens.job
def _lens(job: Job) -> None:
    from imaganation.demo.portraits_studies import draw_lens
    from imaganation.tone import measure_lens, read_palette

    own = job.setting("lens", LensSettings)
    with TemporaryDirectory() as scratch:
        measure_lens(
            draw_lens(own, Path(scratch)) if own.drawn else own,
            job.out,
            name=job.setting("name", str),
            palette=read_palette(job.one_supplied("palette")),
            crops=job.setting("faces", FaceSettings),
            exclusions=job.exclusions(),
        )


def _pairs_files(folder: Path) -> "pd.DataFrame | None":
    from imaganation.tone.lens import file_names

    return file_names(folder)


lens.file_names, lens.personal_columns = _pairs_files, ["pair"]


def _paired_set(plan: Plan, compared: Step, row: Mapping[str, Any]) -> list[str]:
    return [plan.maker(compared.inputs["pairs"]) / "images.parquet"]


# A pair's measurements lead to its row, so no bundle can hold what this reads.
@step("stats/pairs/{name}", "summary.json", sets_behind=_paired_set)
def compare_pairs(study: Planner, name: str, measured: Step) -> Given:
    config, own, votes = study.config, arm(study, measured, "generated", name), []
    for asked in for_models(study):
        # The same labels and examples as the study's own probes, and so the same labeller.
        roles = ["real"] + ["generated"] * (config.questions[asked].learns_from == "people")
        votes.append(probe(study, asked, [*arms(study, *roles), own], f"{asked}.{name}").folder)
    settings = {
        "tone": only(config.tone, "split", "margin"),
        "stats": only(config.stats, "alpha"),
        "questions": {n: only(question, "answers") for n, question in config.questions.items()},
    }
    return Given(
        at={"name": name}, settings=settings, pairs=measured / "pairs.parquet", votes=votes
    )


@compare_pairs.job
def _compare_pairs(job: Job) -> None:
    from imaganation.tone.results import compare_pairs

    compare_pairs(
        job.path("pairs"),
        job.out,
        job.setting("tone", ToneSettings),
        alpha=job.setting("stats", StatsSettings).alpha,
        votes=[folder / "votes.parquet" for folder in job.paths("votes")],
        questions=job.questions(),
    )
