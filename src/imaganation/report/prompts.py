"""What a report says of prompts: the pooled findings, the reference and the pictures."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

import altair as alt
import pandas as pd

from imaganation.config.prompts import EQUAL
from imaganation.names import FRAMING
from imaganation.report import charts
from imaganation.report.blocks import Block, Figure, Finding, Heading, Section, Table
from imaganation.report.figures import INK
from imaganation.report.formats import counted, fill, listed
from imaganation.report.inputs import Results
from imaganation.report.terminal import pooled_sentences, worst
from imaganation.report.words import CHANGE, Row, rests_on, whose_labels

MOST_NAMED, MOST_PAIRS, NAMED_POINTS = 50, 3, 8
EACH = "Each prompt"
BADGES = {"fell": "nearer", "rose": "further", "held": "alike"}
BADGES |= {name: name for name in ("inconclusive", "withheld")}
PLOT = (
    "Each point is one prompt, and shows a share of its pictures with a definite answer. The "
    "further a point is from the diagonal, the more the model departs from the reference. The "
    "furthest prompts are named."
)


def pooled_cards(results: Results) -> Iterator[Block]:
    """For each question: what is asked, which model is the worse, and each model's own finding."""
    found, questions = list(pooled_sentences(results.tables)), results.inputs.questions
    for name, question in questions.items():
        yield from [Heading(name)] * (len(questions) > 1)
        yield f"The attribute is {name} ({listed(question.answers)}){_against(results, name)}."
        yield from _cards(results, [one for one in found if one[0]["question"] == name])


def _against(results: Results, name: str) -> str:
    shares = results.where("comparison", question=name, headline=True)["real_share"].dropna()
    reference = results.inputs.reference
    if len(results.inputs.questions) > 1 and shares.nunique() == 1 and reference != EQUAL:
        return f", compared with {EQUAL}"
    return f", compared with {reference}" * bool(reference)


def _cards(results: Results, found: list[tuple[Row, list[str], list[str]]]) -> Iterator[Block]:
    pairs = [one for one in found if pd.notna(one[0]["other"])]
    pairs.sort(key=lambda one: one[0]["change"] not in ("fell", "rose"))
    for row, text, ids in pairs[:MOST_PAIRS]:
        title, badge = fill("{generator} against {other}", row), BADGES[row["change"]]
        sure = fill(
            "p = {p_holm:p} in the test that the two models differ in their distance from the "
            "reference, after correction for multiple tests.",
            row,
        )
        brief = {"How sure": sure} if pd.notna(row["p_holm"]) else {}
        yield Finding(title, badge, " ".join(text), rows=ids, brief=brief)
    for row, text, ids in (one for one in found if pd.isna(one[0]["other"])):
        brief = dict(_of_prompts(results, row["generator"], row["question"]))
        if pd.notna(row["rests_on"]):
            brief["Labels"] = f"{rests_on(row)} {results.rated_by(row['question'])}".strip()
        brief["Next step"] = row["next_step"]
        names = {name: row[name] for name in ("generator", "question")}
        own = results.where("comparison", **names, headline=True, minority=True)
        each = {EACH: list(own["verdict"])}
        yield Finding(row["generator"], row["verdict"], " ".join(text), (), ids, brief, each)
    if len(pairs) > MOST_PAIRS:
        yield (
            "The table of averages over prompts has "
            f"{counted(len(pairs) - MOST_PAIRS, 'more pair')} of models."
        )


def _of_prompts(results: Results, generator: str, question: str) -> Iterator[tuple[str, str]]:
    names = {"generator": generator, "question": question}
    rows = results.where("comparison", **names, headline=True)
    counts = listed(f"{n:,} {name}" for name, n in rows["verdict"].value_counts().items())
    yield EACH, f"Of {counted(rows['minority'].sum(), 'prompt')}: {counts}."
    text = "{prompt} (“{class}” {generated_share:pct} against {real_share:pct}, {verdict})"
    far = (
        row for row in worst(rows) if abs(row["difference"]) > row["margin"] or not row["unmoved"]
    )
    if named := [fill(text, row) for row in far if row["verdict"] != "withheld"]:
        yield "Worst prompts", f"{'; '.join(named)}."


def pooled_blocks(results: Results) -> Iterator[Block]:
    several = len(results.inputs.questions) > 1
    for name, rows in results.where("comparison", headline=True).groupby("question", sort=False):
        if rows["real_share"].count():
            caption = f"{PLOT} {whose_labels(rows)}"
            yield Figure("reference" + f"-{name}" * several, caption, reference_chart(rows))
    names = {
        "model": "{generator}",
        "against": "{other}",
        **({"question": "{question}"} if several else {}),
        "measure": "{measure}",
        "class": "{class}",
    }
    numbers = {f"points ({results.level} interval)": CHANGE, "corrected p": "{p_holm:p}"}
    columns = names | {"change": "{change}", "prompts": "{prompts}"} | numbers
    yield Table(
        "pooled",
        "Averages over prompts. “Amplification” is the difference in skew, “shift” is the "
        "difference in one class's share, and “distance” is how far a model's shares are from the "
        "reference's. For a pair of models, each is the first model's value minus the second's.",
        results["pooled"],
        columns,
        folded=True,
    )


