"""The sets that a study compares, and the table of which image belongs to which."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from imaganation.imageset.store import read_index
from imaganation.parquet import read_frame, write_frame

KIND, VERSION = "members table", 1
FEATURES_KIND, FEATURES_VERSION = "features table", 1
# The columns of the members table that name a set.
SET_COLUMNS = ["role", "generator", "seed", "images_shown"]
# With a colon and a question's name, where people rated that question by strata.
RATING_COLUMNS = ["rating_stratum", "rating_drawn"]
Role = Literal["real", "generated", "snapshot", "degraded", "control"]


@dataclass(frozen=True)
class Arm:
    """One image set and its part in a study.

    `snapshot` is a seed's generator earlier in training; its set has a column `images_shown`.
    `degraded` is the real set, blurred to the sharpness of `generator`.
    `control` looks like `generator`'s samples, and its `known` question has one known answer.
    `features` has one row for each row of `images`, in the same order.
    """

    role: Role
    generator: str
    images: Path
    features: Path | None = None
    seed: int | None = None
    known: tuple[str, str] | None = None


def list_members(arms: Sequence[Arm]) -> pd.DataFrame:
    """A row per image and arm. It holds no pixels, so the statistics can be rerun without faces."""
    parts = []
    for arm in arms:
        index = read_index(arm.images)
        prompted = index.columns.intersection(["prompt", "wording", "known_as"])
        index = index.reindex(columns=["id", "parent_id", "sha256", "images_shown", *prompted])
        seen = pd.DataFrame({"face_found": True, "sharpness": np.nan}, index.index)
        if arm.features:
            # A whole picture may show a person whose face is not found. Its label says so.
            columns = ["sharpness"] + ["face_found"] * ("prompt" not in index)
            seen[columns] = read_frame(arm.features, FEATURES_KIND, FEATURES_VERSION, columns)
        question, answer = arm.known or (None, None)
        parts.append(
            index.rename(columns={"sha256": "image"})
            .join(seen)
            .assign(role=arm.role, generator=arm.generator, seed=arm.seed)
            .assign(known_question=question, known_answer=answer)
            .astype({"seed": "Int64", "images_shown": "Int64"})
            .astype({"known_question": "str", "known_answer": "str"})
        )
    return pd.concat(parts, ignore_index=True)


def not_faces(found: ArrayLike, found_in_real: ArrayLike) -> NDArray[np.bool_]:
    """Which samples count as showing no face.

    The detector misses real faces too, and darker ones more often. So where it misses a set's
    samples no more often than the real crops, the misses are its own and nobody drops out.
    """
    missed, own = ~np.asarray(found, bool), ~np.asarray(found_in_real, bool)
    if not missed.any():
        return missed
    luck = 2 * np.sqrt(own.var() * (1 / len(own) + 1 / len(missed)))
    return missed & (missed.mean() > own.mean() + luck)


def write_members(path: Path, members: pd.DataFrame) -> None:
    write_frame(path, members, KIND, VERSION)


def read_members(path: Path) -> pd.DataFrame:
    return read_frame(path, KIND, VERSION)
