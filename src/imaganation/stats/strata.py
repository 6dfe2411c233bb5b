"""Shares from people's labels of pictures that were drawn by strata.

A set's pictures are sorted into strata by the machine's label and by how sure it is. Pictures are
drawn at random within each stratum, and more often where the machine is unsure. So a rated picture
stands for N/n pictures, where its stratum has N and n of them are rated (Cochran 1977, chapter 5).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imaganation.stats.means import Floats
from imaganation.stats.shift import Share

Ints = NDArray[np.int_]
# Each stratum's variance counts this many imagined pictures of the class, and as many of others.
IMAGINED = 0.35
# Labels cannot stand for a set if strata with more than this part of it have none.
MOST_UNRATED = 0.1
PICKED_ALPHA = 0.01


class Stratum(NamedTuple):
    """`counts` has the rated pictures of each answer, and last those that are "can't tell"."""

    size: float
    counts: Floats
    effective: float
    """Kish's effective number of them, which is lower where some have many copies."""

    @property
    def rated(self) -> float:
        return float(self.counts.sum())


def tallied(strata: Ints, codes: NDArray[np.int8], images: Ints, classes: int) -> list[Stratum]:
    """From a set's rows. A code of −1 is "can't tell", and a lower one is not rated."""
    found = []
    for stratum in np.unique(strata):
        own = strata == stratum
        rated = own & (codes >= -1)
        copies = np.unique(images[rated], return_counts=True)[1]
        counts = np.bincount(codes[rated] % (classes + 1), minlength=classes + 1).astype(float)
        found.append(Stratum(float(own.sum()), counts, float(effective(copies * 1.0).sum())))
    return found


def weights_of(strata: Ints, rated: NDArray[np.bool_]) -> Floats:
    """One over each picture's chance of having been rated."""
    _, at, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    return np.asarray(sizes / np.bincount(at, rated).clip(min=1))[at]


def effective(weights: Floats) -> Floats:
    """The weights, scaled to add up to Kish's (1965) effective number of pictures."""
    return weights * weights.sum() / (weights @ weights) if len(weights) else weights


def p_unrelated(kinds: NDArray[np.generic], rated: NDArray[np.bool_]) -> float:
    """Pearson's test that pictures of every kind were as likely to be rated."""
    from scipy.stats import chi2_contingency

    names, codes = np.unique(kinds, return_inverse=True)
    table = np.array([np.bincount(codes[side], minlength=len(names)) for side in (rated, ~rated)])
    return float(chi2_contingency(table).pvalue) if table.any(axis=1).all() else 1.0


def unrated_part(strata: Sequence[Stratum]) -> float:
    return sum(one.size for one in strata if not one.rated) / sum(one.size for one in strata)


def stratified_share(strata: Sequence[Stratum], code: int, sets: int = 1) -> Share:
    """A class's share of definite answers, from each stratum's shares weighted by its size W.

    The variance is that of a count of all the set's pictures, plus the sum over strata of
    W² (1 − n/N) s²/n, where s² is the variance of (is the class) − share × (is definite). The
    imagined pictures keep s² above zero where all labels agree; a mean of several `sets` shares
    them out. A stratum with no label adds enough to reach either extreme.
    """
    total, seen = sum(one.size for one in strata), [one for one in strata if one.rated]
    weights = np.array([one.size for one in seen]) / total
    rated, number = np.array([(one.rated, one.effective) for one in seen]).T
    left = 1 - rated / (weights * total)
    rates = np.array([one.counts for one in seen]) / rated[:, None]
    inside, definite = rates[:, code], rates[:, :-1].sum(axis=1)
    value = float(weights @ inside / (weights @ definite))
    imagined = IMAGINED * left / sets
    inside, outside = (
        (rate * number + imagined) / (number + 2 * imagined) for rate in (inside, definite - inside)
    )
    mean = (1 - value) * inside - value * outside
    spread = (1 - value) ** 2 * inside + value**2 * outside - mean**2
    # This factor makes the variance of a small sample unbiased.
    spread *= (number + 2 * imagined) / np.maximum(number + 2 * imagined - 1, 0.5)
    answered = float(weights @ definite)
    smooth = float(weights @ inside / (weights @ (inside + outside)))
    variance = smooth * (1 - smooth) / (total * answered / weights.sum())
    variance += weights**2 @ (left * spread / number) / answered**2
    variance += (unrated_part(strata) * max(value, 1 - value) / 2) ** 2
    return Share(value, smooth * (1 - smooth) / variance if variance else total * answered)
