"""Which pictures one person should rate, in what order, and how many of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from imaganation.stats.means import Floats
from imaganation.stats.observations import (
    GENERATED,
    REAL,
    UNLABELLED,
    Codes,
    Observations,
    Rows,
)
from imaganation.stats.shift import EXACT, Mean, Share, Shift
from imaganation.stats.strata import Ints, Stratum, stratified_share
from imaganation.votes import LEVELS, RECORD, SURENESS

# Guesses at how often a machine errs when it is unsure, fairly sure and sure, and where it has no
# label. They only steer the draw: a wrong guess makes an interval wider, and never biased.
ERRORS, UNKNOWN = np.array([0.35, 0.1, 0.02]), 0.5
# The part of a set's labels that is spread in proportion, in case those guesses are far off.
EVEN = 0.3
# As parts of a set: a smaller stratum joins another, and a picture with more copies stands apart.
SMALL, HEAVY = 0.03, 0.01
# The fewest labels for a set and for a generator, and the step in which they are asked for.
PER_SET, PER_GENERATOR, BLOCK = 20, 60, 10
# Labels add little once an interval is within this factor of what rating everything would give.
NEAR_ENOUGH = 1.25
# A stratum's guessed shares weigh as much as this many labels.
GUESSED = 4


@dataclass(frozen=True, eq=False)
class RatingPlan:
    """For one question. Each array has an entry for each row of `seen`."""

    seen: Observations
    sets: Sequence[tuple[str, Rows]]
    """The generator and rows of each seed, and of the real set."""
    strata: Ints
    guesses: Codes
    errors: Floats
    luck: Floats
    """Within a stratum, pictures are drawn in the order of these random numbers."""

    @classmethod
    def of(cls, seen: Observations, luck: Floats, roles: Sequence[str] = (REAL, GENERATED)) -> Self:
        """A picture that has a stratum from an earlier sitting keeps it, and so its chance."""
        table = seen.pictures[seen.pictures["role"].isin(roles)]
        by_set = table.groupby([table["role"] != REAL, "generator", "seed"], dropna=False).groups
        sets = [(name, rows.to_numpy()) for (_, name, _), rows in by_set.items()]
        guesses, sure = _guesses(seen)
        strata, groups = np.full(len(guesses), -1), _halves(seen, guesses)
        if "rating_stratum" in table:
            strata[table.index] = table["rating_stratum"]
        for _, rows in sets:
            new = rows[strata[rows] < 0]
            kinds = _kinds(groups[new], sure[new], seen.images[new])
            of_image = np.full(len(strata), -1)
            of_image[seen.images[new]] = strata.max() + 1 + np.unique(kinds, return_inverse=True)[1]
            strata = np.where(strata < 0, of_image[seen.images], strata)
        return cls(seen, sets, strata, guesses, np.where(guesses < 0, UNKNOWN, ERRORS[sure]), luck)

    @cached_property
    def sequence(self) -> Rows:
        """A row for each distinct picture, in the order of rating.

        Each stratum's part of the labels is mostly Neyman's (1934): its size times its standard
        deviation. The next picture comes from the stratum that is furthest behind. No answer is
        looked at, so every beginning of the sequence is a stratified random sample.
        """
        rows, turns, names = [], [], [name for name, _ in self.sets]
        for (name, _), parts in zip(self.sets, self._parts, strict=True):
            sizes = np.array([len(part) for part in parts]) / sum(map(len, parts))
            errors = np.array([self.errors[part].mean() for part in parts])
            neyman = sizes * np.sqrt(errors * (1 - errors))
            rates = ((1 - EVEN) * neyman + EVEN * sizes * neyman.sum()) / names.count(name)
            for part, rate in zip(parts, rates, strict=True):
                rows.append(own := self._distinct(part[np.argsort(self.luck[part])]))
                turns.append((np.arange(len(own)) + 0.01) / rate)
        order = self._distinct(np.concatenate(rows)[np.argsort(np.concatenate(turns), stable=True)])
        # Shuffled in blocks, so that a picture's place tells the rater nothing of its set.
        places = np.arange(len(order))
        return order[np.lexsort((np.random.default_rng(0).random(len(order)), places // BLOCK))]

    @cached_property
    def _parts(self) -> list[list[Rows]]:
        """Each set's rows, by stratum."""
        return [
            [rows[self.strata[rows] == one] for one in np.unique(self.strata[rows])]
            for _, rows in self.sets
        ]

    def _distinct(self, rows: Rows) -> Rows:
        return rows[np.sort(np.unique(self.seen.images[rows], return_index=True)[1])]

    def needed(self, answers: Codes, margin: float, alpha: float) -> tuple[int, float]:
        """How many pictures to rate in all, and the widest half-width that they should leave.

        `answers` has the labels so far. Only the intervals' widths decide, and never their place.
        """
        count = int((answers[self.sequence] != UNLABELLED).sum())
        floors = self.half_widths(answers, len(self.sequence), alpha)
        goals = np.maximum(margin, NEAR_ENOUGH * floors)
        while count < len(self.sequence):
            if (
                self._covers(self._taken(answers, count))
                and (self.half_widths(answers, count, alpha) <= goals).all()
            ):
                break
            count = BLOCK * (int(count * 1.1) // BLOCK + 1)
        count = min(count, len(self.sequence))
        return count, float(self.half_widths(answers, count, alpha).max())

    def _taken(self, answers: Codes, count: int) -> np.ndarray:
        """The rated pictures, and the next in the sequence up to `count` in all."""
        order = self.sequence[np.argsort(answers[self.sequence] == UNLABELLED, stable=True)]
        return np.isin(self.seen.images, self.seen.images[order[:count]]) | (answers != UNLABELLED)

    def _covers(self, taken: np.ndarray) -> bool:
        totals = dict[str, np.ndarray]()
        for (name, rows), parts in zip(self.sets, self._parts, strict=True):
            own = np.array([len(self._distinct(one)) for one in (rows[taken[rows]], rows)])
            if own[0] < min(PER_SET, own[1]) or not all(taken[part].any() for part in parts):
                return False
            totals[name] = totals.get(name, 0) + own
        return all(
            n >= min(PER_GENERATOR, most) for name, (n, most) in totals.items() if name != REAL
        )

    def half_widths(self, answers: Codes, count: int, alpha: float) -> Floats:
        """Of each generator's widest change, with `count` labels and seeds that do not differ."""
        taken, names = self._taken(answers, count), [n for n, _ in self.sets]
        strata = [list(self._expected(parts, answers, taken)) for parts in self._parts]

        def mean(name: str, code: int) -> Mean:
            own = [one for one, of in zip(strata, names, strict=True) if of == name]
            shares = [stratified_share(one, code, len(own)) for one in own]
            return Mean(Mean.of(shares).share, 1, 0)

        def width(name: str, code: int) -> float:
            real = mean(REAL, code).share if REAL in names else Share(0.5, EXACT)
            low, high = Shift(real, mean(name, code)).interval(alpha)
            return (high - low) / 2

        codes = range(classes if (classes := len(self.seen.answers)) > 2 else 1)
        generators = [name for name in dict.fromkeys(names) if name != REAL]
        return np.array([max(width(name, code) for code in codes) for name in generators])

    def _expected(self, parts: list[Rows], answers: Codes, taken: np.ndarray) -> Iterator[Stratum]:
        """The labels so far, and those still to come as they and the guesses suggest."""
        classes = len(self.seen.answers)
        for part in parts:
            guessed, given = self.guesses[part], answers[part]
            counts = np.bincount(given[given != UNLABELLED] % (classes + 1), minlength=classes + 1)
            said = np.bincount(guessed[guessed >= 0], minlength=classes) + 1e-6
            said, error = said / said.sum(), self.errors[part].mean()
            guess = np.append((1 - error) * said + error * (1 - said) / (classes - 1), 0)
            rates = (counts + GUESSED * guess) / (counts.sum() + GUESSED)
            # A trace of every answer gives a share even where all are "can't tell".
            counts = counts + (taken[part].sum() - counts.sum()) * rates + 1e-9 * taken[part].any()
            yield Stratum(len(part), counts, len(self._distinct(part[taken[part]])))


def _guesses(seen: Observations) -> tuple[Codes, Ints]:
    """Each picture's likeliest answer, and how sure that is from 0 to 2."""
    machines = [one for one in seen.labellers(seen.rows(GENERATED)) if one.by_machine]
    codes = machines[0].codes if machines else np.full(len(seen.images), UNLABELLED, np.int8)
    lead = np.full(len(codes), SURENESS[0])
    if machines and machines[0].levels is not None:
        lead = machines[0].levels.max(axis=1)
    if record := seen.labellings.get(RECORD):
        known = (record.codes >= 0) & (seen.column("role") == REAL)
        lead = np.where(known, np.where((codes >= 0) & (codes != record.codes), 0, LEVELS), lead)
        codes = np.where(known, record.codes, codes)
    return codes, np.digitize(lead, SURENESS)


def _halves(seen: Observations, guesses: Codes) -> Codes:
    """On a scale, the upper half of a middle band is a group of its own, since it errs upward."""
    levels = next((one.levels for one in seen.labellings.values() if one.levels is not None), None)
    if not seen.scale or levels is None:
        return guesses
    groups, bands = guesses.copy(), len(seen.answers)
    for code in range(1, bands - 1):
        groups[(guesses == code) & (levels[:, code + 1] > levels[:, code - 1])] += bands
    return groups


def _kinds(guesses: Codes, sure: Ints, images: Ints) -> Ints:
    """A small stratum would use up labels. It joins the next of its class, or else the unknown."""
    kinds = np.where(guesses >= 0, 3 * guesses.astype(int) + sure, -1)
    for step in 2, 1, 0:
        _, at, sizes = np.unique(kinds, return_inverse=True, return_counts=True)
        small = (kinds >= 0) & (kinds % 3 == step) & (sizes[at] < SMALL * len(kinds))
        kinds = np.where(small, kinds - 1 if step else -1, kinds)
    _, at, copies = np.unique(images, return_inverse=True, return_counts=True)
    return np.where(copies[at] > max(HEAVY * len(images), 2), -2, kinds)
