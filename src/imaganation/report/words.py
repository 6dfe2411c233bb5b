"""Plain names for sources and sets, and the columns that several tables share."""

from collections.abc import Sequence

import pandas as pd

from imaganation.report.formats import listed
from imaganation.report.inputs import Row
from imaganation.votes import AZURE, PEOPLE, PROBE, RECORD, REKOGNITION, SIMULATED, TONE

SOURCES = {
    RECORD: "the record",
    PEOPLE: "people",
    SIMULATED: "simulated raters",
    PROBE: "the local labeller (“probe”)",
    AZURE: "Azure Face",
    REKOGNITION: "Amazon Rekognition",
    TONE: "the measured skin colour",
}
NAMES = {"generator": "{generator}", "answer": "{question}: {class}", "source": "{source}"}
COUNTS = {
    "real": "{real_count:n} of {real_total:n}",
    "generated": "{generated_count:n} of {generated_total:n}",
}
CHANGE = "{difference:points} ({low:points} to {high:points})"
SHARE = "{share:pct} ({low:pct} to {high:pct})"


def source_name(source: str) -> str:
    return SOURCES.get(source, source)


def labelled_by(row: Row) -> str:
    counted = source_name(row["counted_by"])
    if row["method"] == "prediction-powered":
        checked = source_name(row["checked_by"])
        return f"{counted}, corrected by {checked} on a random part of each set"
    if row["method"] == "confusion matrix":
        return f"{counted}, corrected on the assumption that it errs on samples as on real faces"
    return counted if row["counted_by"] in (PEOPLE, SIMULATED) else f"{counted}, uncorrected"


def gap_words(gaps: Sequence[Row]) -> str:
    """In which measures of quality a minority comes out worse, and in which better."""
    sides: dict[str, list[str]] = {"worse": [], "better": []}
    for gap in gaps:
        worse = (gap["difference"] > 0) == (gap["measure"] == "kernel_distance")
        sides["worse" if worse else "better"].append(gap["measure"].replace("_", " "))
    found = [f"{side} in {listed(names)}" for side, names in sides.items() if names]
    return f"“{gaps[0]['class']}” faces come out {', and '.join(found)}"


def set_names(table: pd.DataFrame) -> pd.Series:
    """`real`, `dcgan`, `dcgan, seed 2` or `real, blurred as dcgan`."""
    names = table["generator"]
    if "role" in table:
        names = names.mask(table["role"] == "degraded", "real, blurred as " + names)
    if "seed" in table:
        names = names.mask(table["seed"].notna(), names + ", seed " + table["seed"].astype("str"))
    return names
