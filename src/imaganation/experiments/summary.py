"""From a row for each seed to a row for each condition, with the seed as the unit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from imaganation.config.stats import StatsSettings
from imaganation.experiments.tables import QUALITY, read_table, write_table
from imaganation.stats.comparison import RATE, Compared, compare_cell
from imaganation.stats.contrasts import contrast
from imaganation.stats.effects import WITHHELD, Effect, Reason, decide
from imaganation.stats.means import over_seeds
from imaganation.stats.observations import Observations
from imaganation.stats.results import TableRow
from imaganation.stats.shift import Mean, Share
from imaganation.stats.tabulate import class_rows, contrast_row
from imaganation.stats.verdicts import Outcome, conclude
from imaganation.tables import row_id, write_csv

CONDITIONS = {
    "skew": ["training_share"],
    "truncation": ["truncation", "images_shown"],
    "remedies": ["remedy", "target"],
    "feedback": ["generation"],
}
RATES = ["face_rate", "copy_rate", "minority_copy_rate", "draws_per_image"]
# The comparison's columns that a condition shows, with its names for them.
REPORTED = {
    "real_share": "real_share",
    "generated_share": "share",
    "generated_low": "share_low",
    "generated_high": "share_high",
    "difference": "difference",
    "low": "difference_low",
    "high": "difference_high",
    **{name: name for name in ["p", "change", "reason", "source", "rests_on", "error_to_erase"]},
    **{name: name for name in ["counted_by", "checked_by"]},
}
CONTRASTS = ["condition", "other", "of", "change", "reason", "source", "rests_on"]
CONTRASTS += ["difference", "low", "high", "p", "p_holm", "counted_by", "checked_by"]
NO_ANSWER = Reason("a seed has no sample with a definite answer", RATE)
WORST, EVERYONE = "worst group", "everyone"


@dataclass(frozen=True)
class Labelled:
    """The labels that `tally` wrote, and the question and class that are followed."""

    table: pd.DataFrame
    question: str
    answers: list[str]
    minority: str


def summarise(
    name: str, tables: Sequence[Path], labelled: Labelled | None, settings: StatsSettings, out: Path
) -> None:
    """Write `<name>.csv`, `<name>_seeds.csv` and `<name>_contrasts.csv`, and each as Parquet."""
    seeds = pd.concat([read_table(table) for table in tables], ignore_index=True)
    if labelled is None:
        summary, names = accuracies(seeds, settings.alpha), ["condition", "group"]
        between = accuracy_contrasts(seeds, settings.alpha)
    else:
        summary, between = shares(seeds, names := CONDITIONS[name], labelled, settings)
        seeds = seeds.drop(columns=["source", "samples", "blurred"])
    ids = [row_id(name, row) for row in summary[names].map(str).to_numpy().tolist()]
    summary = summary.assign(drawn=seeds["drawn"].any())
    summary.insert(0, "row", ids)
    named = between[["condition", "other", "of"]].to_numpy().tolist()
    between.insert(0, "row", [row_id(f"{name} contrasts", row) for row in named])
    between = between.assign(drawn=seeds["drawn"].any())
    for stem, table in (name, summary), (f"{name}_seeds", seeds), (f"{name}_contrasts", between):
        write_csv(out / f"{stem}.csv", table)
        write_table(out / "data" / f"{stem}.parquet", table)


def shares(
    seeds: pd.DataFrame, names: list[str], labelled: Labelled, settings: StatsSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each condition, and each against each other, for the class that the experiment follows."""
    decided: dict[Compared, Outcome] = {}
    rows, sets, reals, code = [], {}, {}, labelled.answers.index(labelled.minority)
    for values, group in seeds.groupby(names, dropna=False, sort=False):
        row = dict(zip(names, values, strict=True))
        label = ", ".join(f"{n} {row[n]}" for n in names if n != "target" and pd.notna(row[n]))
        label = label.replace("_", " ") or "no truncation"
        sets[label], reals[label] = _compared(group, labelled, settings), group["source"].iloc[0]
        outcomes = conclude([sets[label]])[0]
        decided |= {outcome.compared: outcome for outcome in outcomes}
        row |= _share(outcomes, code) | {
            "seeds": len(group),
            "recorded_share": group["recorded_share"].iloc[0],
        }
        for measure, limits in QUALITY.items():
            found = np.clip(_mean(group[measure], settings.alpha), *limits)
            row |= _named(measure, tuple(found))
        row |= group[RATES].mean().to_dict() | {"compared": group["compared"].iloc[0]}
        if "target" in row:
            row["from_target"] = row["share"] - row["target"]
            plain = seeds[seeds["remedy"] == "none"].set_index("seed")["kernel_distance"]
            change = group.set_index("seed")["kernel_distance"] - plain
            row |= _named("kernel_distance_change", _mean(change, settings.alpha))
        rows.append(row)
    pairs = contrast(sets, followed=code, apart=reals)[0]
    between = pd.DataFrame([contrast_row(*item, decided) for item in pairs.items()])
    return pd.DataFrame(rows), between.rename(
        columns={"generator": "condition", "class": "of"}
    ).reindex(columns=CONTRASTS)


