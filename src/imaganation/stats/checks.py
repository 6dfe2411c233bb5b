"""Checks of what an estimate assumes: labels drawn at random, and a labeller that reads samples."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from imaganation.config.scales import Scale
from imaganation.stats.corrections import Errors
from imaganation.stats.means import Average
from imaganation.stats.observations import FAILED, UNLABELLED, Codes, Labelling, Observations, Rows
from imaganation.stats.shift import Spread
from imaganation.stats.strata import MOST_UNRATED, PICKED_ALPHA, p_unrelated, unrated_part
from imaganation.votes import LEVELS

WHOLE, DESIGN, TESTED, ASSUMED, PICKED = "every image", "the design", "tested", "assumed", "picked"
STRATA = "strata"
# From the surest to the least sure.
DRAWS = [WHOLE, DESIGN, STRATA, TESTED, ASSUMED, PICKED]
# Labels of at least this part of a set stand even if they are not random, and the rest are bounded.
MOSTLY = 0.75
MISFIT_ALPHA = 0.05
# The part of the samples that no mixture explains, past which the band is widest.
FAR = 0.25
# Real classes are apart if less of each than this lies within two levels of the threshold.
APART = 0.1
# Below this Youden's J, a correction would more than double whatever the controls get wrong.
LEAST_YOUDEN = 0.5
# On a scale: the part of a set at each end by which a drift is judged, and how much further the
# middle may have drifted than the end that moved least.
END, FURTHER = 0.2, 1.5


class Fit(NamedTuple):
    holds: bool
    between: float
    unexplained: float


def random_part(
    seen: Observations, panel: Labelling, rows: Rows, least: int
) -> tuple[Labelling, str]:
    """The panel's labels that may stand for all these rows, and how that is known."""
    # A repeat of a rated image has its label, whether or not it was drawn.
    rated, drawn = panel.codes[rows] != UNLABELLED, seen.column("in_design")[rows].astype(bool)
    if rated.all():
        return panel, WHOLE
    if panel.strata is not None:
        return panel, STRATA if unrated_part(seen.strata(panel, rows)) <= MOST_UNRATED else PICKED
    if (rated == drawn).all():
        return panel, DESIGN
    others = [
        one.codes[rows]
        for one in seen.labellings.values()
        if one.source != panel.source and (one.codes[rows] != UNLABELLED).mean() >= 0.9
    ]
    if not others:
        return panel, ASSUMED
    labelled, prompts = others[0] != UNLABELLED, seen.column("prompt")[rows].astype(str)
    alike = p_unrelated(others[0][labelled], rated[labelled]), p_unrelated(prompts, rated)
    if min(alike) >= PICKED_ALPHA:
        return panel, TESTED
    codes = panel.codes.copy()
    if drawn.sum() < least or not rated[drawn].all():
        if rated.mean() < MOSTLY:
            return panel, PICKED
        codes[rows[~rated]] = FAILED
        return replace(panel, codes=codes), WHOLE
    codes[rows[~drawn]] = UNLABELLED
    return replace(panel, codes=codes), DESIGN


def at_threshold(labelling: Labelling, rows: Rows, code: int, level: int) -> Codes:
    """The machine's labels if it gave the class to just the images that reach `level`."""
    assert labelling.levels is not None
    codes, others = labelling.codes[rows], labelling.levels[rows].astype(int)
    reach = others[:, code] >= level
    others[:, code] = -LEVELS - 1
    moved = np.where(reach, code, np.where(codes == code, others.argmax(axis=1), codes))
    return np.where(codes >= 0, moved, codes).astype(np.int8)


def drift(
    scale: Scale, machine: Labelling, base: Rows, samples: Rows, blurred: Rows
) -> tuple[float, float]:
    """The least and the most by which a machine's numbers for the samples may be too high.

    Another light or colour cast moves the numbers of a whole set, and so both of its ends. A change
    in the shares mostly moves one end. So whatever both ends have moved by may be the labeller's
    doing, as may what blurring the real pictures does to their mean.
    """
    assert machine.numbers is not None
    sets = (machine.numbers[rows] for rows in (base, samples, blurred))
    before, after, soft = (np.sort(numbers[~np.isnan(numbers)]) for numbers in sets)
    moves = [0.0]
    if len(before) and len(after):
        ends = [
            [numbers[: math.ceil(END * len(numbers))].mean() for numbers in (own, own[::-1])]
            for own in (before, after)
        ]
        moves.append(FURTHER * float(np.median([0, *np.subtract(ends[1], ends[0])])))
    if len(before) and len(soft):
        moves.append(float(soft.mean() - before.mean()))
    return min(moves) - scale.slack, max(moves) + scale.slack


def without_drift(scale: Scale, machine: Labelling, rows: Rows, by: float) -> Codes:
    """The machine's bands if its numbers are too high by this much."""
    assert machine.numbers is not None
    codes = machine.codes[rows]
    moved = np.digitize(machine.numbers[rows] - by, scale.cuts)
    return np.where(codes >= 0, moved, codes).astype(np.int8)


