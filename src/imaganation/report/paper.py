"""The paper's numbers beside this study's."""

import altair as alt
import pandas as pd

from imaganation.report import charts
from imaganation.report.blocks import Block, Figure, Section, Table
from imaganation.report.figures import GREY
from imaganation.report.inputs import Results
from imaganation.report.words import COUNTS, whose_labels
from imaganation.votes import CANT_TELL


def beside_the_paper(results: Results) -> Section:
    paper = results["paper"]
    ours = results.where("comparison", headline=True, minority=True)
    ours = ours[ours["difference"].notna() & (ours["verdict"] != "withheld")]
    theirs = paper[paper["class"] != CANT_TELL]
    top = pd.concat([theirs, ours])[["real_share", "generated_share"]].to_numpy().max()
    labels = theirs["generator"] + ": " + theirs["class"] + ", " + theirs["source"]
    blocks: list[Block] = [
        "Jain, Olmo, Sengupta, Manikonda and Kambhampati (“Imperfect ImaGANation”) trained on "
        "17,245 headshots of engineering faculty. This study has other faces and other labellers, "
        "so compare the direction of each change and not its size.",
        Figure(
            "paper",
            "The shares that the paper reports for its own pictures and labels. These numbers do "
            "not come from this study.",
            _pairs(theirs.assign(label=labels), "The paper", top),
            of_study=False,
        ),
    ]
    if not ours.empty:
        ours = ours.assign(label=ours["generator"] + ": " + ours["question"] + ", " + ours["class"])
        title = alt.Title("This study", subtitle=list(ours["source"].unique()))
        caption = (
            "This study's findings on the same scale, as shares of the faces with a definite "
            f"answer. {whose_labels(ours)}"
        )
        blocks.append(Figure("beside-the-paper", caption, _pairs(ours, title, top)))
    blocks.append(
        Table(
            "paper",
            "The paper's tests, recomputed from counts inferred from its sample sizes. Only the "
            "first two printed p-values follow from those sizes.",
            paper,
            {"generator": "{generator}", "class": "{class}", "source": "{source}"}
            | COUNTS
            | {"printed p": "{printed_p:p}", "recomputed p": "{z_p:p}"},
            folded=True,
            of_study=False,
        )
    )
    return Section("Beside the paper", blocks)


def _pairs(
    rows: pd.DataFrame, title: str | alt.Title, top: float
) -> alt.LayerChart | alt.FacetChart:
    shares = ["real_share", "generated_share"]
    long = rows.melt(["row", "label"], shares, "set", "share")
    long["set"] = long["set"].str.removesuffix("_share")
    y = charts.rows_axis("label", list(rows["label"]))
    scale = alt.Scale(domain=[0, top], nice=True)
    x = alt.X("share:Q", title="Minority's share", axis=charts.PERCENT, scale=scale)
    return alt.layer(
        charts.chart(rows, "label", *shares)
        .mark_rule(color=GREY, strokeWidth=2)
        .encode(x="real_share:Q", x2="generated_share:Q", y=y),
        charts.chart(long, "label", "set", "share")
        .mark_point(filled=True, size=70, opacity=1)
        .encode(x=x, y=y, **charts.series("set", ["real", "generated"])),
        title=title,
        width=200,
        height=24 * len(rows),
    )
