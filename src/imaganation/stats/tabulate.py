"""Outcomes as the rows of `comparison.csv`, `pooled.csv` and `contrasts.csv`."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, stdev

import numpy as np

from imaganation.stats import advice
from imaganation.stats.comparison import BLUR, MISSING, Compared
from imaganation.stats.contrasts import Pair
from imaganation.stats.effects import INCONCLUSIVE, Finding
from imaganation.stats.estimates import COUNTED, ClassShares, weakest
from imaganation.stats.observations import FAILED, UNSURE, Cell, Labelling, Observations
from imaganation.stats.paper import z_test
from imaganation.stats.pooled import AMPLIFICATION, DISTANCE
from imaganation.stats.results import TableRow
from imaganation.stats.scale_means import MeanChange
from imaganation.stats.skew import MANY_PROMPTS
from imaganation.stats.unanswered import Unanswered, share_to_undo
from imaganation.stats.verdicts import Outcome, PooledOutcome
from imaganation.votes import TABLE


def scope_for(seeds: int) -> str:
    return "this one trained generator" if seeds == 1 else "the training method, over seeds"


def names_of(compared: Compared, code: int) -> TableRow:
    measured, cell = compared.measured, compared.cell
    return {
        "generator": cell.generator,
        "prompt": cell.stratum,
        "question": compared.seen.question,
        "class": compared.seen.answers[code],
        "source": measured.source,
        "method": measured.method,
        "counted_by": measured.counted_by.source,
        "checked_by": measured.checked_by and measured.checked_by.source,
    }


def class_rows(outcome: Outcome, unsure: Finding | None = None) -> Iterator[TableRow]:
    """A row for each class. `unsure` is the finding on the cell's "can't tell"."""
    compared, measured = outcome.compared, outcome.compared.measured
    p_values = [one.p for one in outcome.tested.values() if one.p >= 0]
    counts = _counts(compared.seen, compared.cell, measured.counted_by, measured.method == COUNTED)
    tests = {code: _test(outcome, code) for code in outcome.tested}
    for code, own in enumerate(measured.classes):
        test, finding = tests.get(code) or tests[1 - code], outcome.finding(code)
        yield {
            **names_of(compared, code),
            **counts[code],
            **_shares("real", compared.real[code : code + 1]),
            **_shares("generated", compared.generated[code : code + 1]),
            **_finding(finding, outcome.primary),
            **test,
            **(_obstacles(finding, own) if code in tests else {}),
            **_spread(compared, code),
            **(_verdict(outcome, unsure, test) if code == compared.minority else {}),
            "minority": code == compared.minority,
            "headline": not compared.rank,
            "status": "primary" if outcome.primary else "exploratory",
            "rests_on": outcome.rests_on(code),
            "draw": measured.draw,
            "population": measured.population,
            "seeds": len(own.plain.seeds),
            "blind": own.blind,
            # Nothing has looked for a face in the pictures of a table.
            "face_rate": None if measured.source == TABLE else compared.face_rate,
            "p_distribution": min(min(p_values) * len(tests), 1) if p_values else None,
        }


def _finding(finding: Finding, primary: bool = False) -> TableRow:
    alone = finding.tests == 1 and finding.p_holm == finding.p and not primary
    return vars(finding) | ({"p_holm": None, "p_equivalence_holm": None} if alone else {})


def _test(outcome: Outcome, code: int) -> TableRow:
    """What the larger of two classes has in common with the smaller."""
    return {
        "remedy": advice.remedy_of(outcome, outcome.tested[code].remedy),
        "error_to_erase": advice.error_to_erase(outcome, code),
        "seeds_needed": advice.seeds_to_settle(outcome, code),
    }


def _obstacles(finding: Finding, estimate: ClassShares) -> TableRow:
    blurred = estimate.blur and (finding.moved or finding.reason == BLUR.text)
    missing = finding.reason == MISSING.text if finding.change == INCONCLUSIVE else None
    return {
        "blur_could_explain": not finding.moved if blurred else None,
        "cant_tell_could_explain": missing,
    }


def _spread(compared: Compared, code: int) -> TableRow:
    if not (compared.real and (shift := compared.measured.classes[code].shift)):
        return {}
    seeds = [
        share.value / shift.youden for share in compared.measured.classes[code].plain.seeds.values()
    ]
    effect = compared.effects.get(code)
    bounds = effect.bounds if effect else [-end for end in compared.effects[1 - code].bounds[::-1]]
    return {
        "margin": compared.margin(code),
        "seed_sd": stdev(seeds) if len(seeds) > 1 else None,
        "rater_sd": None if compared.measured.last_word.by_machine else shift.raters.variance**0.5,
        "scope": scope_for(len(seeds)),
        **dict(zip(["bound_low", "bound_high"], bounds, strict=True)),
    }


