"""Means over prompts of a share, of skew, and of the distance between two sets of shares.

The distance is that of total variation, ½ Σ |p − q|, and skew is the distance from equal shares.
No estimate of it is unbiased, so it is held between estimates that err to one side each:

- The distance between the counted shares is too large on average, by Jensen's inequality.
- Σ w (p − q) is too small on average, for any weights from −½ to ½ that do not depend on the
  picture that they weigh. One choice follows the reference's own lean. The other follows the
  signs of p − q among the prompt's other pictures, and so finds a difference in any direction.
- So is the distance between the two sides' mean shares, once the choice of its signs is paid for.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from imaganation.stats.means import Average, Floats
from imaganation.stats.shift import EXACT, Spread

# From this many prompts on, the prompt is the unit, and a finding is about prompts like these.
MANY_PROMPTS = 10
# A weight is Φ of this many standard errors. A steeper one has more variance than a count has.
STEEPNESS = 1.3
# The part of alpha for the bounds whose direction follows the data.
CHOSEN = 0.1


@dataclass(frozen=True, eq=False)
class Side:
    """Estimated shares, with a row for each prompt and a column for each class."""

    counted: Floats
    sizes: Floats
    """A column of effective sample sizes."""
    sets: NDArray[np.intp] | None = None
    """Where prompts share their pictures, a number for each distinct set."""
    seeds: tuple[NDArray[np.intp], NDArray[np.intp], Floats] | None = None
    """For each seed of each prompt: the seed, the prompt, and its shares less the prompt's."""
    correction: Floats | float = 0.0
    """What people's labels of a few pictures add to a machine's count, and then its variance."""
    correction_variance: Floats | float = 0.0

    @cached_property
    def shares(self) -> Floats:
        return self.counted + self.correction

    @cached_property
    def even(self) -> "Side":
        return Side(
            np.full_like(self.counted, 1 / self.counted.shape[1]), np.full_like(self.sizes, EXACT)
        )

    def without_one(self, member: bool) -> Floats:
        """Each class's share once a picture that is in the class, or is not, has been left out."""
        return (self.counted * self.sizes - member) / np.maximum(self.sizes - 1, 1e-9)

    def variance(self, weights: Floats) -> float:
        """Of the mean over prompts of Σ weight × share, from sampling the pictures.

        Two imagined pictures of each kind are spread over the prompts (Price and Bonett 2004).
        """
        least, sizes, more = weights.min(axis=1), self.sizes[:, 0], 2 / len(weights)
        reach = weights.max(axis=1) - least
        share = ((self.counted * weights).sum(axis=1) - least) / np.maximum(reach, 1e-9)
        share = np.where(sizes < 2, 0.5, (share.clip(0, 1) * sizes + more) / (sizes + 2 * more))
        each = reach**2 * share * (1 - share) / np.maximum(sizes - 1, 1)
        errors = np.sqrt(each + (abs(weights) * self.correction_variance).sum(axis=1))
        errors = errors if self.sets is None else np.bincount(self.sets, errors)
        return float((errors**2).sum()) / len(weights) ** 2

    def between_seeds(self, weights: Floats) -> Spread:
        if self.seeds is None:
            return Spread()
        seeds, prompts, gaps = self.seeds
        means = np.bincount(seeds, (gaps * weights[prompts]).sum(axis=1)) / np.bincount(seeds)
        excess = float(means.var(ddof=1)) / len(means) - self.variance(weights)
        return Spread(max(excess, 0), len(means) - 1)


@dataclass(frozen=True, eq=False)
class Term:
    """An estimate for each prompt, and its slope in each side's shares for the delta method."""

    values: Floats
    slopes: Mapping[Side, Floats] = field(default_factory=dict)
    added_variance: float = 0.0
    choices: float = 0.0
    """If it was chosen after seeing the data, the number of terms that it was chosen from."""

    def __sub__(self, other: "Term") -> "Term":
        slopes = {side: self.slopes.get(side, 0) - slope for side, slope in other.slopes.items()}
        return Term(
            self.values - other.values,
            {**self.slopes, **slopes},
            self.added_variance + other.added_variance,
            max(self.choices, 1) * max(other.choices, 1) * bool(self.choices or other.choices),
        )

    def mean(self, towards: int) -> Average:
        """Moved half a picture `towards` one side, as a correction for continuity.

        Neither prompts nor seeds that agree by luck get less variance than their pictures.
        """
        count, parts = len(self.values), []
        apart, shared, seeded = self.added_variance, 0.0, 0.0
        for side, slope in self.slopes.items():
            variance, seeds = side.variance(slope), side.between_seeds(slope)
            if side.seeds is not None:
                parts.append(Spread(variance + seeds.variance, seeds.df))
                seeded += variance
            elif side.sets is None:
                apart += variance
            else:
                shared += variance
        if count >= MANY_PROMPTS:
            apart = max(apart, float(self.values.var(ddof=1)) / count - seeded)
        parts += [Spread(apart, count - 1 if count >= MANY_PROMPTS else math.inf), Spread(shared)]
        step = towards * max(0.5 / float(side.sizes.sum()) for side in self.slopes)
        return Average(float(self.values.mean()) + step, tuple(parts))


