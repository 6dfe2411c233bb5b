"""How often each method is wrong, finds the fall, withholds, and covers the truth."""

from pathlib import Path

import pandas as pd
from scenarios import DEVELOPMENT, RATED_ONLY, SCENARIOS

RIGHT = {True: ["amplified"], False: ["preserved"]}
SILENT = ["inconclusive", "withheld"]


def summarise(tables: list[Path], out: Path) -> pd.DataFrame:
    """A row per scenario and method. Of the two true shifts, the worse one counts."""
    trials = pd.concat(map(pd.read_csv, tables), ignore_index=True)
    verdict, fell = trials["verdict"], trials["shift"] < -0.05
    right = verdict.isin(RIGHT[True]).where(fell, verdict.isin(RIGHT[False]))
    trials["false"], trials["found"] = ~right & ~verdict.isin(SILENT), right.where(fell)
    trials["withheld"] = verdict == "withheld"
    trials["covered"] = trials["shift"].between(trials["low"], trials["high"])
    trials["width"], trials["fell"] = trials["high"] - trials["low"], fell
    rates = ["false", "found", "withheld", "covered", "width", "share_width", "labels"]
    by_shift = trials.astype(dict.fromkeys(rates, float)).groupby(["scenario", "method", "fell"])
    worst = {"false": "max", "found": "max", "withheld": "max", "covered": "min"}
    worst |= dict.fromkeys(rates[4:], "mean")
    table = by_shift[rates].mean().groupby(["scenario", "method"]).agg(worst)
    table = table.loc[
        [name for name in SCENARIOS | RATED_ONLY if name in table.index]
    ].reset_index()
    table.insert(1, "held_out", ~table["scenario"].isin(list(DEVELOPMENT)))
    table.to_csv(out, index=False)
    return table