def _verdict(outcome: Outcome, unsure: Finding | None, test: TableRow) -> TableRow:
    compared, (verdict, reason), seeds = outcome.compared, outcome.verdict, test["seeds_needed"]
    row: TableRow = {
        "verdict": verdict,
        "next_step": advice.next_step(outcome, seeds if isinstance(seeds, int) else None),
    }
    if missing := compared.unanswered(FAILED):
        row = {
            **row,
            "no_label_real": missing.real.value,
            "no_label_generated": missing.generated.share.value,
        }
    if unsure and (shift := compared.cant_tell):
        moved = outcome.tested[compared.minority].moved
        row = {
            **row,
            "cant_tell_real": None if compared.cell.given else shift.real.value,
            "cant_tell_generated": shift.generated.share.value,
            "cant_tell_change": unsure.change,
            "cant_tell_to_undo": share_to_undo(compared, compared.minority) if moved else None,
        }
    return {**row, "reason": reason} if reason else row


def _shares(side: str, intervals: Sequence[Sequence[float]]) -> TableRow:
    names = [f"{side}_share", f"{side}_low", f"{side}_high"]
    return dict(zip(names, intervals[0], strict=True)) if intervals else {}


def _counts(
    seen: Observations, cell: Cell, labelling: Labelling, tested: bool
) -> dict[int, TableRow]:
    """By code. The paper's test counts among all labelled images, "can't tell" included."""
    sides = {"real": cell.real, "generated": cell.samples}
    tallies = {side: seen.counted(labelling, rows) for side, rows in sides.items() if len(rows)}
    rows: dict[int, TableRow] = {}
    for code in seen.kinds(labelling).values():
        row: dict[str, float] = {}
        for side, tally in tallies.items():
            row[f"{side}_count"], row[f"{side}_total"] = (
                tally.among_all(code) if code < 0 else tally.of(code)
            )
            row |= {f"{side}_labelled": tally.labelled} if tested else {}
        if row.get("real_labelled") and row.get("generated_labelled"):
            real, generated = (tally.among_all(code) for tally in tallies.values())
            (row["z"], row["z_p"]), row["z_p_rise"] = (
                z_test(real, generated, "less"),
                z_test(real, generated, "greater")[1],
            )
        rows[code] = row
    return rows


def comparison_rows(
    outcomes: Sequence[Outcome], kinds: Mapping[Unanswered, Finding | None]
) -> Iterator[TableRow]:
    unsure = {
        (one.best.cell, one.labelling.source): found
        for one, found in kinds.items()
        if one.code == UNSURE
    }
    for outcome in outcomes:
        compared = outcome.compared
        yield from class_rows(
            outcome, unsure.get((compared.cell, compared.measured.last_word.source))
        )
    for one, finding in kinds.items():
        best, shift, source = one.best, one.shift, one.labelling.source
        if not one.occurs and (best.cell.stratum or source == TABLE):
            continue
        alpha, generated = best.settings.alpha, shift.generated
        real = [] if best.cell.given else [(shift.real.value, *shift.real.interval(alpha))]
        yield {
            **names_of(best, 0),
            **{"class": one.name, "source": source, "counted_by": source, "checked_by": None},
            **{
                "method": COUNTED,
                "minority": False,
                "headline": False,
                "seeds": generated.seeds,
                "status": "exploratory",
            },
            **{"face_rate": None if source == TABLE else best.face_rate},
            **_counts(best.seen, best.cell, one.labelling, True)[one.code],
            **_shares("real", real),
            **_shares("generated", [(generated.share.value, *generated.interval(alpha))]),
            **dict(
                zip(
                    ["difference", "low", "high"],
                    [shift.difference, *shift.interval(alpha)] if real else [],
                    strict=False,
                )
            ),
            **(_finding(finding) if finding else {}),
        }


def seed_rows(compared: Compared) -> Iterator[TableRow]:
    own = compared.measured.classes[compared.minority]
    for seed, share in (
        own.plain.seeds.items() if len(compared.cell.seeds) > 1 or not compared.cell.stratum else []
    ):
        values = dict(
            zip(["share", "low", "high"], own.share([share], compared.settings.alpha), strict=True)
        )
        yield {**names_of(compared, compared.minority), "seed": seed, **values}