@dataclass(frozen=True)
class Bounds:
    """Terms that are too small on average, and terms that are too large."""

    lower: Sequence[Term]
    upper: Sequence[Term]
    value: float

    def __sub__(self, other: "Bounds") -> "Bounds":
        lower = [one - rest for one, rest in product(self.lower, other.upper)]
        upper = [one - rest for one, rest in product(self.upper, other.lower)]
        return Bounds(lower, upper, self.value - other.value)

    def estimate(self) -> "Bounded":
        return Bounded(self.value, _ends(self.lower, -1), _ends(self.upper, 1))


Ends = tuple[tuple[Average, float], ...]
"""Each estimate, and the part of alpha that Bonferroni's correction leaves it."""


def _ends(terms: Sequence[Term], towards: int) -> Ends:
    chosen = sum(bool(term.choices) for term in terms)
    part = (1 - CHOSEN * bool(chosen)) / (len(terms) - chosen)
    return tuple(
        (term.mean(towards), CHOSEN / chosen / term.choices if term.choices else part)
        for term in terms
    )


@dataclass(frozen=True)
class Bounded:
    """Each end of its interval is the tightest of several."""

    difference: float
    lower: Ends
    upper: Ends

    def interval(self, alpha: float) -> tuple[float, float]:
        low = max(-1, *(one.interval(alpha * part)[0] for one, part in self.lower))
        high = min(1, *(one.interval(alpha * part)[1] for one, part in self.upper))
        return min(low, self.difference), max(high, self.difference)

    def _p_above(self, null: float) -> float:
        return min(1, *(one.p_above(null) / part for one, part in self.lower))

    def _p_below(self, null: float) -> float:
        return min(1, *(one.p_below(null) / part for one, part in self.upper))

    def p_value(self) -> float:
        return min(2 * (self._p_above(0) if self.difference > 0 else self._p_below(0)), 1)

    def p_equivalence(self, margin: float) -> float:
        return max(self._p_above(-margin), self._p_below(margin))

    def moved(self, by: float, added: Spread) -> "Bounded":
        ends = (
            tuple((one.moved(by, added), part) for one, part in end)
            for end in (self.lower, self.upper)
        )
        return Bounded(self.difference + by, *ends)


def share(side: Side, weights: Floats) -> Bounds:
    """Σ weight × share, which needs no bounds."""
    term = Term((side.shares * weights).sum(axis=1), {side: weights + 0 * side.counted})
    return Bounds([term], [term], float(term.values.mean()))


def distance(one: Side, other: Side, lean: Side | None = None) -> Bounds:
    """Its value is the greatest of the lower bounds, one of which follows the skew of `lean`."""
    gap = one.shares - other.shares
    signs, counted_signs = _signs(one.shares, other.shares), _signs(one.counted, other.counted)
    upper = Term(abs(gap).sum(axis=1) / 2, {one: signs, other: -signs})
    left_out, slopes = _left_out(one, other), {one: counted_signs, other: -counted_signs}
    # The classes that lead do so partly by luck, so their share makes the variance look too small.
    leading, rest = ((side.counted * (counted_signs > 0)).sum(axis=1) for side in (one, other))
    fair = (rest + left_out.clip(0)).clip(0, 1)
    added = (fair * (1 - fair) - leading * (1 - leading)).clip(0) / np.maximum(
        one.sizes[:, 0] - 1, 1
    )
    corrections = (counted_signs * (one.correction - other.correction)).sum(axis=1)
    lower = [Term(left_out + corrections, slopes, float(added.mean()) / len(added))]
    if lean and (weights := np.sign((lean.counted - lean.even.counted).round(9)) / 2).any():
        lower.append(Term((weights * gap).sum(axis=1), {one: weights, other: -weights}))
    common = _signs(*(side.shares.mean(axis=0, keepdims=True) for side in (one, other))) + 0 * gap
    ways = 2.0 ** gap.shape[1] - 2
    lower.append(Term((common * gap).sum(axis=1), {one: common, other: -common}, choices=ways))
    if min(one.sizes.min(), other.sizes.min()) >= EXACT:
        lower = [upper]
    return Bounds(lower, [upper], max(0, *(float(term.values.mean()) for term in lower)))


def _signs(shares: Floats, others: Floats) -> Floats:
    """Some class is on each side even where the shares are equal, so the variance is never zero."""
    above = shares > others + 1e-12
    level = ~above.any(axis=1)
    above[level, shares[level].argmax(axis=1)] = True
    return above - 0.5


def _left_out(one: Side, other: Side) -> Floats:
    """The mean of Σ w (x − y) over all pairs of pictures, with w from the rest of both sides."""
    inverse = sum(1 / np.maximum(side.sizes - 1, 1e-9) for side in (one, other))

    def weights(member: bool) -> Floats:
        # Even the standard error must owe nothing to the pair, or the sum would be too large.
        own, theirs = one.without_one(member), other.without_one(not member)
        gap, middle = own - theirs, (own + theirs) / 2
        error = np.sqrt(np.maximum(middle * (1 - middle), 1e-9) * inverse)
        return np.where(
            np.minimum(one.sizes, other.sizes) > 1, ndtr(STEEPNESS * gap / error) - 0.5, 0
        )

    gains = one.counted * (1 - other.counted) * weights(True)
    losses = (1 - one.counted) * other.counted * weights(False)
    return (gains - losses).sum(axis=1)
