"""Estimates that are means of numbers, with Student's t interval."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr

from imaganation.stats.shift import Spread, critical_value, welch_df

Floats = NDArray[np.floating]
# Below this, a difference is rounding in the arithmetic.
TINY = 1e-9


@dataclass(frozen=True)
class Average:
    """A difference whose variance is the sum of `parts`, at Satterthwaite's degrees of freedom.

    With no parts the variance is unknown, so there is no interval and no test passes.
    """

    difference: float = math.nan
    parts: tuple[Spread, ...] = ()

    @cached_property
    def error(self) -> float:
        return math.sqrt(sum(part.variance for part in self.parts)) if self.parts else math.nan

    def interval(self, alpha: float) -> tuple[float, float]:
        half_width = self.error
        if self.error > TINY:
            half_width *= critical_value(welch_df(*self.parts), alpha / 2)
        return self.difference - half_width, self.difference + half_width

    def p_above(self, null: float) -> float:
        """The one-sided p-value for a true difference above `null`."""
        gap = self.difference - null
        if not self.error > TINY:
            return float(not (gap > TINY and self.error >= 0))
        return float(stdtr(welch_df(*self.parts), -gap / self.error))

    def moved(self, by: float, added: Spread = Spread()) -> "Average":  # noqa: B008 (a tuple)
        return Average(self.difference + by, (*self.parts, added) if self.parts else ())

    def p_below(self, null: float) -> float:
        return replace(self, difference=-self.difference).p_above(-null)

    def p_value(self) -> float:
        return min(2 * self.p_above(0), 2 * self.p_below(0), 1)

    def p_equivalence(self, margin: float) -> float:
        return max(self.p_above(-margin), self.p_below(margin))


def over_seeds(per_seed: ArrayLike, *parts: Spread) -> Average:
    """The mean over seeds. Its variance is that of the seeds' values over their number.

    `parts` are added to it. They come from images that every seed shares, so more seeds do not
    shrink them.
    """
    values = np.asarray(per_seed, float)
    if len(values) > 1:
        parts += (Spread(float(values.var(ddof=1)) / len(values), len(values) - 1),)
    return Average(float(values.mean()), parts)


def mean_of(values: Floats) -> Average:
    """The mean of an (images, seeds) table. With one seed, this is the paired t-test."""
    return over_seeds(values.mean(axis=0), _of_images(values)) if len(values) else Average()


def gap_between(one: Floats, other: Floats) -> Average:
    """The difference of two such means. With one seed, this is Welch's test."""
    if not len(one) or not len(other):
        return Average()
    return over_seeds(one.mean(axis=0) - other.mean(axis=0), _of_images(one), _of_images(other))


def _of_images(values: Floats) -> Spread:
    count = len(values)
    variance = float(values.mean(axis=1).var(ddof=1)) / count if count > 1 else math.nan
    return Spread(variance, count - 1)
