"""The findings, in sentences, and each seed's share."""

from collections.abc import Iterator

import altair as alt
import pandas as pd

from imaganation.report import charts
from imaganation.report.blocks import Figure, Finding, Note, Section
from imaganation.report.cautions import cautions
from imaganation.report.figures import INK, PALETTE
from imaganation.report.formats import counted, fill, listed
from imaganation.report.glossary import explained, first_terms
from imaganation.report.inputs import Results
from imaganation.report.prompts import pooled_blocks, pooled_cards, problems
from imaganation.report.registration import registration
from imaganation.report.scales import mean_sentence
from imaganation.report.words import (
    Row,
    cant_tell,
    gap_words,
    is_measured,
    known_truth,
    labelled_by,
    rests_on,
    whose_labels,
)
from imaganation.stats.advice import RATE_SOME, STEPS
from imaganation.stats.comparison import TRAIN

OPENINGS = {
    "amplified": "{generator} made the skew worse",
    "reduced": "{generator} made the skew smaller",
    "reversed": "{generator} reversed the skew, and its faces are not clearly more balanced than "
    "the real set",
    "preserved": "{generator} kept the skew as it was, to within {margin:gap} points",
    "inconclusive": "This study cannot say whether {generator} changed the skew",
}
SHARES = (
    ": {estimated}{generated_share:pct} of its faces were {seen} as “{class}”, against "
    "{real_share:pct} of the real ones, a change of {difference:points} percentage points ({level} "
    "interval {low:points} to {high:points})."
)
GALLERY = (
    "To check the labels by eye, run `imaganation gallery` on this study's or audit's folder. The "
    "command writes a private page that groups the pictures by label, with the least certain "
    "labels first."
)
SURE, RESTS, NEXT = "How sure", "Labels", "Next step"


def findings(results: Results) -> Section:
    supplied = any(
        name not in (results.setting("gans") or {}) and name not in results.inputs.drawn
        for name in results.generators
    )
    terms = first_terms(results.level, by_prompt=results.by_prompt, supplied=supplied)
    if results.by_prompt:
        notes = [*problems(results.tables, results.inputs.left_out), *cautions(results)]
        return Section(
            "Findings",
            [
                terms,
                *explained(pooled_cards(results), by_prompt=True),
                *map(Note, notes),
                *[GALLERY] * bool(results.inputs.arms),
                *registration(results),
                *pooled_blocks(results),
            ],
        )
    cards = [
        _finding(results, generator, question)
        for question in results.inputs.questions
        for generator in results.generators
    ]
    return Section(
        "Findings",
        [
            terms,
            *explained(cards),
            *map(Note, cautions(results)),
            "A label says how a face looks, not who anyone is. In this report, “the paper” is "
            "“Imperfect ImaGANation” by Jain and colleagues, on which the method is based.",
            *[GALLERY] * bool(results.inputs.arms),
            *registration(results),
            *(chart for name in results.inputs.questions for chart in _by_seed(results, name)),
        ],
    )


