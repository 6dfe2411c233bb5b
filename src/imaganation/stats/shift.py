"""The shift in a share from the real set to a generator, with the seed as the unit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, variance
from typing import NamedTuple

from scipy.optimize import brentq
from scipy.special import bdtr, bdtrc, ndtri, stdtr, stdtrit

# Further out than this, a p-value is reported as the tail at this point.
MAX_CRITICAL = 1e4
# Welch's degrees of freedom are too many when a few seeds agree by luck, and 95% intervals then
# cover 92%. So they are counted as if seeds explained at least this part of an image's variance.
SEED_CORRELATION = 0.005
# The size of a share that has no sampling error.
EXACT = 1e15


class Share(NamedTuple):
    """A share and its effective sample size, which for a plain count is the number of images."""

    value: float
    size: float

    def half_widths(self, critical: float) -> tuple[float, float]:
        """How far Wilson's (1927) score interval reaches below and above the share."""
        pull = critical**2 / self.size
        centre = (self.value + pull / 2) / (1 + pull)
        half = math.sqrt(pull * self.value * (1 - self.value) + pull**2 / 4) / (1 + pull)
        return max(self.value - centre + half, 0), max(centre + half - self.value, 0)

    def interval(self, alpha: float) -> tuple[float, float]:
        below, above = self.half_widths(-float(ndtri(alpha / 2)))
        return max(self.value - below, 0), min(self.value + above, 1)

    @property
    def variance(self) -> float:
        """The binomial variance, kept above zero as by Agresti and Coull (1998)."""
        value = (self.value * self.size + 2) / (self.size + 4)
        return value * (1 - value) / self.size


class Spread(NamedTuple):
    """A variance and the degrees of freedom with which it is known."""

    variance: float = 0.0
    df: float = math.inf


def share_of(count: tuple[float, float]) -> Share:
    return Share(count[0] / count[1], count[1])


def welch_df(*parts: Spread) -> float:
    """Satterthwaite's (1946) degrees of freedom for a sum of variances."""
    weight = sum(part.variance**2 / part.df for part in parts)
    return sum(part.variance for part in parts) ** 2 / weight if weight else math.inf


def critical_value(df: float, tail: float) -> float:
    return -float(stdtrit(df, tail))


@dataclass(frozen=True)
class Mean:
    """The mean share over seeds, with each seed weighing the same.

    Its variance is the larger of the binomial one and that seen between the seeds. `excess` is
    the amount by which the second exceeds the first.
    """

    share: Share
    seeds: int
    excess: float

    @classmethod
    def of(cls, seeds: Sequence[Share]) -> "Mean":
        count = len(seeds)
        values = [float(seed.value) for seed in seeds]
        share = Share(fmean(values), count**2 / sum(1 / seed.size for seed in seeds))
        between = variance(values) / count if count > 1 else 0
        return cls(share, count, max(between - share.value * (1 - share.value) / share.size, 0))

    @property
    def spread(self) -> Spread:
        """The variance by which the seeds weigh in the degrees of freedom."""
        least = SEED_CORRELATION * self.share.variance * self.share.size / self.seeds
        return Spread(self.share.variance + max(self.excess, least), self.seeds - 1 or math.inf)

    def half_widths(self, critical: float) -> tuple[float, float]:
        below, above = self.share.half_widths(critical)
        seeds = critical * math.sqrt(self.excess)
        return math.hypot(below, seeds), math.hypot(above, seeds)

    def interval(self, alpha: float) -> tuple[float, float]:
        below, above = self.half_widths(critical_value(self.spread.df, alpha / 2))
        return max(self.share.value - below, 0), min(self.share.value + above, 1)


