"""Is one generator, or one condition, worse than another? Two verdicts side by side cannot say."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from imaganation.stats.comparison import BLUR, MISSING, NEAR_THE_LINE, RATE, Compared
from imaganation.stats.effects import INCONCLUSIVE, Check, Effect, Finding, Reason
from imaganation.stats.estimates import Reading
from imaganation.stats.scale_means import MeanChange
from imaganation.stats.shift import Contrast, Shift
from imaganation.stats.verdicts import MEAN, SINGLE, Means, PooledOutcome, decide_families

NO_ANSWER = Reason("a set has no sample with a definite answer", RATE)


@dataclass(frozen=True, eq=False)
class Pair:
    """One class in two sets, by the best source that both have."""

    name: str
    other_name: str
    one: Compared
    other: Compared
    code: int
    apart: bool
    """They had other real images, so their shifts are contrasted in place of their shares."""

    def effect(self) -> Effect:
        sides = [side.measured.classes[self.code] for side in (self.one, self.other)]
        for side in self.one, self.other:
            refusal = side.effects[self.code if self.code in side.tested else side.minority].refusal
            if refusal or not side.generated:
                return Effect(None, refusal=refusal or NO_ANSWER)

        def extremes(*readings: Sequence[Reading]) -> tuple[Contrast, ...]:
            ours, theirs = (
                sorted(filter(None, map(side.shift_of, [side.plain, *some])), key=self._height)
                for side, some in zip(sides, readings, strict=True)
            )
            ends = [(ours[0], theirs[-1]), (ours[-1], theirs[0])]
            return tuple(Contrast.of(*end, self.apart) for end in ends)

        plain = extremes((), ())[0]
        erring, missing = [side.if_erring for side in sides], [side.if_missing for side in sides]
        checks = [Check(extremes(*erring), NEAR_THE_LINE)] if any(erring) else []
        checks += [Check(extremes(*missing), MISSING, INCONCLUSIVE)] if any(missing) else []
        margin = min(side.margin(self.code) for side in (self.one, self.other))
        exact_p = plain.exact_p() if self.one.cell.stratum or len(self.one.tested) > 1 else 0
        effect = Effect(
            plain, margin, tuple(checks), None, any(side.blind for side in sides), exact_p
        )
        # One set's blur can make a contrast with another where it makes no finding of its own.
        alpha, blurs = self.one.settings.alpha, [side.blur for side in sides]
        if blurs[0] and blurs[1] and effect.p < alpha:
            blur = blurs[0].less(blurs[1])
            if blur.could_explain(plain.difference, effect.interval(alpha), plain.youden, alpha):
                return replace(effect, refusal=BLUR)
        return effect

    def _height(self, shift: Shift) -> float:
        return (
            shift.generated.share.value - (shift.real.value if self.apart else shift.offset)
        ) / shift.youden

    def reported(self, finding: Finding) -> Finding:
        """With the difference of the shares as they are shown."""
        if finding.low != finding.low:
            return finding
        ours, theirs = (
            side.generated[self.code].value - self.apart * side.real[self.code].value
            for side in (self.one, self.other)
        )
        gap = ours - theirs
        return replace(
            finding, difference=gap, low=min(finding.low, gap), high=max(finding.high, gap)
        )


def contrast(
    sets: Mapping[str, Sequence[Compared]],
    wholes: Sequence[PooledOutcome] = (),
    *,
    followed: int | None = None,
    apart: Mapping[str, object] = {},
    means: Sequence[MeanChange] = (),
) -> tuple[dict[Pair, Finding], list[PooledOutcome], Means]:
    """Each later set less each earlier one, for one question, with one correction over them all.

    `wholes` are the sets' pooled outcomes, `followed` is the only class to contrast, and sets that
    differ in `apart` had other real images. `means` are the sets' own, on a scale.
    """
    families: dict[str, dict[Hashable, Effect]] = defaultdict(dict)
    pairs = [
        Pair(name, other, ours, theirs, code, apart.get(name) != apart.get(other))
        for other, name in combinations(sets, 2)
        for ours, theirs in _same_source(sets[name], sets[other])
        for code in ([followed] if followed is not None else _classes(ours, theirs))
    ]
    families[SINGLE] = {pair: pair.effect() for pair in pairs}
    between = []
    for first, second in combinations(wholes, 2):
        pool, other_pool = second.pool.beside(first.pool), first.pool.beside(second.pool)
        measures, name = pool.measures(other_pool), first.first.cell.generator
        between.append(whole := PooledOutcome(second.first, pool, measures, name, other_pool))
        for key, measure in measures.items():
            families[key[0]][whole, key] = measure.effect
    gaps = [MeanChange.of(second.cells, first.cells) for first, second in combinations(means, 2)]
    families[MEAN] = {gap: gap.effect for gap in gaps if gap and gap.effect}
    cells = [
        *(pair.one for pair in pairs),
        *(one.first for one in wholes),
        *(one.first for one in means),
    ]
    any_cell = next(iter(cells), None)
    found = decide_families(any_cell.settings.alpha, families) if any_cell else {}
    between = [replace(w, findings={key: found[w, key] for key in w.measures}) for w in between]
    reported = {pair: pair.reported(found[pair]) for pair in pairs}
    return reported, between, {gap: found[gap] for gap in gaps if gap and gap.effect}


def _same_source(
    ours: Sequence[Compared], theirs: Sequence[Compared]
) -> Iterator[tuple[Compared, Compared]]:
    others, done = {(one.cell.stratum, one.measured.source): one for one in theirs}, set()
    for one in ours:
        other = others.get((one.cell.stratum, one.measured.source))
        if other and one.cell.stratum not in done:
            done.add(one.cell.stratum)
            yield one, other


def _classes(one: Compared, other: Compared) -> list[int]:
    """Against an even reference each set has its own minority, and the rarer in both is taken."""
    if one.tested == other.tested or not (one.generated and other.generated):
        return one.tested
    return [min((0, 1), key=lambda at: one.generated[at].value + other.generated[at].value)]
