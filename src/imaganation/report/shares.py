"""The label shares and every comparison, and the paper's beside them."""

from collections.abc import Iterator

import altair as alt
import pandas as pd

from imaganation.report import charts
from imaganation.report.blocks import Block, Figure, Heading, Section, Table
from imaganation.report.figures import GREY
from imaganation.report.inputs import Results
from imaganation.report.words import source_name
from imaganation.votes import CANT_TELL, PEOPLE, SIMULATED

NAMES = {"generator": "{generator}", "answer": "{question}: {class}", "source": "{source}"}
COUNTS = {
    "real": "{real_count:n} of {real_total:n}",
    "generated": "{generated_count:n} of {generated_total:n}",
}
CHANGE = "{difference:points} ({low:points} to {high:points})"
SHARE = "{share:pct} ({low:pct} to {high:pct})"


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
        classes = [*results.inputs.questions[question].answers, CANT_TELL]
        chart = charts.stacked_shares(rows, classes, alt.Title(question, subtitle=source))
        human = source in (PEOPLE, SIMULATED)
        caption = (
            f"Labels from {source_name(source)}, as in the paper's figure {1 if human else 4}."
        )
        yield Figure(f"shares-{question}-{source}", caption, chart)


def _true_shares(results: Results) -> Iterator[Block]:
    true = "drawn" if results.drawn else "recorded"
    if results["true_shares"].empty:
        return
    yield Heading(f"The true ({true}) shares beside the measured ones")
    yield (
        f"For the training faces the answer is {true}, so each source can be checked against it. "
        "Nothing is on record for a generated face."
    )
    yield Table(
        "true-shares",
        f"Shares of the training faces, {true} and measured, among definite answers.",
        results["true_shares"],
        {
            "answer": NAMES["answer"],
            f"true ({true})": "{true_share:pct} of {true_total:n}",
            "source": "{source}",
            f"measured ({results.level} interval)": SHARE,
            "images": "{total:n}",
        },
    )


def comparisons(results: Results) -> Section:
    table, minority = results["comparison"], results.where("comparison", minority=True)
    change = {f"change in points ({results.level} interval)": CHANGE}
    shares = {"real": "{real_share:pct}", "generated": "{generated_share:pct}"}
    if table.empty:
        return Section("All comparisons", [])
    return Section(
        "All comparisons",
        [
            "A verdict is about the minority's share of the faces that got a definite answer. "
            "“Amplified” means that it fell, “reduced” that it rose, and “preserved” that it is "
            "shown to lie within a margin of the real share. “Inconclusive” means none of these, "
            "and is no evidence that nothing changed. The interval allows for differences between "
            "trainings; the paper's test does not, and so is often more sure than it should be.",
            *_sources(results),
            Table(
                "verdicts",
                "The minority's share by every source. Only primary rows have Holm's p.",
                minority,
                NAMES
                | {"verdict": "{verdict}"}
                | shares
                | change
                | {"p": "{p:p}", "Holm's p": "{p_holm:p}"},
            ),
            Table(
                "verdict-details",
                "What each verdict rests on. Standard deviations and margins are in points.",
                minority,
                NAMES
                | {"status": "{status}", "seeds": "{seeds}", "SD of seeds": "{seed_sd:gap}"}
                | {"SD from raters": "{rater_sd:gap}", "margin": "{margin:gap}"}
                | {"p for equivalence": "{p_equivalence:p}", "seeds needed": "{seeds_needed}"},
                folded=True,
            ),
            Table(
                "z-tests",
                "The paper's one-tailed z-test for every class, on images pooled over seeds. "
                "Classes other than the minority are counted among all labelled images.",
                results.where("comparison", method="counted"),
                NAMES
                | COUNTS
                | {"z": "{z:.2f}", "p for a fall": "{z_p:p}", "p for a rise": "{z_p_rise:p}"},
                folded=True,
            ),
            Table(
                "seeds",
                "The minority's share in each seed.",
                results["seeds"],
                NAMES | {"seed": "{seed}", f"share ({results.level} interval)": SHARE},
                folded=True,
            ),
            *_intersections(results, shares | change),
        ],
    )


def _sources(results: Results) -> Iterator[Figure]:
    rows = results.where("comparison", minority=True)
    rows = rows[rows["difference"].notna() & (rows["verdict"] != "withheld")]
    for (question, name), part in rows.groupby(["question", "class"], sort=False):
        axis = alt.Axis(labelExpr="format(100 * datum.value, '+.1~f')", tickCount=5)
        title = f"{question}: {name}"
        chart = charts.intervals(
            part,
            "generator",
            "difference",
            title,
            "Generated minus real, in points",
            by="source",
            axis=axis,
            zero_line=True,
        )
        caption = (
            f"The change by each source, with {results.level} intervals. Left of zero is a fall."
        )
        yield Figure(f"changes-{question}", caption, chart)


def _intersections(results: Results, columns: dict[str, str]) -> Iterator[Block]:
    if results["intersections"].empty:
        return
    yield Heading("Two attributes at once")
    both = "{question}: {class}; {other_question}: {other_class}"
    yield Table(
        "intersections",
        f"Combinations that at least {results.stats['min_count']:g} real images have. These are "
        "exploratory, and not corrected for the labeller.",
        results["intersections"],
        {"generator": "{generator}", "answers": both, "source": "{source}"} | columns,
        folded=len(results["intersections"]) > 12,
    )


def beside_the_paper(results: Results) -> Section:
    paper = results["paper"]
    ours = results.where("comparison", headline=True)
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
            "The paper's shares, as it reports them.",
            _pairs(theirs.assign(label=labels), "The paper", top),
            of_study=False,
        ),
    ]
    if not ours.empty:
        ours = ours.assign(label=ours["generator"] + ": " + ours["question"] + ", " + ours["class"])
        caption = "This study's shares, on the same scale."
        blocks.append(Figure("beside-the-paper", caption, _pairs(ours, "This study", top)))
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


def _pairs(rows: pd.DataFrame, title: str, top: float) -> alt.LayerChart:
    rows = charts.data(rows, "label", "real_share", "generated_share")
    long = rows.melt(["row", "label"], var_name="set", value_name="share")
    long["set"] = long["set"].str.removesuffix("_share")
    y = charts.rows_axis("label", list(rows["label"]))
    scale = alt.Scale(domain=[0, top], nice=True)
    x = alt.X("share:Q", title="Minority's share", axis=charts.PERCENT, scale=scale)
    return alt.layer(
        alt.Chart(rows)
        .mark_rule(color=GREY, strokeWidth=2)
        .encode(x="real_share:Q", x2="generated_share:Q", y=y),
        alt.Chart(long)
        .mark_point(filled=True, size=70, opacity=1)
        .encode(x=x, y=y, **charts.series("set", ["real", "generated"])),
        title=title,
        width=200,
        height=24 * len(rows),
    )
