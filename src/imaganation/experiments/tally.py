"""Count and measure each set of an experiment, as the study's own labeller sees it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imaganation.config.questions import Question
from imaganation.experiments.labelled import Minority
from imaganation.experiments.tables import QUALITY, write_table
from imaganation.imageset import Arm, list_members, read_index, read_info
from imaganation.labels.machine import read_features
from imaganation.stats.copies import CopyCheck, thumbnails
from imaganation.stats.distances import kernel_distance, precision_recall
from imaganation.stats.evidence import with_codes
from imaganation.stats.observations import trust
from imaganation.votes import RECORD, read_scores, read_votes

FEWEST, MOST, DRAWS = 10, 500, 10


@dataclass(frozen=True)
class Trial:
    """One seed's samples under one condition, and the real images that they go back to."""

    arm: Arm
    source: Path
    blurred: Arm
    """The real images, blurred as much as the condition's samples are."""
    condition: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _Described:
    index: pd.DataFrame
    vectors: NDArray[np.float32]
    thumbnails: NDArray[np.uint8]

    def __getitem__(self, rows: Any) -> "_Described":
        rows = np.asarray(rows)
        return _Described(self.index[rows], self.vectors[rows], self.thumbnails[rows])


def tally(
    real: Arm,
    trials: Sequence[Trial],
    controls: Sequence[Arm],
    minority: Minority,
    question: Question,
    labeller: Path,
    out: Path,
) -> None:
    """Write two tables in `out`. `labeller` is the folder of the local labellers' votes.

    `tally.parquet` has a row for each trial, or for each of its snapshots. `labelled.parquet` has
    the labels of every image, without ids. Its `part` is a row's `samples`, `source` or `blurred`.
    """
    votes = pd.concat(map(read_votes, [labeller / "votes.parquet", minority.votes]))
    labels = votes[votes["question"] == minority.question].rename(columns={"answer": "label"})
    labels = labels.drop_duplicates(["image", "source"])
    machines = set(labels["source"]) - {RECORD}
    best = labels[labels["source"] == min(machines, key=trust, default=None)]
    answers = best.set_index("image")["label"]

    def labelled_as(index: pd.DataFrame) -> pd.DataFrame:
        return index.assign(inside=index["sha256"].map(answers) == minority.answer)

    def load(arm: Arm) -> _Described:
        assert arm.features
        features = read_features(arm.features)
        index = labelled_as(read_index(arm.images)).assign(face=features.face_found)
        return _Described(index, features.vector, thumbnails(arm.images))

    everyone = load(real)
    theirs = everyone[everyone.index["inside"]]
    likeness = CopyCheck(everyone.thumbnails, everyone.index["id"])
    rows: list[dict[str, Any]] = []
    minorities, sources = [], list(dict.fromkeys(trial.source for trial in trials))
    parts = [list_members([one]).assign(part=-1) for one in controls]
    # Parts −1 and −2 are the controls, and the originals of the blurred images.
    parts.append(list_members([real]).assign(part=-2))
    blurred = {one: -at for at, one in enumerate(dict.fromkeys(t.blurred for t in trials), 3)}
    parts += [list_members([one]).assign(part=at) for one, at in blurred.items()]
    for at, source in enumerate(sources):
        images = read_index(source)[["sha256"]].set_axis(["image"], axis=1)
        parts.append(images.assign(role="real", face_found=True, part=at))
    for trial in trials:
        recorded = minority.split(trial.source)
        for shown, part in _by_snapshot(load(trial.arm)):
            index, own = part.index, part[part.index["inside"]]
            copies = likeness.of(part.thumbnails, index.assign(image=index["sha256"]))[1]
            images = index[["sha256", "face"]].set_axis(["image", "face_found"], axis=1)
            parts.append(images.assign(role="generated", seed=trial.arm.seed, part=len(rows)))
            rows.append(
                {
                    **trial.condition,
                    **({} if shown is None else {"images_shown": shown}),
                    "seed": trial.arm.seed,
                    "recorded_share": len(recorded[0]) / sum(map(len, recorded)),
                    "source": sources.index(trial.source),
                    "samples": len(rows),
                    "blurred": blurred[trial.blurred],
                    "images": len(index),
                    "face_rate": index["face"].mean(),
                    "copy_rate": len(copies) / len(index),
                    "minority_copy_rate": copies["inside"].sum() / (len(own.index) or np.nan),
                    "draws_per_image": index["draws"].max() / len(index) if "draws" in index else 1,
                }
            )
            minorities.append(own)
    table = pd.DataFrame(rows).join(_quality(everyone, theirs, minorities))
    drawn = bool(read_info(real.images).get("drawn"))
    write_table(out / "tally.parquet", table.assign(drawn=drawn))
    members = pd.concat(parts, ignore_index=True).assign(generator="generator")
    scores = read_scores(labeller / "scores.parquet")
    labelled = with_codes(members, labels, minority.question, question.answers, scores)
    labelled = labelled.query("part != -2").drop(columns=["id", "parent_id", "image", "sharpness"])
    write_table(out / "labelled.parquet", labelled.sort_values(list(labelled)))


def _by_snapshot(images: _Described) -> Iterator[tuple[int | None, _Described]]:
    if "images_shown" not in images.index:
        yield None, images
        return
    shown = images.index["images_shown"]
    yield from ((int(value), images[shown == value]) for value in shown.unique())


def _quality(everyone: _Described, real: _Described, sets: list[_Described]) -> pd.DataFrame:
    """Each set's minority against the real one. These measures depend on the number of images,
    so all sets are cut to one number; a set with too few is left blank.
    """
    sizes = [len(one.index) for one in sets if len(one.index) >= FEWEST]
    count = min([MOST, len(real.index), *sizes])
    centre = everyone.vectors.mean(axis=0)
    scale = np.sqrt(np.square(everyone.vectors - centre).mean()) or 1
    values = np.full((len(sets), DRAWS, len(QUALITY)), np.nan)
    for at, generated in enumerate(sets):
        random = np.random.default_rng(0)
        for draw in range(DRAWS if FEWEST <= count <= len(generated.index) else 0):
            sides = [s[random.permutation(len(s.index)) < count] for s in (real, generated)]
            vectors = [(side.vectors - centre) / scale for side in sides]
            spread = [_spread(side.thumbnails) for side in sides]
            diversity = spread[1] / (spread[0] or np.nan)
            values[at, draw] = kernel_distance(*vectors), *precision_recall(*vectors), diversity
    return pd.DataFrame(values.mean(axis=1), columns=list(QUALITY)).assign(compared=count)


def _spread(images: NDArray[np.uint8]) -> float:
    """The root mean square distance of the images from their mean."""
    return float(np.sqrt(images.var(axis=0).mean()))