def band(fit: Fit | None) -> int:
    """How many levels either way the threshold on samples must be free to move.

    If only the shares changed, the samples' scores are a mixture of each real class's.
    Where no mixture fits, the scores have drifted, and by more the worse the fit is. Where the
    real classes run into each other, drifted scores fit a mixture too, so a fit proves little.
    """
    if not fit:
        return 2
    if fit.holds:
        return 1 if fit.between < APART else 2
    return 2 if fit.unexplained < FAR else 3


def mixture(
    seen: Observations, machine: Labelling, code: int, truth: Labelling, rows: Rows, samples: Rows
) -> Fit | None:
    """Fit the samples' scores as a mixture of those of these rows, inside and outside the class.

    The test is Pearson's on the histograms of the scores, at the best mixture, with the two
    classes' own sampling error added. Repeats of a picture say no more about its score than one
    copy does, so each histogram has Kish's effective size.
    """
    assert machine.levels is not None
    known = truth.codes[rows]
    sets = [rows[known == code], rows[(known >= 0) & (known != code)], samples]
    sets = [own[machine.codes[own] >= 0] for own in sets]
    if not all(map(len, sets)):
        return None
    bins = ((machine.levels[own, code] + LEVELS) // 2 for own in sets)
    weights = [truth.weights[sets[0]], truth.weights[sets[1]], np.ones(len(sets[2]))]
    counts = np.array([np.bincount(*own, LEVELS) for own in zip(bins, weights, strict=True)])
    pictures = (np.unique(seen.images[own], return_inverse=True)[1] for own in sets)
    repeats = map(np.bincount, pictures, weights)
    sizes = np.array([own.sum() ** 2 / (own**2).sum() for own in repeats])
    inside, outside, found = counts / counts.sum(axis=1, keepdims=True)
    shares = np.linspace(0, 1, 101)[:, None]
    mixed = shares * inside + (1 - shares) * outside
    variance = 1 / sizes[2] + shares**2 / sizes[0] + (1 - shares) ** 2 / sizes[1]
    cells = (mixed + found) / 2 + 1 / sizes.sum()
    statistic = ((found - mixed) ** 2 / (cells * variance)).sum(axis=1).min()
    return Fit(
        holds=chdtrc(max(counts.any(axis=0).sum() - 2, 1), statistic) >= MISFIT_ALPHA,
        between=(inside + outside)[LEVELS // 2 - 1 : LEVELS // 2 + 1].sum() / 2,
        unexplained=np.abs(found - mixed).sum(axis=1).min() / 2,
    )


def failed_controls(errors: Errors, code: int, answer: str) -> str | None:
    """Why a labeller that errs so on the controls cannot be corrected, if it cannot."""
    rates = errors.rates[:, code]
    hits, false_hits = rates[code], np.delete(rates, code).max()
    if hits - false_hits >= LEAST_YOUDEN:
        return None
    return (
        "on controls of known class, the labeller is too unreliable: it gives the answer "
        f"“{answer}” to {hits:.0%} of the pictures that have it, and wrongly to {false_hits:.0%} "
        "of another class"
    )


@dataclass(frozen=True)
class Blur:
    """A class's share among real faces, sharp and then blurred as much as a generator's samples."""

    images: int
    before: float
    change: Average

    @classmethod
    def of(cls, labelling: Labelling, rows: Rows, code: int) -> "Blur | None":
        """Each blurred face is paired with its original. The variance is by the delta method."""
        if labelling.originals is None:
            return None
        rows = rows[
            (labelling.codes[rows] != UNLABELLED) & (labelling.originals[rows] != UNLABELLED)
        ]
        sides = labelling.originals[rows], labelling.codes[rows]
        if not all((codes >= 0).any() for codes in sides):
            return None
        before, after = (float((codes == code).sum() / (codes >= 0).sum()) for codes in sides)
        sharp, blurred = (
            ((codes == code) - share * (codes >= 0)) / (codes >= 0).mean()
            for codes, share in zip(sides, (before, after), strict=True)
        )
        # One imagined change each way (Bonett and Price 2012) keeps the width above zero.
        variance = float(np.var(blurred - sharp) / len(rows) + 2 / len(rows) ** 2)
        return cls(int((sides[1] >= 0).sum()), before, Average(after - before, (Spread(variance),)))

    def less(self, other: "Blur") -> "Blur":
        gap = self.change.difference - other.change.difference
        return replace(self, change=Average(gap, (*self.change.parts, *other.change.parts)))

    def could_explain(
        self, difference: float, ends: tuple[float, float], youden: float, alpha: float
    ) -> bool:
        """Whether its own interval reaches a shift, or the shift fades once blur is taken off."""
        # From here on, positive is the direction in which the generator moved the share.
        sign = math.copysign(1, difference)
        size, least = abs(difference), min(sign * end for end in ends)
        own = (self.change.difference, *self.change.interval(alpha))
        blur_least, blur_size, blur_most = sorted(sign * end / youden for end in own)
        fades = size - blur_size <= math.hypot(size - least, blur_most - blur_size)
        return bool(blur_most >= size or (blur_least > 0 and fades))
