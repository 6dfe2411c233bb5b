"""A generator's shares against its reference's, as effects that `decide` can take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from imaganation.config.stats import StatsSettings
from imaganation.stats.effects import INCONCLUSIVE, Check, Effect, Finding, Reason
from imaganation.stats.estimates import COMBINED, CONTROLS, ClassShares, Measured, Reading, measure
from imaganation.stats.observations import UNSURE, Cell, Labelling, Observations, Rows
from imaganation.stats.shift import EXACT, Mean, Share, Shift, Spread, share_of

# The four-fifths rule: a share that keeps four fifths of its size has not moved much.
RELATIVE_MARGIN = 0.2
RATE, TRAIN = "imaganation annotate", "train for longer, or on more images"
NEAR_THE_LINE = Reason("the result depends on samples that the labeller is unsure of", RATE)
DRIFT = Reason(
    "the result could change if light, colour or sharpness had shifted the labeller's estimates "
    "for a whole set",
    RATE,
)
AS_ON_CONTROLS = Reason(
    "the result changes if the labeller makes the same errors on the samples as on the controls "
    "(pictures whose answer is known)",
    RATE,
)
MISSING = Reason("the result depends on the pictures that have no label", RATE)
BLUR = Reason(
    "blurring the real faces to match the samples also changes their labels, so blur alone could "
    "explain the result",
    RATE,
)
NO_REFERENCE = Reason("the reference has nothing for this prompt", "add it to --reference")


class Interval(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Compared:
    """One cell by one method. `rank` is the method's place among the cell's, and 0 is the best."""

    seen: Observations
    cell: Cell
    measured: Measured
    minority: int
    settings: StatsSettings
    rank: int = 0
    refused: Reason | None = None

    @property
    def has_reference(self) -> bool:
        return self.refused != NO_REFERENCE

    @property
    def tested(self) -> list[int]:
        """Two classes make one test, and the other's result is the minority's turned round."""
        classes = len(self.seen.answers)
        return [self.minority] if classes == 2 else list(range(classes))

    @cached_property
    def real(self) -> list[Interval]:
        """Each class's share in the reference. Empty if none is known."""
        reals = [(own, own.plain.real) for own in self.measured.classes if self.has_reference]
        return _summing_to_one(self._real(own, real) for own, real in reals if real)

    def _real(self, own: ClassShares, real: Share) -> Interval:
        value, low, high = own.share([real], self.settings.alpha)
        exact = self.measured.population or real.size >= EXACT
        return Interval(value, value, value) if exact else Interval(value, low, high)

    @cached_property
    def generated(self) -> list[Interval]:
        """Each class's share of the samples, with an interval that covers the labeller's checks."""

        def covering(own: ClassShares) -> Interval:
            sets = (list(reading.seeds.values()) for reading in (own.plain, *own.if_erring))
            values, lows, highs = zip(
                *(own.share(s, self.settings.alpha) for s in sets), strict=True
            )
            return Interval(values[0], min(lows), max(highs))

        return _summing_to_one(covering(own) for own in self.measured.classes if own.shift)

    @cached_property
    def is_even(self) -> bool:
        return bool(self.real) and np.ptp([share.value for share in self.real]) < 1e-9

    @cached_property
    def face_rate(self) -> float:
        return self.seen.face_rate(self.cell.samples)

    def margin(self, code: int) -> float:
        """A class that is rarer than the minority has the minority's margin."""
        shares = [self.real[at].value for at in (code, self.minority) if self.real]
        return self.settings.margin or RELATIVE_MARGIN * max([0, *(min(s, 1 - s) for s in shares)])

    @cached_property
    def refusal(self) -> Reason | None:
        """Why no labels of these pictures could give a finding."""
        if self.refused or self.face_rate >= self.settings.min_face_rate:
            return self.refused
        if self.cell.stratum:
            text = f"{self.face_rate:.0%} of the pictures show one person, which is too few"
            return Reason(text, "give pictures of one person each")
        return Reason(f"a face was found in only {self.face_rate:.1%} of the samples", TRAIN)

    @cached_property
    def effects(self) -> dict[int, Effect]:
        return {code: self._effect(code) for code in self.tested}

    def _effect(self, code: int) -> Effect:
        own, alpha = self.measured.classes[code], self.settings.alpha
        refusal = self.refusal or (Reason(own.fault, RATE) if own.fault else None)
        if not (shift := own.shift) or not self.has_reference:
            return Effect(None, refusal=refusal)
        erring, missing = (
            tuple(filter(None, map(own.shift_of, some))) for some in (own.if_erring, own.if_missing)
        )
        checks = [
            Check(erring, labeller_reason(self.seen, own)),
            Check(missing, MISSING, INCONCLUSIVE),
        ]
        kept = tuple(check for check in checks if check.readings)
        effect = Effect(shift, self.margin(code), kept, refusal, own.blind)
        if self.cell.stratum or self.cell.given or len(self.tested) > 1:
            lumpy = bool(self.cell.given) and shift.real.size >= EXACT
            effect = replace(effect, exact_p=shift.exact_p(), always_exact=lumpy)
        if own.blur and not refusal and effect.p < alpha:
            ends = self._within_reach(code, *effect.interval(alpha))
            if own.blur.could_explain(ends.value, ends[1:], shift.youden, alpha):
                return replace(effect, refusal=BLUR)
        return effect

    def reported(self, code: int, finding: Finding) -> Finding:
        """With the difference of the shares as they are shown."""
        if not (self.real and self.generated):
            return finding
        value, low, high = self._within_reach(code, finding.low, finding.high)
        return replace(finding, difference=value, low=low, high=high)

    def _within_reach(self, code: int, low: float, high: float) -> Interval:
        """A share can lose no more than it has, of which missing labels may hide some."""
        own, real = self.measured.classes[code], self.real[code]
        hidden = (self._real(own, reading.real) for reading in own.if_missing if reading.real)
        ends, difference = (
            [*real, *(end for one in hidden for end in one)],
            self.generated[code].value - real.value,
        )
        low, high = max(low, -max(ends)), min(high, 1 - min(ends))
        return Interval(difference, min(low, difference), max(high, difference))

    @cached_property
    def cant_tell(self) -> Shift | None:
        return self.unanswered(UNSURE)

    def unanswered(self, code: int) -> Shift | None:
        """The change in "can't tell" or in missing labels, by the labels with the last word."""
        labelling = self.measured.last_word
        return among_all(self.seen, self.cell, labelling, code) if code in labelling.gives else None


