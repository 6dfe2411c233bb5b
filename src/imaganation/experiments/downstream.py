"""What generated training data does to a classifier, on real faces that nothing has seen."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from imaganation.errors import InputError
from imaganation.experiments import classifier
from imaganation.experiments.labelled import answers_for
from imaganation.experiments.tables import write_table
from imaganation.imageset import read_array, read_info

REAL, AUGMENTED = "real", "real + ordinary augmentation"


def score_classifiers(
    pool: Path,
    unseen: Path,
    votes: Path,
    generated: Mapping[str, Path],
    *,
    predict: str,
    group_by: str,
    steps: int,
    seed: int,
    out: Path,
) -> None:
    """Write how many unseen faces of each group each way of training gets right.

    Samples have no labels, so the classifier trained on real faces gives them theirs. The study's
    probe would do better, but it has seen the test faces.
    """
    known = answers_for(pool, votes, predict)
    classes = sorted(known.dropna().unique())
    truth = pd.DataFrame({q: answers_for(unseen, votes, q) for q in [group_by, predict]})
    usable = truth.notna().all(axis=1).to_numpy()
    if len(classes) < 2 or not usable.any():
        raise InputError(
            f"experiments.downstream: the metadata labels too few images for '{predict}' "
            f"and '{group_by}' to train and test a classifier."
        )
    labelled = known.notna().to_numpy()
    real = read_array(pool, classifier.SIDE)[labelled], np.searchsorted(classes, known[labelled])

    teacher = classifier.fit([real], len(classes), steps, seed)
    models = {REAL: teacher}
    models[AUGMENTED] = classifier.fit([real], len(classes), steps, seed, augment=True)
    for name, images in generated.items():
        pixels = read_array(images, classifier.SIDE)
        sources = [real, (pixels, classifier.predict(teacher, pixels))]
        models[f"real + {name}"] = classifier.fit(sources, len(classes), steps, seed)

    test, truth = read_array(unseen, classifier.SIDE)[usable], truth[usable]
    groups = truth.agg(", ".join, axis=1)
    parts = []
    for name, model in models.items():
        right = truth[predict] == np.array(classes)[classifier.predict(model, test)]
        counts = right.groupby(groups).agg(correct="sum", images="size").rename_axis("group")
        parts.append(counts.reset_index().assign(condition=name, seed=seed))
    write_table(out, pd.concat(parts).assign(drawn=bool(read_info(pool).get("drawn"))))
