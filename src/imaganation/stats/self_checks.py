"""Comparisons whose right outcome is known: no shift, a planted shift, and blur alone."""

import math
from collections.abc import Iterator

import numpy as np

from imaganation.config.stats import StatsSettings
from imaganation.stats.checks import Blur
from imaganation.stats.corrections import count_definite
from imaganation.stats.observations import REAL, UNLABELLED, Labelling, Observations, Rows
from imaganation.stats.planning import USUAL_POWER
from imaganation.stats.results import TableRow
from imaganation.stats.shares import minority_of, named
from imaganation.stats.shift import Mean, Shift, share_of

SPLITS = 200
# Halves of more images than this show nothing more, and cost time on every split.
MAX_IMAGES = 20_000


def self_checks(seen: Observations, settings: StatsSettings) -> Iterator[TableRow]:
    able, code = seen.labellers(seen.rows(REAL)), minority_of(seen, settings)
    # Halves of the few images that people rate are too small to check anything.
    for labelling in [one for one in able if one.by_machine] or able:
        if code is not None:
            rows = [
                *_halves(seen, labelling, code, settings),
                *_blur(seen, labelling, code, settings.alpha),
            ]
            yield from ({**named(seen, labelling, code), **row} for row in rows)


def _halves(
    seen: Observations, labelling: Labelling, code: int, settings: StatsSettings
) -> Iterator[TableRow]:
    """Split the real set at random many times; one split would fail by luck one time in twenty."""
    rows, alpha = seen.rows(REAL), settings.alpha
    planter, rows = seen.truth(rows), rows[labelling.codes[rows] != UNLABELLED]
    # The shift is planted by the true labels where there are enough, so a poor labeller fails.
    if not planter or (planter.codes[rows] != UNLABELLED).mean() < 0.9:
        planter = labelling

    def split(first: Rows, second: Rows) -> list[Shift]:
        before, after = (count_definite(labelling.codes[own], code) for own in (first, second))
        return (
            [Shift(share_of(before), Mean.of([share_of(after)]))] if before[1] and after[1] else []
        )

    random, held_out, planted = np.random.default_rng(0), [], []
    for _ in range(SPLITS):
        first, second = np.array_split(random.choice(rows, min(len(rows), MAX_IMAGES), False), 2)
        minority = np.flatnonzero(planter.codes[second] == code)
        held_out += split(first, second)
        planted += split(
            first, np.delete(second, minority[: round(settings.planted * len(minority))])
        )
    if held_out:
        rate = sum(math.prod(shift.interval(alpha)) > 0 for shift in held_out) / SPLITS
        # Three standard errors allow for the luck of a finite number of splits.
        passed = rate <= alpha + 3 * math.sqrt(alpha / SPLITS)
        yield {**_middle(held_out, alpha), "control": "held-out", "rate": rate, "passed": passed}
    if planted:
        rate = sum(shift.interval(alpha)[1] < 0 for shift in planted) / SPLITS
        names = {"control": "planted", "planted_by": planter.source}
        yield {**_middle(planted, alpha), **names, "rate": rate, "passed": rate >= USUAL_POWER}


def _middle(splits: list[Shift], alpha: float) -> TableRow:
    shift = sorted(splits, key=lambda split: split.difference)[len(splits) // 2]
    change = _change(shift.real.value, shift.difference, shift.interval(alpha))
    return {**change, "images": round(shift.generated.share.size), "splits": SPLITS}


def _blur(seen: Observations, labelling: Labelling, code: int, alpha: float) -> Iterator[TableRow]:
    for generator in seen.generators:
        if blur := Blur.of(labelling, seen.rows("degraded", generator), code):
            low, high = blur.change.interval(alpha)
            names = {"control": "blur", "generator": generator, "images": blur.images}
            yield {
                **names,
                **_change(blur.before, blur.change.difference, (low, high)),
                "passed": low <= 0 <= high,
            }


def _change(before: float, difference: float, ends: tuple[float, float]) -> TableRow:
    shares = {"share_before": before, "share_after": before + difference}
    return {**shares, "difference": difference, "low": ends[0], "high": ends[1]}
