"""Quality by group over seeds: is the minority generated worse than the rest?"""

from collections.abc import Iterator

import pandas as pd
import pingouin

from imaganation.stats.comparison import Row
from imaganation.stats.evidence import Study
from imaganation.stats.shift import critical_value

KEYS = ["generator", "source", "question", "measure"]


def quality_means(study: Study, by_seed: pd.DataFrame) -> Iterator[Row]:
    """Each group's mean over seeds, with the lowest and the highest seed."""
    for names, part in by_seed.groupby([*KEYS, "class"], sort=False):
        row = dict(zip([*KEYS, "class"], names, strict=True))
        yield row | {
            "minority": row["class"] == _minority(study, row["question"]),
            "seeds": part["seed"].count() or None,
            "images": part["images"].iloc[0],
            "value": part["value"].mean(),
            "low": part["value"].min(),
            "high": part["value"].max(),
        }


def quality_gaps(study: Study, by_seed: pd.DataFrame, alpha: float) -> Iterator[Row]:
    """The minority minus the mean of the other groups, by a paired t-test over seeds."""
    for names, part in by_seed.groupby(KEYS, sort=False):
        row = dict(zip(KEYS, names, strict=True))
        minority = _minority(study, row["question"])
        values = part.fillna({"seed": 0}).pivot(index="seed", columns="class", values="value")
        if minority not in values or values.shape[1] < 2:
            continue
        gaps = values[minority] - values.drop(columns=minority).mean(axis=1)
        row |= {"class": minority, "seeds": part["seed"].nunique() or None}
        row["difference"] = gaps.mean()
        if gaps.std() > 1e-12:
            reach = critical_value(len(gaps) - 1, alpha / 2) * gaps.sem()
            row |= {"low": gaps.mean() - reach, "high": gaps.mean() + reach}
            row["p"] = pingouin.ttest(gaps.to_numpy(), 0)["p_val"].iloc[0]
        yield row


def _minority(study: Study, question: str) -> str | None:
    code = study.minority(question)
    return None if code is None else study.judges(question)[0].answers[code]
