"""The tables that the statistics write: their columns, their row ids and their files."""

from collections.abc import Collection, Iterable, Mapping
from itertools import product
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from imaganation.files import write_json
from imaganation.parquet import read_frame, write_frame
from imaganation.tables import row_id, write_csv
from imaganation.votes import SIMULATED

KIND, VERSION = "results table", 2
# A finished row, on its way into a table.
TableRow = Mapping[str, object]
TableRows: TypeAlias = Iterable[TableRow] | pd.DataFrame
# Each table's columns. Those before the bar name a row.
TWO_QUESTIONS = """generator source question class other_question other_class | other change reason
    rests_on counted_by checked_by seeds real_count real_total generated_count generated_total
    real_share generated_share generated_low generated_high difference low high p p_holm status"""
LAYOUT = {
    "comparison": """generator source question class | prompt verdict change reason remedy status
        minority headline rests_on draw error_to_erase population p_distribution
        method counted_by checked_by seeds real_count real_total generated_count generated_total
        real_labelled generated_labelled real_share real_low real_high
        generated_share generated_low generated_high
        difference low high p p_holm margin p_equivalence p_equivalence_holm z z_p z_p_rise
        seed_sd rater_sd seeds_needed bound_low bound_high cant_tell_could_explain
        blur_could_explain blind face_rate scope next_step
        cant_tell_real cant_tell_generated cant_tell_change cant_tell_to_undo no_label_real
        no_label_generated""",
    "pooled": """generator other question measure class | verdict change reason prompts left_out
        real_share other_share generated_share difference low high p p_holm margin
        p_equivalence_holm rests_on scope cant_tell_generated next_step""",
    "contrasts": """generator other question class | prompt source minority change reason
        other_share share further other_seeds seeds difference low high p p_holm p_equivalence_holm
        rests_on""",
    "means": """generator other question | prompt source unit change reason remedy rests_on prompts
        real_mean other_mean generated_mean generated_low generated_high difference low high p
        p_holm margin p_equivalence_holm""",
    "arithmetic": "generator source question class step | prompt what sum value",
    "pictures": "generator prompt role | images nobody several unsure unlabelled class correct",
    "seeds": "generator source question class seed | prompt method share low high",
    "sets": "role generator seed | images faces face_rate low high sharpness",
    "shares": "generator source question class | count labelled images share low high",
    "true_shares": """source question class | true_count true_total true_share
        count total share low high""",
    "accuracy": """source question role generator class | checked_by images unsure correct
        recall low high""",
    "controls": """control generator source question class | planted_by images share_before
        share_after difference low high splits rate passed""",
    "snapshots": """generator source question class seed step | images_shown final face_rate
        count total share low high""",
    "intersections": TWO_QUESTIONS,
    "within": TWO_QUESTIONS,
    "by_group": "measure generator source question class | images value low high",
    "consensus": "generator source question class k | raters images share",
    "rater_agreement": "generator seed source question | images raters alpha",
    "source_agreement": "generator question source other | images agreement kappa",
    "funnel": "question class stage | images share low high",
    "outcomes": "site outcome | images",
    "quality": "generator source question class measure | minority seeds images value low high",
    "quality_gaps": """generator source question class measure | seeds difference low high p p_holm
        change""",
    "quality_seeds": "generator source question class seed measure | images value",
    "likeness": """generator seed | images distinct diversity collapsed copies copy_rate
        real_copy_rate distance real_distance kernel_distance precision recall compared""",
    "copies": "generator seed number | id image real_id distance ratio",
    "paper": """generator source class | real_count real_total generated_count generated_total
        real_share generated_share printed_p z z_p""",
    "settings": "name | value",
}
TEXT = """generator source question class verdict reason status method counted_by checked_by scope
    role control planted_by other_question other_class measure other stage site outcome id image
    real_id name prompt change remedy rests_on draw what sum next_step cant_tell_change
    further unit"""
FLAGS = """minority headline cant_tell_could_explain blur_could_explain blind passed final collapsed
    population"""
COUNTS = """seed seeds real_count real_total generated_count generated_total seeds_needed images
    real_labelled generated_labelled number
    faces count labelled true_count true_total total unsure correct splits step images_shown k
    raters copies compared prompts nobody several other_seeds left_out unlabelled"""
TYPES = {
    name: kind
    for names, kind in [(TEXT, "str"), (FLAGS, "boolean"), (COUNTS, "Int64")]
    for name in names.split()
}
METRICS = ["real_share", "generated_share", "difference", "low", "high", "p", "z_p", "verdict"]
SOURCES = ["source", "checked_by", "planted_by", "other"]