def contrast_row(pair: Pair, finding: Finding, outcomes: Mapping[Compared, Outcome]) -> TableRow:
    row = {
        **names_of(pair.one, pair.code),
        **vars(finding),
        "generator": pair.name,
        "other": pair.other_name,
    }
    grounds = (outcomes[side].rests_on(pair.code) for side in (pair.one, pair.other))
    for prefix, side in ("", pair.one), ("other_", pair.other):
        if side.generated and finding.low == finding.low:
            row[f"{prefix}share"] = side.generated[pair.code].value
            row[f"{prefix}seeds"] = len(side.measured.classes[pair.code].plain.seeds)
    if finding.moved and pair.one.real and pair.other.real:
        row["further"] = _further(pair)
    return row | {"minority": pair.code == pair.one.minority, "rests_on": weakest(grounds)}


def _further(pair: Pair) -> str | None:
    """Of two shares that differ, the one that is further out, unless the other may overshoot."""
    near, far = sorted(
        (
            (np.array(side.generated[pair.code]) - side.real[pair.code].value, name)
            for side, name in [(pair.one, pair.name), (pair.other, pair.other_name)]
        ),
        key=lambda one: abs(one[0][0]),
    )
    outward = np.sign(far[0][0])
    return far[1] if (outward * far[0]).min() > max((-outward * near[0]).max(), 0) else None


def pooled_rows(whole: PooledOutcome) -> Iterator[TableRow]:
    pool, answers = whole.pool, whole.first.seen.answers
    pools = [one for one in (pool, whole.other_pool) if one and one.cells]
    unsure = [one.cant_tell.generated.share.value for one in pool.cells if one.cant_tell]
    shared = {
        "generator": whole.first.cell.generator,
        "other": whole.other,
        "question": whole.first.seen.question,
        "prompts": len(pool.cells),
        "left_out": pool.left_out,
        "rests_on": weakest(filter(None, (one.rests_on for one in pools))),
        "scope": "prompts like these" if len(pool.cells) >= MANY_PROMPTS else "these prompts",
    }
    # These very prompts, against exact shares, can be no more skewed than all of one class.
    fixed = not whole.other and len(pool.cells) < MANY_PROMPTS
    fixed = fixed and all(one.real[0].low == one.real[0].high for one in pool.cells)
    for (name, code), (effect, base, level) in whole.measures.items():
        finding = whole.findings[name, code]
        results = {code: (finding, base, level)}
        if code is not None and len(answers) == 2:
            results[1 - code] = finding.mirrored(), 1 - base, 1 - level
        for at, (finding, base, level) in results.items():
            least = -base if not whole.other and (at is not None or name == DISTANCE) else -1
            is_skew = name == AMPLIFICATION or (
                name == DISTANCE and all(c.is_even for c in pool.cells)
            )
            most = 1 - 1 / len(answers) - base if is_skew and fixed else 1
            most = 1 - base if at is not None and not whole.other else most
            row = {**shared, **vars(finding), "measure": name, "margin": effect.margin or None}
            row |= {"class": None if at is None else answers[at], "generated_share": level}
            row |= {"other_share" if whole.other else "real_share": base}
            row |= {
                "low": max(finding.low, min(least, finding.difference)),
                "high": min(finding.high, max(most, finding.difference)),
            }
            if name == AMPLIFICATION and not whole.other:
                verdict, reason = whole.verdict
                row |= {
                    "verdict": verdict,
                    "reason": reason or finding.reason,
                    "next_step": advice.pooled_next_step(whole),
                }
                row |= {"cant_tell_generated": fmean(unsure) if any(unsure) else None}
            yield row


def mean_rows(mean: MeanChange, finding: Finding | None) -> Iterator[TableRow]:
    """The mean on a scale, and then each prompt's own, which is not tested."""
    (own, *bases), first = mean.levels, mean.first
    assert first.seen.scale
    low, high = own.mean.interval(first.settings.alpha)
    row = {
        "generator": first.cell.generator,
        "other": mean.others[0].cell.generator if mean.others else None,
        "question": first.seen.question,
        "source": own.labelling.source,
        "rests_on": mean.rests_on,
        "unit": first.seen.scale.unit,
        "prompts": len(mean.cells) if first.cell.stratum else None,
        "generated_mean": own.mean.difference,
        "generated_low": max(low, first.seen.scale.ends[0]),
        "generated_high": min(high, first.seen.scale.ends[1]),
    }
    row |= {"other_mean" if mean.others else "real_mean": base.mean.difference for base in bases}
    yield row | ({**vars(finding), "margin": first.seen.scale.slack} if finding else {})
    for one in mean.cells if len(mean.cells) > 1 and not mean.others else []:
        if alone := MeanChange.of([one]):
            yield {**next(mean_rows(alone, None)), "prompt": one.cell.stratum, "prompts": None}
