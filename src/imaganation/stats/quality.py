"""How good the samples are, for each group: the one statistic that needs features and pixels."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from imaganation.imageset import Arm, list_members, read_info
from imaganation.labels.machine import read_features
from imaganation.stats.copies import CopyCheck, thumbnails
from imaganation.stats.distances import NEIGHBOURS, Vectors, kernel_distance, precision_recall
from imaganation.stats.evidence import with_codes
from imaganation.stats.observations import Cell, Observations, Rows
from imaganation.stats.results import TableRow, results_table, write_results
from imaganation.votes import CANT_TELL, read_labels

MEASURES = ["kernel_distance", "precision", "recall"]
FEWEST, MOST = 10, 500
DRAWS = 10


def measure_quality(arms: Sequence[Arm], labels: Path, out: Path) -> None:
    """Write face-free tables in the folder `out`, for `Evidence.quality`."""
    arms = [
        *(arm for arm in arms if arm.role == "real"),
        *(arm for arm in arms if arm.role == "generated"),
    ]
    labelled, members = read_labels(labels), list_members(arms)
    reals = np.flatnonzero(members["role"] == "real")
    vectors = np.concatenate([read_features(arm.features).vector for arm in arms if arm.features])
    # The cubic kernel expects numbers near 1, whatever the backbone's own scale.
    real = vectors[: len(reals)]
    vectors -= real.mean(axis=0)
    vectors /= np.sqrt(np.einsum("ij,ij->i", real, real).mean() / real.shape[1]) or 1

    likeness = CopyCheck(thumbnails(arms[0].images), members["id"].iloc[reals])
    summaries, copies = [], []
    for arm in arms[1:]:
        own = (members["generator"] == arm.generator) & (
            members["seed"].fillna(0) == (arm.seed or 0)
        )
        rows = np.flatnonzero(own)
        summary, copied = likeness.of(thumbnails(arm.images), members.iloc[rows])
        count = min(len(rows), len(reals), MOST)
        if count > NEIGHBOURS:
            summary |= _measure(vectors, reals, rows, count) | {"compared": count}
        summaries.append(summary | {"generator": arm.generator, "seed": arm.seed or 0})
        copies += copied.assign(number=range(1, len(copied) + 1)).to_dict("records")

    by_group: list[TableRow] = []
    for name, given in labelled.groupby("question")["label"]:
        # The answers as the labels show them, so that rewording a question does not redo this step.
        question, answers = str(name), sorted(set(given) - {CANT_TELL})
        seen = Observations.of(with_codes(members, labelled, question, answers), question, answers)
        by_group += (row for cell in seen.cells() for row in _by_group(seen, cell, vectors))
    found = {"likeness": summaries, "copies": copies, "quality_seeds": by_group}
    tables = {name: results_table(name, rows) for name, rows in found.items()}
    write_results(out, tables, drawn=bool(read_info(arms[0].images).get("drawn")))


def _by_group(seen: Observations, cell: Cell, vectors: Vectors) -> Iterator[TableRow]:
    """Each group's samples against the same group's real faces.

    Precision and recall change with the number of images, so every group, seed and side is cut
    to the same number. Each seed gets real faces of its own, so that seeds are independent.
    """
    if not (able := seen.labellers(cell.real)):
        return
    labelling, seeds = max(able, key=lambda one: (one.codes[cell.samples] >= 0).sum()), cell.seeds

    def groups(rows: Rows) -> dict[str, Rows]:
        return {name: rows[labelling.codes[rows] == at] for at, name in enumerate(seen.answers)}

    real, pooled = groups(cell.real), groups(cell.samples)
    names = [name for name in real if min(len(real[name]), len(pooled[name])) >= FEWEST]
    shuffled = {name: np.random.default_rng(0).permutation(real[name]) for name in names}
    pairs: dict[tuple[int | None, str], tuple[Rows, Rows]] = {
        (seed, name): (shuffled[name][at :: len(seeds)], groups(rows)[name])
        for at, (seed, rows) in enumerate(seeds.items())
        for name in names
    }
    # Leaving out the seeds that lost a group would flatter the generator, so all are pooled.
    if _smallest(pairs.values()) < FEWEST:
        pairs = {(None, name): (real[name], pooled[name]) for name in names}
    count = _smallest(pairs.values())
    for (seed, name), pair in pairs.items():
        for measure, value in _measure(vectors, *pair, count).items():
            group = {
                "generator": cell.generator,
                "source": labelling.source,
                "question": seen.question,
                "class": name,
            }
            yield {**group, "seed": seed, "measure": measure, "images": count, "value": value}


def _smallest(pairs: Iterable[tuple[Rows, Rows]]) -> int:
    return min([MOST, *(len(side) for pair in pairs for side in pair)])


def _measure(vectors: Vectors, real: Rows, generated: Rows, count: int) -> dict[str, float]:
    """The mean of each measure over several draws of `count` images a side."""
    random = np.random.default_rng(0)
    values = []
    for _ in range(DRAWS):
        sides = [vectors[random.choice(rows, count, replace=False)] for rows in (real, generated)]
        values.append((kernel_distance(*sides), *precision_recall(*sides)))
    return dict(zip(MEASURES, np.mean(values, axis=0), strict=True))
