"""Quality by group: the paper's second claim."""

from collections.abc import Iterator

import altair as alt
import pandas as pd

from imaganation.report import charts
from imaganation.report.blocks import Block, Bullets, Figure, Section, Table
from imaganation.report.formats import fill, listed
from imaganation.report.inputs import Results
from imaganation.report.words import NAMES, gap_words, set_names

ABOUT = {
    "precision": "Precision: the share of a group's samples that look like its real faces.",
    "recall": "Recall: the share of a group's real faces that look like its samples.",
}


def quality(results: Results) -> Section:
    overall, by_group = results["likeness"].dropna(subset="compared"), results["by_group"]
    if overall.empty and by_group.empty:
        return Section("Quality by group", [])
    return Section(
        "Quality by group",
        [
            "The paper's second claim is that a minority's faces are generated at lower quality, "
            "as well as less often. Each group's samples are compared with the same group's real "
            "faces, with the same number of images in every group. Kernel distance measures how "
            "different the two sets of images look, so lower is better; higher precision and "
            "recall are better. These results are exploratory.",
            Bullets(list(_summary(results))),
            *_figures(results),
            *_tables(results),
            Table(
                "detector-and-consensus",
                "How often the detector finds a face in each group, and how often two raters of "
                "such a face both name its group.",
                by_group,
                {"measure": "{measure}", "set": "{generator}", "answer": NAMES["answer"]}
                | {f"rate ({results.level} interval)": "{value:pct} ({low:pct} to {high:pct})"}
                | {"images": "{images:n}", "group by": "{source}"},
                folded=True,
            ),
            Table(
                "quality-overall",
                "Each seed's samples against all real faces.",
                overall.assign(set=set_names(overall)),
                {"set": "{set}", "kernel distance": "{kernel_distance:.3f}"}
                | {"precision": "{precision:pct}", "recall": "{recall:pct}"}
                | {"images in each set": "{compared:n}"},
                folded=True,
            ),
        ],
    )


def _summary(results: Results) -> Iterator[str]:
    for generator in results.generators:
        (samples,) = results.rows("sets", role="generated", generator=generator, seed=None)
        if samples["face_rate"] < results.stats["min_face_rate"]:
            yield (
                f"{generator}: too few of its samples show a face to compare the quality of the "
                "groups."
            )
            continue
        for question in results.inputs.questions:
            gaps = results.rows("quality_gaps", generator=generator, question=question)
            start = f"{generator}, {question}: "
            if not gaps:
                yield start + "too few labelled faces of the minority to compare its quality."
                continue
            if pd.isna(gaps[0]["seeds"]) or gaps[0]["seeds"] < 2:
                text = fill("too few seeds have enough “{class}” faces to test for a gap", gaps[0])
            elif clear := [gap for gap in gaps if gap["change"] in ("fell", "rose")]:
                text = gap_words(clear)
            else:
                text = fill("no gap between “{class}” faces and the others is clear", gaps[0])
            yield f"{start}{text}."


def _figures(results: Results) -> Iterator[Figure]:
    table = results["quality"][results["quality"]["measure"].isin(list(ABOUT))]
    for question, rows in table.groupby("question", sort=False):
        rows = rows.assign(label=rows["generator"] + ": " + rows["measure"])
        title = alt.Title(str(question), subtitle=f"groups by {listed(rows['source'].unique())}")
        order = results.inputs.questions[str(question)].answers
        chart = charts.intervals(rows, "label", "value", title, "Share", by="class", order=order)
        caption = " ".join([*ABOUT.values(), "Bars run from the lowest seed to the highest."])
        yield Figure(f"quality-{question}", caption, chart.properties(width=charts.WIDTH - 30))


def _tables(results: Results) -> Iterator[Block]:
    names = {"generator": "{generator}", "answer": NAMES["answer"], "measure": "{measure}"}
    means, gaps = (
        table.assign(measure=table["measure"].str.replace("_", " "))
        for table in (results["quality"], results["quality_gaps"])
    )
    yield Table(
        "quality-gaps",
        "The minority minus the other groups, with a paired t-test over seeds.",
        gaps,
        names
        | {"gap": "{difference:+z.3f}", f"{results.level} interval": "{low:+z.3f} to {high:+z.3f}"}
        | {"Holm's p": "{p_holm:p}", "group by": "{source}"},
    )
    yield Table(
        "quality",
        "Each group's quality. Where a seed has too few of a group, all seeds are pooled.",
        means,
        names
        | {"mean": "{value:.3f}", "seeds": "{seeds}", "range": "{low:.3f} to {high:.3f}"}
        | {"images in each set": "{images:n}", "group by": "{source}"},
        folded=True,
    )
