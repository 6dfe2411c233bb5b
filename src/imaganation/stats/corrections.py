"""Shares corrected for a machine labeller's errors."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from imaganation.stats.means import Floats
from imaganation.stats.observations import UNLABELLED, Codes
from imaganation.stats.shift import Mean, Share, Shift, critical_value, share_of
from imaganation.stats.strata import effective


def count_definite(codes: Codes, code: int) -> tuple[int, int]:
    return int((codes == code).sum()), int((codes >= 0).sum())


def weighted_count(codes: Codes, code: int, weights: Floats | None) -> tuple[float, float]:
    """The same, as effective counts."""
    if weights is None:
        return count_definite(codes, code)
    each = effective(weights[codes >= 0])
    return float(each[codes[codes >= 0] == code].sum()), float(each.sum())


def prediction_powered(truth: Codes, machine: Codes, code: int) -> Share:
    """A class's share of definite answers, by PPI++ (Angelopoulos, Duchi and Zrnic 2023).

    A prediction-powered mean is the mean of the true labels, plus a weight times the machine's mean
    on the other images less its mean on the labelled ones. The weight, from 0 to 1, is that which
    makes the variance least. The share is the ratio of two such means, for the class and for any
    definite answer, with its variance by the delta method.

    `truth` must cover a random part of the images, and `machine` must not have been fitted on
    the label of an image that it predicts.
    """
    known, predicted = truth != UNLABELLED, machine != UNLABELLED
    rest, both = ~known & predicted, predicted[known]
    plain = share_of(count_definite(truth, code))
    if not rest.any() or both.sum() < 2:
        return plain
    # Rows of (is the class, is definite).
    true, paired, unpaired = (
        np.stack([codes == code, codes >= 0], axis=1).astype(float)
        for codes in (truth[known], machine[known], machine[rest])
    )
    few, checked, many = len(true), int(both.sum()), len(unpaired)

    centre = np.array([1, -plain.value])
    covariance = np.cov(true[both] @ centre, paired[both] @ centre, ddof=0)[0, 1]
    spread = np.var(np.concatenate([paired[both], unpaired]) @ centre, ddof=1)
    weight = covariance / ((few / checked + few / many) * spread) if spread > 1e-12 else 0
    weight = float(np.clip(weight, 0, checked / few))

    # A machine that labelled only some of the checked images is held to the truth on those.
    level = paired[both].mean(axis=0)
    paired = level + (paired - level) * both[:, None] * (few / checked)
    rectifier = true - weight * paired
    members, definite = weight * unpaired.mean(axis=0) + rectifier.mean(axis=0)
    if definite <= 0:
        return plain
    value = float(np.clip(members / definite, 0, 1))
    centre = np.array([1, -value])
    variance = np.var(rectifier @ centre) / few + np.var(weight * unpaired @ centre) / many
    # One imagined disagreement each way (Bonett and Price 2012): a labeller that happens to agree
    # on every checked image is not thereby perfect.
    variance = (variance + 2 * (weight / checked) ** 2) / definite**2
    size = value * (1 - value) / variance if variance > 0 else 0
    return Share(value, max(float(size), plain.size))


@dataclass(frozen=True)
class Confusion:
    """A labeller's sensitivity and false positive rate for one class, on real faces."""

    hits: Share
    false_hits: Share

    @classmethod
    def of(
        cls, truth: Codes, machine: Codes, code: int, least: int, weights: Floats | None = None
    ) -> "Confusion | None":
        """None unless at least `least` images of each kind have both labels."""
        hits, false_hits = (
            weighted_count(machine[own], code, None if weights is None else weights[own])
            for own in (truth == code, (truth >= 0) & (truth != code))
        )
        if min(hits[1], false_hits[1]) < least:
            return None
        return cls(share_of(hits), share_of(false_hits))

    @property
    def youden(self) -> float:
        return self.hits.value - self.false_hits.value

    @property
    def youden_variance(self) -> float:
        return self.hits.variance + self.false_hits.variance

    @property
    def informative(self) -> bool:
        """Clearly better than chance. Otherwise dividing by Youden's J gives noise."""
        return self.youden > 3 * math.sqrt(self.youden_variance)

    def can_correct(self, counted_in_real: float) -> bool:
        return self.informative and 0 < self.share(counted_in_real) < 1

    def share(self, counted: float) -> float:
        """Rogan and Gladen's (1978) estimate: the count less the false positive rate, over J."""
        return _clipped((counted - self.false_hits.value) / self.youden)

    def interval(self, counted: Mean, alpha: float) -> tuple[float, float]:
        """The counted share's interval, widened by the sampling error of the two rates."""
        value = counted.share.value
        low, high = counted.interval(alpha)
        share, normal = self.share(value), critical_value(math.inf, alpha / 2)
        hits, false_hits = self.hits.half_widths(normal), self.false_hits.half_widths(normal)
        below = math.hypot(value - low, share * hits[1], (1 - share) * false_hits[1])
        above = math.hypot(high - value, share * hits[0], (1 - share) * false_hits[0])
        return _clipped(share - below / self.youden), _clipped(share + above / self.youden)

    def shift(self, counted: Shift) -> Shift:
        rates = self.youden, self.youden_variance, self.false_hits.value
        return Shift(counted.real, counted.generated, counted.raters, *rates)

    def exact(self, counted: Share) -> Share:
        """The counted share of a whole population, whose only variance is that of the two rates."""
        share = self.share(counted.value)
        variance = share**2 * self.hits.variance + (1 - share) ** 2 * self.false_hits.variance
        return Share(counted.value, max(counted.variance / variance, 1) * counted.size)


