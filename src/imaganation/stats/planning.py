"""How many seeds, images and raters a shift needs."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtrc, chdtri, ndtr

from imaganation.errors import InputError
from imaganation.stats.shift import Mean, Share, Shift, Spread

SEEDS = (2, 3, 4, 5, 6, 8, 10, 15, 20, 30)
IMAGES = (*range(50, 1000, 50), *range(1000, 10_000, 250), *range(10_000, 100_001, 5000))
QUANTILES = (np.arange(24) + 0.5) / 24
USUAL_POWER = 0.8


@dataclass(frozen=True)
class StudySize:
    """The smallest study with this many seeds that has the power asked for."""

    seeds: int
    images_per_seed: int
    real_images: int
    power: float
    raters: int | None = None
    """Valid raters in all, for one generator and one question."""


def power_of(truth: Shift, alpha: float) -> float:
    """The chance that the interval leaves out zero on the right side, if `truth` is the truth.

    It averages over the spread that the seeds may happen to show.
    """
    real, generated = truth.real, truth.generated
    binomial = generated.share.value * (1 - generated.share.value) / generated.share.size
    between = binomial + generated.excess
    variance = between + real.value * (1 - real.value) / real.size + truth.raters.variance
    df = generated.seeds - 1
    leeway = []
    for seen in between * chdtri(df, QUANTILES) / df if df else [binomial]:
        shift = replace(truth, generated=replace(generated, excess=max(seen - binomial, 0)))
        low, high = shift.interval(alpha)
        leeway.append(-high if truth.difference < 0 else low)
    return float(ndtr(np.array(leeway) / math.sqrt(max(variance, 1e-18))).mean())


def seeds_needed(seen: Shift, size: float, alpha: float) -> int | None:
    """The seeds that would find a shift of `size` four times in five; None if 30 would not.

    The new seeds are taken to vary, and to be labelled, as those so far.
    """
    now = seen.generated
    value = min(max(seen.real.value + math.copysign(size * seen.youden, seen.difference), 0), 1)

    def enough(seeds: int) -> bool:
        more = seeds / now.seeds
        mean = Mean(Share(value, now.share.size * more), seeds, now.excess / more)
        return power_of(Shift(seen.real, mean, seen.raters), alpha) >= USUAL_POWER

    choices = range(now.seeds + 1, SEEDS[-1] + 1)
    if not choices or not enough(choices[-1]):
        return None
    return choices[bisect_left(choices, True, key=enough)]


def majority_accuracy(votes: int, accuracy: float) -> float:
    """A majority is right if more than half the votes are; a tie counts as half right."""
    return float(bdtrc([votes // 2, (votes - 1) // 2], votes, accuracy).mean())


def plan(
    real: float,
    generated: float,
    *,
    seed_sd: float = 0.02,
    real_images: int | None = None,
    power: float = USUAL_POWER,
    alpha: float = 0.05,
    comparisons: int = 1,
    accuracy: float = 1.0,
    votes: int | None = None,
    images_per_rater: int = 50,
    rater_sd: float = 0.03,
) -> list[StudySize]:
    """For each number of seeds that can find the shift, the fewest images that do.

    `accuracy` is that of one label or vote. With `votes`, people label each image that many
    times, each rater seeing one set. Without `real_images`, as many real images are labelled as
    generated ones.
    """
    if real == generated:
        raise InputError("The real and generated shares are equal, so there is no shift to find.")
    accuracy = majority_accuracy(votes or 1, accuracy)
    youden = 2 * accuracy - 1
    seen_real, seen_generated = (1 - accuracy + youden * share for share in (real, generated))

    def study(seeds: int, images: int) -> StudySize:
        reals = real_images or seeds * images
        raters, spread = None, Spread()
        if votes:
            per_set = [votes * math.ceil(size / images_per_rater) for size in (reals, images)]
            sides = [per_set[0], seeds * per_set[1]]
            variance = sum(rater_sd**2 / side for side in sides)
            raters, spread = sum(sides), Spread(variance, max(min(sides) - 1, 1))
        mean = Mean(Share(seen_generated, seeds * images), seeds, (youden * seed_sd) ** 2 / seeds)
        # Holm's correction asks the most of the first comparison: alpha over their number.
        found = power_of(Shift(Share(seen_real, reals), mean, spread), alpha / comparisons)
        return StudySize(seeds, images, reals, found, raters)

    plans = []
    for seeds in SEEDS:
        at = bisect_left(IMAGES, True, key=lambda images: study(seeds, images).power >= power)
        plans += [study(seeds, images) for images in IMAGES[at : at + 1]]
    return plans
