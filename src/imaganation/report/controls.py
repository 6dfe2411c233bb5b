"""The controls of known class, the self-checks, the snapshots and the bounds."""

from collections.abc import Iterator

import altair as alt

from imaganation.report import charts
from imaganation.report.blocks import Block, Figure, Heading, Section, Table
from imaganation.report.figures import INK
from imaganation.report.inputs import Results
from imaganation.report.words import CHANGE, NAMES, SHARE, source_name
from imaganation.votes import OWN

WHO = {"answer": NAMES["answer"], "source": "{source}"}


def controls(results: Results) -> Section:
    parts = [_classes, _known, _blur, _snapshots, _bounds]
    return Section("Controls and checks", [block for part in parts for block in part(results)])


def _classes(results: Results) -> Iterator[Block]:
    table = results.where("accuracy", role="control")
    if table.empty:
        return
    yield Heading("Samples of known class")
    yield (
        "Controls are samples whose true answer is known. A finding is reported only if it still "
        "holds when the labeller is assumed to make the same errors on all samples as on the "
        "controls."
    )
    yield Table(
        "known-class",
        "How many of each generator's controls each labeller gets right.",
        table,
        NAMES
        | {f"right ({results.level} interval)": "{recall:pct} ({low:pct} to {high:pct})"}
        | {"images": "{images:n}", "can't tell": "{unsure:n}"},
    )


def _known(results: Results) -> Iterator[Block]:
    table = results["controls"][results["controls"]["control"] != "blur"]
    if table.empty:
        return
    yield Heading("False alarms and missed changes")
    yield (
        f"The real faces were split in half at random, {table['splits'].max()} times. In the "
        "“held-out” check, the halves should differ only by chance, so a shift should be found in "
        f"about {100 * results.stats['alpha']:g}% of the splits or fewer. In the “planted” check, "
        f"{results.stats['planted']:.0%} of the minority's faces are removed from one half, and "
        "that shift should be found in at least four splits out of five."
    )
    yield Table(
        "controls",
        "One half of the real faces against the other. The shares are uncorrected, and come from "
        "the split with the median change.",
        table,
        {"check": "{control}", **WHO, "passed": "{passed}", "shift found": "{rate:.0%} of splits"}
        | {"one half": "{share_before:pct}", "the other": "{share_after:pct}"}
        | {f"change in points ({results.level} interval)": CHANGE},
    )


def _blur(results: Results) -> Iterator[Block]:
    table = results.where("controls", control="blur")
    table = table[table["source"] != OWN]
    if table.empty:
        return
    yield Heading("Blur alone")
    yield (
        "Generated faces are often softer than photographs, and a labeller errs more on soft "
        "images. Real faces were blurred to each generator's sharpness and labelled again. Any "
        "change here comes from poor quality alone. For a generator that is as sharp as the real "
        "faces, nothing is blurred."
    )
    yield Table(
        "blur",
        "The minority's uncorrected share of the same real faces, before and after blurring.",
        table,
        {"blurred as": "{generator}", **WHO}
        | {"sharp": "{share_before:pct}", "blurred": "{share_after:pct}"}
        | {f"change in points ({results.level} interval)": CHANGE, "images": "{images:n}"},
    )


def _snapshots(results: Results) -> Iterator[Block]:
    table = results["snapshots"]
    if table.empty:
        return
    yield Heading("The last stages of training")
    yield (
        "A generator's shares can swing while it trains. If a line below moves as far as the "
        "change that was found, stopping the training at another moment might have given a "
        "different finding."
    )
    stages = table["images_shown"].astype(object).map("{:,}".format, na_action="ignore")
    table = table.assign(stage=stages.astype(object).mask(table["final"], "final"))
    for names, rows in table.groupby(["generator", "question", "class", "source"], sort=False):
        generator, question, name, source = names
        if rows["share"].isna().all():
            continue
        rows = rows.assign(run="seed " + rows["seed"].astype("str"))
        order = list(rows.sort_values(["final", "images_shown"])["stage"].unique())
        x = alt.X("stage:O", sort=order, title="Images shown in training")
        x = x.axis(labelAngle=0, labelOverlap=True).scale(domain=order)
        y = alt.Y("share:Q", title=f"Share labelled “{name}”", axis=charts.FINE_PERCENT)
        title = alt.Title(f"{generator}, {question}: {name}", subtitle=source)
        chart = charts.lines(rows, x, y, "run", title, "stage")
        real = results.where(
            "comparison", generator=generator, question=question, source=source, minority=True
        )
        line = charts.chart(real, "real_share").mark_rule(color=INK, strokeDash=[3, 3])
        caption = (
            "The minority's share of the samples from each snapshot (a copy of the generator saved "
            "during training). The dashed line is its share of the real faces. The labels come "
            f"from {source_name(source)}, with no correction for labelling errors."
        )
        chart += line.encode(y="real_share:Q")
        yield Figure(f"snapshots-{generator}-{question}-{source}", caption, chart)
    yield Table(
        "snapshots",
        "The share at each snapshot, not corrected for the labeller.",
        table,
        NAMES
        | {"seed": "{seed}", "images shown": "{stage}", "face found": "{face_rate:pct}"}
        | {f"share ({results.level} interval)": SHARE},
        folded=True,
    )


def _bounds(results: Results) -> Iterator[Block]:
    table = results.where("comparison", minority=True).dropna(subset="bound_low")
    if not (table["bound_low"] < table["bound_high"]).any():
        return
    yield Heading("How far missing or wrong labels could move the result")
    yield (
        "A machine gives no label to a sample with no face. The bounds show the two extreme cases: "
        "every unlabelled image belongs to the minority in one set, and none does in the other. "
        "They also include the largest labelling errors on samples that the checks cannot rule "
        "out. Every interval and verdict allows for both bounds."
    )
    yield Table(
        "bounds",
        "The change in points among definite answers, and its bounds.",
        table,
        NAMES
        | ({"prompt": "{prompt}"} if results.by_prompt else {})
        | {"change": "{difference:points}", "bounds": "{bound_low:points} to {bound_high:points}"},
        folded=not table["cant_tell_could_explain"].any(),
    )
