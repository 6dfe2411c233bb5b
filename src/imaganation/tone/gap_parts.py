"""Why darker faces changed more than lighter ones: three causes that look alike.

The gap between the groups' mean changes is split, in this order, into

- `picture`: what one tone curve, applied to every pixel of every picture, accounts for;
- `pull`: what it would add if every face moved the same share of the way to one tone, a share
  that is estimated on the lighter faces alone;
- `rest`: what only the darker faces got.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from imaganation.stats.means import Average, over_seeds
from imaganation.stats.shift import Spread
from imaganation.tone.colour import Floats
from imaganation.tone.pairs import LEVELS

RESAMPLES = 400
PARTS = ("gap: picture", "gap: pull", "gap: rest", "gap: rest, picture ignored", "pull share")


@dataclass(frozen=True)
class Changes:
    """Arrays with a row per face. The seeds are the second axis."""

    start: Floats
    level: Floats
    """Lightness again, from a measurement that shares no error with `change`."""
    change: Floats
    curves: Floats
    """The change around each face at each of `LEVELS`, on a third axis."""

    def take(self, rows: NDArray[np.integer]) -> "Changes":
        return Changes(self.start[rows], self.level[rows], self.change[rows], self.curves[rows])

    def from_picture(self) -> Floats:
        """The change that each face would have had, treated like the rest of the pictures."""
        expected = np.zeros_like(self.change)
        counts = np.isfinite(self.curves).sum(axis=0)
        totals = np.nansum(self.curves, axis=0)
        for seed, seen in enumerate(counts > 0):
            if seen.any():
                curve = totals[seed, seen] / counts[seed, seen]
                expected[:, seed] = np.interp(self.start, np.array(LEVELS)[seen], curve)
        return expected


def split_gap(darker: Changes, lighter: Changes, *, toward_own_mean: bool) -> dict[str, Average]:
    """Each of `PARTS`, with an interval from resampling the faces within each group."""
    both = Changes(
        *(np.concatenate([vars(darker)[name], vars(lighter)[name]]) for name in vars(darker))
    )
    count, total = len(darker.start), len(both.start)
    rng = np.random.default_rng(0)
    resampled = []
    for _ in range(RESAMPLES):
        rows = np.r_[rng.integers(count, size=count), rng.integers(count, total, total - count)]
        resampled.append(_parts(both.take(rows), count, toward_own_mean).mean(axis=1))
    smaller = min(count, total - count)
    variances = np.var(resampled, axis=0) * smaller / (smaller - 1)
    found = _parts(both, count, toward_own_mean)
    return {
        name: over_seeds(per_seed, Spread(float(variance), smaller - 1))
        for name, per_seed, variance in zip(PARTS, found, variances, strict=True)
    }


def _parts(faces: Changes, darker: int, toward_own_mean: bool) -> Floats:
    """A (parts, seeds) table. The first `darker` rows of `faces` are the darker group."""

    def gap(values: Floats) -> Floats:
        return values[:darker].mean(axis=0) - values[darker:].mean(axis=0)

    # With no target, a pull is toward the faces' own mean and has to darken the lighter ones.
    # A target's pull is a line with any intercept, as the whole picture may have shifted too.
    around = slice(None) if toward_own_mean else slice(darker, None)
    instrument = (faces.level - faces.level[around].mean())[darker:]
    spread = instrument @ (faces.start - faces.start[around].mean())[darker:]

    def pull_share(values: Floats) -> Floats:
        # An instrumental-variable slope, since `start` shares its error with the change.
        return -(instrument @ values[darker:]) / (spread if spread > 0 else np.inf)

    picture = faces.from_picture()
    beyond = faces.change - picture
    apart = -gap(faces.start)
    share = pull_share(beyond)
    ignoring_picture = gap(faces.change) - pull_share(faces.change) * apart
    return np.array(
        [gap(picture), share * apart, gap(beyond) - share * apart, ignoring_picture, share]
    )
