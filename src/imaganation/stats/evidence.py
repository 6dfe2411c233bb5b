"""The face-free tables that every statistic is computed from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from imaganation.errors import InputError
from imaganation.imageset.arms import RATING_COLUMNS, SET_COLUMNS
from imaganation.stats.observations import FAILED, REAL, TRUSTED, UNLABELLED, UNSURE, Given
from imaganation.stats.shift import Share
from imaganation.votes import CANT_TELL, NOBODY, OWN, SEVERAL


@dataclass(frozen=True)
class Evidence:
    """Paths to tables that hold no pixels, so that an analysis can be rerun without the faces."""

    members: Path
    labels: Path
    votes: Path | None = None
    scores: Path | None = None
    quality: Path | None = None
    """The folder that `measure_quality` wrote."""
    outcomes: Path | None = None
    """What became of each input photograph."""
    groups: Path | None = None
    """What the metadata records of each input photograph."""
    reference: Path | None = None
    """Each prompt's shares, from `write_reference`."""
    drawn: bool = False


def in_canonical_order(members: pd.DataFrame, *said: pd.DataFrame) -> list[pd.DataFrame]:
    """Order and name each set's images by what is said of them.

    Random draws and sums then come out the same whatever the images are called, as in a bundle.
    """
    sets = members.groupby(SET_COLUMNS, sort=False, dropna=False).ngroup()
    facts = members.filter(
        regex="^(image|face_found|known_.*|in_design|prompt|(own|number|rating_.*):.*)$"
    )
    marks = pd.concat(
        hash_pandas_object(table.drop(columns="image"), index=False).set_axis(table["image"])
        for table in [*said, facts.assign(set=sets)]
    )
    own = marks.groupby(level=0).sum().reindex(members["image"]).set_axis(members.index)
    # A blurred face is told apart by its original too, and the original by its blurred faces.
    source = members["parent_id"].where(members["role"].isin([REAL, "degraded"]))
    kin = own.groupby(source.fillna("")).transform("sum")
    copy = hash_pandas_object(facts.drop(columns="image"), index=False)
    members = members.iloc[np.lexsort((copy, members["image"].to_numpy(), kin, own, sets))]
    names = {image: f"{at:09}" for at, image in enumerate(members["image"].unique())}

    def renamed(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(image=table["image"].map(names).astype("str")).dropna(subset="image")

    return [renamed(members), *(renamed(t).sort_values(list(t), ignore_index=True) for t in said)]


def with_codes(
    members: pd.DataFrame,
    labels: pd.DataFrame,
    question: str,
    answers: Sequence[str],
    scores: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The members with every source's answers to one question, as `Observations.of` takes them."""
    table, images = members.filter(regex="^[^:]*$"), members["image"]
    said = labels[labels["question"] == question].groupby("source")
    given = {str(name): images.map(part.set_index("image")["label"]) for name, part in said}
    if f"own:{question}" in members:
        # The user labels files, and two files with the same pixels may have different labels.
        given[OWN] = members[f"own:{question}"].where(members["role"] != "degraded")
    if f"rating_stratum:{question}" in members:
        table = table.assign(**{n: members[f"{n}:{question}"] for n in RATING_COLUMNS})
    real = members[members["role"] == REAL].filter(["id"]).dropna().drop_duplicates()
    shows = pd.Series(index=members.index, dtype="str")
    for source, words in given.items():
        # A machine's "can't tell" is a failure to answer, and a person's is an answer.
        known = {CANT_TELL: UNSURE if source in (*TRUSTED, OWN) else FAILED, NOBODY: UNSURE}
        known |= {SEVERAL: UNSURE} | {answer: code for code, answer in enumerate(answers)}
        if strange := set(words.dropna().unique()) - set(known):
            raise InputError(
                f"The labels from {source} answer '{min(strange)}' to the question '{question}', "
                f"whose answers are {', '.join(answers)}."
            )
        codes = table[f"label:{source}"] = words.map(known).fillna(UNLABELLED).astype(np.int8)
        if (numbers := f"number:{question}:{source}") in members:
            table[f"number:{source}"] = members[numbers]
        # The user's own label comes last, and overrules a machine that saw nobody.
        shows = words.where(words.isin({NOBODY, SEVERAL} - {*answers})).fillna(
            shows.mask((codes >= 0) & (source == OWN))
        )
        if (blurred := members["role"] == "degraded").any():
            sharp = members["parent_id"].where(blurred).map(codes[real.index].set_axis(real["id"]))
            table[f"sharp:{source}"] = sharp.fillna(UNLABELLED).astype(np.int8)
    if shows.notna().any():
        table = table.assign(face_found=table["face_found"] & shows.isna(), shows=shows)
    scored = [] if scores is None else scores[scores["question"] == question].groupby("source")
    for name, part in scored:
        wide = part.pivot(index="image", columns="answer", values="level")
        levels = wide.reindex(images, columns=answers).fillna(0).to_numpy(np.int8)
        table[[f"level:{name}:{code}" for code in range(len(answers))]] = levels
    return table


def as_given(shares: Iterable[tuple[str | None, Sequence[float], float]]) -> Given:
    """From each prompt, its shares, and the number of people that they were counted among."""
    return {
        prompt: tuple(Share(value, size) for value in values) for prompt, values, size in shares
    }