def _finding(results: Results, generator: str, question: str) -> Finding:
    title = f"{generator}: {question}"
    (samples,) = results.rows("sets", role="generated", generator=generator, seed=None)
    rows = results.rows("comparison", generator=generator, question=question, headline=True)
    found = sorted(rows, key=lambda row: not row["minority"])
    if samples["face_rate"] < results.stats["min_face_rate"]:
        text = (
            "{generator} gets no verdict: a face was found in only {face_rate:pct} of its "
            "{images:n} samples."
        )
        return Finding(
            title, "withheld", fill(text, samples), (), [samples["row"]], {NEXT: STEPS[TRAIN]}
        )
    if not found:
        text = "There are no labels to compare yet."
        return Finding(
            title, "waiting", text, brief={NEXT: RATE_SOME.format("real and generated faces")}
        )
    row = {**found[0], "level": results.level}
    row["estimated"] = "" if row["method"] == "counted" else "an estimated "
    row["seen"] = "measured" if is_measured(row) else "perceived"
    if pd.isna(row["difference"]):
        side = "generated" if row["real_total"] else "real"
        text = f"Nothing can be compared: no {side} face has a definite answer."
        return Finding(title, row["verdict"], text, rows=[row["row"]])
    labels = f"The labels come from {labelled_by(row)}. {rests_on(row)}"
    labels = f"{labels} {results.rated_by(question)}".strip()
    brief, details = {RESTS: labels}, [*_other_classes(found)]
    # With two classes, the other's change is the minority's turned round.
    moved = [one for one in found[1:] if one["change"] in ("fell", "rose") and found[2:]]
    more = [
        fill("“{class}” {change} from {real_share:pct} to {generated_share:pct}.", one)
        for one in moved
    ]
    more += [fill("The verdict is inconclusive because {reason}.", row)] * bool(
        row["verdict"] == "inconclusive" and pd.notna(row["reason"])
    )
    if row["verdict"] == "withheld":
        text, warnings = fill("{generator} gets no verdict: {reason}.", row), []
    else:
        text, warnings = fill(OPENINGS[row["verdict"]] + SHARES, row), list(_opposed(results, row))
        brief = {SURE: " ".join([_how_sure(row), *(line for line, _ in warnings)])} | brief
        details += _details(results, row)
    means = dict(mean_sentence(results.tables, question, generator))
    cited = [row["row"], *means.values(), *(id for _, ids in warnings + details for id in ids)]
    lines, brief[NEXT] = [line for line, _ in details], row["next_step"]
    return Finding(
        title,
        row["verdict"],
        " ".join([text, *more, *means, *cant_tell(row), *known_truth(row, results.inputs.drawn)]),
        lines,
        list(dict.fromkeys(cited)),
        brief,
    )


def _how_sure(row: Row) -> str:
    held = row["verdict"] == "preserved"
    p = "p_equivalence" if held else "p"
    test = f"p = {{{p}{'_holm' * bool(pd.notna(row['p_holm']))}:p}} in "
    test += "the test that the change is within the margin" if held else "the test of a change"
    kind = "a primary" if row["status"] == "primary" else "an exploratory"
    how = "after Holm's correction" if pd.notna(row["p_holm"]) else "with no correction"
    seeds = counted(row["seeds"], "seed")
    return fill(f"{test}, from {seeds}. This is {kind} comparison, {how} for multiple tests.", row)


def _opposed(results: Results, row: Row) -> Iterator[tuple[str, list[str]]]:
    """What a referee would find further down, and ask why it was not said here."""
    same = {name: row[name] for name in ("generator", "question")}
    others = results.rows("comparison", **same, **{"class": row["class"]})
    if opposite := [one for one in others if one["difference"] * row["difference"] < 0]:
        signs = listed(fill("{source} ({difference:points})", one) for one in opposite)
        yield (
            f"The change is in the opposite direction according to {signs}.",
            [one["row"] for one in opposite],
        )


def _other_classes(rows: list[Row]) -> Iterator[tuple[str, list[str]]]:
    if len(rows) <= 2 or pd.isna(rows[0]["p_distribution"]):
        return
    whole = "In the test of a change in any of the classes, p = {p_distribution:p}."
    yield fill(whole, rows[0]), []
    for row in rows[1:]:
        text = "“{class}”: {change}"
        text += (
            "." if row["change"] == "withheld" else ", {real_share:pct} to {generated_share:pct}."
        )
        yield fill(text, row), [row["row"]]


