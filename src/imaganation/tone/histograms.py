"""A set's tones as histograms, from which nobody can pick out the face that they have measured.

Sets are compared by these alone, so a bundle can recompute the comparison without a row per face.
"""

import numpy as np
import pandas as pd

from imaganation.tone.colour import Floats

# The width of a bin, in L* or degrees. Each is near the error of a single measurement.
WIDTHS = {"lightness": 0.5, "hue": 1.0, "ita": 2.0}


def as_histograms(tones: pd.DataFrame) -> pd.DataFrame:
    """Round each quantity to its bin and sort it on its own, so that a row is no longer a face."""
    kinds = [name for name in ("found", "status") if name in tones]
    table = tones[kinds].sort_values(kinds, ignore_index=True)
    binned = tones.assign(**{n: (tones[n] / width).round() * width for n, width in WIDTHS.items()})
    for name in [*WIDTHS, "shade"]:
        table[name] = binned.sort_values([*kinds, name])[name].reset_index(drop=True)
    return table


def values_of(tones: pd.DataFrame, quantity: str) -> Floats:
    """The measured values, spread evenly within each bin, as for quantiles of grouped data."""
    width = WIDTHS[quantity]
    bins = np.sort((tones[quantity].dropna().to_numpy() / width).round())
    _, first, counts = np.unique(bins, return_index=True, return_counts=True)
    rank = np.arange(len(bins)) - np.repeat(first, counts)
    return np.asarray((bins + (rank + 0.5) / np.repeat(counts, counts) - 0.5) * width)
