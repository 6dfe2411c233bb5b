"""The share of each label in each set, and the true shares where they are known."""

from collections.abc import Iterator

import altair as alt
import pandas as pd

from imaganation.report import charts
from imaganation.report.blocks import Block, Figure, Heading, Section, Table
from imaganation.report.inputs import Results
from imaganation.report.words import NAMES, SHARE, source_name
from imaganation.votes import PEOPLE, SIMULATED

WHY_THEY_DIFFER = (
    "One group's share can differ from figure to figure, and from the findings. Sources may "
    "label different pictures, and may disagree about the same picture. The findings also leave "
    "out “can't tell”, and correct for a labeller's errors where they can."
)


def label_shares(results: Results) -> Section:
    if results["shares"].empty and results["true_shares"].empty:
        return Section("Label shares", [])
    columns = {"set": "{generator}", "answer": NAMES["answer"], "source": "{source}"}
    columns |= {"images": "{count:n} of {labelled:n}", f"share ({results.level} interval)": SHARE}
    caption = (
        "The uncorrected shares in the bars above. The intervals allow for the number of images, "
        "but not for labelling errors or differences between seeds."
    )
    blocks: list[Block] = [
        *[WHY_THEY_DIFFER] * (not results["shares"].empty),
        *_bars(results),
        Table("shares", caption, results["shares"], columns, True),
    ]
    return Section("Label shares", [*blocks, *_true_shares(results)])


def _bars(results: Results) -> Iterator[Figure]:
    for (source, question), rows in results["shares"].groupby(["source", "question"], sort=False):
        classes = list(rows["class"].unique())
        chart = charts.stacked_shares(rows, classes, alt.Title(question, subtitle=source))
        human = source in (PEOPLE, SIMULATED)
        caption = f"Labels from {source_name(source)}, " + (
            "over all prompts."
            if results.by_prompt
            else f"as in the paper's figure {1 if human else 4}."
        )
        caption += (
            " Each bar covers the pictures that this source was given, “can't tell” included, and "
            f"is not corrected for labelling errors. {_coverage(rows)}"
        )
        yield Figure(f"shares-{question}-{source}", caption, chart)


def _coverage(rows: pd.DataFrame) -> str:
    """How much of each set one source's bars stand for."""
    if (rows["labelled"] >= rows["images"]).all():
        return "That is every picture of each set."
    return "That is only part of the pictures, so these shares may differ from the whole sets'."


def _true_shares(results: Results) -> Iterator[Block]:
    true = "drawn" if results.drawn else "recorded"
    if results["true_shares"].empty:
        return
    yield Heading(f"The true ({true}) shares beside the measured ones")
    yield (
        f"The true answers for the real faces are known, because they were {true}. Each source of "
        "labels can therefore be checked against them. The table has no generated faces."
    )
    yield Table(
        "true-shares",
        f"Shares of the real faces with a definite answer, as {true} and as each source labelled "
        "them, uncorrected. A source may have labelled only some of the faces: “images” says how "
        "many.",
        results["true_shares"],
        {
            "answer": NAMES["answer"],
            f"true ({true})": "{true_share:pct} of {true_total:n}",
            "source": "{source}",
            f"measured ({results.level} interval)": SHARE,
            "images": "{total:n}",
        },
    )
