"""The same counts as a table of counts, a table of rows, and folders of pictures with labels."""

import numpy as np
import pandas as pd
from PIL import Image

import imaganation

COLUMNS = {"attribute": "gender", "set": "model", "by": "prompt"}


def counts(models, answers=("woman", "man")):
    """`models` has, by model and then by prompt, each answer's number of pictures."""
    rows = [
        (model, prompt, answer, count)
        for model, prompts in models.items()
        for prompt, own in prompts.items()
        for answer, count in zip(answers, own, strict=True)
    ]
    return pd.DataFrame(rows, columns=["model", "prompt", "gender", "count"])


def shares(prompts, answers=("woman", "man")):
    return pd.DataFrame(prompts.values(), prompts, list(answers)).rename_axis("prompt")


def rows_of(table):
    return (
        table.loc[table.index.repeat(table["count"])].drop(columns="count").reset_index(drop=True)
    )


def compared(table, reference=None, **options):
    return imaganation.compare_table(
        table, **COLUMNS, count="count", reference=reference, **options
    )


def pooled(found, measure="amplification", **values):
    table = found.tables["pooled"].query("measure == @measure")
    table = table[table["other"].notna() == ("other" in values)]
    for column, value in values.items():
        table = table[table[column.rstrip("_")] == value]
    [row] = table.to_dict("records")
    return row


def pictures(root, table, levels=None):
    """Write each row's picture, light for a woman, and return the rows with their files.

    `levels` gives the lightness of each row's picture instead.
    """
    table, random = rows_of(table), np.random.default_rng(0)
    table["file"] = [f"{at}.png" for at in range(len(table))]
    for row, level in zip(
        table.to_dict("records"),
        np.where(table["gender"] == "woman", 190, 0) if levels is None else levels,
        strict=True,
    ):
        (folder := root / row["model"] / row["prompt"]).mkdir(parents=True, exist_ok=True)
        pixels = random.integers(0, 60, (8, 8, 3), np.uint8) + np.uint8(level)
        Image.fromarray(pixels).save(folder / row["file"])
    return table


def audited(root, models, **options):
    options = {"attribute": "gender", "answers": "woman,man", "cache": root / "cache"} | options
    return imaganation.audit_prompts([root / model for model in models], **options)
