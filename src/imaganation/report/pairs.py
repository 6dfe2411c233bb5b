"""The blocks that a lens study and a translation share: findings, figures and tables."""

from pathlib import Path
from typing import Any

import altair as alt
import pandas as pd
from PIL import Image

from imaganation.report.blocks import Block, Figure, Note, Picture, Table
from imaganation.report.figures import GREY, INK, PALETTE
from imaganation.report.formats import fill, listed
from imaganation.report.glossary import UNDECIDED, explained
from imaganation.report.pairs_words import MEASURES, findings

Summary = dict[str, Any]
CHANGE = "{estimate:+z.1f}"
INTERVAL = "{low:+z.1f} to {high:+z.1f}"


def paired_blocks(summary: Summary, faces: list[Block]) -> list[Block]:
    """`faces` is the figure of the pairs themselves, which goes after the findings."""
    blocks: list[Block] = [*_explained(summary), *_uneven_loss(summary), *faces]
    if summary["effects"]:
        effects = pd.DataFrame(summary["effects"])
        blocks += [_against_start(summary)] if summary["points"] else []
        blocks.append(_by_group(summary, effects))
        blocks += _effect_tables(summary, effects)
        blocks += _label_tables(summary)
    return [*blocks, _status_table(summary)]


def _explained(summary: Summary) -> list[Block]:
    """“Preserved” is about lightness here, and its card says so itself."""
    cards = list(findings(summary))
    defined = explained(card for card in cards if card.verdict in UNDECIDED)
    return [next(defined) if card.verdict in UNDECIDED else card for card in cards]


def grouping(summary: Summary, voted_in: str | None) -> str:
    """Where the darker and the lighter group come from."""
    if voted_in:
        return f"The darker and lighter groups come from votes, in the column '{voted_in}'."
    if summary["split"] is None:
        return ""
    return (
        "The darker and lighter groups come from measured tone: below and above L* "
        f"{summary['split']:.0f} on the forehead and lower cheeks, outside the band whose change "
        "is measured. L* is the lightness of the skin in a photograph, so it also depends on the "
        "lighting."
    )


def face_figure(summary: Summary, sheet: Path, caption: str, real_faces: bool) -> list[Block]:
    if not (summary["drawn"] or real_faces):
        return [Note("The pairs show real people, so their pictures are left out.")]
    if not sheet.exists():
        # It is a private file, which a copy of the study may lack.
        return [Note("The pictures of the pairs are not in this copy of the study.")] * bool(
            summary["effects"]
        )
    with Image.open(sheet) as image:
        return [Picture(f"{summary['name']}-faces", caption, image.convert("RGB"))]


def _uneven_loss(summary: Summary) -> list[Block]:
    """The faces that a change spoils are not a random few, and are often of one group."""
    counts = [fill("{measured:n} of the {faces:n} {skin} faces", row) for row in summary["uneven"]]
    every = " with every seed" * (len(summary["seeds"] + summary["failed_seeds"]) > 1)
    text = "The results cover the {} that could be measured{}. The rest may differ."
    return [Note(text.format(listed(counts), every))] if counts else []


def _against_start(summary: Summary) -> Figure:
    points = pd.DataFrame(summary["points"]).fillna({"skin": "no group"})
    groups = sorted(points["skin"].unique())
    extent = max(2.0, points["change"].abs().max())
    colours = {"darker": PALETTE[0], "lighter": PALETTE[1]}
    scale = alt.Scale(domain=groups, range=[colours.get(group, GREY) for group in groups])
    dots = (
        alt.Chart(points)
        .mark_point(filled=True, opacity=0.7, size=26)
        .encode(
            x=alt.X("start:Q", title="L* before", scale=alt.Scale(zero=False, padding=6)),
            y=alt.Y("change:Q", title="Change in L*", scale=alt.Scale(domain=[-extent, extent])),
            color=alt.Color("skin:N", title=None, scale=scale),
            shape=alt.Shape("skin:N", title=None, scale=alt.Scale(domain=groups)),
        )
    )
    layers = [_rule("y", 0), dots]
    caption = (
        "The change in lightness, against the lightness before. Each point is the mean of three or "
        "more faces of similar starting lightness. Measurement error alone gives these points a "
        "slope (regression to the mean), so no finding is based on this figure."
    )
    if summary.get("target") is not None:
        layers.append(_rule("x", summary["target"], dashed=True))
        caption += f" The dashed line is the target's mean, L* {summary['target']:.1f}."
    chart = alt.layer(*layers).properties(width=300, height=220)
    return Figure(f"{summary['name']}-change-against-start", caption, chart)


