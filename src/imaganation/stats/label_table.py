"""The one table to analyse: each real and generated image, with all that is said of it."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from imaganation.imageset import read_members
from imaganation.labels.files import Named
from imaganation.stats.estimates import COMBINED
from imaganation.stats.results import read_results
from imaganation.tables import write_csv
from imaganation.votes import OWN, TONE, ZERO_SHOT, read_labels, read_numbers


def write_label_table(
    named: Named,
    members: Path,
    labels: Path,
    analysis: Path,
    out: Path,
    *,
    numbers: Sequence[Path] = (),
) -> None:
    """Write `labels.csv`, and the same with the real photographs' own names as a private file."""
    wide = read_labels(labels).pivot(index="image", columns=["question", "source"], values="label")
    wide.columns = [f"{question}.{source}" for question, source in wide.columns]
    images, tables, listed = (
        named.table(),
        read_results(analysis, "comparison", "sets", "copies"),
        read_members(members),
    )
    by_prompt = listed.get("prompt", pd.Series(index=listed.index))
    listed = listed[listed["role"].isin(["real", "generated"]) | by_prompt.notna()].set_axis(
        images.index
    )
    table = images[["image", "id", "generator", "seed", "file"]]
    if "prompt" in listed:
        table = table.assign(model=table["generator"], prompt=listed["prompt"])
        if "wording" in listed and (listed["wording"] != listed["prompt"]).any():
            table["wording"] = listed["wording"]
    table = table.join(wide.sort_index(axis=1), on="image")
    for column in listed.filter(regex="^own:"):
        table[f"{str(column).removeprefix('own:')}.{OWN}"] = listed[column]
    for question, rows in tables["comparison"].query("headline and minority").groupby("question"):
        used = source = pd.Series(index=table.index, dtype="str")
        methods = rows.fillna({"checked_by": ""}).groupby(
            ["generator", "method", "checked_by", "counted_by"], sort=False
        )
        for (generator, method, checked_by, counted_by), _ in sorted(
            methods, key=lambda one: one[0][1] != COMBINED
        ):
            own = table["generator"].isin([generator, "real"])
            for name in [*[checked_by] * (method == COMBINED), counted_by]:
                given = table[f"{question}.{name}"]
                fills = own & used.isna() & given.notna()
                used, source = used.mask(fills, given), source.mask(fills, name)
        table[f"{question}.used" if question in table else question] = used
        table[f"{question}.by"] = source
    scores = {
        f"{question}.score" + f".{source}" * (source not in (ZERO_SHOT, TONE)): table["image"].map(
            own.set_index("image")["number"]
        )
        for (question, source), own in read_numbers(numbers).groupby(["question", "source"])
    }
    table = table.assign(**scores)
    if tables["sets"]["drawn"].any():
        table["drawn"] = True
    write_csv(out / "labels.private.csv", table)
    # A sample that copies a photograph leads to its row, and may be named after its person too.
    real, stems = (
        images["role"] == "real",
        images["file"].str.replace(r".*/|\.\w+$", "", regex=True),
    )
    copies = images["image"].isin([*tables["copies"]["image"], *images["image"][real]])
    named_after = stems.isin(stems[real]) & stems.str.contains(r"[^\W\d_]")
    shared = table["file"].mask(real | (copies & named_after), images["exported"])
    # Whoever has a photograph can measure it, and would find its row by the number.
    scores = {name: own.mask(real | copies) for name, own in scores.items()}
    write_csv(out / "labels.csv", table.assign(file=shared, **scores))
