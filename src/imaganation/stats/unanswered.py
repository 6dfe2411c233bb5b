"""The share of pictures that are "can't tell", and of those with no label. Neither is a class."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from imaganation.stats.comparison import Compared, among_all
from imaganation.stats.effects import Effect, Finding, decide
from imaganation.stats.observations import Labelling
from imaganation.stats.shift import EXACT, Share, Shift


@dataclass(frozen=True, eq=False)
class Unanswered:
    """One source's share of one such kind, in the cell of `best`."""

    best: Compared
    labelling: Labelling
    name: str
    code: int
    shift: Shift

    @property
    def occurs(self) -> bool:
        return bool(self.shift.real.value or self.shift.generated.share.value)

    def effect(self) -> Effect:
        margin, shift = self.best.margin(self.best.minority), self.shift
        if shift.real.size < EXACT:
            return Effect(shift, margin, exact_p=shift.exact_p())
        # Given shares have none, so that one picture would be a rise. It must pass the margin.
        exact_p = (
            replace(shift, real=Share(margin, EXACT)).exact_p() if shift.difference > margin else 1
        )
        return Effect(shift, margin, exact_p=exact_p, always_exact=True)


def unanswered(cells: Sequence[Compared]) -> dict[Unanswered, Finding | None]:
    """Each source's are tested apart from the classes, with a correction over the prompts."""
    kinds = [
        Unanswered(best, labelling, name, code, shift)
        for best in cells
        for labelling in best.seen.labellers(best.cell.samples)
        if best.cell.given or labelling.covers(best.cell.real)
        for name, code in best.seen.kinds(labelling).items()
        if code < 0 and (code in labelling.gives or not best.cell.stratum)
        if (shift := among_all(best.seen, best.cell, labelling, code))
    ]
    families: dict[Hashable, dict[Unanswered, Effect]] = defaultdict(dict)
    for one in (one for one in kinds if one.occurs and one.best.has_reference):
        families[one.best.cell.generator, one.labelling, one.code][one] = one.effect()
    found: dict[Unanswered, Finding | None] = dict.fromkeys(kinds)
    for family in families.values():
        found |= decide(cells[0].settings.alpha, family)
    return found


def share_to_undo(compared: Compared, code: int) -> float | None:
    """The part of the "can't tell" that would have to be of the class for its shares to be equal.

    They are those of the side that has more. Outside 0 to 1, no division of them would do.
    """
    if not (shift := compared.cant_tell) or not shift.difference:
        return None
    sides = [(shift.real.value, compared.real), (shift.generated.share.value, compared.generated)]
    (_, other), (unsure, own) = sides if shift.difference > 0 else sides[::-1]
    return (other[code].value - (1 - unsure) * own[code].value) / unsure
