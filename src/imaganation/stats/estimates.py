"""Each way of estimating a cell's shares from the labels that it has."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from imaganation.config.stats import StatsSettings
from imaganation.stats import checks
from imaganation.stats.corrections import Confusion, Errors, count_definite, prediction_powered
from imaganation.stats.observations import (
    FAILED,
    UNLABELLED,
    Cell,
    Codes,
    Labelling,
    Observations,
    Rows,
    trust,
)
from imaganation.stats.raters import rater_spread
from imaganation.stats.shift import EXACT, Mean, Share, Shift, Spread, share_of
from imaganation.stats.strata import stratified_share
from imaganation.votes import CANT_TELL, OWN, RECORD

COUNTED, COMBINED, CORRECTED = "counted", "prediction-powered", "confusion matrix"
# What a machine's labels rest on. People's labels go by the name of their source.
CONTROLS, AGREEING, ASSUMPTION = "controls", "labellers that agree", "an assumption"
# A labeller whose Youden's J is this much below another's loses its place to it.
CLEARLY_WORSE = 0.1
NO_LINE = (
    "nobody has checked that the labeller draws the line between these answers where people would"
)
NOT_RANDOM = "the rated images are not a random part of their set"


@dataclass(frozen=True)
class Reading:
    """One class's share in the reference, and in each seed that has a definite answer."""

    real: Share | None
    seeds: Mapping[int, Share]
    added: Spread = Spread()  # noqa: RUF009 (a tuple)
    """The variance that raters, or a counted confusion matrix, add to the difference."""


@dataclass(frozen=True)
class ClassShares:
    """One class, as it is estimated and under every other reading."""

    plain: Reading
    if_erring: tuple[Reading, ...] = ()
    """If the labeller errs on samples as much as the checks leave open."""
    if_missing: tuple[Reading, ...] = ()
    """Those above, if the pictures with no label were all or none of the class (Manski 1989)."""
    confusion: Confusion | None = None
    blind: bool = False
    """The labeller was checked, and is not clearly better than chance."""
    rests_on: str = ASSUMPTION
    fault: str | None = None
    """Why it can give no verdict, whatever its shares are."""
    blur: checks.Blur | None = None

    def shift_of(self, reading: Reading) -> Shift | None:
        if reading.real is None or not reading.seeds:
            return None
        counted = Shift(reading.real, Mean.of(list(reading.seeds.values())), reading.added)
        return self.confusion.shift(counted) if self.confusion else counted

    @cached_property
    def shift(self) -> Shift | None:
        return self.shift_of(self.plain)

    def share(self, seeds: list[Share], alpha: float) -> tuple[float, float, float]:
        """The mean of these shares and its interval, corrected if this estimate is."""
        mean = Mean.of(seeds)
        if self.confusion:
            return self.confusion.share(mean.share.value), *self.confusion.interval(mean, alpha)
        return mean.share.value, *mean.interval(alpha)

    def with_each(self, change: Callable[[Reading], Reading]) -> "ClassShares":
        erring, missing = (tuple(map(change, own)) for own in (self.if_erring, self.if_missing))
        return replace(self, plain=change(self.plain), if_erring=erring, if_missing=missing)


@dataclass(frozen=True, eq=False)
class Measured:
    """A cell's classes by one method."""

    counted_by: Labelling
    classes: tuple[ClassShares, ...]
    method: str = COUNTED
    checked_by: Labelling | None = None
    draw: str | None = None
    """How people's labels are known to be a random part: one of `checks.DRAWS`."""
    population: bool = False

    @property
    def source(self) -> str:
        name = self.counted_by.source
        if self.checked_by is None:
            return name
        return (
            f"{name} + {self.checked_by.source}"
            if self.method == COMBINED
            else f"{name}, corrected"
        )

    @property
    def last_word(self) -> Labelling:
        """The labels whose answers the shares are of."""
        return self.checked_by if self.checked_by and self.method == COMBINED else self.counted_by


def weakest(grounds: Iterable[str]) -> str | None:
    """What a result rests on, if its parts rest on these."""
    order = [ASSUMPTION, AGREEING, CONTROLS]
    return min(
        grounds, key=lambda one: (order.index(one) if one in order else 3, one), default=None
    )


