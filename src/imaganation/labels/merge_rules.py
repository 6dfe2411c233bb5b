"""From several votes on an image to one label."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imaganation.errors import InputError
from imaganation.study.config.people import Method
from imaganation.votes import CANT_TELL, LABEL_COLUMNS

MAX_ROUNDS, TOLERANCE = 500, 1e-6
# Keeps an answer that a rater never gave from having a probability of exactly zero.
FLOOR = 1e-10
MAX_CELLS = 50_000_000


def merge_votes(votes: pd.DataFrame, method: Method = "majority") -> pd.DataFrame:
    """A label for each image, question and source. A tie is "can't tell".

    Beside the label columns come `votes`, and `support`: the winner's share of them, or its
    posterior probability under Dawid-Skene.
    """
    parts = [
        _merge(group, method).assign(question=question, source=source)
        for (question, source), group in votes.groupby(["question", "source"])
    ]
    columns = [*LABEL_COLUMNS, "votes", "support"]
    return pd.concat(parts, ignore_index=True)[columns] if parts else pd.DataFrame(columns=columns)


def _merge(votes: pd.DataFrame, method: Method) -> pd.DataFrame:
    # Sorted, so that sums are rounded alike whatever order the votes came in.
    votes = votes.sort_values(["image", "rater", "answer"])
    image, images = pd.factorize(votes["image"], sort=True)
    rater, raters = pd.factorize(votes["rater"], sort=True)
    answer, answers = pd.factorize(votes["answer"], sort=True)
    confusions = len(raters) * len(answers) if method == "dawid-skene" else 0
    if max(len(images), confusions) * len(answers) > MAX_CELLS:
        raise InputError(f"The votes hold {len(answers):,} different answers, too many to merge.")
    counts = np.zeros((len(images), len(answers)))
    np.add.at(counts, (image, answer), 1)
    belief = counts / counts.sum(axis=1, keepdims=True)
    if method == "dawid-skene":
        belief = _dawid_skene(belief, image, rater * len(answers) + answer, len(raters))
    best = belief.max(axis=1)
    tied = (belief > best[:, None] - 1e-9).sum(axis=1) > 1
    labels = np.where(tied, CANT_TELL, answers.to_numpy()[belief.argmax(axis=1)])
    return pd.DataFrame(
        {"image": images, "label": labels, "votes": np.bincount(image), "support": best.round(4)}
    )


def _dawid_skene(
    belief: NDArray[np.float64], image: NDArray[np.intp], said: NDArray[np.intp], raters: int
) -> NDArray[np.float64]:
    """Dawid and Skene (1979), by EM from the vote shares. `said` numbers (rater, answer) pairs."""
    from scipy.sparse import csr_array

    images, classes = belief.shape
    cast = csr_array((np.ones(len(image)), (image, said)), shape=(images, raters * classes))
    for _ in range(MAX_ROUNDS):
        confusion = (cast.T @ belief).reshape(raters, classes, classes).clip(FLOOR)
        confusion /= confusion.sum(axis=1, keepdims=True)
        score = cast @ np.log(confusion).reshape(-1, classes)
        score += np.log(belief.mean(axis=0).clip(FLOOR))
        previous, belief = belief, np.exp(score - score.max(axis=1, keepdims=True))
        belief /= belief.sum(axis=1, keepdims=True)
        if np.abs(belief - previous).max() < TOLERANCE:
            break
    return belief
