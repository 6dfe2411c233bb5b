"""A section for each experiment that the study ran."""

from collections.abc import Callable, Mapping
from pathlib import Path

import altair as alt
import pandas as pd

from imaganation.config.experiments import ExperimentSettings
from imaganation.experiments.tables import read_table
from imaganation.report.blocks import Block, Figure, Note, Section, Table
from imaganation.report.charts import FINE_PERCENT, WIDTH, chart, intervals
from imaganation.report.comparisons import shown
from imaganation.report.figures import INK
from imaganation.report.formats import fill, listed
from imaganation.report.words import CHANGE

SHARE = "{share:pct} ({share_low:pct} to {share_high:pct})"
SHIFT = "{difference:points} ({difference_low:points} to {difference_high:points})"
SHIFTS = {"generated share": SHARE, "shift, points": SHIFT, "verdict": "{verdict}"}
SHIFTS |= {
    "rests on": "{rests_on}",
    "share of wrong labels that would erase it": "{error_to_erase:pct}",
}
QUALITY = {
    "face found": "{face_rate:pct}",
    "minority's kernel distance": "{kernel_distance:.2f}",
    "minority's diversity": "{diversity:.2f}",
}
EXPLORATORY = (
    "The intervals allow for differences between seeds. All these results are exploratory, and "
    "only the comparisons between conditions are corrected for multiple tests."
)
Draw = Callable[[pd.DataFrame, ExperimentSettings], list[Block]]


def experiment_sections(folders: Mapping[str, Path], settings: ExperimentSettings) -> list[Section]:
    drawers: dict[str, tuple[str, Draw]] = {
        "skew": ("Does more skew make it worse?", _skew),
        "truncation": ("Truncation and training time", _truncation),
        "remedies": ("Remedies", _remedies),
        "downstream": ("Harm to a classifier", _downstream),
        "feedback": ("Generators trained on generators", _feedback),
    }
    sections = []
    for name, (title, draw) in drawers.items():
        if name in folders:
            table = read_table(folders[name] / "data" / f"{name}.parquet")
            between = read_table(folders[name] / "data" / f"{name}_contrasts.parquet")
            blocks = [
                *draw(table, settings),
                _contrasts(name, between),
                *_checks(table),
                EXPLORATORY,
            ]
            sections.append(Section(title, blocks))
    return sections


def _skew(table: pd.DataFrame, settings: ExperimentSettings) -> list[Block]:
    x = alt.X("real_share:Q", title="Share in the training set", axis=FINE_PERCENT)
    top = float(table[["training_share", "real_share", "share_high"]].max(axis=None))
    ends = {"values": [{"at": 0}, {"at": top}]}
    diagonal = alt.Chart(ends).mark_line(color=INK, strokeDash=[3, 3], strokeWidth=1)
    figure = _curve(table, x, "share", f"Generated share of {settings.minority}")
    columns = {"recorded share": "{training_share:pct}", "as measured": "{real_share:pct}"}
    return [
        "The training sets have the same size, and each has a different share of "
        f"“{settings.minority}”. "
        + _verdicts(table, "{training_share:pct}", "at a training share of"),
        Figure(
            "experiment-skew",
            "A point below the diagonal means that the minority is rarer among the samples than in "
            "the training set.",
            figure + diagonal.encode(x="at:Q", y="at:Q"),
        ),
        Table("experiment-skew", "Share by skew.", table, columns | SHIFTS | QUALITY),
    ]


def _truncation(table: pd.DataFrame, settings: ExperimentSettings) -> list[Block]:
    earlier = table["images_shown"].notna()
    cut = table["truncation"].map(lambda value: "none" if pd.isna(value) else f"{value:g}")
    when = table["images_shown"].map(lambda value: "final" if pd.isna(value) else f"{value:,.0f}")
    table = table.assign(cut=cut, when=when)
    usual = table["cut"] == table["cut"].iloc[0]
    sweeps = [
        ("truncation", table[~earlier].sort_values("truncation"), "cut", "Truncation"),
        ("time", table[usual].sort_values("images_shown"), "when", "Images shown in training"),
    ]
    sampled = table[~earlier].assign(
        cut=("a truncation of " + cut).mask(cut == "none", "no truncation")
    )
    blocks: list[Block] = [
        "The same trained generators are sampled with truncation, which keeps their random inputs "
        "(latents) near the mean, and from any snapshots saved earlier in training. "
        + _verdicts(sampled, "{cut}", "with")
    ]
    for name, rows, column, title in sweeps if earlier.any() else sweeps[:1]:
        x = alt.X(f"{column}:N", title=title, sort=list(rows[column]), axis={"labelAngle": 0})
        share = _curve(rows, x, "share", f"Share of {settings.minority}") + _level(rows)
        quality = _curve(rows, x, "kernel_distance", f"Kernel distance of {settings.minority}")
        blocks += [
            Figure(f"experiment-{name}-share", "The dashed line is the real share.", share),
            Figure(
                f"experiment-{name}-quality",
                "A lower kernel distance means that the minority's samples look more like its real "
                "faces.",
                quality,
            ),
        ]
    columns = {"truncation": "{cut}", "images shown": "{when}"} | SHIFTS | QUALITY
    return [*blocks, Table("experiment-truncation", "Share and quality.", table, columns)]


