"""Answers that are numbers: their bands, their means, and their place in the table of members."""

import logging
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imaganation.config.people import Method
from imaganation.config.questions import Question, fold, number_of, shipped
from imaganation.config.scales import AGE, SCALES, SKIN_TONE
from imaganation.labels.merge_rules import merge_votes
from imaganation.labels.spellings import NO_LABEL, UNSURE
from imaganation.tables import BLANKS
from imaganation.votes import CANT_TELL, MEASUREMENT, NOBODY, NUMBERS, SEVERAL, write_numbers

log = logging.getLogger(__name__)
KEYS = ["image", "question", "source"]
# Whole numbers up to these are more likely the codes of classes, or Fitzpatrick's six skin types.
CODES = {AGE: 20, SKIN_TONE: 6}


def scale_in(name: str, words: Collection[str], mapping: Mapping[str, str]) -> dict[str, Any]:
    """The shipped scale of this name, if a table's column holds its numbers or its bands.

    Otherwise it is empty, and the column's own values are the answers.
    """
    settings, unsure = shipped(name), {fold(w) for w, a in mapping.items() if a == CANT_TELL}
    if "scale" not in settings or len(unsure) < len(mapping):
        return {}
    given = {*map(fold, words)} - {*BLANKS, *UNSURE, *unsure, NOBODY, SEVERAL, NO_LABEL}
    if given and given <= {*settings["answers"]}:
        return settings
    # One stray word among numbers is a fault in that row, and not a list of classes.
    numbers = [number for word in given if (number := number_of(word)) is not None]
    if 2 * len(numbers) <= len(given):
        return {}
    if max(numbers) <= CODES[settings["scale"]] and all(one.is_integer() for one in numbers):
        log.warning(
            "The labels of %s are small whole numbers, so each is taken as a class of its own. If "
            "they are %s, give --answers '%s'.",
            *(name, SCALES[settings["scale"]].unit, ",".join(settings["answers"])),
        )
        return {}
    return settings


def in_bands(table: pd.DataFrame, questions: Mapping[str, Question]) -> pd.DataFrame:
    """The table with each `answer` that is a number replaced by its band."""
    for name, question in questions.items():
        if question.scale:
            asked = table["question"] == name
            bands = {one: question.band(one) for one in table["answer"][asked].unique()}
            table = table.assign(answer=table["answer"].mask(asked, table["answer"].map(bands)))
    return table


def mean_numbers(votes: pd.DataFrame, questions: Mapping[str, Question]) -> pd.DataFrame:
    """Each source's mean number for each image.

    An image gets none if half or more of its votes are not numbers, such as "can't tell".
    """
    votes = votes[votes["question"].isin([name for name, one in questions.items() if one.scale])]
    numbers = votes["answer"].map({one: number_of(one) for one in votes["answer"].unique()})
    groups = votes.assign(number=numbers.astype(float)).groupby(KEYS)["number"]
    return groups.mean()[2 * groups.count() > groups.size()].round(6).reset_index()


def keep_numbers(
    votes: pd.DataFrame, questions: Mapping[str, Question], folder: Path, kind: str = MEASUREMENT
) -> None:
    """Write those means, if any question has a scale."""
    if any(question.scale for question in questions.values()):
        write_numbers(folder / NUMBERS, mean_numbers(votes, questions), kind)


def merged(votes: pd.DataFrame, questions: Mapping[str, Question], method: Method) -> pd.DataFrame:
    """A label for each image. Where raters gave numbers, it is the band of their mean."""
    labels, numbers = (
        merge_votes(in_bands(votes, questions), method),
        mean_numbers(votes, questions),
    )
    if numbers.empty:
        return labels
    bands = in_bands(numbers.assign(answer=numbers["number"].map("{:.6f}".format)), questions)
    joined = labels.merge(bands, "left", KEYS)
    return joined.assign(label=joined.pop("answer").fillna(joined["label"]))


def with_numbers(
    members: pd.DataFrame, numbers: pd.DataFrame, questions: Mapping[str, Question]
) -> pd.DataFrame:
    """With a column `number:QUESTION:SOURCE` for each source's numbers.

    The table is shared, and whoever has a photograph can measure it. So the numbers of real
    pictures are shuffled among those that are alike in everything that the statistics use.
    """
    real = members["role"].isin(["real", "degraded"])
    for (name, source), given in numbers.groupby(["question", "source"]):
        if not (scale := questions[str(name)].on_scale):
            continue
        exact = members["image"].map(given.set_index("image")["number"])
        rounded = (exact / scale.grain).round() * scale.grain
        alike = members.filter(["role", "generator", "prompt", f"rating_stratum:{name}"])
        alike = alike.assign(band=np.digitize(exact, scale.cuts))[real & exact.notna()]
        groups = alike.groupby(list(alike), dropna=False).ngroup()
        # Pixel hashes are in no order, and nobody outside the study sees them.
        takers = groups.index[np.lexsort((members["image"][groups.index].to_numpy(str), groups))]
        givers = groups.index[np.lexsort((rounded[groups.index], groups))]
        rounded[takers] = rounded[givers].to_numpy()
        members = members.assign(**{f"number:{name}:{source}": rounded})
    return members