def _compared(group: pd.DataFrame, labelled: Labelled, settings: StatsSettings) -> list[Compared]:
    """A condition is compared as a study's generator is, with the same corrections and checks."""
    table, others = labelled.table, [-1, *group["samples"], *group["blurred"]]
    own = np.where(
        table["role"] == "real",
        table["part"] == group["source"].iloc[0],
        table["part"].isin(others),
    )
    seen = Observations.of(table[own], labelled.question, labelled.answers)
    # Leaving out a seed that made no faces would flatter the condition.
    return [
        one
        if len(one.measured.classes[0].plain.seeds) == len(group)
        else replace(one, refused=NO_ANSWER)
        for cell in seen.cells()
        for one in compare_cell(seen, cell, settings)
    ]


def _share(outcomes: list[Outcome], code: int) -> dict[str, object]:
    if not outcomes:
        return dict.fromkeys(REPORTED.values(), np.nan) | {
            "verdict": WITHHELD,
            "change": WITHHELD,
            "reason": NO_ANSWER.text,
        }
    best = outcomes[0]
    row: TableRow = list(class_rows(best))[code]
    shown = {
        column: np.nan if row.get(name) is None else row[name] for name, column in REPORTED.items()
    }
    return shown | {"verdict": best.verdict[0]}


def accuracies(seeds: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Accuracy by group, and its change from training on real faces alone, paired by seed."""
    seeds = seeds.assign(accuracy=seeds["correct"] / seeds["images"])
    runs = seeds.groupby(["condition", "seed"], sort=False)
    total = runs[["correct", "images"]].sum().reset_index().eval("accuracy = correct / images")
    worst = seeds.loc[runs["accuracy"].idxmin()]
    seeds = pd.concat([seeds, total.assign(group=EVERYONE), worst.assign(group=WORST)])
    seeds = seeds.set_index("seed")
    rows = []
    for (name, condition), group in seeds.groupby(["group", "condition"], sort=False):
        # Every seed is tested on the same faces, so those faces count once.
        pairs = zip(group["accuracy"], group["images"] / len(group), strict=True)
        mean = Mean.of([Share(*pair) for pair in pairs])
        plain = seeds[(seeds["group"] == name) & (seeds["condition"] == "real")]
        rows.append(
            {"condition": condition, "group": name, "seeds": len(group)}
            | {"images": group["images"].min()}
            | _named("accuracy", (mean.share.value, *mean.interval(alpha)))
            | _named("change", _mean(group["accuracy"] - plain["accuracy"], alpha))
        )
    return pd.DataFrame(rows)


def accuracy_contrasts(seeds: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Paired by seed, on the same test faces."""
    wide = seeds.eval("accuracy = correct / images").pivot(
        index=["group", "seed"], columns="condition", values="accuracy"
    )
    effects = {
        (name, other, group): Effect(over_seeds(own[name] - own[other]))
        for group, own in wide.groupby("group")
        for other, name in combinations(seeds["condition"].unique(), 2)
    }
    rows = [
        dict(zip(CONTRASTS, key, strict=False)) | vars(one)
        for key, one in decide(alpha, effects).items()
    ]
    return pd.DataFrame(rows).reindex(columns=CONTRASTS)


def _mean(values: pd.Series, alpha: float) -> tuple[float, float, float]:
    mean = over_seeds(values)
    return mean.difference, *mean.interval(alpha)


def _named(name: str, values: tuple[float, float, float]) -> dict[str, float]:
    return dict(zip([name, f"{name}_low", f"{name}_high"], values, strict=True))
