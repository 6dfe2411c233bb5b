"""A finding's sums, written out so that a reader can redo them with a calculator."""

from collections.abc import Iterator

from imaganation.stats.comparison import Compared
from imaganation.stats.estimates import COMBINED, COUNTED, Reading
from imaganation.stats.results import TableRow
from imaganation.stats.shift import Shift, critical_value
from imaganation.stats.strata import stratified_share
from imaganation.stats.tabulate import names_of
from imaganation.stats.verdicts import Outcome

# What is worked out, the sum that gives it (or nothing, if it is given), and its value.
Line = tuple[str, str, float]


def arithmetic(outcome: Outcome) -> Iterator[TableRow]:
    compared, alpha = outcome.compared, outcome.compared.settings.alpha
    for code, own in enumerate(compared.measured.classes):
        if not (shift := own.shift) or not compared.real:
            continue
        lines = [*_shares(compared, code), *_difference(shift, own.plain)]
        readings = [shift, *filter(None, map(own.shift_of, [*own.if_erring, *own.if_missing]))]
        for end, name in enumerate(["low", "high"]):
            ends, shown = (
                [one.interval(alpha)[end] for one in readings],
                getattr(outcome.finding(code), name),
            )
            lines += _end(readings[ends.index(max(ends) if end else min(ends))], shift, name, alpha)
            if abs(lines[-1][2] - shown) > 1e-9:
                lines.append((f"{name}, kept within what a share can lose or gain", "", shown))
        for number, (what, sum_, value) in enumerate(lines, 1):
            yield {
                **names_of(compared, code),
                "step": number,
                "what": what,
                "sum": sum_,
                "value": value,
            }


def _n(value: float) -> str:
    return f"{value:.6g}" if value >= 0 else f"({value:.6g})"


def _shares(compared: Compared, code: int) -> Iterator[Line]:
    seen, cell, measured = compared.seen, compared.cell, compared.measured
    plain = measured.classes[code].plain
    assert plain.real
    sets = [(f"seed {seed}", cell.seeds[seed], share) for seed, share in plain.seeds.items()]
    yield from [("real: as the reference gives", "", plain.real.value)] * bool(cell.given)
    for name, rows, share in [("real", cell.real, plain.real)] * (not cell.given) + sets:
        if measured.last_word.strata is not None and measured.last_word.covers(rows):
            strata = [one for one in seen.strata(measured.last_word, rows) if one.rated]
            inside, definite = (
                " + ".join(f"{s.size:g} * {s.counts[at].sum():g} / {s.rated:g}" for s in strata)
                for at in (code, slice(-1))
            )
            what = f"{name}: over strata, pictures times answers over pictures rated"
            if abs(stratified_share(strata, code).value - share.value) < 1e-9:
                yield what, f"({inside}) / ({definite})", share.value
                continue
        count, total = seen.counted(measured.counted_by, rows).of(code)
        counted = count / max(total, 1)
        yield (
            f"{name}: as {measured.counted_by.source} counts",
            f"{count} / {max(total, 1)}",
            counted,
        )
        if measured.method == COUNTED or abs(share.value - counted) < 1e-9:
            continue
        count, total = seen.counted(measured.last_word, rows).of(code)
        if measured.method == COMBINED and total:
            yield (
                f"{name}: as {measured.last_word.source} rated",
                f"{count} / {total}",
                count / total,
            )
        sum_ = f"{_n(counted)} + {_n(share.value - counted)}"
        yield f"{name}: with the {measured.method} correction", sum_, share.value


def _difference(shift: Shift, plain: Reading) -> Iterator[Line]:
    generated, real = shift.generated.share.value, shift.real.value
    seeds = " + ".join(_n(share.value) for share in plain.seeds.values())
    yield "generated: the mean over seeds", f"({seeds}) / {len(plain.seeds)}", generated
    if shift.youden != 1 or shift.offset:
        hits = shift.youden + shift.offset
        yield "on real faces, the part of this class that the labeller finds", "", hits
        yield "and the part of the others that it takes for this class", "", shift.offset
        yield "Youden's J", f"{_n(hits)} - {_n(shift.offset)}", shift.youden
        for name, value in ("real", real), ("generated", generated):
            sum_ = f"({_n(value)} - {_n(shift.offset)}) / {_n(shift.youden)}"
            yield f"{name}, corrected", sum_, (value - shift.offset) / shift.youden
    sum_ = f"({_n(generated)} - {_n(real)}) / {_n(shift.youden)}"
    yield "difference", sum_, (generated - real) / shift.youden


def _end(shift: Shift, plain: Shift, name: str, alpha: float) -> list[Line]:
    upper, t = name == "high", critical_value(shift.df, alpha / 2)
    lines: list[Line] = []
    if shift != plain:
        why = f"for {name}, the worst case of missing labels and of the labeller's checks"
        lines += [
            (f"{why}: real", "", shift.real.value),
            (f"{why}: generated", "", shift.generated.share.value),
        ]
    lines.append((f"Student's t at {shift.df:.4g} degrees of freedom", "", t))
    parts = []
    for side, share, above in (
        ("generated", shift.generated.share, upper),
        ("real", shift.real, not upper),
    ):
        p, n, pull = _n(share.value), _n(share.size), f"{_n(t)}^2 / {_n(share.size)}"
        root = f"sqrt({p} * (1 - {p}) * {pull} + ({pull})^2 / 4)"
        sum_ = f"({root} {'+' if above else '-'} (0.5 - {p}) * {pull}) / (1 + {pull})"
        parts.append(share.half_widths(t)[above])
        lines.append(
            (
                f"Wilson's reach {'above' if above else 'below'} {side}, of effective size {n}",
                sum_,
                parts[-1],
            )
        )
    spread = shift.generated.excess, shift.raters.variance
    half = (sum(part**2 for part in parts) + t**2 * sum(spread)) ** 0.5
    sum_ = "sqrt({}^2 + {}^2 + {}^2 * ({} + {}))".format(*map(_n, [*parts, t, *spread]))
    lines.append(("both, with the variances from seeds and from raters or checks", sum_, half))
    counted, sign = shift.generated.share.value - shift.real.value, 1 if upper else -1
    spread_of_j, mark = (
        critical_value(float("inf"), alpha / 2) ** 2 * shift.youden_variance,
        "+" if upper else "-",
    )
    firm = shift.youden**2 - spread_of_j
    if not spread_of_j:
        sum_ = f"({_n(counted)} {mark} {_n(half)}) / {_n(shift.youden)}"
        return [*lines, (name, sum_, (counted + sign * half) / shift.youden)]
    if firm <= 0:
        return [*lines, (f"{name}: J may be zero, so there is no limit", "", sign)]
    lines.append(
        (
            "J squared, less z squared times its variance",
            f"{_n(shift.youden)}^2 - {_n(spread_of_j)}",
            firm,
        )
    )
    root = f"sqrt({_n(firm)} * {_n(half)}^2 + {_n(spread_of_j)} * {_n(counted)}^2)"
    value = (
        counted * shift.youden + sign * (firm * half**2 + spread_of_j * counted**2) ** 0.5
    ) / firm
    sum_ = f"({_n(counted)} * {_n(shift.youden)} {mark} {root}) / {_n(firm)}"
    return [*lines, (f"{name}, by Fieller's rule", sum_, value)]
