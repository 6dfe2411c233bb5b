"""The mean age or skin tone of a generator's pictures, against real ones or another generator's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from imaganation.stats import checks
from imaganation.stats.comparison import DRIFT, MISSING, Compared, rows_by_seed
from imaganation.stats.effects import INCONCLUSIVE, Check, Effect
from imaganation.stats.estimates import ASSUMPTION
from imaganation.stats.means import Average, Floats
from imaganation.stats.observations import (
    FAILED,
    NO_ROWS,
    UNLABELLED,
    Labelling,
    Observations,
    Rows,
)
from imaganation.stats.shift import Spread

# For each seed, the rows of each of its prompts.
Sets = Sequence[Sequence[Rows]]


class Level(NamedTuple):
    """The mean of one side's numbers."""

    mean: Average
    labelling: Labelling
    rows: Rows
    missing: float
    """The part of the pictures that should have a number and have none."""


@dataclass(frozen=True, eq=False)
class MeanChange:
    """A generator's mean over these cells, which weigh the same, less that of their real pictures.

    With `others`, it is less the mean of another generator's cells for the same prompts.
    """

    cells: Sequence[Compared]
    others: Sequence[Compared] = ()

    @classmethod
    def of(cls, cells: Sequence[Compared], others: Sequence[Compared] = ()) -> "MeanChange | None":
        """Of the cells that can be compared. None if the question has no numbers."""
        if others:
            both = {one.cell.stratum for one in cells} & {one.cell.stratum for one in others}
            cells, others = ([c for c in own if c.cell.stratum in both] for own in (cells, others))
        elif with_real := [one for one in cells if len(one.cell.real)]:
            cells = with_real
        found = cls(cells, others)
        return found if cells and cells[0].seen.scale and found.levels else None

    @property
    def first(self) -> Compared:
        return self.cells[0]

    @cached_property
    def levels(self) -> list[Level]:
        """The generator's, and then that of its base if it has one.

        People's numbers are used if both sides have enough, since a machine's lie on another line.
        """
        seen, least = self.first.seen, self.first.settings.min_count
        sides = [list(rows_by_seed(own).values()) for own in (self.cells, self.others) if own]
        if not self.others and len(self.first.cell.real):
            sides.append([[one.cell.real for one in self.cells]])
        sources = [one for one in seen.labellings.values() if one.numbers is not None]
        machine = next((one for one in sources if one.by_machine), None)
        panels = [_panel(seen, sources, _rows(sets), least) for sets in sides]
        for labellings in panels, [machine] * len(sides):
            levels = [
                _level(seen, sets, one, machine) if one else None
                for sets, one in zip(sides, labellings, strict=True)
            ]
            if all(levels):
                return list(filter(None, levels))
        return []

    @property
    def rests_on(self) -> str:
        labelling = self.levels[0].labelling
        return ASSUMPTION if labelling.by_machine else labelling.source

    @cached_property
    def effect(self) -> Effect | None:
        """None where there is nothing to compare the mean with."""
        if len(self.levels) < 2:
            return None
        (own, base), scale = self.levels, self.first.seen.scale
        assert scale
        change = Average(
            own.mean.difference - base.mean.difference, own.mean.parts + base.mean.parts
        )
        needs = []
        if own.labelling.levels is not None:
            blurred = NO_ROWS if self.others else self.first.cell.blurred
            drifts = checks.drift(scale, own.labelling, base.rows, own.rows, blurred)
            needs.append(Check(tuple(change.moved(-by) for by in drifts), DRIFT))
        if own.missing or base.missing:
            filled = [
                own.missing * (one - own.mean.difference)
                - base.missing * (other - base.mean.difference)
                for one, other in (scale.ends, scale.ends[::-1])
            ]
            readings = [change, *(reading for check in needs for reading in check.readings)]
            moved = [
                replace(change, difference=r.difference + by) for r in readings for by in filled
            ]
            needs.append(Check(tuple(moved), MISSING, INCONCLUSIVE))
        return Effect(change, scale.slack, tuple(needs))