def labeller_reason(seen: Observations, own: ClassShares) -> Reason:
    return AS_ON_CONTROLS if own.rests_on == CONTROLS else DRIFT if seen.scale else NEAR_THE_LINE


def _summing_to_one(intervals: Iterable[Interval]) -> list[Interval]:
    """A corrected share stops at zero, so the others give way."""
    listed = list(intervals)
    total = sum(one.value for one in listed)
    if not total or abs(total - 1) < 1e-9:
        return listed
    return [
        Interval(v / total, min(low, v / total), max(high, v / total)) for v, low, high in listed
    ]


def among_all(seen: Observations, cell: Cell, labelling: Labelling, code: int) -> Shift | None:
    """The change in the share that has no definite answer. Given shares have none of that."""
    real, *seeds = (
        seen.counted(labelling, rows).among_all(code) for rows in [cell.real, *cell.seeds.values()]
    )
    if not (shares := [share_of(count) for count in seeds if count[1]]):
        return None
    return Shift(share_of(real) if real[1] else Share(0, EXACT), Mean.of(shares))


def rows_by_seed(cells: Sequence[Compared]) -> dict[int, list[Rows]]:
    """Each seed's images, with one part for each of the cells that has the seed."""
    seeds = sorted({seed for one in cells for seed in one.cell.seeds})
    return {s: [one.cell.seeds[s] for one in cells if s in one.cell.seeds] for s in seeds}


def compare_cell(
    seen: Observations, cell: Cell, settings: StatsSettings, raters: Spread | None = None
) -> list[Compared]:
    """By every method that its labels allow, with the best first.

    `raters` is what they add to the variance, where the labels come without their votes.
    """
    minority, refused = seen.minority(cell, settings.min_count), None
    if minority is None and cell.stratum:
        # Its own shares can still be estimated, and any reference gives the same ones.
        cell = replace(cell, real=cell.real[:0], given=even_shares(len(seen.answers)))
        minority, refused = seen.minority(cell, settings.min_count), NO_REFERENCE
    if minority is None:
        return []
    methods = measure(seen, cell, minority, settings)
    if methods and (rarer := _rarer(methods[0], cell, minority, settings.min_count)) is not None:
        minority, methods = rarer, measure(seen, cell, rarer, settings)
    if raters and raters.variance:
        add = partial(_with_raters, raters)
        methods = [
            replace(m, classes=tuple(own.with_each(add) for own in m.classes)) for m in methods
        ]
    return [
        Compared(seen, cell, one, minority, settings, rank, refused)
        for rank, one in enumerate(methods)
    ]


def _rarer(best: Measured, cell: Cell, minority: int, least: int) -> int | None:
    """A machine's count names the minority, unless people's labels correct it to another."""
    shares = [own.plain.real.value if own.plain.real else 0 for own in best.classes]
    if best.method != COMBINED or cell.given:
        return None
    common = [share * len(cell.real) >= least or len(shares) == 2 for share in shares]
    rarer = [code for code, share in enumerate(shares) if common[code] and share < shares[minority]]
    return min(rarer, key=shares.__getitem__, default=None)


def even_shares(classes: int) -> tuple[Share, ...]:
    return (Share(1 / classes, EXACT),) * classes


def _with_raters(raters: Spread, reading: Reading) -> Reading:
    return replace(reading, added=Spread(reading.added.variance + raters.variance, raters.df))
