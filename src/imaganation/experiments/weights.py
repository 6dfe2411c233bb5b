"""Remedies that change how often each training image is drawn."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from imaganation.errors import InputError
from imaganation.experiments.labelled import Minority
from imaganation.imageset import read_array, read_index

SIDE, COMPONENTS, FOLDS = 16, 16, 5
Weights = NDArray[np.float64]


def balanced_weights(pool: Path, minority: Minority, target: float) -> Weights:
    """The minority gets `target` of the labelled images' draws; unlabelled ones keep their rate."""
    inside, outside = minority.split(pool)
    labelled = len(inside) + len(outside)
    rates = dict.fromkeys(inside, target * labelled / len(inside))
    rates |= dict.fromkeys(outside, (1 - target) * labelled / len(outside))
    return np.array([rates.get(id, 1.0) for id in read_index(pool)["id"]])


def drawn_reference_weights(pool: Path, minority: Minority, target: float, size: int) -> Weights:
    """Labels only put the reference set together. The weights never see them."""
    ids = minority.draw(pool, target, size, "experiments.remedies.reference_size")
    pixels, chosen = _pixels(pool), read_index(pool)["id"].isin(ids).to_numpy()
    return density_ratio(pixels, pixels[chosen], np.flatnonzero(chosen))


def own_reference_weights(pool: Path, reference: Path) -> Weights:
    pixels = _pixels(reference)
    if len(pixels) < 2 * FOLDS:
        raise InputError(f"experiments.remedies.reference_folder: needs {2 * FOLDS} faces or more.")
    return density_ratio(_pixels(pool), pixels)


def density_ratio(
    training: NDArray[np.floating], reference: NDArray[np.floating], rows: NDArray | None = None
) -> Weights:
    """Importance weights (Choi et al. 2020): the odds that an image is from the reference set.

    Each image is scored by a classifier that did not see it, since one that did would give its
    own training images low odds. `rows` says which training images the reference images are.
    """
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LogisticRegression

    basis = PCA(min(COMPONENTS, *training.shape), svd_solver="full").fit(training)
    # Not whitened: a small reference set differs by chance along every faint component.
    points = basis.transform(np.vstack([training, reference]))
    points /= points[: len(training), 0].std() or 1
    is_reference = np.arange(len(points)) >= len(training)
    folds = np.random.default_rng(0).permutation(len(points)) % FOLDS
    if rows is not None:
        folds[is_reference] = folds[rows]
    scores = np.empty((len(points), 1))
    for fold in range(FOLDS):
        seen = folds != fold
        model = LogisticRegression(C=0.1).fit(points[seen], is_reference[seen])
        scores[~seen, 0] = model.decision_function(points[~seen])
    # The penalty shrinks the scores, and the odds are only right once Platt's scaling undoes that.
    calibrated = LogisticRegression(C=100).fit(scores, is_reference)
    odds: Weights = np.exp(calibrated.decision_function(scores[~is_reference]))
    return odds / odds.mean()


def _pixels(images: Path) -> NDArray[np.float32]:
    pixels = read_array(images, SIDE)
    return pixels.reshape(len(pixels), -1).astype(np.float32) / np.float32(255)
