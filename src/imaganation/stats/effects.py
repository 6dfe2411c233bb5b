"""Effects, and `decide`, which is the only way from an effect to a finding."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import NamedTuple, Protocol, TypeVar

Key = TypeVar("Key", bound=Hashable)
FELL, ROSE, HELD = "fell", "rose", "held"
INCONCLUSIVE, WITHHELD = "inconclusive", "withheld"


class Estimate(Protocol):
    """A difference, with whatever it takes to give its interval and to test it."""

    @property
    def difference(self) -> float: ...
    def interval(self, alpha: float) -> tuple[float, float]: ...
    def p_value(self) -> float: ...
    def p_equivalence(self, margin: float) -> float: ...


class Reason(NamedTuple):
    """Why there is no finding, and what would settle it."""

    text: str
    remedy: str


@dataclass(frozen=True)
class Check:
    """Other readings of the same data, under which a finding must hold too."""

    readings: tuple[Estimate, ...]
    reason: Reason
    outcome: str = WITHHELD
    """What an effect gets if these readings alone stand between it and a finding."""


@dataclass(frozen=True, eq=False)
class Effect:
    """An estimate with its checks. A test passes only if it passes for every reading.

    That is an intersection-union test (Berger 1982), and the interval covers every reading's.
    """

    estimate: Estimate | None
    margin: float = 0.0
    """The largest difference that counts as none."""
    checks: tuple[Check, ...] = ()
    refusal: Reason | None = None
    """Why it cannot be measured, whatever the estimate is."""
    blind: bool = False
    """The labeller is no better than chance, so neither test can pass."""
    exact_p: float = 0.0
    """A correction for many tests reaches far into the tails, where counts need an exact test."""
    always_exact: bool = False
    """So does a single test of a few pictures against a share that has no sampling error."""

    @cached_property
    def readings(self) -> list[Estimate]:
        others = (reading for check in self.checks for reading in check.readings)
        return list(dict.fromkeys([self.estimate, *others])) if self.estimate else []

    @property
    def bounds(self) -> tuple[float, float]:
        differences = [reading.difference for reading in self.readings]
        return min(differences), max(differences)

    def interval(self, alpha: float) -> tuple[float, float]:
        lows, highs = zip(*(reading.interval(alpha) for reading in self.readings), strict=True)
        return min(lows), max(highs)

    @cached_property
    def p(self) -> float:
        low, high = self.bounds
        undecided = self.blind or (low <= 0 <= high and len(self.readings) > 1)
        return 1.0 if undecided else max(reading.p_value() for reading in self.readings)

    @cached_property
    def p_equivalence(self) -> float:
        return 1.0 if self.blind else max(one.p_equivalence(self.margin) for one in self.readings)

    def is_decisive(self, alpha: float) -> bool:
        return min(self.p, self.p_equivalence) < alpha

    def obstacle(self, alpha: float) -> Check | None:
        """The first check that keeps an otherwise clear estimate from being a finding."""
        if not self.checks or self.is_decisive(alpha):
            return None
        if not replace(self, checks=()).is_decisive(alpha):
            return None
        so_far = (replace(self, checks=self.checks[: at + 1]) for at in range(len(self.checks)))
        return next(one.checks[-1] for one in so_far if not one.is_decisive(alpha))

    def withheld_for(self, alpha: float) -> Reason | None:
        """This depends on no other effect, so one that is withheld changes no other finding."""
        if self.refusal or not self.estimate:
            return self.refusal
        check = self.obstacle(alpha)
        return check.reason if check and check.outcome == WITHHELD else None


@dataclass(frozen=True)
class Finding:
    """What became of an effect. A withheld one has no p-value, which would be quoted as one."""

    change: str
    difference: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    p_holm: float = math.nan
    p_equivalence: float = math.nan
    p_equivalence_holm: float = math.nan
    reason: str | None = None
    remedy: str | None = None
    tests: int = 0
    """The number of tests in its family."""

    @property
    def moved(self) -> bool:
        return self.change in (FELL, ROSE)

    def mirrored(self) -> "Finding":
        """Of two classes, the other one's."""
        change = {FELL: ROSE, ROSE: FELL}.get(self.change, self.change)
        return replace(
            self, change=change, difference=-self.difference, low=-self.high, high=-self.low
        )


def decide(
    alpha: float, *families: Mapping[Key, Effect], weights: Sequence[float] = ()
) -> dict[Key, Finding]:
    """Checks refuse first, and Holm's correction (1979) then covers the rest of each family.

    Several families are several ways to ask whether one thing changed. Then nothing is found to
    have changed unless some family passes at its part of alpha, which `weights` give. So with
    nothing changed, a finding in any of them is as rare as alpha.
    """
    found = {k: _untested(one, alpha) for family in families for k, one in family.items()}
    tested = [
        {k: one for k, one in family.items() if one.estimate and found[k].change != WITHHELD}
        for family in families
    ]
    parts = [part for part, family in zip(weights or repeat(1), tested, strict=False) if family]
    tested, many = [family for family in tested if family], sum(map(len, tested)) > 1
    adjusted = [
        holm([max(one.p, one.exact_p * (many or one.always_exact)) for one in family.values()])
        for family in tested
    ]
    gate = min(
        [1.0, *(min(p) * (sum(parts) / part) for p, part in zip(adjusted, parts, strict=True))]
    )
    for family, p_values in zip(tested, adjusted, strict=True):
        equivalences = holm([one.p_equivalence for one in family.values()])
        for (key, one), p, p_equivalence in zip(
            family.items(), p_values, equivalences, strict=True
        ):
            change = HELD if p_equivalence < alpha else INCONCLUSIVE
            if (p := max(p, gate)) < alpha:
                change = FELL if found[key].difference < 0 else ROSE
            before, tests = found[key], (one.p, p, one.p_equivalence, p_equivalence)
            why = (before.reason, before.remedy) if change == INCONCLUSIVE else (None, None)
            numbers = before.difference, before.low, before.high
            found[key] = Finding(change, *numbers, *tests, *why, len(family))
    return found


def _untested(effect: Effect, alpha: float) -> Finding:
    reason = effect.withheld_for(alpha)
    change = WITHHELD if reason else INCONCLUSIVE
    if not effect.estimate:
        return (
            Finding(change, reason=reason.text, remedy=reason.remedy) if reason else Finding(change)
        )
    if check := None if reason else effect.obstacle(alpha) or _too_wide(effect):
        reason = check.reason
    text, remedy = reason or (None, None)
    numbers = effect.estimate.difference, *effect.interval(alpha)
    return Finding(change, *numbers, reason=text, remedy=remedy)


def _too_wide(effect: Effect) -> Check | None:
    """A check that leaves so much open that no number of pictures or seeds would give a finding."""
    assert effect.estimate
    size = max(abs(effect.estimate.difference), effect.margin)

    def is_too_wide(check: Check) -> bool:
        low, high = replace(effect, checks=(check,)).bounds
        return low <= 0 <= high and high - low > size

    # A later check's readings build on an earlier one's, so the first that is too wide is to blame.
    wide = list(filter(is_too_wide, effect.checks))
    return wide[0] if any(check.outcome == INCONCLUSIVE for check in wide) else None


def holm(p_values: Sequence[float]) -> list[float]:
    """The i-th smallest of m is multiplied by m − i + 1, and none ends below a smaller one."""
    adjusted, least = list(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[at] = least = max(least, min((len(p_values) - rank) * p_values[at], 1.0))
    return adjusted