def _rows(sets: Sets) -> Rows:
    return np.unique(np.concatenate([rows for prompts in sets for rows in prompts]))


def _panel(
    seen: Observations, sources: Sequence[Labelling], rows: Rows, least: int
) -> Labelling | None:
    """The most trusted numbers that no machine gave, if they cover a random part of these rows."""
    for source in (one for one in sources if not one.by_machine and one.covers(rows)):
        panel, draw = checks.random_part(seen, source, rows, least)
        rated = rows[~np.isnan(_numbers(panel)[rows])]
        if draw == checks.WHOLE or (draw != checks.PICKED and len({*seen.images[rated]}) >= least):
            return panel
    return None


def _numbers(labelling: Labelling) -> Floats:
    assert labelling.numbers is not None
    return np.where(labelling.codes >= 0, labelling.numbers, np.nan)


def _level(
    seen: Observations, sets: Sets, labelling: Labelling, machine: Labelling | None
) -> Level | None:
    """The regression estimator (Cochran 1977, chapter 7), with the seed as the unit.

    A line from the machine's numbers to the rated ones is applied to every picture, and the mean of
    what it leaves on the rated pictures is added. With every picture rated, that is their mean.
    """
    numbers, counts = _numbers(labelling), seen.column("count").astype(float)
    # Pictures that nobody has rated yet count too, through the machine's numbers.
    usable = ~np.isnan(numbers) | (labelling.codes == UNLABELLED)
    weights = np.zeros((len(sets), len(numbers)))
    for weight, prompts in zip(weights, sets, strict=True):
        for own in (rows[usable[rows]] for rows in prompts):
            weight[own] += counts[own] / counts[own].sum()
    rows = _rows(sets)
    weights, numbers, counts = weights[:, rows], numbers[rows], counts[rows]
    rated = ~np.isnan(numbers)
    if not len(weights := weights[weights[:, rated].any(axis=1)]):
        return None
    weights /= weights.sum(axis=1, keepdims=True)
    stands_for = weights * labelling.weights[rows] * rated
    stands_for /= stands_for.sum(axis=1, keepdims=True)
    drawn, numbers = stands_for.mean(axis=0), np.nan_to_num(numbers)
    part = counts[rated].sum() / counts[usable[rows]].sum()
    guesses = _numbers(machine)[rows] if machine and part < 1 else np.zeros(len(rows))
    guesses = _fitted(guesses, numbers, drawn)
    means = weights @ guesses + stands_for @ (numbers - guesses)
    errors = drawn * (numbers - guesses - drawn @ (numbers - guesses))
    size = min(len({*seen.images[rows][rated]}) if part < 1 else np.inf, counts[rated].sum())
    if size < 3:
        return Level(Average(float(means.mean()), (Spread(np.nan),)), labelling, rows, 0)
    # Pictures are a sample of the generator's, and the rated ones a sample of the pictures.
    whole = drawn if part >= 1 else weights.mean(axis=0)
    within = (
        drawn @ (numbers - drawn @ numbers) ** 2 * (whole**2 / counts).sum() * size / (size - 1)
    )
    within += (1 - part) * (np.bincount(seen.images[rows], errors) ** 2).sum() * size / (size - 2)
    between = float(means.var(ddof=1)) / len(means) if len(means) > 1 else 0
    parts = [Spread(float(within), size - 2)]
    parts += [Spread(between - float(within), len(means) - 1)] if between > within else []
    missing = counts[labelling.codes[rows] == FAILED].sum() / counts.sum()
    return Level(Average(float(means.mean()), tuple(parts)), labelling, rows, float(missing))


def _fitted(guesses: Floats, numbers: Floats, weights: Floats) -> Floats:
    """The machine's numbers, scaled by the slope of the rated ones on them."""
    if np.isnan(guesses).all():
        return np.zeros(len(guesses))
    guesses = np.nan_to_num(guesses, nan=float(np.nanmean(guesses)))
    centred = guesses - weights @ guesses
    spread = weights @ centred**2
    return guesses * (
        np.clip(weights @ (centred * numbers) / spread, 0, 2) if spread > 1e-12 else 0
    )
