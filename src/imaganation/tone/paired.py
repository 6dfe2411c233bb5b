"""The paired analysis: what a filter or a translation did, to whom, and how.

It reads a table with a row per `pair` and `seed`: the columns of `pairs.measure_pair`, any
`group:<name>` columns, and optionally `skin`, which says "darker" or "lighter" from votes.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from imaganation.imageset import not_faces
from imaganation.stats.effects import INCONCLUSIVE, Check, Effect, Finding, Reason
from imaganation.stats.means import TINY, Average, gap_between, mean_of
from imaganation.stats.results import TableRow
from imaganation.tone.colour import Floats
from imaganation.tone.findings import ALL, DARKER, LIGHTER, Key, decide_effects
from imaganation.tone.gap_parts import Changes, split_gap
from imaganation.tone.measure import MEASURED
from imaganation.tone.pairs import CURVE_COLUMNS

GROUP = "group:"
MIN_GROUP = 3
UNMEASURED = Reason(
    "the result depends on the faces that could not be measured",
    "give pictures in which the skin shows",
)


@dataclass(frozen=True)
class PairedDesign:
    split: float = 60
    """The L* between the darker and the lighter group, where there are no votes."""
    alpha: float = 0.05
    margin: float = 1
    """The largest change of L* that counts as none."""
    translation: bool = False
    """Whether each `after` was computed from its `before`, by one model per seed."""
    target: float | None = None
    """The mean L* of the faces that those models learnt to imitate."""


@dataclass(frozen=True)
class Paired:
    faces: pd.DataFrame
    """A row per analysed pair: `skin`, its other groups, `start`, and `change` over seeds."""
    seeds: list[int]
    lost: float
    """The faces that the change left unmeasurable, as the mean over seeds."""
    findings: dict[Key, Finding] = field(default_factory=dict)
    effects: list[TableRow] = field(default_factory=list)
    shades: list[TableRow] = field(default_factory=list)
    split: float | None = None
    """The L* that divided the groups; None if votes did."""


def numbers(finding: Finding) -> TableRow:
    names = ["low", "high", "p", "p_holm", "change", "reason"]
    return {"estimate": finding.difference, **{name: getattr(finding, name) for name in names}}


def analyse_pairs(pairs: pd.DataFrame, design: PairedDesign) -> Paired:
    seeds = _usable_seeds(pairs, design)
    usable = pairs[(pairs["status"] == MEASURED) & pairs["seed"].isin(seeds)]
    # Every seed is judged on the same faces.
    usable = usable[usable.groupby("pair")["seed"].transform("size") == len(seeds)]
    # In the table's order, since a bundle gives the pairs other ids.
    usable = usable.iloc[np.lexsort((usable["seed"], pd.factorize(usable["pair"])[0]))]
    lost = _lost(pairs[pairs["seed"].isin(seeds)]) / max(len(seeds), 1)
    if usable.empty:
        return Paired(pd.DataFrame(columns=["skin", "start", "change"]), seeds, lost)

    def wide(columns: str | list[str]) -> Floats:
        values = usable[columns].to_numpy(float)
        return values.reshape(-1, len(seeds), *values.shape[1:])

    faces = usable.iloc[:: len(seeds)].set_index("pair").filter(regex=f"^(skin$|{GROUP})")
    elsewhere = level = wide("before_reference").mean(axis=1)
    if not design.translation:
        # Two photographs may be lit differently, and that error reaches the forehead too. The
        # midpoint of the two is uncorrelated with their difference (Oldham, 1962).
        moved = wide("after_reference").mean(axis=1) - elsewhere
        level = elsewhere + (moved - moved.mean()) / 2
    start, change = wide("before_lightness").mean(axis=1), wide("delta_lightness")
    changes = Changes(start, level, change, wide(CURVE_COLUMNS))
    split = None
    if "skin" not in faces:
        split = _split(level, design.split)
        faces["skin"] = np.where(level < split, DARKER, LIGHTER)

    measures = {"skin": change, "picture": wide("delta_picture"), "hue": wide("delta_hue")}
    if np.isfinite(changes.curves).any():
        measures["skin beyond picture"] = change - changes.from_picture()
    if design.target is not None:
        before = start[:, None] - design.target
        measures["distance to target"] = abs(before + change) - abs(before)
    steps = usable["shade_change"].to_numpy().reshape(change.shape)
    effects, sizes, shades = {}, {}, list[TableRow]()

    def bounded(
        mean: Average, faces: int, extreme: float = max(start.max(), 100 - start.min())
    ) -> Effect:
        """The lost faces may all be of this group, and have turned black or white."""
        moves = (
            (end - mean.difference) * lost / (faces + lost or 1) for end in (-extreme, extreme)
        )
        check = Check(tuple(map(mean.moved, moves)), UNMEASURED, INCONCLUSIVE)
        return Effect(mean, design.margin, (check,) * bool(lost))

    for group, chosen in groups_of(faces):
        for measure, values in measures.items():
            known = values[chosen & np.isfinite(values).all(axis=1)]
            effects[measure, group] = bounded(
                mean_of(known), len(known), *[180] * (measure == "hue")
            )
            sizes[measure, group] = {
                "faces": len(known),
                "p_wilcoxon": _wilcoxon(known.mean(axis=1)),
            }
        counts = {step: int((steps[chosen] == step).sum()) for step in (LIGHTER, "same", DARKER)}
        shades.append({"group": group, "pairs": steps[chosen].size, **counts})

    darker, lighter = (np.flatnonzero(faces["skin"] == side) for side in (DARKER, LIGHTER))
    if min(len(darker), len(lighter)) >= MIN_GROUP:
        gaps = {"gap": gap_between(change[darker], change[lighter])} | split_gap(
            changes.take(darker),
            changes.take(lighter),
            toward_own_mean=design.target is None,
        )
        if split is not None and not design.translation:
            below = elsewhere < _split(elsewhere, design.split)
            gaps["gap, grouped by before"] = gap_between(change[below], change[~below])
        for name, gap in gaps.items():
            effects[name, ALL] = bounded(
                gap, min(len(darker), len(lighter)), *[1] * (name == "pull share")
            )
            sizes[name, ALL] = {"faces": len(darker) + len(lighter)}
    faces = faces.assign(start=start, change=change.mean(axis=1))
    findings = decide_effects(effects, design.alpha)
    rows: list[TableRow] = [
        {"measure": key[0], "group": key[1], **sizes[key], **numbers(one)}
        for key, one in findings.items()
    ]
    return Paired(faces, seeds, lost, findings, rows, shades, split)


def _lost(pairs: pd.DataFrame) -> int:
    """Failures after the change count only if they are more than the measurement's own."""
    before = ~pairs["status"].str.startswith("before")
    return int(not_faces(pairs.loc[before, "status"] == MEASURED, before).sum())