@dataclass(frozen=True)
class Shift:
    """Generated minus real: Newcombe's (1998) square-and-add interval at Welch's critical value.

    Each end lies as far from the difference as the root of the sum of squares of the two shares'
    Wilson half-widths, and of t times the standard errors from seeds and from `raters`.

    The shares are as a labeller counts them. `youden` is its Youden's J, sensitivity plus
    specificity less one, by which a counted difference is divided to give the true one. `offset`
    is its false positive rate.
    """

    real: Share
    generated: Mean
    raters: Spread = Spread()  # noqa: RUF009 (a tuple)
    youden: float = 1.0
    youden_variance: float = 0.0
    offset: float = 0.0

    @property
    def difference(self) -> float:
        return min(max(self._counted / self.youden, -1), 1)

    @cached_property
    def df(self) -> float:
        return welch_df(Spread(self.real.variance), self.generated.spread, self.raters)

    def interval(self, alpha: float) -> tuple[float, float]:
        below, above = self._half_widths(critical_value(self.df, alpha / 2))
        spread = ndtri(alpha / 2) ** 2 * self.youden_variance
        least, most = self._room(alpha)
        low, high = (min(max(self._limit(half, spread), least), most) for half in (-below, above))
        return float(low), float(high)

    def _room(self, alpha: float) -> tuple[float, float]:
        """A share can lose no more than it has, and gain no more than it lacks."""
        least, most = (
            min(max((end - self.offset) / self.youden, 0), 1) for end in self.real.interval(alpha)
        )
        return -most, 1 - least

    def p_value(self) -> float:
        """Two-sided: the smallest alpha at which the interval leaves out zero."""
        return min(2 * self._tail(0), 1)

    def p_equivalence(self, margin: float) -> float:
        """Two one-sided tests (Schuirmann 1987) that the shift lies within the margin."""
        if abs(self.difference) < margin:
            return max(self._tail(-margin), self._tail(margin))
        return 1 - self._tail(math.copysign(margin, self.difference))

    def exact_p(self) -> float:
        """Twice the smaller tail of Fisher's exact test, on the counts that the shares stand for.

        Against a share with no sampling error, that is the binomial test.
        """
        return _exact_p(self.generated.share, self.real)

    @property
    def _counted(self) -> float:
        return self.generated.share.value - self.real.value

    def _half_widths(self, critical: float) -> tuple[float, float]:
        real, generated = self.real.half_widths(critical), self.generated.half_widths(critical)
        raters = critical * math.sqrt(self.raters.variance)
        return math.hypot(generated[0], real[1], raters), math.hypot(generated[1], real[0], raters)

    def _limit(self, half_width: float, spread: float) -> float:
        """Fieller's (1954) limit for the counted shift over J. `spread` is z² × J's variance."""
        firm = self.youden**2 - spread
        if firm <= 0:
            return math.copysign(1, half_width)
        root = math.sqrt(firm * half_width**2 + spread * self._counted**2)
        return (self._counted * self.youden + math.copysign(root, half_width)) / firm

    def _tail(self, null: float) -> float:
        """The one-sided tail at which the interval just reaches `null`."""
        gap, df = null * self.youden - self._counted, self.df

        def overshoot(critical: float) -> float:
            normal = self.youden_variance and min(-ndtri(stdtr(df, -critical)), critical)
            youden = normal * null * math.sqrt(self.youden_variance)
            return math.hypot(self._half_widths(critical)[bool(gap > 0)], youden) - abs(gap)

        reached = overshoot(MAX_CRITICAL) > 0
        critical = brentq(overshoot, 0, MAX_CRITICAL) if reached else MAX_CRITICAL
        return float(stdtr(df, -critical)) if gap else 0.5


@dataclass(frozen=True, kw_only=True)
class Contrast(Shift):
    """This shift less an `other`. Unless their real sets are `apart`, the real share cancels."""

    other: Shift
    apart: bool

    @classmethod
    def of(cls, one: Shift, other: Shift, apart: bool) -> "Contrast":
        rates = one.youden, max(one.youden_variance, other.youden_variance), one.offset
        return cls(one.real, one.generated, one.raters, *rates, other=other, apart=apart)

    @cached_property
    def df(self) -> float:
        sides = self, self.other
        return welch_df(
            *(s.generated.spread for s in sides), *(s.raters for s in sides), self._reals
        )

    @property
    def _scale(self) -> float:
        return self.youden / self.other.youden

    @property
    def _reals(self) -> Spread:
        return Spread(self.apart * (self.real.variance + self._scale**2 * self.other.real.variance))

    @property
    def _counted(self) -> float:
        if self.apart:
            return super()._counted - self._scale * self.other._counted
        own, other = (s.generated.share.value - s.offset for s in (self, self.other))
        return own - self._scale * other

    def _half_widths(self, critical: float) -> tuple[float, float]:
        own, other = (side.generated.half_widths(critical) for side in (self, self.other))
        more = self.raters.variance + self.other.raters.variance + self._reals.variance
        below, above = (
            math.hypot(own[at], self._scale * other[1 - at], critical * math.sqrt(more))
            for at in (0, 1)
        )
        return below, above

    def _room(self, alpha: float) -> tuple[float, float]:
        return -1, 1

    def exact_p(self) -> float:
        comparable = not self.apart and (self.youden, self.offset) == (
            self.other.youden,
            self.other.offset,
        )
        return _exact_p(self.generated.share, self.other.generated.share) if comparable else 0.0


def _exact_p(one: Share, other: Share) -> float:
    size = max(round(one.size), 1)
    count = round(one.value * size)
    if other.size >= EXACT:
        tails = bdtr(count, size, other.value), bdtrc(count - 1, size, other.value)
    else:
        from scipy.stats import hypergeom

        others = max(round(other.size), 1)
        sizes = size + others, count + round(other.value * others), size
        tails = hypergeom.cdf(count, *sizes), hypergeom.sf(count - 1, *sizes)
    return min(2 * float(min(tails)), 1)