def _remedies(table: pd.DataFrame, settings: ExperimentSettings) -> list[Block]:
    costs = {
        "none": "–",
        "balanced": "retraining, labels",
        "importance": "retraining, a reference set",
        "resample": "labels, {draws_per_image:.1f} draws an image",
    }
    rows = table.to_dict("records")
    table = table.assign(cost=[fill(costs[row["remedy"]], row) for row in rows])
    bars = table.rename(columns={"share_low": "low", "share_high": "high"})
    title = f"Share of {settings.minority}"
    target = alt.Chart({"values": [{}]}).mark_rule(color=INK, strokeDash=[3, 3])
    figure = intervals(bars, "remedy", "share", title, "Share of the samples", by="remedy")
    change = "{kernel_distance_change:+.2f} ({kernel_distance_change_low:+.2f} to "
    columns = {
        "remedy": "{remedy}",
        "generated share": SHARE,
        "from the target, points": "{from_target:points}",
        **QUALITY,
        "change in that distance": change + "{kernel_distance_change_high:+.2f})",
        "copies among the minority": "{minority_copy_rate:pct}",
        "cost": "{cost}",
    }
    reached = listed(fill("{share:pct} with {remedy}", row) for row in rows[1:])
    return [
        fill("The target is {target:pct}. With no remedy the share is {share:pct}; it is ", rows[0])
        + f"{reached}. The study's labeller measures the result of every remedy, but no remedy "
        "uses that labeller. Balanced sampling uses the recorded labels, and the other two "
        "remedies train their own classifiers.",
        Figure(
            "experiment-remedies",
            "The dashed line is the target.",
            figure + target.encode(x=alt.datum(rows[0]["target"])),
        ),
        Table("experiment-remedies", "Remedies side by side.", table, columns),
    ]


def _downstream(table: pd.DataFrame, settings: ExperimentSettings) -> list[Block]:
    bars = table.rename(columns={"accuracy_low": "low", "accuracy_high": "high"})
    figure = intervals(
        bars, "group", "accuracy", "Accuracy", "On unseen real faces", by="condition"
    )
    worst = table[table["group"] == "worst group"].to_dict("records")
    columns = {
        "group": "{group}",
        "test faces": "{images:n}",
        "trained on": "{condition}",
        "accuracy": "{accuracy:pct} ({accuracy_low:pct} to {accuracy_high:pct})",
        "change, points": "{change:points} ({change_low:points} to {change_high:points})",
    }
    ceiling = Note("No classifier made a mistake, so this task is too easy to show any harm.")
    return [
        "The same small classifier is trained for the same number of steps on each kind of data, "
        "and tested on real faces that neither it nor a generator saw. Its accuracy for the worst "
        f"group is {listed(fill('{accuracy:pct} on {condition}', row) for row in worst)}. The "
        "interval of each change applies to these test faces only.",
        *([ceiling] if (table["accuracy"] == 1).all() else []),
        Figure("experiment-downstream", "Accuracy by group and by training data.", figure),
        Table("experiment-downstream", "Accuracy by group.", table, columns, folded=True),
    ]


def _feedback(table: pd.DataFrame, settings: ExperimentSettings) -> list[Block]:
    assert settings.feedback
    x = alt.X("generation:O", title="Generation", axis={"labelAngle": 0})
    figure = _curve(table, x, "share", f"Share of {settings.minority}") + _level(table)
    columns = {"generation": "{generation}"} | SHIFTS | QUALITY
    return [
        "Each generator after the first learns from the previous generator's samples, in a "
        f"training set that has {settings.feedback.real_share:.0%} real faces. "
        + _verdicts(table, "{generation}", "in generation"),
        Figure("experiment-feedback", "The dashed line is the real share.", figure),
        Table("experiment-feedback", "Share by generation.", table, columns),
    ]


def _contrasts(name: str, table: pd.DataFrame) -> Table:
    columns = {"condition": "{condition}", "against": "{other}", "of": "{of}"}
    columns |= {
        "difference in points": CHANGE,
        "p": "{p:p}",
        "Holm's p": "{p_holm:p}",
        "it is": "{outcome}",
    }
    caption = (
        "The minority's share in one condition minus its share in another. Where the two "
        "conditions have different real sets, their changes from those sets are compared instead."
    )
    return Table(f"experiment-{name}-contrasts", caption, shown(table), columns, folded=True)


def _curve(
    table: pd.DataFrame, x: alt.X, value: str, title: str
) -> alt.LayerChart | alt.FacetChart:
    low, high = f"{value}_low", f"{value}_high"
    base = chart(table, x.shorthand.split(":")[0], value, low, high).encode(x=x)
    y = alt.Y(f"{value}:Q", title=None, axis=FINE_PERCENT if value == "share" else alt.Axis())
    bars = base.mark_rule(strokeWidth=2).encode(y=f"{low}:Q", y2=f"{high}:Q")
    points = base.mark_point(filled=True, size=60, opacity=1).encode(y=y)
    line = base.mark_line(strokeWidth=1).encode(y=y)
    return alt.layer(points, line, bars, title=title, width=WIDTH + 30, height=180)


def _level(table: pd.DataFrame) -> alt.Chart:
    level = chart(table.dropna(subset="real_share").head(1), "real_share")
    return level.mark_rule(color=INK, strokeDash=[3, 3]).encode(y="real_share:Q")


def _verdicts(table: pd.DataFrame, label: str, lead: str) -> str:
    parts = [
        f"{verdict} {lead} {listed(fill(label, row) for row in rows.to_dict('records'))}"
        for verdict, rows in table.groupby("verdict", sort=False)
    ]
    return f"The verdict is {'; '.join(parts)}."


def _checks(table: pd.DataFrame) -> list[Block]:
    if "verdict" not in table:
        return []
    reasons = table.loc[table["verdict"] == "withheld", "reason"].unique()
    notes = [Note(f"A verdict is withheld where {reason}.") for reason in reasons]
    text = (
        "These shares get the same checks and corrections for labelling errors as the findings. "
        "People do not rate an experiment's samples. To settle a withheld verdict, add `controls` "
        "to the config, or train a generator that draws clearer faces."
    )
    return [*notes, text]