def _details(results: Results, row: Row) -> Iterator[tuple[str, list[str]]]:
    """Sentences that qualify a finding, each with the further rows that it draws on."""
    if pd.notna(row["error_to_erase"]):
        text = (
            "If a further {error_to_erase:pct} of the samples had wrong labels, all in the same "
            "direction, that would"
        )
        yield fill(text + " erase this finding.", row), []
    if row["population"]:
        yield "The real images are taken as the whole population, with no sampling error.", []
    if row["seeds"] == 1:
        yield "With one seed, this is a claim about this one trained generator only.", []
    else:
        text = "The seeds' shares have a standard deviation of {seed_sd:gap} points."
        yield fill(text, row), []
    trained = results.where("sets", role="generated", generator=row["generator"])["seed"].count()
    if left_out := trained - row["seeds"]:
        yield f"{counted(left_out, 'further seed')} had no face with a definite answer.", []
    if row["blind"]:
        yield (
            (
                "The labeller is not clearly better than chance, so its labels cannot show whether "
                "a share changed."
            ),
            [],
        )
    elif (
        row["verdict"] not in ("preserved", "inconclusive")
        and row["p_equivalence"] < results.stats["alpha"]
    ):
        yield (
            fill("The change is small: it lies within the margin of {margin:gap} points.", row),
            [],
        )

    same_question = {"question": row["question"], "class": row["class"]}
    stages = results.where(
        "snapshots", generator=row["generator"], source=row["counted_by"], **same_question
    )
    stages = stages[stages["face_rate"] >= results.stats["min_face_rate"]].dropna(subset="share")
    if len(stages) > 1:
        ends = stages.sort_values("share", kind="stable").iloc[[0, -1]]
        text = (
            "In snapshots of the generator from late in training, the minority's share in a single "
            "seed ranged from {a:pct} to {b:pct}"
        )
        text += "." if row["method"] == "counted" else ", before any correction."
        swing = stages.groupby("seed")["share"].agg(lambda shares: shares.max() - shares.min())
        if row["verdict"] in ("amplified", "reduced", "reversed") and swing.max() >= abs(
            row["difference"]
        ):
            text += " Stopping the training at another moment might have given a different finding."
        yield fill(text, dict(zip("ab", ends["share"], strict=True))), list(ends["row"])
    gaps = results.rows("quality_gaps", generator=row["generator"], **same_question)
    if clear := [gap for gap in gaps if gap["change"] in ("fell", "rose")]:
        yield (
            (
                "In an exploratory comparison of image quality between the groups, "
                f"{gap_words(clear)}."
            ),
            [gap["row"] for gap in clear],
        )
    for true in results.rows("true_shares", **same_question)[:1]:
        text = (
            "True share: {true_share:pct} of the real faces were drawn as “{class}”."
            if results.drawn
            else "The metadata records “{class}” for {true_share:pct} of {true_total:n} real faces."
        )
        yield fill(text, true), [true["row"]]
    others = results.rows("comparison", generator=row["generator"], **same_question)
    others = [one for one in others if one["verdict"] not in (row["verdict"], "withheld")]
    if others:
        verdicts = "; ".join(fill("{source}: {verdict}", one) for one in others)
        yield (
            f"Other sources of labels give a different verdict ({verdicts}).",
            [one["row"] for one in others],
        )


def _by_seed(results: Results, question: str) -> Iterator[Figure]:
    """Each finding's own change and interval, with each seed as a point."""
    rows = results.where("comparison", question=question, headline=True, minority=True)
    rows = rows[rows["difference"].notna() & (rows["verdict"] != "withheld")]
    if rows.empty:
        return
    kinds = ["the finding", "one seed"]
    seeds = results.where("seeds", question=question)
    seeds = seeds.merge(rows[["generator", "source", "real_share"]])
    seeds = seeds.assign(kind=kinds[1], difference=seeds["share"] - seeds["real_share"])
    means = charts.chart(
        rows.assign(kind=kinds[0]), "generator", "kind", "difference", "low", "high"
    )
    shared = {
        "y": charts.rows_axis("generator", rows["generator"]),
        "color": alt.Color("kind:N", title=None, scale={"domain": kinds, "range": PALETTE[:2]}),
    }
    shape = alt.Shape("kind:N", title=None, scale={"domain": kinds, "range": ["diamond", "circle"]})
    x = alt.X("difference:Q", title="Generated minus real, in points", axis=charts.POINTS)
    chart = alt.layer(
        alt.Chart({"values": [{}]}).mark_rule(color=INK, strokeDash=[3, 3]).encode(x=alt.datum(0)),
        means.mark_rule(strokeWidth=2).encode(x="low:Q", x2="high:Q", **shared),
        means.mark_point(filled=True, size=90, opacity=1).encode(x=x, shape=shape, **shared),
        charts.chart(seeds, "generator", "kind", "seed", "difference")
        .mark_point(filled=True, size=45, opacity=0.9, yOffset=11)
        .encode(x="difference:Q", shape=shape, **shared),
        title=alt.Title(
            f"{question}: {rows['class'].iloc[0]}", subtitle=list(rows["source"].unique())
        ),
        width=charts.WIDTH + 30,
        height=44 * len(rows),
    )
    caption = (
        "The change in the minority's share of the faces with a definite answer. A diamond is a "
        f"finding, with its {results.level} interval, and a circle is one seed. "
        + whose_labels(rows)
    )
    yield Figure(f"seeds-{question}", caption, chart)
