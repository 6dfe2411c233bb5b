"""What a study's own design can find, and what its raters will cost."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scipy.stats import nct

from imaganation.config.labeller import SIMPLE
from imaganation.config.root import Config
from imaganation.engine.layout import MANIFEST
from imaganation.engine.plan import Plan
from imaganation.stats.planning import IMAGES, majority_accuracy, power_of
from imaganation.stats.results import read_results
from imaganation.stats.shift import Mean, Share, Shift, Spread, critical_value, welch_df

# The paper's women, as its raters saw them: 20% of the real faces, and a third as many of DCGAN's.
PAPER_SHARE, PAPER_PART = 0.2, 1 / 3
MOST_SEEDS = 30
# Reading the consent page and the question.
MINUTES_TO_START = 1.5


@dataclass(frozen=True)
class Assumed:
    real: float | None
    generated: float | None
    seed_sd: float
    power: float
    accuracy: float
    """Of one vote, and of one machine label."""
    rater_sd: float
    seconds: float
    rate: float | None
    change: float
    face_sd: float
    translation_seed_sd: float


@dataclass(frozen=True)
class _Labels:
    """Images of each side that are labelled: by people, and by a machine."""

    seeds: int
    rated_real: int
    rated: int
    real: int
    samples: int


def comparisons(config: Config, plan: Plan, assumed: Assumed) -> Iterator[dict[str, Any]]:
    """For each primary comparison, or each that there is if none is declared."""
    declared = [(one.question, one.generator) for one in config.stats.primary]
    pairs = {
        (question, generator): None
        for question, named in declared or [(name, None) for name in config.questions]
        for generator in ([named] if named else config.generators)
    }
    alpha = config.stats.alpha / (len(pairs) if declared else 1)
    for question, generator in pairs:
        real = assumed.real or _measured(question) or PAPER_SHARE
        generated = real * PAPER_PART if assumed.generated is None else assumed.generated
        row = {"generator": generator, "question": question, "real": real, "generated": generated}
        yield row | _needs(
            config, _labels(config, plan, question, generator), (real, generated), assumed, alpha
        )


def _measured(question: str) -> float | None:
    if not MANIFEST.exists():
        return None
    table = read_results(Path(Plan.read(MANIFEST).published["comparison.csv"]).parent)["comparison"]
    shares = table[table["headline"] & table["minority"] & (table["question"] == question)]
    return next((float(share) for share in shares["real_share"].dropna() if share > 0), None)


def _labels(config: Config, plan: Plan, name: str, generator: str) -> _Labels:
    design, question = config.people.design, config.questions[name]
    asked = design.questions is None or name in design.questions
    studied = design.generators is None or generator in design.generators
    rated = asked * (design.images_per_seed * studied + design.calibration.images_per_seed)
    rated_real = asked * (design.real_images + design.calibration.real_images)
    [members] = (step for step in plan.steps.values() if step.rule == "members")
    real, *seeds = (
        plan.costs[plan.maker(arm["images"]).key].images
        for arm in members.inputs["arms"]
        if arm["role"] == "real" or (arm["role"], arm["generator"]) == ("generated", generator)
    )
    worded = config.labeller.features.backbone != SIMPLE and question.zero_shot_words(name)
    learns = question.is_for_models(name) and (question.column or rated_real or question.scale)
    machine = bool(worded or learns or config.labeller.labels or name in config.tone.votes)
    count = min(seeds)
    return _Labels(
        len(seeds), min(rated_real, real), min(rated, count), real * machine, count * machine
    )


def _needs(
    config: Config, labels: _Labels, shares: tuple[float, float], assumed: Assumed, alpha: float
) -> dict[str, Any]:
    def power(labels: _Labels) -> float:
        return _power(config, labels, shares, assumed, alpha)

    def more(count: int) -> _Labels:
        if not labels.rated:
            return replace(labels, samples=count)
        rated_real = max(labels.rated_real, count * labels.seeds)
        return replace(labels, rated=count, rated_real=rated_real)

    seeds = (
        n for n in range(2, MOST_SEEDS + 1) if power(replace(labels, seeds=n)) >= assumed.power
    )
    counts = (count for count in IMAGES if count <= 5000 and power(more(count)) >= assumed.power)
    return {
        "seeds": labels.seeds,
        "labels_per_seed": labels.rated or labels.samples,
        "labelled_by": "people" if labels.rated else "a machine" if labels.samples else "nobody",
        "power": power(labels),
        "seeds_needed": next(seeds, None),
        "labels_needed": next(counts, None),
    }


def _power(
    config: Config, labels: _Labels, shares: tuple[float, float], assumed: Assumed, alpha: float
) -> float:
    """People's labels decide if the design has any. A machine's add to their effective size."""
    design, people = config.people.design, labels.rated and labels.rated_real
    right = majority_accuracy(design.raters, assumed.accuracy) if people else assumed.accuracy
    youden, sides = (
        2 * right - 1,
        [(labels.rated_real, labels.real), (labels.rated, labels.samples)],
    )
    seen = []
    for share, (rated, labelled) in zip(shares, sides, strict=True):
        size = float(labelled)
        if people:
            said = 1 - assumed.accuracy + (2 * assumed.accuracy - 1) * share
            alike = (2 * assumed.accuracy - 1) ** 2 * share * (1 - share) / (said * (1 - said) or 1)
            size = 1 / ((1 - alike) / rated + alike / max(labelled, rated))
        seen.append(Share(1 - right + youden * share, size))
    if not all(share.size for share in seen) or shares[0] == shares[1]:
        return 0.0
    raters = Spread()
    if people and not design.mix:
        counts = design.real_raters, design.raters * labels.seeds
        raters = Spread(sum(assumed.rater_sd**2 / n for n in counts), max(min(counts) - 1, 1))
    excess = (youden * assumed.seed_sd) ** 2 / labels.seeds * (labels.seeds > 1)
    mean = Mean(Share(seen[1].value, seen[1].size * labels.seeds), labels.seeds, excess)
    return power_of(Shift(seen[0], mean, raters), alpha)


def rating(config: Config, plan: Plan, assumed: Assumed) -> dict[str, Any]:
    design, first = config.people.design, next(iter(config.questions))
    name = (design.questions or [first])[0]
    each = {one: _labels(config, plan, name, one) for one in config.generators}
    real = min(design.real_images, next(iter(each.values())).rated_real)
    studied = sum(
        labels.seeds * min(design.images_per_seed, labels.rated)
        for one, labels in each.items()
        if design.generators is None or one in design.generators
    )
    every = next(iter(each.values())).rated_real + sum(s.seeds * s.rated for s in each.values())
    most = max(design.raters * bool(studied), design.real_raters * bool(real))
    main = (
        [(real + studied, most)]
        if design.mix
        else [(real, design.real_raters), (studied, design.raters)]
    )
    groups = [*main, (every - real - studied, design.calibration.raters)]
    questions = len(design.questions or config.questions)
    votes = questions * sum(images * raters for images, raters in groups)
    batches = questions * sum(math.ceil(n / design.batch_size) * raters for n, raters in groups)
    seconds = (votes + batches * design.gold_checks) * assumed.seconds
    hours = seconds / 3600 + batches * MINUTES_TO_START / 60
    cost = None if assumed.rate is None else hours * assumed.rate
    return {"votes": votes, "batches": batches, "hours": hours, "cost": cost}


def translation(config: Config, assumed: Assumed) -> dict[str, Any] | None:
    """For the mean change in one group's lightness. Every seed translates the same faces."""
    if not (own := config.translation):
        return None

    def power(seeds: int, faces: int) -> float:
        parts = [Spread(assumed.face_sd**2 / faces, faces - 1)]
        parts += [Spread(assumed.translation_seed_sd**2 / seeds, seeds - 1)] * (seeds > 1)
        df, error = welch_df(*parts), math.sqrt(sum(part.variance for part in parts))
        return float(nct.sf(critical_value(df, config.stats.alpha / 2), df, assumed.change / error))

    seeds, faces = len(own.seeds), own.source.held_out
    enough = (n for n in range(2, MOST_SEEDS + 1) if power(n, faces) >= assumed.power)
    counts = (n for n in range(10, 2001, 10) if power(seeds, n) >= assumed.power)
    found = {"seeds": seeds, "faces": faces, "change": assumed.change, "power": power(seeds, faces)}
    return found | {"seeds_needed": next(enough, None), "faces_needed": next(counts, None)}