@dataclass(frozen=True, eq=False)
class Errors:
    """A labeller's whole confusion matrix: a row of counts for each true class.

    With over two classes, how often one is named falsely depends on the shares of all the others.
    A class with fewer than `least` images is taken to be labelled rightly.
    """

    counts: Floats
    least: int

    @classmethod
    def of(
        cls, truth: Codes, machine: Codes, classes: int, least: int, weights: Floats
    ) -> "Errors":
        rows = ((truth == code) & (machine >= 0) for code in range(classes))
        counts = [np.bincount(machine[own], effective(weights[own]), classes) for own in rows]
        return cls(np.array(counts, float), least)

    @cached_property
    def known(self) -> NDArray[np.bool_]:
        return self.counts.sum(axis=1) >= self.least

    def over(self, other: "Errors") -> "Errors":
        """These rows, and `other`'s for the classes that these lack."""
        return Errors(np.where(self.known[:, None], self.counts, other.counts), self.least)

    @cached_property
    def rates(self) -> NDArray[np.float64]:
        counts = np.where(self.known[:, None], self.counts, np.eye(len(self.counts)))
        return counts / counts.sum(axis=1, keepdims=True)

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """What an image with each label (row) adds to each true share (column)."""
        return np.linalg.pinv(self.rates).astype(float)

    def shares(self, counts: NDArray[np.int64]) -> NDArray[np.float64]:
        """The true shares that these counts of each label imply."""
        return np.asarray(counts @ self.weights / counts.sum())

    def share(self, counts: NDArray[np.int64], code: int, scale: Confusion | None) -> Share:
        """The class's corrected share, as a labeller that errs as `scale` does would count it.

        Its effective size is that of a plain count with the same variance, down to a tenth.
        """
        offset, youden = (scale.false_hits.value, scale.youden) if scale else (0, 1)
        each, total = offset + youden * self.weights[:, code], int(counts.sum())
        mean = float(counts @ each / total)
        value, spread = _clipped(mean), float(counts @ (each - mean) ** 2 / total)
        ratio = value * (1 - value) / spread if spread > 1e-12 else 1
        return Share(value, total * min(max(round(ratio, 12), 0.1), 1))

    def variance(self, shares: NDArray[np.float64], code: int) -> float:
        """What the matrix's own sampling error adds to the class's share, at these true shares."""
        smooth = self.counts + 1 / len(self.counts)
        sizes = smooth.sum(axis=1)
        rates, each = smooth / sizes[:, None], self.weights[:, code]
        spread = rates @ each**2 - (rates @ each) ** 2
        return float((shares**2 * spread / sizes)[self.known].sum())


def _clipped(share: float) -> float:
    return min(max(share, 0), 1)
