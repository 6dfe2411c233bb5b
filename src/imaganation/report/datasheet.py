"""The real image set: how many photographs reached each stage, and its datasheet."""

from collections.abc import Iterator

import altair as alt
import pandas as pd

from imaganation.report import charts
from imaganation.report.blocks import Block, Figure, Heading, Section, Table
from imaganation.report.formats import counted, fill, listed
from imaganation.report.inputs import Results
from imaganation.report.words import SHARE


def image_set(results: Results) -> Section:
    sheet = pd.DataFrame(list(_datasheet(results)), columns=["topic", "answer"])
    return Section(
        "The image set",
        [
            *([] if results.inputs.is_audit else _funnel(results)),
            *_sites(results),
            Heading("Datasheet"),
            Table("datasheet", "What the real faces are, and how they may be used.", sheet),
        ],
    )


def _funnel(results: Results) -> Iterator[Block]:
    table = results["funnel"]
    whole, groups = table[table["class"].isna()], table[table["class"].notna()]
    stage = whole["stage"].mask(whole["question"].notna(), "answered: " + whole["question"])
    whole = whole.assign(stage=stage)
    base = charts.chart(whole, "stage", "images").encode(
        x=alt.X("images:Q", title="Images", axis=alt.Axis(tickCount=4, tickMinStep=1)),
        y=charts.rows_axis("stage", list(whole["stage"])),
    )
    numbers = base.mark_text(align="left", dx=4, color="black")
    chart = alt.layer(
        base.mark_bar(height=18),
        numbers.encode(text=alt.Text("images:Q", format=",")),
        title="From photograph to label",
        width=charts.WIDTH - 30,
        height=26 * len(whole),
    )
    yield Figure("funnel", "How many images each stage kept.", chart)
    for question, rows in groups.groupby("question", sort=False):
        title, axis = f"Kept, by {question}", "Share of the group's images"
        answers = results.inputs.questions[str(question)].answers
        order = list(dict.fromkeys([*answers, *rows["class"]]))
        by_group = charts.intervals(rows, "stage", "share", title, axis, by="class", order=order)
        caption = (
            f"The share of each {'drawn' if results.drawn else 'recorded'} group's images that "
            "each stage kept. A gap between the groups means that the skew changed before any "
            "generator saw the faces."
        )
        yield Figure(f"funnel-{question}", caption, by_group.properties(width=charts.WIDTH - 30))
    named = groups.assign(group=groups["question"] + ": " + groups["class"])
    yield Table(
        "funnel",
        "Images at each stage.",
        pd.concat([whole.assign(group="all"), named]),
        {"group": "{group}", "stage": "{stage}", "images": "{images:n}"}
        | {f"kept ({results.level} interval)": SHARE},
        folded=True,
    )
    outcomes = results["outcomes"]
    yield Table(
        "outcomes",
        "What became of each photograph. The study's authors can see the dropped ones in "
        "outcomes.dropped.private.html, beside the real set.",
        outcomes,
        ({"site": "{site}"} if outcomes["site"].notna().any() else {})
        | {"outcome": "{outcome}", "images": "{images:n}"},
        folded=len(outcomes) > 12,
    )


def _sites(results: Results) -> Iterator[Table]:
    rows = [
        {
            "site": crawl["site"],
            "pages": crawl["pages"],
            "images": crawl["images"],
            "left out": "; ".join(f"{why}: {count:,}" for why, count in crawl["dropped"].items()),
        }
        for crawl in results.inputs.crawls
    ]
    rows += [{"site": site, "left out": "the whole site"} for site in results.inputs.skipped]
    yield Table("sites", "What the crawl fetched from each site.", pd.DataFrame(rows), folded=True)


def _datasheet(results: Results) -> Iterator[tuple[str, str]]:
    """The topics follow Gebru et al., "Datasheets for Datasets"."""
    inputs, (real,) = results.inputs, results.rows("sets", role="real")
    yield "Purpose", "To measure, in aggregate, whether a generator makes this set's skew worse."
    what = "drawn faces of no real person" if results.drawn else "face crops of real people"
    size = results.setting("faces.size")
    yield "Contents", f"{real['images']:,} {what}" + (f", {size}×{size} pixels." if size else ".")
    if inputs.crawls:
        source = f"Crawled from {counted(len(inputs.crawls), 'site')}, obeying robots.txt"
        if snapshot := results.setting("crawl.snapshot"):
            source += f" (snapshot “{snapshot}”)"
        source += f". Left out: {listed(inputs.skipped)}." if inputs.skipped else "."
    else:
        source = "Supplied by the authors of the study, who can say where the images come from."
    yield "Collection", source
    dropped = [row["outcome"] for row in results.rows("outcomes") if row["outcome"] != "kept"]
    if dropped:
        yield "Left out", f"Photographs were dropped as: {', '.join(dict.fromkeys(dropped))}."
    for question in inputs.questions:
        true = results.where("true_shares", question=question).drop_duplicates("class")
        seen = results.where("shares", question=question, generator="real")
        seen = seen[seen["labelled"] == seen["labelled"].max()].drop_duplicates("class")
        if not true.empty:
            how = "As drawn" if results.drawn else "On record"
            parts = [fill("{class} {true_share:pct}", row) for row in true.to_dict("records")]
            text = f"{how}, for {true['true_total'].iloc[0]:,} images: {', '.join(parts)}."
        elif not seen.empty:
            parts = [fill("{class} {share:pct}", row) for row in seen.to_dict("records")]
            text = f"As labelled ({seen['source'].iloc[0]}, uncorrected): {', '.join(parts)}."
        else:
            text = "Not labelled yet."
        yield f"Make-up: {question}", text
    if not results.drawn:
        yield "Consent", "This study holds no record that the people shown agreed to this use."
    yield (
        "Personal data",
        "No name or e-mail address is extracted. URLs and file names stay in private tables, and "
        "out of this report. " + ("" if results.drawn else "The faces themselves identify people."),
    )
    yield "Unsuitable uses", "Identifying anyone, or saying anything about one person's identity."
    if not inputs.is_audit:
        yield (
            "Removal",
            (
                "`imaganation forget` removes an image, and marks the models that were trained on "
                "it."
            ),
        )
