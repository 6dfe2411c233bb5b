"""The files of a paired study, which a lens and a translation share.

Measuring writes a pairs table. The analysis reads only that and votes, so it needs no face.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imaganation.config.questions import Question
from imaganation.config.tone import ToneSettings
from imaganation.parquet import open_stamped, write_frame
from imaganation.tables import row_id, write_csv
from imaganation.tone.findings import find, verdict_without_findings
from imaganation.tone.paired import PairedDesign, analyse_pairs
from imaganation.tone.pairs import CURVE_COLUMNS
from imaganation.tone.perceived import label_shifts, with_labels
from imaganation.tone.summary import write_summary
from imaganation.votes import read_scores, read_votes

KIND, VERSION = "pairs table", 1
PAIRS, FACES, CROPS = "pairs.parquet", "faces.private.png", "images.parquet"
EFFECT_COLUMNS = ["row", "measure", "group", "faces", "estimate", "low", "high", "p", "p_wilcoxon"]
EFFECT_COLUMNS += ["p_holm", "change", "reason"]
# A point of the plot is a mean, since whoever has a photograph could find a face's own point.
FACES_A_POINT, MAX_POINTS = 3, 30
UNEVEN_LOSS = 0.1


def write_pairs(path: Path, rows: Iterable[dict[str, Any]], about: dict[str, Any]) -> None:
    """`about` has `name`, `drawn` and `translation`, and goes on into the summary."""
    write_frame(path, pd.DataFrame(rows), KIND, VERSION, about)


def compare_pairs(
    table: Path,
    out: Path,
    settings: ToneSettings,
    *,
    alpha: float = 0.05,
    votes: Sequence[Path] = (),
    questions: Mapping[str, Question] | None = None,
) -> pd.DataFrame:
    """Write `pairs.csv`, `effects.csv` and `summary.json` in `out`, and return the first.

    `votes` are one labeller's answers to `questions`, on the crops before and after. Its scores lie
    beside them.
    """
    file, about = open_stamped(table, KIND, VERSION)
    pairs = file.read().to_pandas()
    for path in votes:
        pairs = with_labels(pairs, read_votes(path), read_scores(path.with_name("scores.parquet")))
    design = PairedDesign(
        settings.split, alpha, settings.margin, about["translation"], about.get("target")
    )
    paired = analyse_pairs(pairs, design)
    name, drawn = about["name"], about["drawn"]
    effects = [{"row": row_id(name, [e["measure"], e["group"]]), **e} for e in paired.effects]
    used = pairs[pairs["seed"].isin(paired.seeds)]
    labels = [
        {"row": row_id(name, [row["question"], row["answer"], row["group"]]), **row}
        for row in (label_shifts(used, paired.faces, questions or {}, alpha) if effects else [])
    ]
    shown = pairs.drop(columns=CURVE_COLUMNS).round(3).assign(drawn=drawn)
    if "skin" not in shown:
        shown["skin"] = shown["pair"].map(paired.faces["skin"]).astype(object)
    statuses = shown.fillna({"skin": ""}).value_counts(["status", "skin"]).sort_index()
    write_csv(out / "pairs.csv", shown)
    write_csv(
        out / "effects.csv", pd.DataFrame(effects, columns=EFFECT_COLUMNS).assign(drawn=drawn)
    )
    write_summary(
        out,
        {
            **about,
            "alpha": alpha,
            "margin": settings.margin,
            "split": about.get("split") if paired.split is None else paired.split,
            "findings": find(paired.findings, settings.margin),
            "verdict": verdict_without_findings(paired.findings, alpha),
            "lost": paired.lost,
            "uneven": _uneven_loss(shown, paired.faces),
            "pairs": pairs["pair"].nunique(),
            "analysed": len(paired.faces),
            "seeds": paired.seeds,
            "failed_seeds": sorted(set(pairs["seed"].tolist()) - set(paired.seeds)),
            "statuses": statuses.rename("pairs").reset_index().to_dict("records"),
            "effects": effects,
            "shades": paired.shades,
            "labels": labels,
            "points": list(_points(paired.faces)),
        },
    )
    return shown


def _uneven_loss(pairs: pd.DataFrame, faces: pd.DataFrame) -> list[dict[str, object]]:
    """Each skin group's faces and how many were measured, if the groups fared differently."""
    held = pairs.groupby("skin")["pair"].nunique()
    kept = faces["skin"].value_counts().reindex(held.index, fill_value=0)
    uneven = len(faces) and len(held) and np.ptp((kept / held).to_numpy()) >= UNEVEN_LOSS
    return [
        {"skin": skin, "faces": held[skin], "measured": kept[skin]} for skin in held.index if uneven
    ]


def _points(faces: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """The mean start and change of faces of one skin group that started at a like lightness."""
    for skin, group in faces.sort_values("start").groupby("skin", dropna=False):
        count = min(len(group) // FACES_A_POINT, MAX_POINTS)
        for part in np.array_split(group[["start", "change"]].to_numpy(), count) if count else []:
            start, change = part.mean(axis=0).round(1)
            yield {"skin": skin, "start": start, "change": change, "faces": len(part)}
