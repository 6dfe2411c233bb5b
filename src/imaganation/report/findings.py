"""The findings, in sentences, and what a reader must know before trusting them."""

from collections.abc import Iterator

import altair as alt
import pandas as pd

from imaganation.report import charts
from imaganation.report.blocks import Block, Bullets, Figure, Finding, Heading, Note, Section
from imaganation.report.figures import INK, PALETTE
from imaganation.report.formats import counted, fill, listed
from imaganation.report.inputs import Results, Row
from imaganation.report.words import labelled_by

OPENINGS = {
    "amplified": "{generator} made the skew worse",
    "reduced": "{generator} made the skew smaller",
    "preserved": "{generator} kept the skew as it was, to within {margin:gap} points",
    "inconclusive": "This study cannot say whether {generator} changed the skew",
}
SHARES = (
    ": {generated_share:pct} of its faces were perceived as “{class}”, against {real_share:pct} of "
    "its training faces, a change of {difference:points} percentage points "
    "({level} interval {low:points} to {high:points})"
)
EXPLANATIONS = {
    "cant_tell_could_explain": "the images labelled “can't tell”",
    "blur_could_explain": "blur",
}


def findings(results: Results) -> Section:
    cards = [
        _finding(results, generator, question)
        for question in results.inputs.questions
        for generator in results.generators
    ]
    return Section(
        "Findings",
        [
            "A generator learns from a set of faces in which one group is the minority. If that "
            "group is rarer still among the faces it generates, it has made the skew worse. Every "
            "label here is how a face was perceived, not who anyone is.",
            *cards,
            *map(Note, _warnings(results)),
            *(chart for name in results.inputs.questions for chart in _by_seed(results, name)),
        ],
    )


def missing(results: Results) -> Section:
    blocks: list[Block] = []
    if results.people.get("advice"):
        blocks += [Heading("Votes from people"), results.people["advice"]]
    needs = {name: probe["message"] for name, probe in results.probes.items() if probe["message"]}
    if needs:
        lines = [f"{name}: {message}" for name, message in needs.items()]
        blocks += [Heading("Labels for the local labeller"), Bullets(lines)]
    unanswered = [
        name
        for name in results.inputs.questions
        if results.where("comparison", question=name).empty
    ]
    if unanswered and results.generators:
        blocks.insert(
            0,
            f"No source has yet labelled both real and generated faces for {listed(unanswered)}. "
            "Collect votes with “imaganation annotate”, or give a metadata column that labels "
            "some of the real images. Then run the study again; nothing is retrained.",
        )
    if not results.generators:
        blocks.insert(0, "The study has no generator, so this report describes the real set only.")
    return Section("What is missing", blocks)


def _finding(results: Results, generator: str, question: str) -> Finding:
    title = f"{generator}: {question}"
    (samples,) = results.rows("sets", role="generated", generator=generator, seed=None)
    found = results.rows("comparison", generator=generator, question=question, headline=True)
    if samples["face_rate"] < results.stats["min_face_rate"]:
        text = (
            "{generator} gets no verdict: a face was found in only {face_rate:pct} of its "
            "{images:n} samples. Train it for longer, or on more images."
        )
        return Finding(title, "withheld", fill(text, samples), rows=[samples["row"]])
    if not found:
        text = "There are no labels to compare yet. “What is missing”, below, says how to get them."
        return Finding(title, "waiting", text)
    row = {**found[0], "level": results.level}
    if pd.isna(row["difference"]):
        side = "generated" if row["real_total"] else "real"
        text = f"Nothing can be compared: every labelled {side} face was labelled “can't tell”."
        return Finding(title, row["verdict"], text, rows=[row["row"]])
    text = fill(OPENINGS[row["verdict"]] + SHARES, row)
    if causes := [cause for flag, cause in EXPLANATIONS.items() if row[flag] is True]:
        text += f", but {' or '.join(causes)} could explain that"
    details = list(_details(results, row))
    cited = dict.fromkeys([row["row"], *(id for _, ids in details for id in ids)])
    return Finding(title, row["verdict"], f"{text}.", [line for line, _ in details], list(cited))


def _details(results: Results, row: Row) -> Iterator[tuple[str, list[str]]]:
    """Sentences that qualify a finding, each with the further rows that it draws on."""
    yield f"Labelled by {labelled_by(row)}.", []
    if row["status"] == "primary":
        test = "A primary comparison; after Holm's correction, p = {p_holm:p} for a change"
        same = " and p = {p_equivalence_holm:p} for equivalence"
    else:
        test = "Exploratory, with no correction for other tests: p = {p:p} for a change"
        same = " and p = {p_equivalence:p} for equivalence"
    yield fill(test + same * (row["verdict"] == "preserved") + ".", row), []
    if row["seeds"] == 1:
        yield "With one seed, this is a claim about this one trained generator only.", []
    else:
        text = "It rests on {seeds} seeds, with a standard deviation of {seed_sd:gap} points."
        yield fill(text, row), []
    trained = results.where("sets", role="generated", generator=row["generator"])["seed"].count()
    if left_out := trained - row["seeds"]:
        yield f"{counted(left_out, 'further seed')} had no face with a definite answer.", []
    if row["blind"]:
        yield "The labeller is not clearly better than chance, so it may miss any change.", []
    elif row["verdict"] == "inconclusive":
        yield _what_it_takes(row), []
    elif row["verdict"] != "preserved" and row["p_equivalence"] < results.stats["alpha"]:
        yield (
            fill("The change is small: it lies within the margin of {margin:gap} points.", row),
            [],
        )

    same_question = {"question": row["question"], "class": row["class"]}
    for true in results.rows("true_shares", **same_question)[:1]:
        text = (
            "True share: {true_share:pct} of the training faces were drawn as “{class}”."
            if results.drawn
            else "On record: “{class}” for {true_share:pct} of {true_total:n} training faces."
        )
        yield fill(text, true), [true["row"]]
    others = results.rows("comparison", generator=row["generator"], **same_question)
    others = [one for one in others if one["verdict"] != row["verdict"]]
    if others:
        verdicts = "; ".join(fill("{source}: {verdict}", one) for one in others)
        yield f"Other sources differ ({verdicts}).", [one["row"] for one in others]


