"""The few kinds of chart that the report uses. Each keeps the row ids in its data."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import altair as alt
import pandas as pd

from imaganation.report.figures import GREY, INK, PALETTE
from imaganation.votes import CANT_TELL, NO_LABEL

WIDTH = 250
# The least share whose part of a bar has room for its number.
FITS = 0.1
PERCENT = alt.Axis(format=".0%", tickCount=5)
FINE_PERCENT = alt.Axis(format=".1~%", tickCount=5)
POINTS = alt.Axis(labelExpr="format(100 * datum.value, '.1~f')", tickCount=5)
GREYS = {CANT_TELL: GREY, NO_LABEL: "#E1E4E8"}
SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down"]


def chart(frame: pd.DataFrame, *columns: str) -> alt.Chart:
    """A chart of these columns. Altair copies and compares plain values faster than frames."""
    kept = [name for name in dict.fromkeys(["row", *columns]) if name in frame]
    return alt.Chart({"values": json.loads(frame[kept].to_json(orient="records"))})


def rows_axis(column: str, order: Iterable[Any]) -> alt.Y:
    axis = alt.Axis(ticks=False, domain=False, labelPadding=6)
    return alt.Y(f"{column}:N", scale=alt.Scale(domain=list(order)), title=None, axis=axis)


def series(column: str, names: Sequence[Any], *, shapes: bool = True) -> dict[str, Any]:
    """Colour and shape together, so that no reader depends on colour alone."""
    names = list(dict.fromkeys(names))
    legend = alt.Legend(title=None, columns=3 if max(map(len, map(str, names))) < 12 else 2)
    colours = [PALETTE[at % len(PALETTE)] for at in range(len(names))]
    colours = [GREYS.get(name, one) for name, one in zip(names, colours, strict=True)]
    field = f"{column}:N"
    encoding = {"color": alt.Color(field, scale={"domain": names, "range": colours}, legend=legend)}
    shape = alt.Shape(field, scale={"domain": names, "range": SHAPES}, legend=legend)
    return encoding | ({"shape": shape} if shapes else {})


def intervals(
    frame: pd.DataFrame,
    label: str,
    value: str,
    title: Any,
    axis_title: str,
    *,
    by: str,
    order: Sequence[str] = (),
    axis: alt.Axis = FINE_PERCENT,
    zero_line: bool = False,
) -> alt.LayerChart | alt.FacetChart:
    """A point and a bar from `low` to `high` for each row, with a line of the chart per label."""
    base = chart(frame, label, value, "low", "high", by)
    base = base.encode(y=rows_axis(label, frame[label].unique()))
    names = list(order or frame[by].unique())
    marks = series(by, names)
    if by == label:
        marks = {channel: mark.legend(None) for channel, mark in marks.items()}
    else:
        base = base.encode(yOffset=alt.YOffset(f"{by}:N", sort=names))
    base = base.encode(color=marks["color"])
    layers = [
        base.mark_rule(strokeWidth=2).encode(x="low:Q", x2="high:Q"),
        base.mark_point(filled=True, size=60, opacity=1).encode(
            x=alt.X(f"{value}:Q", title=axis_title, axis=axis), **marks
        ),
    ]
    if zero_line:
        line = alt.Chart({"values": [{}]}).mark_rule(color=INK, strokeDash=[3, 3])
        layers.insert(0, line.encode(x=alt.datum(0)))
    step = 14 + 12 * (1 if by == label else len(names))
    return alt.layer(*layers, title=title, width=WIDTH, height=step * frame[label].nunique())


def stacked_shares(
    frame: pd.DataFrame, classes: Sequence[str], title: Any
) -> alt.LayerChart | alt.FacetChart:
    """A bar per set, split by class."""
    frame = frame.assign(end=frame.groupby("generator", sort=False)["share"].cumsum())
    frame = frame.assign(
        start=frame["end"] - frame["share"], middle=frame["end"] - frame["share"] / 2
    )
    sets = rows_axis("generator", frame["generator"].unique())
    base = chart(frame, "generator", "class", "share", "start", "middle", "end").encode(y=sets)
    scale = alt.Scale(domain=[0, 1])
    bars = base.mark_bar(stroke="white", height=24).encode(
        x=alt.X("start:Q", title="Share of labelled images", axis=PERCENT, scale=scale),
        x2="end:Q",
        **series("class", classes, shapes=False),
    )
    dark = [name for at, name in enumerate(classes) if at % len(PALETTE) in (0, 5, 7)]
    on_dark = alt.FieldOneOfPredicate(field="class", oneOf=[n for n in dark if n not in GREYS])
    numbers = (
        base.transform_filter(f"datum.share >= {FITS}")
        .mark_text(fontSize=11)
        .encode(
            x="middle:Q",
            text=alt.Text("share:Q", format=".0%"),
            color=alt.condition(on_dark, alt.value("white"), alt.value("black")),
        )
    )
    # A sliver is often the finding, so each bar's rarest answer gets its number beside the bar.
    slivers = frame[(frame["share"] < FITS) & ~frame["class"].isin(list(GREYS))]
    slivers = slivers.sort_values("share", kind="stable").drop_duplicates("generator")
    words = [f"{share:.1%} {name}" for share, name in slivers[["share", "class"]].to_numpy()]
    beside = (
        chart(slivers.assign(words=words), "generator", "words")
        .mark_text(fontSize=11, color=INK, align="left", x=WIDTH + 4)
        .encode(y=sets, text="words:N")
    )
    height = 30 * frame["generator"].nunique()
    return alt.layer(bars, numbers, beside, title=title, width=WIDTH, height=height)


def lines(
    frame: pd.DataFrame, x: alt.X, y: alt.Y, by: str, title: Any, *columns: str
) -> alt.LayerChart | alt.FacetChart:
    marks = series(by, list(frame[by]))
    base = chart(frame, by, "share", *columns).encode(x=x, y=y, color=marks["color"])
    points = base.mark_point(filled=True, size=45, opacity=1).encode(shape=marks["shape"])
    return alt.layer(base.mark_line(), points, title=title, width=WIDTH + 30, height=160)
