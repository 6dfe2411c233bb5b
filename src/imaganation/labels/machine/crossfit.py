"""Logistic probes fitted so that every image is labelled by one probe that never saw it.

An average of the probes, or one fitted on all labels, would be more accurate on generated faces
than the held-out probes are on real ones, and that gap alone would look like a shift.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from imaganation.config.labeller import ProbeSettings

# Lowe's ratio test (IJCV 2004): a match is much nearer than the next nearest.
COPY_RATIO = 0.8
BLOCK = 1024


class CrossFit:
    def __init__(
        self,
        images: Sequence[str],
        vectors: NDArray[np.float32],
        answers: Sequence[str],
        settings: ProbeSettings,
    ) -> None:
        """`images` are distinct pixel hashes, and each answer occurs at least twice."""
        from sklearn.linear_model import LogisticRegression

        self._mean = vectors.mean(axis=0)
        # The floor keeps a feature that barely varies among the labelled faces from deciding alone.
        spread = vectors.std(axis=0)
        self._scale = np.maximum(spread, 0.1 * spread.mean() + 1e-12)
        self._known = self._standardised(vectors)
        targets = np.asarray(answers)
        # Dealt out by answer, then by hash: each probe gets every answer, in any input order.
        self._folds = np.empty(len(images), int)
        order = np.lexsort((np.asarray(images), targets))
        self._folds[order] = np.arange(len(images)) % settings.folds
        self._fold_of = dict(zip(images, self._folds.tolist(), strict=True))
        self._probes = [
            LogisticRegression(C=1 / settings.penalty, class_weight="balanced", max_iter=1000).fit(
                self._known[self._folds != fold], targets[self._folds != fold]
            )
            for fold in range(settings.folds)
        ]

    def folds(self, images: Sequence[str], vectors: NDArray[np.float32]) -> NDArray[np.int_]:
        """Which probe labels each image.

        A near copy of a labelled face, whether memorised by a generator or saved in another
        format, goes to the probe that left that face out. The rest are dealt out by hash.
        """
        folds = np.array([int(image[:8], 16) % len(self._probes) for image in images], int)
        lengths = (self._known**2).sum(axis=1)
        for start in range(0, len(images), BLOCK):
            block = self._standardised(vectors[start : start + BLOCK])
            squared = (block**2).sum(axis=1)[:, None] - 2 * block @ self._known.T + lengths
            at = np.arange(len(block)), squared.argmin(axis=1)
            nearest, squared[at] = squared[at], np.inf
            copies = np.flatnonzero(nearest < COPY_RATIO**2 * squared.min(axis=1))
            folds[start + copies] = self._folds[at[1][copies]]
        return np.array([self._fold_of.get(*pair) for pair in zip(images, folds, strict=True)], int)

    def scores(
        self, vectors: NDArray[np.float32], folds: NDArray[np.int_], answers: Sequence[str]
    ) -> NDArray[np.float64]:
        """A column of logits for each of `answers`; minus infinity for one that was not learnt."""
        scores = np.full((len(vectors), len(answers)), -np.inf)
        for fold in np.unique(folds):
            probe, rows = self._probes[fold], np.flatnonzero(folds == fold)
            blocks = np.array_split(rows, len(rows) // BLOCK + 1)
            logits = np.concatenate(
                [probe.decision_function(self._standardised(vectors[some])) for some in blocks]
            )
            logits = np.stack([0 * logits, logits], axis=1) if logits.ndim == 1 else logits
            scores[rows[:, None], [answers.index(name) for name in probe.classes_]] = logits
        return scores

    def _standardised(self, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        return (vectors - self._mean) / self._scale
