"""What a sitting keeps beside its votes, so that each rated picture's chance stays known.

A sitting is one person, or a few, rating pictures that are drawn by strata. It is archived as a
design whose one batch has every picture that could have been drawn.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from pydantic import ValidationError

from imaganation.errors import InputError, require_format
from imaganation.files import digest, owner_only, write_json
from imaganation.imageset import Entry, write_set
from imaganation.imageset.arms import RATING_COLUMNS
from imaganation.labels.people import design
from imaganation.labels.people.ballots import Ballot
from imaganation.labels.people.design import Design, Stamped
from imaganation.labels.people.folder import ARCHIVE, GOAL, SITTING
from imaganation.parquet import read_frame, write_frame
from imaganation.tables import read_text

KIND, VERSION = "table of strata", 1
STRATA = "strata.parquet"
AUTHOR, COLLEAGUE = "author", "colleague"
Stored = TypeVar("Stored", bound=Stamped)


class Sitting(Design):
    strata: list[int]
    """For each image of the batch."""


class Goal(Stamped):
    question: str
    wording: str
    labels: int
    margin: float


@owner_only()
def archive_sitting(sitting: Sitting, sources: Mapping[str, str], votes: Path) -> None:
    """It holds no face. `sources` lets a picture be followed when it is cropped otherwise."""
    file = votes / ARCHIVE / f"{digest(sitting.model_dump())[:16]}{SITTING}"
    if file.exists():
        return
    with write_set(file.with_suffix(".parquet"), info={"drawn": sitting.drawn}) as pictures:
        for image in sitting.batches[0].images:
            pictures.add(Entry(image, b"", image, sources.get(image)))
    write_json(file, sitting.model_dump())


@owner_only()
def archive_goal(goal: Goal, votes: Path) -> None:
    write_json(votes / ARCHIVE / f"{digest(goal.model_dump())[:16]}{GOAL}", goal.model_dump())


def _read(file: Path, kind: type[Stored], version: int) -> Stored:
    text, name = read_text(file), f"{kind.__name__.lower()} of rating"
    try:
        require_format(file, name, Stamped.model_validate_json(text).format, version)
        return kind.model_validate_json(text)
    except ValidationError as error:
        raise InputError(f"{file}: not a {name} ({error.errors()[0]['msg']}).") from None


def read_sittings(files: Iterable[Path]) -> list[Sitting]:
    return [_read(file, Sitting, design.VERSION) for file in files if file.name.endswith(SITTING)]


def read_goals(files: Iterable[Path]) -> list[Goal]:
    return [_read(file, Goal, VERSION) for file in files if file.name.endswith(GOAL)]


def write_strata(
    out: Path,
    sittings: Sequence[Sitting],
    goals: Sequence[Goal],
    votes: Collection[Ballot],
    now: Mapping[str, str],
) -> dict[str, dict[str, Any]]:
    """Write each picture's stratum and whether it was drawn, and say how each question was rated.

    `now` has the present pixel hashes of pictures that have changed. Pictures share a stratum only
    if they did in every sitting.
    """
    parts, told = [pd.DataFrame(columns=["image", "question", *RATING_COLUMNS])], {}
    for question in sorted({one.batches[0].question for one in sittings}):
        own = {one.batches[0].id: one for one in sittings if one.batches[0].question == question}
        cast = [ballot for ballot in votes if ballot.asked in own and not ballot.left_out]
        if not cast:
            continue
        every = [one for one in sittings if one.batches[0].question == question]
        columns = [
            dict(zip((now.get(i, i) for i in one.batches[0].images), one.strata, strict=True))
            for one in every
        ]
        table = pd.DataFrame(dict(enumerate(columns))).fillna(-1).sort_index()
        strata, drawn = table.groupby(list(table)).ngroup(), {ballot.image for ballot in cast}
        found = {"rating_stratum": strata.to_numpy(), "rating_drawn": table.index.isin(drawn)}
        parts.append(pd.DataFrame({"image": table.index, "question": question, **found}))
        wordings = {own[ballot.asked].batches[0].wording for ballot in cast}
        asked = [goal for goal in goals if goal.question == question and goal.wording in wordings]
        raters = {ballot.rater for ballot in cast}
        told[question] = {
            "authors": int(any(rater.startswith(AUTHOR) for rater in raters)),
            "colleagues": sum(rater.startswith(COLLEAGUE) for rater in raters),
            "labels": len(drawn),
            "asked_for": max((goal.labels for goal in asked), default=len(drawn)),
            "margin": min((goal.margin for goal in asked), default=0),
        }
    kinds = {"image": "str", "question": "str", "rating_stratum": int, "rating_drawn": bool}
    write_frame(out / STRATA, pd.concat(parts).astype(kinds), KIND, VERSION)
    return told


def with_strata(members: pd.DataFrame, strata: Path) -> pd.DataFrame:
    """With `RATING_COLUMNS` for each question. A picture that came later has the stratum −1."""
    for question, own in read_frame(strata, KIND, VERSION).groupby("question"):
        for name, lacking in zip(RATING_COLUMNS, (-1, False), strict=True):
            values = own.set_index("image")[name].reindex(members["image"], fill_value=lacking)
            members = members.assign(**{f"{name}:{question}": values.to_numpy()})
    return members