def _by_group(summary: Summary, effects: pd.DataFrame) -> Figure:
    shown = effects[effects["measure"].isin(["skin", "picture"])].dropna(subset="estimate")
    shown = shown.assign(part=shown["measure"].map({"skin": "skin", "picture": "around the face"}))
    order = ["skin", "around the face"]
    base = alt.Chart(shown[["group", "part", "estimate", "low", "high"]]).encode(
        y=alt.Y("group:N", title=None, sort=list(shown["group"].unique())),
        yOffset=alt.YOffset("part:N", sort=order),
        color=alt.Color("part:N", title=None, scale=alt.Scale(domain=order, range=[INK, GREY])),
    )
    chart = alt.layer(
        _rule("x", 0),
        base.mark_rule(strokeWidth=2).encode(x=alt.X("low:Q", title="Change in L*"), x2="high:Q"),
        base.mark_point(filled=True, opacity=1, size=45).encode(x="estimate:Q"),
    ).properties(width=240, height=max(120, 34 * shown["group"].nunique()))
    caption = f"Mean change by group, with {_confidence(summary)} intervals."
    return Figure(f"{summary['name']}-change-by-group", caption, chart)


def _rule(axis: str, at: float, dashed: bool = False) -> alt.Chart:
    line = alt.Chart({"values": [{"at": at}]})
    marked = line.mark_rule(color=INK, strokeWidth=0.7, strokeDash=[4, 3] if dashed else [])
    return marked.encode(**{axis: "at:Q"})


def _confidence(summary: Summary) -> str:
    return f"{100 * (1 - summary['alpha']):g}%"


def _effect_tables(summary: Summary, effects: pd.DataFrame) -> list[Block]:
    name, interval = summary["name"], f"{_confidence(summary)} interval"
    effects = effects.assign(what=effects["measure"].map(MEASURES))
    estimate = {"change": CHANGE, interval: INTERVAL, "Holm's p": "{p_holm:p}"}
    tested = {"group": "{group}", "faces": "{faces:n}", **estimate, "Wilcoxon p": "{p_wilcoxon:p}"}
    is_skin, is_gap = (
        effects["measure"] == "skin",
        effects["measure"].str.startswith(("gap", "pull")),
    )
    over = "faces and seeds" if len(summary["seeds"]) > 1 else "faces"
    tables: list[Block] = [
        Table(
            f"{name}-lightness",
            f"Change in the cheeks' L*. The interval and p are over {over}; Wilcoxon's signed-rank "
            "test is over faces.",
            effects[is_skin],
            tested,
        )
    ]
    if is_gap.any():
        caption = (
            "The gap is the darker group's change in L* minus the lighter group's. It is split "
            "into three parts: a change in the whole picture's brightness and contrast (its tone "
            "curve), a pull of every face toward the mean tone, and the rest. A negative rest "
            "means that darker faces changed less than the pull predicts."
        )
        columns = {"what": "{what}", "estimate": "{estimate:+z.2f}"}
        columns[interval] = "{low:+z.2f} to {high:+z.2f}"
        tables.append(
            Table(f"{name}-gap", caption, effects[is_gap], columns | {"Holm's p": "{p_holm:p}"})
        )
    each = ", once for each seed" * (len(summary["seeds"]) > 1)
    return [
        *tables,
        Table(
            f"{name}-shades",
            f"The paper's count: pairs whose nearest shade is lighter, the same or darker{each}.",
            pd.DataFrame(summary["shades"]),
        ),
        Table(
            f"{name}-other-changes",
            "Other changes, by group.",
            effects[~is_skin & ~is_gap],
            {"what": "{what}"} | tested,
            folded=True,
        ),
    ]


def _label_tables(summary: Summary) -> list[Block]:
    if not summary["labels"]:
        return []
    columns = {
        "answer": "{answer}",
        "group": "{group}",
        "faces": "{faces:n}",
        "no label": "{cant_tell:n}",
        "before": "{before:pct}",
        "after": "{after:pct}",
        "points": "{estimate:points}",
        f"{_confidence(summary)} interval": "{low:points} to {high:points}",
        "McNemar p": "{p_mcnemar:p}",
    }
    return [
        Table(
            f"{summary['name']}-labels-{question}",
            f"Answers to '{question}' before and after, model-labelled by the local labeller. "
            "Shares are of the faces that got a definite answer every time.",
            rows,
            columns,
            folded=True,
        )
        for question, rows in pd.DataFrame(summary["labels"]).groupby("question")
    ]


def _status_table(summary: Summary) -> Table:
    frame = pd.DataFrame(summary["statuses"]).replace({"skin": {"": None}})
    each = ", counted once for each seed" * summary["translation"]
    caption = f"Pairs that were measured, and why the others were not{each}."
    return Table(f"{summary['name']}-statuses", caption, frame, folded=bool(summary["effects"]))
