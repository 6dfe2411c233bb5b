"""Findings on age and skin tone where the truth is known, with no labels and with 100.

Both sides are drawn with replacement from one pool of rated faces, and the samples are then lit,
tinted or backed otherwise. The truth is the raters' mean number for each face as it was. The rare
band has a quarter of the real faces, and a quarter or an eighth of the samples.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from rated import LABELS, SETTINGS
from scenarios import SCALED
from trials import REAL_SHARE, SHARES, SIDE

from imaganation.config.labeller import AGES
from imaganation.config.scales import AGE, SCALES, SKIN_TONE, Scale
from imaganation.imageset import read_index
from imaganation.labels.machine import read_features
from imaganation.labels.machine.scale import ages_of, levels_on
from imaganation.labels.machine.zero_shot import read_matcher
from imaganation.stats.comparison import compare_cell
from imaganation.stats.observations import FAILED, GENERATED, REAL, UNLABELLED, Observations
from imaganation.stats.rating_plan import RatingPlan
from imaganation.stats.verdicts import conclude
from imaganation.tone import read_tones
from imaganation.votes import PEOPLE, RECORD, ZERO_SHOT

POOL = "omi-scaled"


def machine_numbers(name: str, pool: str) -> np.ndarray:
    if name != AGE:
        return read_tones(Path(f"tones/{pool}.parquet"))["monk"].to_numpy(float)
    vectors = read_features(Path(f"features/siglip/{pool}.parquet")).vector
    return ages_of(read_matcher(Path("ages.json"), list(AGES)).scores(vectors), corrected=True)


def said(scale: Scale, source: str, numbers: np.ndarray, lacking: int = UNLABELLED) -> dict:
    codes = np.where(np.isnan(numbers), lacking, np.digitize(numbers, scale.cuts))
    rounded = (numbers / scale.grain).round() * scale.grain
    return {f"label:{source}": codes, f"number:{source}": rounded}


def observed(name: str, table: dict) -> Observations:
    seen = Observations.of(pd.DataFrame(table), name, SCALES[name].bands)
    return replace(seen, scale=SCALES[name], validated=False)


def trials(name: str, scenario: str, count: int) -> Iterator[dict]:
    scale, truth = SCALES[name], read_index(Path(f"pools/{POOL}.parquet"))[name].to_numpy()
    before, after = machine_numbers(name, POOL), machine_numbers(name, SCALED[scenario])
    rare, role = truth >= scale.cuts[-1], np.repeat([REAL, GENERATED], SIDE)
    for trial, (at, share) in product(range(count), enumerate(SHARES)):
        random = np.random.default_rng([trial, at, *f"{name} {scenario}".encode()])
        chances = [
            np.where(rare, s / rare.sum(), (1 - s) / (~rare).sum()) for s in (REAL_SHARE, share)
        ]
        first, second = (random.choice(len(truth), SIDE, p=chance) for chance in chances)
        numbers, true = np.r_[before[first], after[second]], np.r_[truth[first], truth[second]]
        table = {"role": role, "generator": np.where(role == REAL, REAL, "g")}
        table |= said(scale, ZERO_SHOT, numbers, FAILED)
        levels = levels_on(scale, np.nan_to_num(numbers)).T
        table |= {f"level:{ZERO_SHOT}:{code}": own for code, own in enumerate(levels)}
        recorded = table | said(scale, RECORD, np.where(role == REAL, true, np.nan))
        plan = RatingPlan.of(observed(name, recorded), random.random(len(role)), [GENERATED])
        drawn = np.isin(np.arange(len(role)), plan.sequence[:LABELS])
        rated = recorded | said(scale, PEOPLE, np.where(drawn, true, np.nan))
        rated |= {"rating_stratum": plan.strata, "rating_drawn": drawn}
        for labels, given in (0, table), (LABELS, rated):
            seen = observed(name, given)
            cells = [compare_cell(seen, cell, SETTINGS)[:1] for cell in seen.cells()]
            [best], _ = conclude(cells, pooled=True)
            band, [mean] = best.finding(len(scale.cuts)), best.means.values()
            shift, change = share - REAL_SHARE, (chances[1] - chances[0]) @ truth
            moved = mean.moved or any(finding.moved for finding in best.tested.values())
            wrong = "rose" in (band.change, mean.change) or best.verdict[0] == "preserved"
            yield {
                "question": name,
                "scenario": scenario,
                "labels": labels,
                "halved": bool(shift),
                "false": wrong if shift else moved,
                "found": band.change == "fell" if shift else np.nan,
                "mean_found": mean.change == "fell" if shift else np.nan,
                "withheld": best.verdict[0] == "withheld",
                "covered": band.low <= shift <= band.high if labels else np.nan,
                "mean_covered": mean.low <= change <= mean.high if labels else np.nan,
            }


def summary(count: int) -> pd.DataFrame:
    """Of the two true shifts, the worse one counts."""
    rows = (
        row for name, scenario in product(SCALES, SCALED) for row in trials(name, scenario, count)
    )
    names = ["question", "labels", "scenario"]
    rates = pd.DataFrame(rows).set_index([*names, "halved"]).astype(float)
    rates = rates.groupby([*names, "halved"], sort=False).mean()
    worst = {column: "min" if "covered" in column else "max" for column in rates}
    return rates.groupby(names).agg(worst)


def moved_tones() -> pd.DataFrame:
    """How far each change of the samples moves a face's measured tone, in Monk steps."""
    before = machine_numbers(SKIN_TONE, POOL)
    moves = pd.DataFrame(
        {n: machine_numbers(SKIN_TONE, pool) - before for n, pool in SCALED.items()}
    )
    sizes = {"95% within": moves.abs().quantile(0.95), "at most": moves.abs().max()}
    return pd.DataFrame({"mean": moves.mean(), **sizes})
