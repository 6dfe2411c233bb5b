"""From a labeller's raw scores to answers, and to coarse levels that say how clear each one is."""

import numpy as np
from numpy.typing import NDArray

from imaganation.votes import LEVELS

Scores = NDArray[np.float64]


def standardised(
    scores: Scores, known: NDArray[np.int_], least: int, fixed_gap: float | None = None
) -> Scores:
    """Each answer's lead over the next best, scaled so that its class has a mean of ½, others −½.

    `scores` has a column for each answer. `known` is the true answer's column for the images that
    set the scale, −1 for those whose answer is unknown, and −2 for images that set nothing. An
    answer with fewer than `least` known images on either side keeps the labeller's own threshold.
    With `fixed_gap` between the classes, every answer does.
    """
    found = np.full(scores.shape, -np.inf)
    for code in np.flatnonzero(np.isfinite(scores).all(axis=0)):
        lead = scores[:, code] - np.delete(scores, code, axis=1).max(axis=1)
        inside, outside = lead[known == code], lead[(known >= 0) & (known != code)]
        if fixed_gap:
            middle, gap = 0, fixed_gap
        elif min(len(inside), len(outside)) >= least and inside.mean() > outside.mean():
            middle, gap = (inside.mean() + outside.mean()) / 2, inside.mean() - outside.mean()
        else:
            middle, gap = 0, 2 * np.abs(lead[known >= -1]).sum() / max((known >= -1).sum(), 1)
        found[:, code] = (lead - middle) / (gap or 1)
    return found


def levels_of(scores: Scores) -> NDArray[np.int8]:
    """Level 0 is the first above the threshold. A finer measure would identify the picture."""
    return np.floor(scores * LEVELS).clip(-LEVELS, LEVELS - 1).astype(np.int8)
