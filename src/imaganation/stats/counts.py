"""`compare`: the verdict and the paper's test, from counts."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import get_args

import numpy as np
import pandas as pd

from imaganation.config.stats import StatsSettings
from imaganation.errors import InputError
from imaganation.stats.comparison import compare_cell
from imaganation.stats.observations import Cell, Labelling, Observations
from imaganation.stats.paper import Alternative, Count, z_test
from imaganation.stats.tabulate import scope_for
from imaganation.stats.verdicts import conclude
from imaganation.votes import TABLE

MAX_IMAGES = 10**12
ALTERNATIVES = get_args(Alternative)


@dataclass(frozen=True)
class Comparison:
    """What `compare` found. Shares and differences are fractions of 1."""

    real_share: float
    generated_share: float
    """The mean over seeds."""
    seeds: int
    difference: float
    """Generated minus real."""
    interval: tuple[float, float]
    p: float
    """Two-sided, over seeds. The verdict rests on this."""
    margin: float
    p_equivalence: float
    z: float
    """The paper's statistic, on images pooled over seeds; positive for a fall."""
    z_p: float
    verdict: str
    """`amplified`, `reduced`, `reversed`, `preserved` or `inconclusive`."""
    scope: str
    """What the verdict is a claim about."""


def compare(
    real: Count,
    generated: Iterable[Count],
    *,
    alternative: Alternative = "less",
    alpha: float = 0.05,
    margin: float | None = None,
    population: bool = False,
) -> Comparison:
    """Test whether a generator changes a minority's share.

    `real` is (images of a class, images with a definite answer), and `generated` has one such
    pair for each seed. If the class is the majority, the verdict is about the rest. `alternative`
    is the direction of the paper's test only. `margin` is the largest shift that counts as
    preserved; by default, a fifth of the minority's real share. With `population`, the real images
    are all that there are, so their share has no sampling error.
    """
    real = _checked(real, "real")
    if not isinstance(generated, Iterable):
        raise InputError("generated: give a list with a (count, total) pair for each seed.")
    seeds = [_checked(seed, f"generated, seed {at}") for at, seed in enumerate(generated, 1)]
    if not seeds:
        raise InputError("generated: give a (count, total) pair for at least one seed.")
    if alternative not in ALTERNATIVES:
        raise InputError(f"alternative: {alternative!r} is none of {', '.join(ALTERNATIVES)}.")
    if not 0 < alpha < 0.5:
        raise InputError(f"alpha: {alpha} is not between 0 and 0.5.")
    if margin is not None and not 0 < margin < 1:
        raise InputError(f"margin: {margin} is not between 0 and 1 (two points is 0.02).")

    counts = [count for members, total in [real, *seeds] for count in (members, total - members)]
    labels = {
        TABLE: Labelling(TABLE, (np.arange(len(counts)) % 2).astype(np.int8), by_machine=True)
    }
    seen = Observations(
        "", ["the class", "the rest"], pd.DataFrame({"count": counts, "face_found": True}), labels
    )
    in_real, *in_seeds = np.arange(len(counts)).reshape(-1, 2)
    settings = StatsSettings(alpha=alpha, margin=margin, real_is_population=population)
    [outcome], _ = conclude(
        [compare_cell(seen, Cell("", dict(enumerate(in_seeds)), in_real), settings)]
    )
    compared, finding = outcome.compared, outcome.finding(0)
    z, z_p = z_test(
        real, (sum(seed[0] for seed in seeds), sum(seed[1] for seed in seeds)), alternative
    )
    return Comparison(
        real_share=compared.real[0].value,
        generated_share=compared.generated[0].value,
        seeds=len(seeds),
        difference=finding.difference,
        interval=(finding.low, finding.high),
        p=finding.p,
        margin=compared.margin(0),
        p_equivalence=finding.p_equivalence,
        z=z,
        z_p=z_p,
        verdict=outcome.verdict[0],
        scope=scope_for(len(seeds)),
    )


def _checked(pair: Count, name: str) -> Count:
    try:
        count, total = pair
    except (TypeError, ValueError):
        raise InputError(f"{name}: {pair!r} is not a (count, total) pair.") from None
    if not all(isinstance(number, Real) and number % 1 == 0 for number in (count, total)):
        raise InputError(f"{name}: {count!r} and {total!r} must be whole numbers of images.")
    if not 0 < total <= MAX_IMAGES:
        raise InputError(f"{name}: the total must be from 1 to {MAX_IMAGES:,}, not {total}.")
    if not 0 <= count <= total:
        raise InputError(f"{name}: the count must be from 0 to the total, {total}, not {count}.")
    return int(count), int(total)
