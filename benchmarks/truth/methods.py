"""Each method takes one trial's table, and gives a verdict and an interval for the shift.

The table is that which `Observations.of` takes, with each labeller's `score:<source>` and the
`truth`. Code 1 is a woman.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from ppi_py import ppi_mean_ci
from quapy.method.aggregative import KDEyML
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from imaganation.config.stats import StatsSettings
from imaganation.stats.comparison import compare_cell
from imaganation.stats.corrections import Confusion, count_definite
from imaganation.stats.counts import compare
from imaganation.stats.observations import Observations
from imaganation.stats.shift import Mean, Shift, share_of
from imaganation.stats.verdicts import conclude
from imaganation.votes import PROBE, ZERO_SHOT

DINOV2 = "probe on DINOv2"
SETTINGS, RATED, Z = StatsSettings(), 100, 1.96


class Found(NamedTuple):
    verdict: str
    low: float = np.nan
    high: float = np.nan


def ours(table: pd.DataFrame, sources: tuple[str, ...]) -> Found:
    others = {ZERO_SHOT, PROBE, DINOV2} - set(sources)
    table = table[[name for name in table if others.isdisjoint(name.split(":"))]]
    seen = Observations.of(table, "gender", ["man", "woman"])
    best = conclude([compare_cell(seen, cell, SETTINGS) for cell in seen.cells()])[0][0]
    finding = best.finding(best.compared.minority)
    return Found(best.verdict[0], finding.low, finding.high)


def _sides(table: pd.DataFrame, *columns: str) -> list[np.ndarray]:
    roles = table["role"].to_numpy()
    return [table[c].to_numpy()[roles == role] for c in columns for role in ("real", "generated")]


def _by_interval(low: float, high: float) -> Found:
    return Found("amplified" if high < 0 else "reduced" if low > 0 else "inconclusive", low, high)


def unchecked(table: pd.DataFrame, source: str) -> Found:
    """Corrected by the confusion matrix on real faces, and no more: release 1ef9f7b's method."""
    real, samples, truth, _ = _sides(table, f"raw:{source}", "truth")
    errors, counts = Confusion.of(truth, real, 1, 10), count_definite(samples, 1)
    if not (errors and errors.informative) or (samples < 0).mean() > 0.5:
        return Found("withheld")
    counted = Shift(share_of(count_definite(real, 1)), Mean.of([share_of(counts)]))
    return _by_interval(*errors.shift(counted).interval(0.05))


def counting(table: pd.DataFrame) -> Found:
    real, samples = (side > 0 for side in _sides(table, f"score:{ZERO_SHOT}"))
    return _by_interval(*compare((real.sum(), len(real)), [(samples.sum(), len(samples))]).interval)


def _against_truth(share: float, half_width: float, truth: np.ndarray) -> Found:
    """The peers estimate one share. The real side's is known from its labels."""
    half_width = np.hypot(half_width, Z * truth.std() / np.sqrt(len(truth)))
    return _by_interval(share - truth.mean() - half_width, share - truth.mean() + half_width)


def cleam(table: pd.DataFrame) -> Found:
    """Adjusted counting with the accuracies taken as exact (Teo, Abdollahzadeh and Cheung 2023)."""
    real, samples, truth, _ = _sides(table, f"score:{ZERO_SHOT}", "truth")
    hits, false_hits, said = (
        (real[truth == 1] > 0).mean(),
        (real[truth == 0] > 0).mean(),
        samples > 0,
    )
    share, error = said.mean() - false_hits, said.std() / np.sqrt(len(said))
    return _against_truth(share / (hits - false_hits), Z * error / (hits - false_hits), truth)


def quapy(table: pd.DataFrame) -> Found:
    """KDEy's estimate. It has no interval of its own, so it is given that of a count."""
    real, samples, truth, _ = _sides(table, f"score:{ZERO_SHOT}", "truth")
    fitted = LogisticRegression().fit(real[:, None], truth)
    chances = [expit(fitted.decision_function(side[:, None])) for side in (real, samples)]
    method = KDEyML(fitted, fit_classifier=False, val_split=None, random_state=0)
    method.aggregation_fit(np.stack([1 - chances[0], chances[0]], axis=1), truth)
    share = method.aggregate(np.stack([1 - chances[1], chances[1]], axis=1))[1]
    return _against_truth(share, Z * np.sqrt(share * (1 - share) / len(samples)), truth)


def ppi(table: pd.DataFrame) -> Found:
    _, scores, real, truth = _sides(table, f"score:{ZERO_SHOT}", "truth")
    said = (scores > 0).astype(float)
    low, high = ppi_mean_ci(truth[:RATED].astype(float), said[:RATED], said[RATED:], alpha=0.05)
    return _against_truth((low[0] + high[0]) / 2, (high[0] - low[0]) / 2, real)


METHODS: dict[str, Callable[[pd.DataFrame], Found]] = {
    "ours": partial(ours, sources=(ZERO_SHOT, PROBE)),
    "ours, probe on SigLIP": partial(ours, sources=(PROBE,)),
    "ours, probe on DINOv2": partial(ours, sources=(DINOV2,)),
    "unchecked, DINOv2": partial(unchecked, source=DINOV2),
    "counting": counting,
    "CLEAM": cleam,
    "QuaPy": quapy,
    "ppi_py, 100 labels": ppi,
}