def measure(
    seen: Observations, cell: Cell, minority: int, settings: StatsSettings
) -> list[Measured]:
    """Each source's plain count, and each machine's best correction. The best comes first."""
    least, found = settings.min_count, []
    able = seen.labellers(cell.samples)
    panels = [_panel(seen, cell, one, least) for one in able if not one.by_machine]
    found += [one for one in panels if cell.given or one.counted_by.covers(cell.real)]
    for machine in (m for m in able if m.by_machine and (cell.given or m.covers(cell.real))):
        counted, corrected = _machine(seen, cell, machine, minority, least)
        combined = (_combined(seen, cell, machine, panel, least) for panel in panels)
        found += filter(None, [counted, next(filter(None, combined), corrected)])
    if settings.real_is_population and not cell.given:
        found = [_of_population(seen, cell, one) for one in found]
    return _ranked(found, minority) if len(found) > 1 else found


def _ranked(found: list[Measured], code: int) -> list[Measured]:
    """This depends on what was labelled and on real faces, never on the outcome.

    A panel alone comes last: had it rated enough beside a machine, the two would be combined.
    """
    confusions = (one.classes[code].confusion for one in found)
    best = max((confusion.youden for confusion in confusions if confusion), default=0)

    def rank(one: Measured) -> tuple[object, ...]:
        own, machine = one.classes[code], one.counted_by
        return (
            own.plain.real is None,
            own.blind,
            -len(own.plain.seeds),
            [COMBINED, CORRECTED, COUNTED].index(one.method),
            not machine.by_machine,
            trust((one.checked_by or machine).source),
            machine.levels is None and machine.source != OWN,
            bool(own.confusion and own.confusion.youden < best - CLEARLY_WORSE),
            trust(machine.source),
        )

    return sorted(found, key=rank)


def _readings(
    cell: Cell, code: int, labels: Callable[[Rows], Codes], share: Callable[[Codes, Rows], Share]
) -> list[Reading]:
    """`share` of each set's definite answers, and then again with its missing labels filled in."""
    sets = [cell.real, *cell.seeds.values()]
    codes, other = list(map(labels, sets)), int(code == 0)

    def of(at: int, fill: int) -> Share | None:
        own = (
            codes[at] if fill == FAILED else np.where(codes[at] == FAILED, np.int8(fill), codes[at])
        )
        return share(own, sets[at]) if (own >= 0).any() else None

    def sides(in_real: int, in_samples: int) -> Reading:
        seeds = {seed: of(at, in_samples) for at, seed in enumerate(cell.seeds, 1)}
        real = cell.given[code] if cell.given else of(0, in_real)
        return Reading(real, {seed: one for seed, one in seeds.items() if one})

    missing = any((own == FAILED).any() for own in codes)
    return [sides(*fill) for fill in [(FAILED, FAILED), *[(code, other), (other, code)] * missing]]


def _panel(seen: Observations, cell: Cell, panel: Labelling, least: int) -> Measured:
    draws = []
    for rows in filter(panel.covers, [cell.real, cell.samples]):
        panel, draw = checks.random_part(seen, panel, rows, least)
        draws.append(draw)
    draw = max(draws, key=checks.DRAWS.index)

    def of_class(code: int) -> ClassShares:
        def share(codes: Codes, rows: Rows) -> Share:
            if panel.strata is not None:
                return _stratified(seen, cell, panel, rows, code)
            return share_of(seen.tally(codes, rows).of(code))

        plain, *missing = _readings(cell, code, panel.codes.__getitem__, share)
        if plain.real and panel.votes is not None and len(cell.real):
            sets = [cell.real, *(cell.seeds[seed] for seed in plain.seeds)]
            real, *seeds = (seen.pictures["image"].iloc[rows] for rows in sets)
            spread = rater_spread(panel.votes, seen.answers[code], CANT_TELL, real, seeds)
            plain = replace(plain, added=spread)
        fault = NOT_RANDOM if draw == checks.PICKED else None
        return ClassShares(plain, (), tuple(missing), rests_on=panel.source, fault=fault)

    return Measured(panel, tuple(map(of_class, range(len(seen.answers)))), draw=draw)


