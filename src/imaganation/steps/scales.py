"""The local labeller's numbers for age and skin tone, and where every source keeps its own."""

from functools import lru_cache

from imaganation.config.base import only
from imaganation.config.labeller import AGES, SIGLIP, SIMPLE
from imaganation.config.scales import SKIN_TONE
from imaganation.engine.declare import Given, step
from imaganation.engine.job import Job
from imaganation.engine.plan import Made, Step
from imaganation.engine.planner import Planner
from imaganation.steps.controls import control_arms
from imaganation.steps.labels import own_votes, record_votes
from imaganation.steps.machine import anyone, embed_words, for_models
from imaganation.steps.people import collect_votes
from imaganation.steps.sets import arms
from imaganation.steps.tone import tones

NUMBERS = "numbers.parquet"


@step("labels/scale/{name}", "votes.parquet", "scores.parquet", NUMBERS)
def place_on_scale(study: Planner, name: str) -> Given:
    question, model = study.config.questions[name], study.config.labeller.features
    sets, is_tone = arms(study) + control_arms(study), question.scale == SKIN_TONE
    by_words = not (is_tone or model.classifier or model.backbone == SIMPLE)
    return Given(
        at={"name": name},
        settings={
            "questions": {name: only(question, "answers")},
            "default model": (model.backbone, model.folder) == (SIGLIP, None),
        },
        arms=sets,
        tones=is_tone and [tones(study, one) for one in sets],
        words=by_words and embed_words(study, "age.years", AGES) / "words.json",
        anyone=anyone(study),
    )


@place_on_scale.job
def _place_on_scale(job: Job) -> None:
    from imaganation.labels.machine.scale import scale_votes
    from imaganation.tone.sets import monk_steps

    [(name, question)], tables = job.questions().items(), job.paths("tones")
    assert question.on_scale
    scale_votes(
        job.arms(),
        name,
        question.on_scale,
        job.out,
        tones=monk_steps(tables) if tables else None,
        words=job.optional("words"),
        anyone=job.optional("anyone"),
        default_model=job.setting("default model", bool),
    )


place_on_scale.personal_columns = ["measurement"]


@lru_cache(maxsize=1)
def scales(study: Planner) -> list[Step]:
    return [place_on_scale(study, name) for name in for_models(study, on_scale=True)]


def numbers(study: Planner) -> list[Made]:
    """Every source's table of numbers. There is none unless a question has a scale."""
    config = study.config
    if not (scaled := [question for question in config.questions.values() if question.scale]):
        return []
    sources = [*scales(study), collect_votes(study)]
    sources += [record_votes(study)] if any(question.column for question in scaled) else []
    sources += [own_votes(study)] if config.labeller.labels else []
    return [one / NUMBERS for one in sources]
