"""The local labeller's number for each picture on a scale, and the band that this falls in."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.special import softmax

from imaganation.config.labeller import AGES, ANYONE
from imaganation.config.scales import Scale
from imaganation.imageset import Arm
from imaganation.labels.machine.probe import COSINE_SCALE, score_pictures
from imaganation.labels.machine.scores import Scores
from imaganation.labels.machine.zero_shot import read_matcher
from imaganation.votes import (
    CANT_TELL,
    NUMBERS,
    SURENESS,
    TONE,
    ZERO_SHOT,
    write_numbers,
    write_scores,
    write_votes,
)

# The default model takes people for younger than they look. These points correct that. From 20 on
# they give its ages of FairFace's adults the mean and spread that the annotators' have, as fitted
# by `benchmarks/scales.py`. Below 20 they run straight to zero.
SAID, MEANT = (0, 20, 80), (0, 29.7, 96.3)


def ages_of(cosines: Scores, *, corrected: bool) -> Scores:
    """From each picture's likeness to the words of `AGES`."""
    ages = softmax(COSINE_SCALE * cosines, axis=1) @ np.array(list(AGES), float)
    return np.asarray(np.interp(ages, SAID, MEANT) if corrected else ages)


def levels_on(scale: Scale, numbers: Scores) -> Scores:
    """For each band, whether a number is barely, fairly or well inside it, or as far outside."""
    edges = np.array([-np.inf, *scale.cuts, np.inf])
    lead = np.minimum(numbers[:, None] - edges[:-1], edges[1:] - numbers[:, None] - 1e-9)
    sure = np.array([0, *SURENESS])[np.digitize(abs(lead) / (2 * scale.slack), SURENESS)]
    return np.where(lead >= 0, sure, -1 - sure)


def scale_votes(
    arms: Sequence[Arm],
    name: str,
    scale: Scale,
    out: Path,
    *,
    tones: Mapping[str, float] | None = None,
    words: Path | None = None,
    anyone: Path | None = None,
    default_model: bool = False,
) -> None:
    """Write `votes.parquet`, `scores.parquet` and the numbers, from `tones` or else from `words`.

    A backbone that reads no text casts no votes on age.
    """
    texts = read_matcher(words, list(AGES)) if words else None
    person = read_matcher(anyone, list(ANYONE)) if anyone else None
    seen, cosines = score_pictures(arms, None, texts, [], person)
    if tones is not None:
        source, numbers = TONE, seen["image"].map(tones).to_numpy(float)
    elif cosines:
        source, numbers = ZERO_SHOT, ages_of(cosines[ZERO_SHOT], corrected=default_model)
    else:
        source, numbers, seen = ZERO_SHOT, np.zeros(0), seen[:0]
    numbers = numbers.clip(*scale.ends).round(2)
    failure = seen["failure"].mask((seen["failure"] == "") & np.isnan(numbers), CANT_TELL)
    table = seen.assign(question=name, source=source, rater=source, number=numbers)
    bands = np.array(scale.bands)[np.digitize(numbers, scale.cuts)]
    write_votes(out / "votes.parquet", table.assign(answer=np.where(failure == "", bands, failure)))
    write_numbers(out / NUMBERS, table := table[failure == ""])
    levels = zip(scale.bands, levels_on(scale, table["number"].to_numpy()).T, strict=True)
    write_scores(out / "scores.parquet", (table.assign(answer=b, level=own) for b, own in levels))