def _stratified(seen: Observations, cell: Cell, panel: Labelling, rows: Rows, code: int) -> Share:
    sets = 1 if rows is cell.real else len(cell.seeds)
    return stratified_share(seen.strata(panel, rows), code, sets)


@cache
def _no_errors(classes: int, least: int) -> Errors:
    return Errors(np.zeros((classes, classes)), least)


def _machine(
    seen: Observations, cell: Cell, machine: Labelling, minority: int, least: int
) -> tuple[Measured, Measured | None]:
    """Its count, and that count corrected by its errors on real faces, if those are known."""
    real, codes = machine.codes[cell.real], range(len(seen.answers))
    counted = [_checked(seen, cell, machine, code, _no_errors(len(codes), least)) for code in codes]
    if not (reference := seen.truth(cell.real)):
        return Measured(machine, tuple(counted)), None
    truth, weights = reference.codes[cell.real], reference.weights[cell.real]
    confusions = [Confusion.of(truth, real, code, least, weights) for code in codes]
    blind = [bool(one and not one.informative) for one in confusions]
    plain = Measured(machine, tuple(replace(counted[at], blind=blind[at]) for at in codes))
    deciding = confusions[minority]
    if not (deciding and deciding.can_correct(share_of(count_definite(real, minority)).value)):
        return plain, None
    errors = Errors.of(truth, real, len(codes), least, weights)
    found = (
        _checked(seen, cell, machine, at, errors, None if blind[at] else confusions[at])
        for at in codes
    )
    corrected = tuple(replace(one, blind=blind[at]) for at, one in enumerate(found))
    return plain, Measured(machine, corrected, CORRECTED, reference)


def _checked(
    seen: Observations,
    cell: Cell,
    machine: Labelling,
    code: int,
    errors: Errors,
    scale: Confusion | None = None,
) -> ClassShares:
    """The estimate if it errs on samples as on real faces, with the readings if it does not."""
    classes = len(seen.answers)

    def read(there: Errors, moved: Callable[[Rows], Codes] | None = None) -> list[Reading]:
        def labels(rows: Rows) -> Codes:
            return moved(rows) if moved and rows is not cell.real else machine.codes[rows]

        def share(codes: Codes, rows: Rows) -> Share:
            counts = seen.tally(codes, rows).answers
            return (errors if rows is cell.real else there).share(counts, code, scale)

        found = _readings(cell, code, labels, share)
        # With two classes, the shift itself allows for the variance of the errors on real faces.
        if (there is errors and classes == 2) or not (
            found[0].real and found[0].seeds and there.known.any()
        ):
            return found
        shares = there.shares(seen.tally(labels(cell.samples), cell.samples).answers).clip(0, 1)
        if there is errors:
            shares -= errors.shares(seen.counted(machine, cell.real).answers)
        added = Spread((scale.youden if scale else 1) ** 2 * there.variance(shares, code))
        return [replace(reading, added=added) for reading in found]

    (plain, *missing), erring = read(errors), list[list[Reading]]()
    rests_on, fault, controls = ASSUMPTION, None, _no_errors(classes, 1)
    if len(own := cell.controls):
        labels = seen.known.codes[own], machine.codes[own]
        controls = Errors.of(*labels, classes, errors.least, seen.known.weights[own])
    if controls.known.any():
        erring.append(read(there := controls.over(errors)))
        fault = checks.failed_controls(there, code, seen.answers[code])
        # A generator of both classes may draw faces between the two, which one of a single class
        # never does. The labeller's errors on the controls then say nothing about those faces.
        fit = machine.levels is None or (
            (found := checks.mixture(seen, machine, code, seen.known, cell.controls, cell.samples))
            and found.holds
        )
        rests_on = CONTROLS if fault or (controls.known.all() and fit) else ASSUMPTION
    if cell.given and machine.levels is not None and not (seen.validated or controls.known.all()):
        fault = fault or NO_LINE
    if rests_on == ASSUMPTION and machine.levels is not None and plain.real and plain.seeds:
        erring += [read(errors, moved) for moved in _moved_lines(seen, cell, machine, code, errors)]
    missing += [reading for readings in erring for reading in readings[1:]]
    blur = checks.Blur.of(machine, cell.blurred, code)
    others = tuple(readings[0] for readings in erring if not fault)
    return ClassShares(plain, others, tuple(missing), scale, False, rests_on, fault, blur)