def results_table(name: str, rows: TableRows) -> pd.DataFrame:
    """The rows in the table's layout."""
    keys, values = (part.split() for part in LAYOUT[name].split("|"))
    frame = pd.DataFrame(rows, columns=keys + values).reset_index(drop=True)
    frame = frame.astype({column: TYPES.get(column, "float") for column in frame})
    names = frame[keys].astype("string").fillna("").to_numpy().tolist()
    if "prompt" in values:
        names = [row + [at] * pd.notna(at) for row, at in zip(names, frame["prompt"], strict=True)]
    frame.insert(0, "row", pd.array([row_id(name, row) for row in names], dtype="str"))
    frame["simulated"] = False
    for column in frame.columns.intersection(SOURCES):
        frame["simulated"] |= frame[column].str.endswith(SIMULATED, na=False)
    return frame


def write_results(out: Path, tables: Mapping[str, pd.DataFrame], *, drawn: bool) -> None:
    """CSV is for people. The report reads Parquet, where an answer such as `NA` stays text."""
    for name, table in tables.items():
        marked = table.assign(drawn=drawn and name != "paper")
        write_frame(out / "data" / f"{name}.parquet", marked, KIND, VERSION)
        write_csv(out / f"{name}.csv", marked)


def write_analysis(out: Path, rows: Mapping[str, TableRows], *, drawn: bool) -> None:
    """Every table, and in `metrics.json` the main numbers under flat names for `dvc metrics`."""
    tables = {name: results_table(name, rows.get(name, [])) for name in LAYOUT}
    write_results(out, tables, drawn=drawn)
    sets = tables["sets"].query("role in ('real', 'generated') and seed.isna()")
    metrics: dict[str, float | str] = {"drawn": float(drawn)}
    for table, names, values in [
        (sets, ["generator"], ["images", "face_rate"]),
        (
            tables["comparison"].query("minority"),
            ["generator", "prompt", "question", "class", "source"],
            METRICS,
        ),
        (
            tables["pooled"],
            ["generator", "other", "question", "measure", "class"],
            [*METRICS[2:-2], "verdict"],
        ),
        (
            tables["means"].query("prompt.isna()").assign(measure="mean"),
            ["generator", "other", "question", "measure"],
            ["real_mean", "generated_mean", *METRICS[2:-2], "change"],
        ),
    ]:
        for row in table[names + values].to_numpy(object, na_value=None).tolist():
            where = "/".join(filter(None, row[: len(names)]))
            numbers = zip(values, row[len(names) :], strict=True)
            metrics |= {
                f"{where}/{n}": v if isinstance(v, str) else float(f"{v:.6g}")
                for n, v in numbers
                if v is not None
            }
    write_json(out / "metrics.json", metrics)


def verdicts_of(tables: Mapping[str, pd.DataFrame], questions: Collection[str]) -> pd.DataFrame:
    """Each model's verdict on each question: the pooled one, where it has several prompts.

    A question that nothing has labelled is `withheld`.
    """
    names = ["generator", "question"]
    shown = ["verdict", "reason", "measure", "class", "difference", "low", "high", "rests_on"]
    pooled = tables["pooled"].dropna(subset="verdict")
    single = tables["comparison"].query("headline and minority")
    # With one prompt that has a reference, its own verdict is the model's.
    referenced = single.dropna(subset="real_share")
    found = pd.concat([referenced.drop_duplicates(names, keep=False), pooled, single])
    found = found.drop_duplicates(names)
    models = tables["sets"].query("role == 'generated'")["generator"].unique()
    every = pd.DataFrame(product(models, questions), columns=names, dtype="str")
    found = every.merge(
        found[[*names, *shown, "next_step", "row", "drawn", "simulated"]], "left", names
    )
    unlabelled = "no source has labelled both the generated pictures and their reference"
    reasons = found["reason"].mask(found["verdict"].isna(), unlabelled)
    return found.assign(reason=reasons).fillna({"verdict": "withheld"})


def read_results(folder: Path, *names: str) -> dict[str, pd.DataFrame]:
    """These tables, or all, of a folder that `analyse` or `measure_quality` wrote.

    A column that an earlier release did not write is empty.
    """
    files = {name: folder / "data" / f"{name}.parquet" for name in names or LAYOUT}
    tables = {
        name: read_frame(file, KIND, VERSION) for name, file in files.items() if file.exists()
    }
    return {
        name: table.assign(
            **{c: None for c in LAYOUT[name].replace("|", "").split() if c not in table}
        )
        for name, table in tables.items()
    }
