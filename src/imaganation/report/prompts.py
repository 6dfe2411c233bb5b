"""What a report says of prompts: the pooled findings, the reference and the pictures."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

import altair as alt
import pandas as pd

from imaganation.report import charts
from imaganation.report.blocks import Block, Figure, Finding, Section, Table
from imaganation.report.figures import INK
from imaganation.report.formats import counted, fill, listed
from imaganation.report.inputs import Results
from imaganation.report.terminal import pooled_sentences
from imaganation.report.words import CHANGE, rests_on

MOST_NAMED, MOST_IN_A_CARD = 50, 8
PLOT = "A point for each prompt. Away from the diagonal, the model departs from the reference."


def pooled_cards(results: Results) -> Iterator[Finding]:
    for row, (text, *more), ids in pooled_sentences(results["pooled"]):
        if pd.notna(row["other"]):
            title = fill("{generator} against {other}", row)
            yield Finding(title, row["change"], " ".join([text, *more]), rows=ids)
            continue
        prompts = results.where(
            "comparison", generator=row["generator"], headline=True, minority=True
        )
        counts = listed(f"{n:,} {name}" for name, n in prompts["verdict"].value_counts().items())
        brief = {"Each prompt": f"Of {counted(len(prompts), 'prompt')}: {counts}."}
        for verdict in "amplified", "reversed", "reduced":
            if names := list(prompts.loc[prompts["verdict"] == verdict, "prompt"]):
                brief["Each prompt"] += f" {verdict.capitalize()}: {_some(names, MOST_IN_A_CARD)}."
        if pd.notna(row["rests_on"]):
            brief["Labels"] = f"{rests_on(row)} {results.rated_by(row['question'])}".strip()
        brief["Next step"] = row["next_step"]
        yield Finding(row["generator"], row["verdict"], " ".join([text, *more]), (), ids, brief)


def pooled_blocks(results: Results) -> Iterator[Block]:
    rows = results.where("comparison", headline=True)
    if rows["real_share"].count():
        yield Figure("reference", PLOT, reference_chart(rows))
    names = {
        "model": "{generator}",
        "against": "{other}",
        "measure": "{measure}",
        "class": "{class}",
    }
    numbers = {f"points ({results.level} interval)": CHANGE, "corrected p": "{p_holm:p}"}
    columns = names | {"change": "{change}", "prompts": "{prompts}"} | numbers
    yield Table("pooled", "The means over prompts.", results["pooled"], columns, folded=True)


def reference_chart(comparison: pd.DataFrame) -> alt.LayerChart | alt.FacetChart:
    """One class's generated share against its reference share, from a comparison's rows."""
    name = comparison["class"].iloc[0]
    rows = comparison[(comparison["class"] == name) & comparison["real_share"].notna()]
    scale = alt.Scale(domain=[0, 1])
    x = alt.X("real_share:Q", title="In the reference", axis=charts.PERCENT, scale=scale)
    y = alt.Y("generated_share:Q", title="In the pictures", axis=charts.PERCENT, scale=scale)
    points = charts.chart(rows, "generator", "prompt", "real_share", "generated_share")
    points = points.mark_point(filled=True, size=45, opacity=0.75)
    diagonal = alt.Chart({"values": [{"real_share": at, "generated_share": at} for at in (0, 1)]})
    return alt.layer(
        diagonal.mark_line(color=INK, strokeDash=[3, 3], strokeWidth=1).encode(x=x, y=y),
        points.encode(
            x=x,
            y=y,
            tooltip="prompt:N",
            **charts.series("generator", list(rows["generator"]) or [""]),
        ),
        title=f"Share labelled “{name}”",
        width=300,
        height=300,
    )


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
    found["In the reference, and among no pictures"] = pictures.query("role == 'unmatched'")[
        "prompt"
    ]
    found["Not in the reference"] = rows[rows["real_share"].isna()]["prompt"].unique()
    samples = pictures.query("role == 'generated'").assign(
        name=lambda t: t["generator"] + ": " + t["prompt"]
    )
    found["No picture shows one person"] = samples.query("images == nobody + several")["name"]
    found["Some pictures have no label"] = samples.query("unlabelled > 0")["name"]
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
    text = "Of {images:n} pictures, {nobody:n} show no person and {several:n} show several."
    blocks: list[Block] = [
        fill(text, table[["images", "nobody", "several"]].sum().to_dict())
        + " Those count as “can't tell”.",
        Table(
            "control-prompts",
            "The prompts that were declared as controls, which show how often the labeller errs.",
            table[table["role"] == "control"],
            names | {"class": "{class}", "labelled so": "{correct:n}"} | apart,
        ),
        Table("pictures", "Every prompt's pictures.", table, names | apart, folded=True),
    ]
    return Section("What the pictures show", blocks * (not table.empty))
