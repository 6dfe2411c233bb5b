"""The zero-shot labeller: which answer's words an image is most like."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imaganation.config.labeller import FeatureSettings
from imaganation.config.questions import Question
from imaganation.errors import InputError
from imaganation.files import write_json
from imaganation.labels.machine.backbone import class_names, embed_texts
from imaganation.votes import CLASSIFIER, ZERO_SHOT

VERSION = 1


def embed_words(
    words: Mapping[str, Sequence[str]], out: Path, settings: FeatureSettings, *, cache: Path
) -> None:
    """Write the mean of each answer's phrases. A backbone that reads no text gives none."""
    texts = sorted({text for own in words.values() for text in own})
    found, vectors = embed_texts(texts, settings, cache), {}
    for answer, own in words.items() if found is not None else []:
        assert found is not None
        mean = found[[texts.index(text) for text in own]].mean(axis=0)
        vectors[answer] = (mean / np.linalg.norm(mean)).astype(float).round(5).tolist()
    write_json(out, {"format": VERSION, "vectors": vectors})


def pick_classes(question: Question, out: Path, settings: FeatureSettings, *, cache: Path) -> None:
    """Write for each answer the vector that picks out a classifier's score for it."""
    names, vectors = class_names(settings, cache), {}
    for answer in question.answers:
        vectors[answer] = [float(question.meaning(name) == answer) for name in names]
    if any(map(any, vectors.values())) and (
        odd := [answer for answer, vector in vectors.items() if sum(vector) != 1]
    ):
        raise InputError(
            f"The classifier must have one class for the answer '{odd[0]}'. It has: "
            f"{', '.join(names)[:300]}. Use those as the answers, or as their `aliases`."
        )
    vectors = vectors if any(map(any, vectors.values())) else {}
    write_json(out, {"format": VERSION, "vectors": vectors, "source": CLASSIFIER})


class Matcher(NamedTuple):
    """A labeller that needs no labels. `weights` has a column for each answer."""

    source: str
    weights: NDArray[np.float64]

    def scores(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        return (features[:, : len(self.weights)] @ self.weights.astype(np.float32)).astype(float)


def read_matcher(path: Path, answers: Sequence[str]) -> Matcher | None:
    stored = json.loads(path.read_bytes())
    if not (vectors := stored["vectors"]):
        return None
    return Matcher(stored.get("source", ZERO_SHOT), np.array([vectors[a] for a in answers]).T)
