"""A generator's prompts together, alone or against another generator's, as effects."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from imaganation.stats import checks, skew
from imaganation.stats.comparison import BLUR, MISSING, RELATIVE_MARGIN, Compared, labeller_reason
from imaganation.stats.effects import INCONCLUSIVE, WITHHELD, Check, Effect, Reason
from imaganation.stats.estimates import COUNTED, ClassShares, first_copies, weakest
from imaganation.stats.means import Floats
from imaganation.stats.observations import FAILED, UNLABELLED, Labelling, Rows
from imaganation.stats.shift import Mean, Share, Spread
from imaganation.stats.skew import Bounded, Bounds, Side

AMPLIFICATION, SHIFT, DISTANCE = "amplification", "shift", "distance"
# A measure, and for a shift the class.
Key = tuple[str, int | None]
TOO_FEW = Reason("fewer than two prompts can be measured", "settle the prompts that are withheld")


class Measure(NamedTuple):
    """An effect, and the level from which it is a change: the reference's or another model's."""

    effect: Effect
    base: float = np.nan
    level: float = np.nan


@dataclass(frozen=True, eq=False)
class Pool:
    """The prompts that pass their own checks, each by its best method.

    Where people labelled a random part of the pictures, but too few to correct every prompt, it
    has the machine's counts of all prompts instead, and `panel` corrects them together.
    """

    cells: Sequence[Compared]
    left_out: int = 0
    panel: Labelling | None = None
    withheld_for: Reason | None = None
    """The commonest reason for which prompts were left out."""

    @classmethod
    def of(cls, prompts: Sequence[Sequence[Compared]]) -> "Pool":
        able = [methods for methods in prompts if methods[0].generated and not methods[0].refusal]
        counts = [one for methods in able for one in methods if _is_count_of(one, methods[0])]
        if (
            len(counts) == len(able)
            and any(_is_unrated(methods[0]) for methods in able)
            and (panel := _panel(counts))
        ):
            return cls(counts, len(prompts) - len(counts), panel)
        best = [methods[0] for methods in able]
        kept = [one for one in best if not _withheld_for(one)]
        reasons = Counter(filter(None, (_withheld_for(methods[0]) for methods in prompts)))
        return cls(
            kept,
            len(prompts) - len(kept),
            None,
            max(sorted(reasons), key=reasons.__getitem__, default=None),
        )

    def beside(self, other: "Pool") -> "Pool":
        """Of the prompts that both have, in one order."""
        theirs = {one.cell.stratum for one in other.cells}
        both = [one for one in self.cells if one.cell.stratum in theirs]
        cells = sorted(both, key=lambda one: one.cell.stratum or "")
        left_out = self.left_out + len(self.cells) - len(cells)
        return Pool(cells, left_out, self.panel, self.withheld_for or other.withheld_for)

    @property
    def rests_on(self) -> str | None:
        grounds = (own.rests_on for one in self.cells for own in one.measured.classes)
        return self.panel.source if self.panel else weakest(grounds)

    @cached_property
    def real(self) -> Side:
        shares = [[share.value for share in one.real] for one in self.cells]
        sizes = [
            [_size(one, [own.plain.real for own in one.measured.classes])] for one in self.cells
        ]
        rows = [one.cell.real for one in self.cells]
        names = [int(own[0]) if len(own) else -1 - at for at, own in enumerate(rows)]
        sets = np.unique(names, return_inverse=True)[1] if len({*names}) < len(names) else None
        return self._corrected(Side(np.array(shares), np.array(sizes), sets), rows)

    @cached_property
    def generated(self) -> Side:
        shares = np.array([[share.value for share in one.generated] for one in self.cells])
        means = [
            [own.shift.generated for own in one.measured.classes if own.shift] for one in self.cells
        ]
        sizes = [[_size(one, own)] for one, own in zip(self.cells, means, strict=True)]
        gaps = [
            (seed, at, gap) for at, one in enumerate(self.cells) for seed, gap in _seed_gaps(one)
        ]
        seeds = None
        if gaps:
            names, prompts, values = map(np.array, zip(*gaps, strict=True))
            seeds = np.unique(names, return_inverse=True)[1], prompts, values
        side = Side(shares, np.array(sizes), seeds=seeds)
        return self._corrected(side, [one.cell.samples for one in self.cells])

    def _corrected(self, side: Side, sets: list[Rows]) -> Side:
        """Horvitz and Thompson's (1952) estimate of each prompt's labelling error is taken off."""
        if not (self.panel and len(rows := np.unique(np.concatenate(sets)))):
            return side
        seen, truth = self.cells[0].seen, self.panel.codes.copy()
        truth[rows] = first_copies(seen, self.panel, rows)
        rated = int((truth[rows] != UNLABELLED).sum())
        weights, classes = self.panel.weights, np.arange(side.counted.shape[1])
        if self.panel.strata is None:
            weights = weights * len(rows) / max(rated, 1)
        correction, variance = np.zeros((2, *side.counted.shape))
        for at, (one, own) in enumerate(zip(self.cells, sets, strict=True)):
            machine, drawn = one.measured.counted_by.codes, own[truth[own] != UNLABELLED]
            true, given = (
                (c[drawn, None] == classes) - side.counted[at] * (c[drawn, None] >= 0)
                for c in (truth, machine)
            )
            errors = (true - given) * weights[drawn, None] / max((machine[own] >= 0).sum(), 1)
            correction[at], variance[at] = errors.sum(axis=0), (1 - 1 / weights[drawn]) @ errors**2
        # One imagined disagreement each way (Bonett and Price 2012), as in a single finding.
        variance += 2 * len(sets) * np.mean(weights[rows] * (weights[rows] - 1)) / len(rows) ** 2
        return replace(side, correction=correction, correction_variance=variance)

    @cached_property
    def slack(self) -> Floats:
        """What the checks leave open, as the mean over prompts.

        The axes are the check (none, the labeller, blur, missing labels), the kind (how far down,
        how far up, how far either way, an added standard error) and the class.
        """
        each = np.array([[_slack(own) for own in one.measured.classes] for one in self.cells])
        return each.mean(axis=0).transpose(1, 2, 0) * (not self.panel)

    def margin(self, code: int | None = None) -> float:
        """From the mean share of the reference's minority, or of one class."""
        shares = self.real.counted
        least = np.mean([shares[at, one.minority] for at, one in enumerate(self.cells)])
        own = 0 if code is None else shares[:, code].mean()
        return self.cells[0].settings.margin or RELATIVE_MARGIN * float(
            max(least, min(own, 1 - own))
        )

    def skew(self) -> Bounds:
        return skew.distance(self.generated, self.generated.even, self.real)

    def measures(self, other: "Pool | None" = None) -> dict[Key, Measure]:
        """Against the reference, or against the same prompts of `other`."""
        if len(self.cells) < 2:
            cause = f". Prompts are withheld where {why.text}" if (why := self.withheld_for) else ""
            refusal = Reason(TOO_FEW.text + cause, (why or TOO_FEW).remedy)
            return {(AMPLIFICATION, None): Measure(Effect(None, refusal=refusal))}
        far, base = (
            skew.distance(self.generated, self.real, self.real),
            other.generated if other else self.real,
        )
        found: dict[Key, Measure] = {(AMPLIFICATION, None): self.amplification(other)}
        for code in self.tested:
            weights = np.eye(base.counted.shape[1])[code]
            found[SHIFT, code] = self._measure(
                skew.share(self.generated, weights), skew.share(base, weights), other, code
            )
        if other:
            real = self.real if np.array_equal(self.real.shares, other.real.shares) else other.real
            return found | {
                (DISTANCE, None): self._measure(far, skew.distance(base, real, real), other)
            }
        return found | {(DISTANCE, None): self._measure(far, skew.share(base, np.zeros(1)))}

    @property
    def tested(self) -> list[int]:
        """Of two classes, the one that the pictures have less of."""
        shares = self.generated.shares.mean(axis=0)
        return [int(shares.argmin())] if len(shares) == 2 else list(range(len(shares)))

    def amplification(self, other: "Pool | None" = None) -> Measure:
        base = other.skew() if other else skew.distance(self.real, self.real.even)
        return self._measure(self.skew(), base, other)

    def leans_the_other_way(self) -> bool:
        """Whether the references' minorities clearly have over an equal share of the pictures."""
        classes = self.real.counted.shape[1]
        weights = np.array(
            [np.eye(classes)[one.minority] * (not one.is_even) for one in self.cells]
        )
        lean = skew.share(self.generated, weights - weights.mean(axis=1, keepdims=True)).estimate()
        return lean.interval(self.cells[0].settings.alpha)[0] > 1e-9

    def _measure(
        self, own: Bounds, base: Bounds, other: "Pool | None" = None, code: int | None = None
    ) -> Measure:
        """A distance moves by no more than half the sum of what the shares move by."""
        slack, estimate = (
            self.slack + (other.slack[:, [1, 0, 2, 3]] if other else 0),
            (own - base).estimate(),
        )
        ways = slack[:, [2, 2, 3]].sum(axis=2) / 2 if code is None else slack[:, [0, 1, 3], code]
        classes = [
            own
            for pool in (self, other or self)
            for one in pool.cells
            for own in one.measured.classes
        ]

        def readings(at: int) -> tuple[Bounded, ...]:
            down, up, error = ways[at]
            return tuple(estimate.moved(by, Spread(error**2)) for by in (-down, up))

        reason = labeller_reason(
            self.cells[0].seen, min(classes, key=lambda own: not own.if_erring)
        )
        kinds = [(1, reason, WITHHELD), (2, BLUR, WITHHELD), (3, MISSING, INCONCLUSIVE)]
        others = tuple(Check(readings(at), *why) for at, *why in kinds if ways[at, :2].any())  # type: ignore[arg-type]
        blind = not self.panel and any(own.blind for own in classes)
        return Measure(
            Effect(readings(0)[0], self.margin(code), others, blind=blind), base.value, own.value
        )


