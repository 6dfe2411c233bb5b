"""The section on measured skin tone: real against generated, as whole distributions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import altair as alt
import pandas as pd

from imaganation.report.blocks import Block, Figure, Note, Section, Table
from imaganation.report.figures import INK, PALETTE
from imaganation.report.formats import fill
from imaganation.tone import read_summary

QUANTITIES = {"lightness": "L*", "hue": "hue angle", "ita": "ITA"}


def tone_section(analysis: Path) -> Section:
    summary = read_summary(analysis)
    blocks: list[Block] = [
        "Skin tone is measured on a band across both cheeks, in real crops and samples alike. L* "
        "runs from 0 for black to 100 for white. L* is the lightness of the skin in a photograph, "
        "so it also depends on the lighting. It says nothing about anyone's race. These "
        "comparisons are exploratory."
    ]
    if summary["histogram"]:
        blocks += [*_sentences(summary), _histogram(summary), _shades(summary)]
    if summary["shifts"]:
        blocks += _tables(summary)
    caption = "Faces that were measured, and why the others were not."
    columns = {"set": "{generator}", "status": "{status}", "images": "{images:n}"}
    statuses = pd.DataFrame(summary["statuses"])
    blocks.append(
        Table("tone-statuses", caption, statuses, columns | {"share": "{share:pct}"}, True)
    )
    return Section("Measured skin tone", blocks)


def _sentences(summary: dict[str, Any]) -> Iterator[Block]:
    rows = {
        (row["generator"], row["statistic"]): row
        for row in summary["shifts"]
        if row["quantity"] == "lightness"
    }
    for name in summary["generators"]:
        if (name, "mean") not in rows:
            yield Note(f"Too few faces could be measured to compare {name} with the real set.")
            continue
        yield fill(
            "The faces of {generator} have a mean L* of {generated:.1f}, against {real:.1f} for "
            "the real ones (difference {low:+z.1f} to {high:+z.1f}: {change}). ",
            rows[name, "mean"],
        ) + fill(
            "{generated:pct} of them are as dark as the darkest {real:pct} of the real faces "
            "(difference {low:points} to {high:points} points: {change}).",
            rows[name, "darkest tenth"],
        )
        if lost := summary["lost"][name]:
            yield Note(
                f"The share of {name}'s samples that could be measured is {100 * lost:.0f} points "
                "lower than for the real faces. The intervals allow for the unmeasured samples "
                "having any skin tone."
            )


def _histogram(summary: dict[str, Any]) -> Figure:
    names = ["real", *summary["generators"]]
    frame = pd.DataFrame(summary["histogram"])
    seen = frame.loc[frame["share"] > 0, "lightness"]
    chart = (
        alt.Chart(frame[frame["lightness"].between(seen.min() - 4, seen.max() + 4)], width=300)
        .mark_line(interpolate="step")
        .encode(
            x=alt.X("lightness:Q", title="L*", scale=alt.Scale(zero=False)),
            y=alt.Y("share:Q", title="Share of measured faces", axis=alt.Axis(format="%")),
            color=alt.Color(
                "generator:N", title=None, scale=alt.Scale(domain=names, range=[INK, *PALETTE])
            ),
        )
    )
    return Figure("tone-lightness", "The lightness of the cheeks, in steps of 4 L*.", chart)


def _shades(summary: dict[str, Any]) -> Figure:
    frame = pd.DataFrame(summary["shades"]).reset_index(names="order")
    shades = frame[frame["share"] > 0].drop_duplicates("shade")["shade"]
    used = frame[frame["shade"].isin(shades)].drop_duplicates("shade")
    scale = alt.Scale(domain=list(used["shade"]), range=list(used["colour"]))
    chart = (
        alt.Chart(frame[frame["share"] > 0], width=260, height=alt.Step(26))
        .mark_bar(stroke=INK, strokeWidth=0.4)
        .encode(
            x=alt.X("share:Q", title="Share of measured faces", axis=alt.Axis(format="%")).scale(
                domain=[0, 1]
            ),
            y=alt.Y("generator:N", title=None, sort=["real", *summary["generators"]]),
            color=alt.Color("shade:N", title=None, scale=scale, legend=alt.Legend(columns=4)),
            order="order:Q",
        )
    )
    return Figure(
        "tone-shades",
        "The measured faces of each set, divided by the palette shade that is nearest to the "
        "colour of their cheeks.",
        chart,
    )


def _tables(summary: dict[str, Any]) -> list[Block]:
    shifts, distances = (
        pd.DataFrame(summary[name]).replace({"quantity": QUANTITIES})
        for name in ("shifts", "distances")
    )
    about = {"generator": "{generator}", "quantity": "{quantity}"}
    return [
        Table(
            "tone-shifts",
            "Generated minus real, with intervals over seeds and real faces. Spread is the "
            "standard deviation; the darkest tenth is the share below the real 10th percentile.",
            shifts,
            about
            | {
                "statistic": "{statistic}",
                "real": "{real:.2f}",
                "generated": "{generated:.2f}",
                f"{100 * (1 - summary['alpha']):g}% interval": "{low:+z.2f} to {high:+z.2f}",
                "Holm's p": "{p_holm:p}",
                "change": "{change}",
            },
            folded=True,
        ),
        Table(
            "tone-distances",
            "Distances between the whole distributions, as means over seeds. The p is the largest "
            "of the seeds' Kolmogorov–Smirnov tests.",
            distances,
            about
            | {
                "Wasserstein": "{wasserstein:.2f}",
                "range of seeds": "{wasserstein_min:.2f} to {wasserstein_max:.2f}",
                "KS": "{ks:.2f}",
                "p": "{ks_p:p}",
            },
            folded=True,
        ),
    ]