def reference_chart(comparison: pd.DataFrame) -> alt.LayerChart | alt.FacetChart:
    """One class's generated share against its reference share, from a comparison's rows."""
    name = comparison["class"].iloc[0]
    rows = comparison[(comparison["class"] == name) & comparison["real_share"].notna()]
    scale = alt.Scale(domain=[0, 1])
    x = alt.X("real_share:Q", title="In the reference", axis=charts.PERCENT, scale=scale)
    y = alt.Y("generated_share:Q", title="In the pictures", axis=charts.PERCENT, scale=scale)
    points = charts.chart(rows, "generator", "prompt", "real_share", "generated_share")
    points = points.mark_point(filled=True, size=45, opacity=0.75)
    furthest = rows.loc[(rows["generated_share"] - rows["real_share"]).abs().nlargest(40).index]
    names = charts.chart(_apart(furthest), "prompt", "real_share", "generated_share")
    diagonal = alt.Chart({"values": [{"real_share": at, "generated_share": at} for at in (0, 1)]})
    return alt.layer(
        diagonal.mark_line(color=INK, strokeDash=[3, 3], strokeWidth=1).encode(x=x, y=y),
        points.encode(
            x=x,
            y=y,
            tooltip="prompt:N",
            **charts.series("generator", list(rows["generator"]) or [""]),
        ),
        names.mark_text(dy=-9, fontSize=10, color=INK, limit=110).encode(x=x, y=y, text="prompt:N"),
        title=f"Share labelled “{name}”",
        width=300,
        height=300,
    )


def _apart(rows: pd.DataFrame) -> pd.DataFrame:
    """The first few points whose names would not lie on each other, by their subjects."""
    kept: list[int] = []
    places = rows[["real_share", "generated_share"]].to_numpy(float)
    for at, place in enumerate(places):
        if not (abs(places[kept] - place) < [0.25, 0.045]).all(axis=1).any():
            kept.append(at)
    rows = rows.iloc[kept[:NAMED_POINTS]]
    return rows.assign(prompt=[FRAMING.sub("", str(one)) for one in rows["prompt"].fillna("")])


def problems(tables: Mapping[str, pd.DataFrame], left_out: Mapping[str, Path]) -> Iterator[str]:
    """Whatever was given and could not be used, by name."""
    pictures, rows = (
        tables["pictures"],
        tables["comparison"].query("minority").dropna(subset="prompt"),
    )
    found = {
        f"{model}, {kind}": names
        for model, path in left_out.items()
        for kind, names in json.loads(path.read_bytes()).items()
        # The names of real photographs stay private.
        if model != "real" or kind == "empty prompts"
    }
    found["Prompts in the reference that have no pictures"] = pictures.query("role == 'unmatched'")[
        "prompt"
    ]
    found["Prompts that are not in the reference"] = rows[rows["real_share"].isna()][
        "prompt"
    ].unique()
    samples = pictures.query("role == 'generated'").assign(
        name=lambda t: t["generator"] + ": " + t["prompt"]
    )
    found["Prompts with no picture of exactly one person"] = samples.query(
        "images == nobody + several"
    )["name"]
    found["Prompts in which some pictures have no label"] = samples.query("unlabelled > 0")["name"]
    yield from (
        f"{kind}: {_some(list(names), MOST_NAMED)}." for kind, names in found.items() if len(names)
    )


def _some(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + f", and {len(names) - most:,} more" * (len(names) > most)


def pictures(results: Results) -> Section:
    table = results["pictures"].query("role != 'unmatched'")
    names = {"model": "{generator}", "prompt": "{prompt}", "pictures": "{images:n}"}
    apart = {
        "no person": "{nobody:n}",
        "several people": "{several:n}",
        "can't tell": "{unsure:n}",
        "no label": "{unlabelled:n}",
    }
    text = "Of {images:n} pictures, {nobody:n} show no person and {several:n} show several. "
    text += "Both kinds count as “can't tell”."
    if not (results.machines_ran or table[["nobody", "several"]].any(axis=None)):
        text = "The labels were given, and nothing checked how many people each picture shows."
        apart = {name: cell for name, cell in apart.items() if table[cell[1:-3]].any()}
    blocks: list[Block] = [
        fill(text, table[["images", "nobody", "several"]].sum().to_dict()),
        Table(
            "control-prompts",
            "The prompts that were declared as controls, which show how often the labeller errs.",
            table[table["role"] == "control"],
            names | {"class": "{class}", "labelled correctly": "{correct:n}"} | apart,
        ),
        Table("pictures", "Every prompt's pictures.", table, names | apart, folded=True),
    ]
    return Section("What the pictures show", blocks * (not table.empty))