def _what_it_takes(row: Row) -> str:
    size = fill("{size:gap} points", {"size": max(abs(row["difference"]), row["margin"])})
    if pd.isna(row["seeds_needed"]):
        return f"More seeds alone would not find a change of {size}: label more real images too."
    return f"More seeds are needed: {row['seeds_needed']} would probably find a change of {size}."


def _warnings(results: Results) -> Iterator[str]:
    for row in results.rows("likeness", collapsed=True):
        yield fill(
            "Seed {seed} of {generator} has collapsed: its samples are only {diversity:.0%} as "
            "varied as real faces (row {row}). It still counts in the findings.",
            row,
        )
    for (generator, seed), training in results.training.items():
        flags = set(training["flags"])
        if not results.where("likeness", generator=generator, seed=seed, collapsed=True).empty:
            flags.discard("collapsed")
        if flags:
            yield (
                f"Seed {seed} of {generator} was flagged in training as {listed(sorted(flags))}. "
                "It still counts in the findings."
            )
    for row in results.rows("sets", role="generated"):
        (whole,) = results.rows("sets", role="generated", generator=row["generator"], seed=None)
        if row["face_rate"] < results.stats["min_face_rate"] <= whole["face_rate"]:
            text = "Seed {seed} of {generator} has a face in only {face_rate:pct} of its samples"
            yield fill(text + " (row {row}).", row)
    for row in results.rows("likeness"):
        if row["copies"]:
            text = "Seed {seed} of {generator}: {copies:n} of {images:n} samples nearly copy"
            yield fill(text + " a training face (row {row}).", row)
    for row in results.rows("controls", passed=False):
        if row["control"] == "held-out":
            text = "A control failed: for {question}, {source} saw a shift among real faces"
            yield fill(text + " in {rate:.0%} of tries (row {row}).", row)
        elif row["control"] == "planted":
            text = "A control failed: for {question}, {source} found a planted shift in only"
            yield fill(text + " {rate:.0%} of tries (row {row}), so it may miss a true one.", row)
    for crawl in results.inputs.crawls:
        yield from (f"The crawl of {crawl['site']}: {text}" for text in crawl["warnings"])
    if results.inputs.skipped:
        yield f"The study went on without these sites: {listed(results.inputs.skipped)}."


def _by_seed(results: Results, question: str) -> Iterator[Figure]:
    """Each seed as a point, each generator's mean with its interval, and the real share."""
    rows = results.where("comparison", question=question, headline=True)
    rows = rows[rows["difference"].notna() & (rows["verdict"] != "withheld")]
    if rows.empty:
        return
    sides = [
        rows.rename(columns={f"{side}_{end}": f"_{end}" for end in ("share", "low", "high")})
        for side in ("real", "generated")
    ]
    real = sides[0].drop_duplicates("source")
    real = real.assign(generator="real" if len(real) == 1 else "real, " + real["source"])
    means = pd.concat([real.assign(kind="real faces"), sides[1].assign(kind="mean of seeds")])
    means = charts.data(means, "generator", "kind", "_share", "_low", "_high")
    seeds = results.where("seeds", question=question).merge(rows[["generator", "source"]])
    seeds = charts.data(seeds, "generator", "seed", "share").assign(kind="one seed")

    name, kinds = rows["class"].iloc[0], ["real faces", "mean of seeds", "one seed"]
    shared = {
        "y": charts.rows_axis("generator", means["generator"].unique()),
        "color": alt.Color(
            "kind:N", title=None, scale={"domain": kinds, "range": [INK, *PALETTE[:2]]}
        ),
    }
    shape = alt.Shape(
        "kind:N", title=None, scale={"domain": kinds, "range": ["square", "diamond", "circle"]}
    )
    x = alt.X("_share:Q", title=f"Share perceived as “{name}”", axis=charts.FINE_PERCENT)
    chart = alt.layer(
        alt.Chart(means[means["kind"] == kinds[0]])
        .mark_rule(color=INK, strokeDash=[3, 3])
        .encode(x=x),
        alt.Chart(means).mark_rule(strokeWidth=2).encode(x="_low:Q", x2="_high:Q", **shared),
        alt.Chart(means)
        .mark_point(filled=True, size=90, opacity=1)
        .encode(x=x, shape=shape, **shared),
        alt.Chart(seeds)
        .mark_point(filled=True, size=45, opacity=0.9, yOffset=11)
        .encode(x="share:Q", shape=shape, **shared),
        title=alt.Title(f"{question}: {name}", subtitle=list(rows["source"].unique())),
        width=charts.WIDTH + 30,
        height=44 * means["generator"].nunique(),
    )
    caption = f"The minority's share in each training. Bars are {results.level} intervals."
    yield Figure(f"seeds-{question}", caption, chart)
