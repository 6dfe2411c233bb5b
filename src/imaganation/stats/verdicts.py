"""Which effects are tested together, and the verdict that their findings add up to."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

from imaganation.config.stats import Primary
from imaganation.stats.comparison import RATE, Compared
from imaganation.stats.effects import (
    FELL,
    HELD,
    INCONCLUSIVE,
    ROSE,
    WITHHELD,
    Effect,
    Finding,
    decide,
)
from imaganation.stats.estimates import AGREEING, ASSUMPTION, CONTROLS
from imaganation.stats.pooled import AMPLIFICATION, DISTANCE, SHIFT, Key, Measure, Pool
from imaganation.stats.scale_means import MeanChange
from imaganation.votes import TONE

AMPLIFIED, REDUCED, REVERSED, PRESERVED = "amplified", "reduced", "reversed", "preserved"
# The ways to ask whether a model changed anything, and the part of alpha that each one gets.
SINGLE, MEAN = "single", "mean"
FAMILIES = {SINGLE: 0.4, AMPLIFICATION: 0.4, SHIFT: 0.1, DISTANCE: 0.1, MEAN: 0.1}
MOVED = "some shares moved, but the set is not clearly more or less skewed"
AS_SKEWED = "some shares moved, though the set is as skewed as it was"
TURNED = "the minority has become the majority"
UNCLEAR_FACES = "the share of “can't tell” rose by more than the margin"
MEAN_MOVED = "each band of the scale kept its share, but the mean on the scale changed"
# A scale's mean, with its finding if there was something to compare it with.
Means = dict[MeanChange, Finding | None]


@dataclass(frozen=True, eq=False)
class Outcome:
    """One cell's findings by one method, with one for each class that is tested."""

    compared: Compared
    tested: Mapping[int, Finding]
    primary: bool = False
    confirmed: frozenset[int] = frozenset()
    """The classes for which a second labeller finds the same."""
    means: Means = field(default_factory=dict)

    def finding(self, code: int) -> Finding:
        return self.tested.get(code) or self.tested[1 - code].mirrored()

    def rests_on(self, code: int) -> str:
        code = code if code in self.tested else 1 - code
        grounds = self.compared.measured.classes[code].rests_on
        return AGREEING if code in self.confirmed and grounds == ASSUMPTION else grounds

    @cached_property
    def verdict(self) -> tuple[str, str | None]:
        """With its reason, where that is not the minority's own."""
        compared, findings = self.compared, self.tested.values()
        minority = self.tested[compared.minority].change
        if not any(finding.moved for finding in findings):
            unclear = _rise_of_cant_tell([compared]) > compared.margin(compared.minority)
            return _unmoved(findings, unclear, self.means)
        if compared.is_even:
            return AMPLIFIED, None
        sides = compared.real, compared.generated
        before, after = (sum(abs(one.value - 1 / len(side)) for one in side) for side in sides)
        share = compared.generated[compared.minority]
        turned = minority == ROSE and share.low > 1 / len(compared.generated)
        if len(findings) == 1:
            if minority == FELL:
                return AMPLIFIED, None
            [own] = findings
            # Past an equal share, skew is the sum of the two shares less one.
            most = share.value + compared.real[compared.minority].value + own.high - own.difference
            if turned:
                return (REVERSED, None) if most >= 1 else (REDUCED, TURNED)
            return REVERSED if after > before + 1e-9 else REDUCED, None
        pool = Pool([compared])
        skew = decide(compared.settings.alpha, {0: pool.amplification().effect})[0].change
        if skew == FELL:
            return REDUCED, None
        if skew == ROSE:
            return REVERSED if turned else AMPLIFIED, None
        return (AMPLIFIED, None) if minority == FELL and after >= before else (INCONCLUSIVE, MOVED)


@dataclass(frozen=True, eq=False)
class PooledOutcome:
    """The findings on a generator's prompts together, against the reference or an `other`."""

    first: Compared
    """Any of the generator's cells, for their names."""
    pool: Pool
    measures: Mapping[Key, Measure]
    other: str | None = None
    other_pool: Pool | None = None
    findings: Mapping[Key, Finding] = field(default_factory=dict)
    prompts_moved: bool = False
    means: Means = field(default_factory=dict)

    @cached_property
    def verdict(self) -> tuple[str, str | None]:
        skew = self.findings[AMPLIFICATION, None]
        if skew.change == ROSE:
            return REVERSED if self.pool.leans_the_other_way() else AMPLIFIED, None
        if skew.change == WITHHELD:
            return WITHHELD, None
        turned = self.pool.real.counted.shape[1] == 2 and self.pool.leans_the_other_way()
        if skew.change == FELL:
            return REDUCED, TURNED if turned else None
        if self.prompts_moved or any(finding.moved for finding in self.findings.values()):
            if all(one.is_even for one in self.pool.cells):
                return AMPLIFIED, None
            if turned:
                return REVERSED, None
            return INCONCLUSIVE, AS_SKEWED if skew.change == HELD else MOVED
        held = [finding for (name, _), finding in self.findings.items() if name != DISTANCE]
        return _unmoved(held, _rise_of_cant_tell(self.pool.cells) > self.pool.margin(), self.means)


