"""Quality by group over seeds: is the minority generated worse than the rest?"""

from collections.abc import Iterator, Mapping

import pandas as pd

from imaganation.stats.effects import Effect, decide
from imaganation.stats.means import TINY, Average, over_seeds
from imaganation.stats.results import TableRow

KEYS = ["generator", "source", "question", "measure"]


def quality_means(by_seed: pd.DataFrame, minorities: Mapping[str, str]) -> pd.DataFrame:
    """Each group's mean over seeds, with the lowest and the highest seed."""
    values = {
        name: ("value", how) for name, how in [("value", "mean"), ("low", "min"), ("high", "max")]
    }
    groups = by_seed.groupby([*KEYS, "class"], sort=False, as_index=False)
    means = groups.agg(seeds=("seed", "count"), images=("images", "first"), **values)
    return means.assign(
        minority=means["class"] == means["question"].map(minorities),
        seeds=means["seeds"].replace(0, None),
    )


def quality_gaps(
    by_seed: pd.DataFrame, minorities: Mapping[str, str], alpha: float
) -> Iterator[TableRow]:
    """The minority less the mean of the other groups, by a paired t-test over seeds.

    The correction is over the measures.
    """
    for names, part in by_seed.groupby(KEYS[:-1], sort=False):
        minority, effects = minorities.get(str(names[-1])), {}
        for measure, own in part.groupby("measure", sort=False):
            values = own.fillna({"seed": 0}).pivot(index="seed", columns="class", values="value")
            if minority in values and values.shape[1] > 1:
                gaps = values[minority] - values.drop(columns=minority).mean(axis=1)
                # Seeds that agree exactly show no spread to test against.
                effects[measure] = Effect(
                    over_seeds(gaps) if gaps.std() > TINY else Average(gaps.mean())
                )
        for measure, finding in decide(alpha, effects).items():
            row = {**dict(zip(KEYS, [*names, measure], strict=True)), **vars(finding)}
            row |= {"class": minority, "seeds": part["seed"].nunique() or None}
            yield row if finding.low < finding.high else row | {"p": None, "p_holm": None}