def _withheld_for(one: Compared) -> Reason | None:
    reasons = (effect.withheld_for(one.settings.alpha) for effect in one.effects.values())
    return next(filter(None, reasons), None)


def _is_count_of(one: Compared, best: Compared) -> bool:
    machine = one.measured.counted_by
    return (
        one.measured.method == COUNTED
        and machine.by_machine
        and machine is best.measured.counted_by
    )


def _is_unrated(one: Compared) -> bool:
    return one.measured.last_word.by_machine


def _panel(cells: Sequence[Compared]) -> Labelling | None:
    """People's labels, if they cover enough of each side and are a random part of it."""
    seen, least = cells[0].seen, cells[0].settings.min_count
    sides = [
        np.unique(np.concatenate(sets))
        for sets in zip(*((one.cell.samples, one.cell.real) for one in cells), strict=True)
    ]
    panel = next((one for one in seen.labellers(sides[0]) if not one.by_machine), None)
    for rows in filter(len, sides) if panel else []:
        assert panel
        panel, draw = checks.random_part(seen, panel, rows, least)
        # Labels that are missing have to be bounded, which each prompt's own result does.
        bounded = (panel.codes[rows] == FAILED).any()
        if bounded or draw == checks.PICKED or (first_copies(seen, panel, rows) >= 0).sum() < least:
            return None
    return panel