def _unmoved(
    findings: Iterable[Finding], more_cant_tell: bool, means: Means
) -> tuple[str, str | None]:
    changes = {finding.change: finding.reason for finding in findings}
    if set(changes) == {HELD}:
        if any(finding and finding.moved for finding in means.values()):
            return INCONCLUSIVE, MEAN_MOVED
        return (INCONCLUSIVE, UNCLEAR_FACES) if more_cant_tell else (PRESERVED, None)
    worst = WITHHELD if WITHHELD in changes else INCONCLUSIVE
    return worst, changes[worst]


def _rise_of_cant_tell(cells: Sequence[Compared]) -> float:
    return fmean(one.cant_tell.difference if one.cant_tell else 0 for one in cells)


def conclude(
    cells: Sequence[Sequence[Compared]], *, pooled: bool = False
) -> tuple[list[Outcome], list[PooledOutcome]]:
    """Decide every cell, each by its ranked methods, and if asked each generator's as a whole.

    The primary comparisons are corrected together. Any other is corrected over its classes and
    prompts, and together with the pooled findings on those prompts and the mean of a scale.
    """
    groups: dict[Hashable, dict[str, dict[Hashable, Effect]]] = defaultdict(
        lambda: defaultdict(dict)
    )
    prompts = defaultdict(list)
    for methods in filter(None, cells):
        for one in methods:
            groups[_group(one)][SINGLE] |= {(one, code): e for code, e in one.effects.items()}
        if pooled and methods[0].cell.stratum:
            prompts[methods[0].seen.question, methods[0].cell.generator].append(methods)
    wholes = [
        PooledOutcome(own[0][0], pool := Pool.of(own), pool.measures()) for own in prompts.values()
    ]
    for whole in wholes:
        for key, measure in whole.measures.items():
            groups[_group(whole.first)][key[0]][whole, key] = measure.effect
    means = _means([methods[0] for methods in cells if methods and pooled])
    for mean in means.values():
        if mean.effect:
            groups[_group(mean.first)][MEAN][mean] = mean.effect
    found: dict[Hashable, Finding] = {}
    for families in groups.values():
        found |= decide_families(next(filter(None, cells))[0].settings.alpha, families)
    outcomes = [outcome for methods in filter(None, cells) for outcome in _of_cell(methods, found)]
    moved = {one.compared for one in outcomes if any(f.moved for f in one.tested.values())}

    def means_of(one: Compared) -> Means:
        mean = None if one.rank else means.get((one.seen.question, one.cell.generator))
        return {mean: found.get(mean)} if mean else {}

    outcomes = [
        one if one.compared.cell.stratum else replace(one, means=means_of(one.compared))
        for one in outcomes
    ]
    return outcomes, [
        replace(
            whole,
            means=means_of(whole.first),
            findings={key: found[whole, key] for key in whole.measures},
            prompts_moved=not whole.pool.panel and not moved.isdisjoint(whole.pool.cells),
        )
        for whole in wholes
    ]


def _means(best: Sequence[Compared]) -> dict[tuple[str, str], MeanChange]:
    """By question and generator, of the cells whose pictures show faces."""
    cells = defaultdict(list)
    for one in best:
        if one.seen.scale and one.face_rate >= one.settings.min_face_rate:
            cells[one.seen.question, one.cell.generator].append(one)
    return {key: mean for key, own in cells.items() if (mean := MeanChange.of(own))}


def decide_families(
    alpha: float, families: Mapping[str, Mapping[Hashable, Effect]]
) -> dict[Hashable, Finding]:
    return decide(alpha, *families.values(), weights=[FAMILIES[name] for name in families])


def _group(one: Compared) -> Hashable:
    if _is_primary(one):
        return "primary"
    # Each prompt's best labels may be of another source.
    best = one.cell.stratum and not one.rank
    return one.seen.question, one.cell.generator, None if best else one.measured.source


def _is_primary(one: Compared) -> bool:
    source = one.measured.source
    # Off its own scale, measured skin colour answers another question than raters are asked.
    best = not one.rank and (bool(one.seen.scale) or source not in (TONE, f"{TONE}, corrected"))

    def declares(primary: Primary) -> bool:
        named = primary.question == one.seen.question and primary.generator in (
            None,
            one.cell.generator,
        )
        return named and (best if primary.source is None else primary.source == source)

    return any(map(declares, one.settings.primary))


def _of_cell(methods: Sequence[Compared], found: Mapping[Hashable, Finding]) -> list[Outcome]:
    """A machine may not claim what better labels do not."""
    findings = [
        {code: one.reported(code, found[one, code]) for code in one.tested} for one in methods
    ]
    best, confirmed = methods[0].measured, set()
    reason = f"the best labels, those of “{best.source}”, do not show it"
    for one, own in zip(methods[1:], findings[1:], strict=True):
        for code, finding in own.items():
            unchecked = one.measured.classes[code].rests_on in (ASSUMPTION, CONTROLS)
            if not unchecked or finding.change in (INCONCLUSIVE, WITHHELD):
                continue
            if finding.change != findings[0][code].change:
                numbers = finding.difference, finding.low, finding.high
                own[code] = Finding(WITHHELD, *numbers, reason=reason, remedy=RATE)
            elif one.measured.counted_by is not best.counted_by:
                confirmed.add(code)
    return [
        Outcome(one, own, _is_primary(one), frozenset(() if one.rank else confirmed))
        for one, own in zip(methods, findings, strict=True)
    ]
