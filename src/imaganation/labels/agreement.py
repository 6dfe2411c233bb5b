"""How far raters agree with each other, and sources with each other.

`members` is the table of which image is in which set. Only real and generated sets count here.
"""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd

from imaganation.votes import PEOPLE, SIMULATED

# A set's number of raters is the most that this many of its images have.
ENOUGH_IMAGES = 10


def krippendorff_alpha(votes: pd.DataFrame) -> float:
    """Nominal alpha (Krippendorff 2011) from the columns `image` and `answer`.

    NaN if no image has two votes, or if only one answer was ever given.
    """
    counts = _counts(votes).to_numpy()
    counts = counts[counts.sum(axis=1) > 1]
    per_image, per_answer, total = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    expected = total**2 - (per_answer**2).sum()
    if not expected:
        return float("nan")
    observed = ((per_image**2 - (counts**2).sum(axis=1)) / (per_image - 1)).sum()
    return float(1 - (total - 1) * observed / expected)


def rater_agreement(votes: pd.DataFrame, members: pd.DataFrame) -> pd.DataFrame:
    """Krippendorff's alpha among the raters of each set. The real set's `seed` is missing."""
    keys = ["source", "question", "generator", "seed"]
    sets = _sets(members)[["image", "generator", "seed"]].drop_duplicates()
    rows = [
        (*key, cast["image"].nunique(), cast["rater"].nunique(), krippendorff_alpha(cast))
        for key, cast in _of_raters(votes).merge(sets).groupby(keys, dropna=False)
    ]
    table = pd.DataFrame(rows, columns=[*keys, "images", "raters", "alpha"])
    return table.astype({"seed": "Int64"})


def consensus_curves(votes: pd.DataFrame, members: pd.DataFrame) -> pd.DataFrame:
    """The share of each generator's images that have at least `k` of `raters` votes for `answer`.

    More raters reach any k more easily, so all sets are brought to one number of raters: the
    share is the exact mean over all ways to draw that many of an image's votes. Images with
    fewer votes are left out, as are sets with under half the raters of the best-rated one, which
    have calibration votes only.
    """
    rows = []
    for (source, question), cast in _of_raters(votes).groupby(["source", "question"]):
        from scipy.stats import hypergeom

        counts = _counts(cast)
        rated = _sets(members).merge(counts.sum(axis=1).rename("total").reset_index())
        levels = rated.groupby("generator")["total"].agg(lambda n: n.nlargest(ENOUGH_IMAGES).min())
        raters = levels[2 * levels >= levels.max()].min()
        for generator, images in rated[rated["total"] >= raters].groupby("generator"):
            if levels[generator] < raters:
                continue
            ks = np.arange(1, raters + 1)
            for answer in counts:
                pairs = np.column_stack([images["total"], counts.loc[images["image"], answer]])
                kinds, weights = np.unique(pairs, axis=0, return_counts=True)
                chance = hypergeom.sf(ks - 1, kinds[:, :1], kinds[:, 1:], raters)
                rows += [
                    (source, question, generator, answer, k, raters, len(images), share)
                    for k, share in zip(ks, weights @ chance / len(images), strict=True)
                ]
    columns = ["source", "question", "generator", "answer", "k", "raters", "images", "share"]
    return pd.DataFrame(rows, columns=columns)


def source_agreement(labels: pd.DataFrame, members: pd.DataFrame) -> pd.DataFrame:
    """For each two sources and each generator: the share of equal labels, and Cohen's kappa."""
    rows = []
    placed = labels.merge(_sets(members)[["image", "generator"]].drop_duplicates())
    for (question, generator), group in placed.groupby(["question", "generator"]):
        wide = group.pivot(index="image", columns="source", values="label")
        for source, other in combinations(sorted(wide.columns), 2):
            both = wide[[source, other]].dropna()
            if both.empty:
                continue
            same = (both[source] == both[other]).mean()
            from sklearn.metrics import cohen_kappa_score

            with warnings.catch_warnings(action="ignore"):  # One label throughout gives NaN.
                kappa = cohen_kappa_score(both[source], both[other])
            rows.append((question, generator, source, other, len(both), same, kappa))
    columns = ["question", "generator", "source", "other", "images", "agreement", "kappa"]
    return pd.DataFrame(rows, columns=columns)


def _counts(votes: pd.DataFrame) -> pd.DataFrame:
    return votes.groupby(["image", "answer"]).size().unstack(fill_value=0)


def _of_raters(votes: pd.DataFrame) -> pd.DataFrame:
    return votes[votes["source"].isin([PEOPLE, SIMULATED])]


def _sets(members: pd.DataFrame) -> pd.DataFrame:
    return members.loc[members["role"].isin(["real", "generated"]), ["image", "generator", "seed"]]
