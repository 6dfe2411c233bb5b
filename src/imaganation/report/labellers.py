"""How far the labels can be trusted: accuracy, consensus and agreement."""

from collections.abc import Iterator

import altair as alt
import pandas as pd

from imaganation.report import charts
from imaganation.report.blocks import Block, Figure, Heading, Section, Table
from imaganation.report.inputs import Results
from imaganation.report.words import NAMES, set_names
from imaganation.votes import CANT_TELL

# The paper draws its consensus curves this far.
MOST_VOTES = 15


def labellers(results: Results) -> Section:
    return Section(
        "How good the labels are", [*_accuracy(results), *_raters(results), *_agreement(results)]
    )


def _accuracy(results: Results) -> Iterator[Block]:
    table = results["accuracy"].query("role != 'control'")
    if table.empty:
        return
    yield Heading("Accuracy per class")
    yield (
        "Recall is the share of a class's faces that a source labels as that class, among those "
        "it gives a definite answer. The local labeller never labels a face that it learned from."
    )
    yield Table(
        "accuracy",
        "Each source's recall, against the most trusted labels of the same faces.",
        table.assign(set=set_names(table)).sort_values("source", kind="stable"),
        {
            "source": "{source}",
            "answer": NAMES["answer"],
            "set": "{set}",
            f"recall ({results.level} interval)": "{recall:pct} ({low:pct} to {high:pct})",
            "images": "{images:n}",
            "can't tell": "{unsure:n}",
            "against": "{checked_by}",
        },
    )


def _raters(results: Results) -> Iterator[Block]:
    sources, agreement = results.people.get("sources"), results["rater_agreement"]
    if sources or not agreement.empty:
        yield Heading("Raters and their consensus")
    if sources:
        yield Table(
            "raters",
            "Raters whose votes count, and those left out.",
            pd.DataFrame([{"source": source, **counts} for source, counts in sources.items()]),
            {
                "source": "{source}",
                "valid raters": "{raters:n}",
                "failed the checks": "{failed_gold:n}",
                "unfinished": "{unfinished:n}",
                "rejected": "{rejected:n}",
                "votes": "{votes:n}",
            }
            | ({} if results.inputs.is_audit else {"votes missing": "{missing_votes:n}"}),
        )
    yield from _curves(results)
    yield Table(
        "consensus",
        "For every answer, the share of images that got at least this many votes for that answer.",
        results["consensus"],
        {"set": "{generator}", "answer": NAMES["answer"], "source": "{source}"}
        | {"votes": "{k} of {raters}", "share of images": "{share:pct}"},
        folded=True,
    )
    yield Table(
        "rater-agreement",
        "Agreement among raters (Krippendorff's alpha: 1 is perfect, 0 is chance).",
        agreement.assign(set=set_names(agreement)),
        {"set": "{set}", "question": "{question}", "source": "{source}"}
        | {"alpha": "{alpha:.2f}", "images": "{images:n}", "raters": "{raters:n}"},
        folded=True,
    )


def _curves(results: Results) -> Iterator[Figure]:
    table = results["consensus"]
    table = table[(table["k"] <= MOST_VOTES) & (table["class"] != CANT_TELL)]
    for (source, question, name), rows in table.groupby(["source", "question", "class"]):
        rows = rows.sort_values("generator", key=lambda names: names != "real", kind="stable")
        x = alt.X(
            "k:O",
            title=f"At least this many of {rows['raters'].max()} votes",
            axis={"labelAngle": 0},
        )
        y = alt.Y("share:Q", title="Share of images", axis=charts.PERCENT)
        title = alt.Title(f"{question}: {name}", subtitle=source)
        chart = charts.lines(rows, x, y, "generator", title, "k")
        caption = (
            f"Consensus on “{name}”, as in the paper's figure 5. Each point is the share of the "
            f"rated images that got at least that many votes for “{name}”. A curve that falls "
            "sooner means that raters agree less about those faces."
        )
        yield Figure(f"consensus-{question}-{name}-{source}", caption, chart)


def _agreement(results: Results) -> Iterator[Block]:
    if results["source_agreement"].empty:
        return
    yield Heading("Agreement between sources")
    yield Table(
        "source-agreement",
        "How often two sources give a face the same label, and Cohen's kappa (0 is chance).",
        results["source_agreement"],
        {"question": "{question}", "set": "{generator}", "sources": "{source} and {other}"}
        | {"same label": "{agreement:pct}", "kappa": "{kappa:.2f}", "images": "{images:n}"},
    )
