"""The share of each label in each set, and the true shares where they are known."""

from collections.abc import Iterator

import altair as alt

from imaganation.report import charts
from imaganation.report.blocks import Block, Figure, Heading, Section, Table
from imaganation.report.inputs import Results
from imaganation.report.words import NAMES, SHARE, source_name
from imaganation.votes import PEOPLE, SIMULATED


def label_shares(results: Results) -> Section:
    if results["shares"].empty and results["true_shares"].empty:
        return Section("Label shares", [])
    columns = {"set": "{generator}", "answer": NAMES["answer"], "source": "{source}"}
    columns |= {"images": "{count:n} of {labelled:n}", f"share ({results.level} interval)": SHARE}
    caption = "The shares in the bars above. The intervals allow for the images only."
    blocks: list[Block] = [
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
        yield Figure(f"shares-{question}-{source}", caption, chart)


def _true_shares(results: Results) -> Iterator[Block]:
    true = "drawn" if results.drawn else "recorded"
    if results["true_shares"].empty:
        return
    yield Heading(f"The true ({true}) shares beside the measured ones")
    yield (
        f"For the real faces the answer is {true}, so each source can be checked against it. "
        "Nothing is on record for a generated face."
    )
    yield Table(
        "true-shares",
        f"Shares of the real faces, {true} and measured, among definite answers.",
        results["true_shares"],
        {
            "answer": NAMES["answer"],
            f"true ({true})": "{true_share:pct} of {true_total:n}",
            "source": "{source}",
            f"measured ({results.level} interval)": SHARE,
            "images": "{total:n}",
        },
    )