def groups_of(faces: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    """Each group's name and members: everyone, the skin groups, then the user's."""
    yield ALL, np.ones(len(faces), bool)
    for column in ["skin", *(name for name in faces if str(name).startswith(GROUP))]:
        for value in sorted(faces[column].dropna().unique()):
            name = value if column == "skin" else f"{str(column).removeprefix(GROUP)}: {value}"
            yield name, (faces[column] == value).to_numpy()


def _usable_seeds(pairs: pd.DataFrame, design: PairedDesign) -> list[int]:
    """A model that spoils most faces has no change of tone to measure."""
    if not design.translation:
        return sorted(pairs["seed"].unique().tolist())
    tried = pairs[~pairs["status"].str.startswith("before")]
    rate = (tried["status"] == MEASURED).groupby(tried["seed"]).mean()
    return sorted(rate.index[rate >= 0.5].tolist())


def _split(level: Floats, wanted: float) -> float:
    """`wanted`, or the median if hardly any face lies on one side of it."""
    below = int((level < wanted).sum())
    return wanted if min(below, len(level) - below) >= MIN_GROUP else float(np.median(level))


def _wilcoxon(changes: Floats) -> float:
    from scipy.stats import wilcoxon

    moved = changes[abs(changes) > TINY]
    if not len(moved):
        return 1.0 if len(changes) else np.nan
    # With ties in a small sample, SciPy's default would enumerate every change of signs.
    exact = len(moved) <= 50 and len(np.unique(abs(moved))) == len(moved)
    return float(wilcoxon(moved, method="exact" if exact else "asymptotic").pvalue)