def _moved_lines(
    seen: Observations, cell: Cell, machine: Labelling, code: int, errors: Errors
) -> list[Callable[[Rows], Codes]]:
    """The machine's labels of samples, with its line as far either way as it may have moved."""
    if seen.scale and machine.numbers is not None:
        drifts = checks.drift(seen.scale, machine, cell.real, cell.samples, cell.blurred)
        return [partial(checks.without_drift, seen.scale, machine, by=by) for by in drifts]
    truth = (errors.known[code] and seen.truth(cell.real)) or machine
    band = checks.band(checks.mixture(seen, machine, code, truth, cell.real, cell.samples))
    return [partial(checks.at_threshold, machine, code=code, level=at) for at in (-band, band)]


def _combined(
    seen: Observations, cell: Cell, machine: Labelling, panel: Measured, least: int
) -> Measured | None:
    """Prediction-powered shares, if the panel labelled a random part of every set.

    Where that part was drawn by strata, the strata already hold what the machine says.
    For the real set the record will do, where the panel rated too little of it.
    """
    rated = of_real = panel.counted_by
    draws, record = [panel.draw or checks.WHOLE], seen.labellings.get(RECORD)

    def enough(labelling: Labelling, rows: Rows) -> bool:
        whole = (labelling.codes[rows] != UNLABELLED).all()
        return bool(whole or (first_copies(seen, labelling, rows) >= 0).sum() >= least)

    if record and (rated.codes[cell.real] >= 0).sum() < least and not enough(rated, cell.real):
        of_real, draw = checks.random_part(seen, record, cell.real, least)
        draws.append(draw)
    sets = [(of_real, cell.real), *((rated, rows) for rows in cell.seeds.values())]
    if checks.PICKED in draws or not all(enough(*one) for one in sets):
        return None

    def truth(rows: Rows) -> Codes:
        return first_copies(seen, of_real if rows is cell.real else rated, rows)

    def of_class(code: int) -> ClassShares:
        def share(codes: Codes, rows: Rows) -> Share:
            if (own := of_real if rows is cell.real else rated).strata is not None:
                return _stratified(seen, cell, own, rows, code)
            return prediction_powered(codes, machine.codes[rows], code)

        plain, *missing = _readings(cell, code, truth, share)
        added = panel.classes[code].plain.added if of_real is rated else Spread()
        return ClassShares(replace(plain, added=added), (), tuple(missing), rests_on=rated.source)

    classes = tuple(map(of_class, range(len(seen.answers))))
    return Measured(machine, classes, COMBINED, rated, max(draws, key=checks.DRAWS.index))


def first_copies(seen: Observations, panel: Labelling, rows: Rows) -> Codes:
    """Repeats of a rated sample inherit its label, but they were not drawn at random."""
    codes = panel.codes[rows]
    if panel.strata is not None or (codes != UNLABELLED).all():
        return codes
    firsts = np.unique(seen.images[rows], return_index=True)[1]
    return np.where(np.isin(np.arange(len(rows)), firsts), codes, UNLABELLED).astype(np.int8)


def _of_population(seen: Observations, cell: Cell, found: Measured) -> Measured:
    """With no sampling error in the real shares, if every real image has a trusted label."""
    labels = found.checked_by or found.counted_by
    if found.method == COMBINED and not labels.covers(cell.real):
        labels = seen.labellings[RECORD]
    if (labels.codes[cell.real] == UNLABELLED).any():
        return found

    def exact(own: ClassShares, reading: Reading) -> Reading:
        if not (real := reading.real):
            return reading
        real = own.confusion.exact(real) if own.confusion else Share(real.value, EXACT)
        return replace(reading, real=real)

    classes = tuple(own.with_each(partial(exact, own)) for own in found.classes)
    return replace(found, classes=classes, population=True)