def _size(one: Compared, shares: Sequence[Share | Mean | None]) -> float:
    """The least of the classes' effective sample sizes, after seeds and the labeller's errors."""
    sizes = []
    for own, share in zip(one.measured.classes, shares, strict=True):
        assert share
        (value, size), excess = (
            (share.share, share.excess) if isinstance(share, Mean) else (share, 0)
        )
        size /= 1 + (excess and excess * size / (value * (1 - value)))
        sizes.append(size * (own.confusion.youden**2 if own.confusion else 1))
    return min(sizes)


def _seed_gaps(one: Compared) -> Iterator[tuple[int, list[float]]]:
    shifts = [(own.plain.seeds, own.shift) for own in one.measured.classes if own.shift]
    for seed in shifts[0][0] if len(shifts[0][0]) > 1 else []:
        yield (
            seed,
            [(seeds[seed].value - s.generated.share.value) / s.youden for seeds, s in shifts],
        )


def _slack(own: ClassShares) -> list[tuple[float, ...]]:
    assert own.shift
    plain = own.shift.difference

    def reach(moves: list[float], variances: list[float]) -> tuple[float, ...]:
        down, up = -min([0, *moves]), max([0, *moves])
        return down, up, max(down, up), max([own.plain.added.variance, *variances]) ** 0.5

    erring, missing = (
        [s for s in map(own.shift_of, some) if s] for some in (own.if_erring, own.if_missing)
    )
    blur = [own.blur.change] if own.blur else []
    by_shifts = [
        reach([s.difference - plain for s in some], [s.raters.variance for s in some])
        for some in (erring, missing)
    ]
    by_blur = reach(
        [-one.difference / own.shift.youden for one in blur], [one.error**2 for one in blur]
    )
    return [reach([], []), by_shifts[0], by_blur, by_shifts[1]]
