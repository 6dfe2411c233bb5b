"""Plain names for sources and sets, and the columns that several tables share."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from imaganation.config.controls import DrawnSettings
from imaganation.report.formats import fill, listed
from imaganation.stats import checks
from imaganation.stats.estimates import AGREEING, ASSUMPTION, CONTROLS
from imaganation.votes import (
    AZURE,
    CLASSIFIER,
    IMPORTED,
    OWN,
    PEOPLE,
    PROBE,
    RECORD,
    REKOGNITION,
    SIMULATED,
    TABLE,
    TONE,
    ZERO_SHOT,
)

# A row of a table that the statistics wrote.
Row = Mapping[Any, Any]
# A smaller share of "can't tell" is stated only if it moved.
NOTABLE = 0.05
SOURCES = {
    TABLE: "the supplied table",
    RECORD: "the metadata",
    PEOPLE: "people",
    SIMULATED: "simulated raters",
    PROBE: "the local labeller (“probe”)",
    ZERO_SHOT: "the zero-shot labeller",
    OWN: "the authors' own table",
    CLASSIFIER: "the classifier",
    IMPORTED: "a model whose labels were imported",
    AZURE: "Azure Face",
    REKOGNITION: "Amazon Rekognition",
    TONE: "the measured skin colour",
}
GROUNDS = {
    ASSUMPTION: "an assumption: that the labels of the generated pictures are right. These labels "
    "have not been checked",
    AGREEING: "the agreement of two labellers. Nobody has checked either labeller on the generated "
    "pictures",
    CONTROLS: "a count of the labeller's errors on pictures whose answer is known (controls, or "
    "pictures that people rated)",
}
DRAWS = {
    checks.WHOLE: "every image",
    checks.DESIGN: "a random draw of these samples, chosen by the study",
    checks.STRATA: "a stratified random draw of these samples",
    checks.TESTED: "some of these samples. The rated samples are assumed to be a random draw, and "
    "a labeller found no clear difference between them and the rest",
    checks.ASSUMED: "some of these samples. The rated samples are assumed to be a random draw, "
    "which could not be tested",
    checks.PICKED: "samples that were not drawn at random",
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
        return f"{counted}, corrected with labels from {checked} for part of each set"
    if row["method"] == "confusion matrix":
        return f"{counted}, corrected for its errors on real faces"
    return (
        counted
        if row["counted_by"] in (PEOPLE, SIMULATED, TABLE)
        else f"{counted}, with no correction for labelling errors"
    )


def whose_labels(comparison: pd.DataFrame) -> str:
    """For a caption: the labels behind these rows, and whether their shares are corrected."""
    names: dict[str, list[str]] = {}
    for row in comparison.to_dict("records"):
        names.setdefault(labelled_by(row), []).append(row["generator"])
    if len(names) == 1:
        return f"The labels come from {next(iter(names))}."
    return " ".join(
        f"For {listed(dict.fromkeys(own))}, labels come from {by}." for by, own in names.items()
    )


def is_measured(row: Row) -> bool:
    """Whether its labels are a measurement of skin colour, and nobody's perception."""
    return bool(row["counted_by"] == TONE and row["method"] != "prediction-powered")


def rests_on(row: Row) -> str:
    drawn = DRAWS.get(row.get("draw", ""), "a random part of these samples")
    who = "the authors' own labels of" if row["rests_on"] == OWN else f"{row['rests_on']} who rated"
    return f"The result rests on {GROUNDS.get(row['rests_on']) or f'{who} {drawn}'}."


def cant_tell(row: Row) -> Iterator[str]:
    """What a minority's row says of the pictures that got no definite answer."""
    if max(row["no_label_real"] or 0, row["no_label_generated"] or 0) > 0:
        real = ", and {no_label_real:pct} of the real faces" * bool(row["no_label_real"])
        yield fill(
            "There is no label for {no_label_generated:pct} of the samples" + real + ".", row
        )
    moved, shares = (
        row["cant_tell_change"] in ("fell", "rose"),
        [row["cant_tell_real"], row["cant_tell_generated"]],
    )
    if not (moved or max([0, *filter(pd.notna, shares)]) >= NOTABLE):
        return
    real = ", against {cant_tell_real:pct} of the real faces" * bool(pd.notna(shares[0]))
    yield fill(
        "“Can't tell” "
        + ("{cant_tell_change} to" if moved and real else "is")
        + " {cant_tell_generated:pct} of the samples"
        + real
        + ".",
        row,
    )
    if pd.notna(part := row["cant_tell_to_undo"]):
        those = "the “can't tell” " + ("real faces" if shares[0] > shares[1] else "samples")
        if 0 <= part <= 1:
            text = "The share of “{class}” would be unchanged if {cant_tell_to_undo:pct} of "
            yield fill(text + those + " were in fact “{class}”.", row)
        else:
            yield f"The change would remain whatever the true answers for {those} are."


def known_truth(row: Row, drawn: Mapping[str, DrawnSettings] | None) -> Iterator[str]:
    made_up = (drawn or {}).get(row["generator"])
    if made_up and (share := made_up.true_share(row["question"], row["class"])) is not None:
        text = (
            "The true shares are known: the program drew “{name}” in {share:pct} of these faces, "
            "and in {real:pct} "
        )
        real = DrawnSettings().true_share(row["question"], row["class"])
        yield fill(
            text + "of the faces on a demo site.",
            {"name": row["class"], "share": share, "real": real},
        )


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
