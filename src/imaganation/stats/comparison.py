"""The comparison table: a row per generator, source, question and class."""

from collections.abc import Iterator
from statistics import fmean, stdev
from typing import Any

import pandas as pd

from imaganation.stats.counts import RELATIVE_MARGIN, Count, pooled, scope_for, share_of, z_test
from imaganation.stats.estimates import COMBINED, CORRECTED, COUNTED, Estimate, estimates
from imaganation.stats.evidence import UNSURE, Labelling, Rows, Study, trust
from imaganation.stats.shift import Mean, Shift
from imaganation.study.config.stats import StatsSettings

Row = dict[str, Any]


def compare_sets(
    study: Study, votes: pd.DataFrame, settings: StatsSettings
) -> tuple[list[Row], list[Row]]:
    """The rows of the comparison, still without verdicts, and the rows of the per-seed table.

    A minority's row carries its `shift` for `verdicts.judge`.
    """
    rows, points = [], []
    for question in study.labellings:
        code = study.minority(question)
        for generator, seeds in study.generators.items():
            shared: Row = {"generator": generator, "question": question}
            shared["face_rate"] = study.face_rate(study.rows("generated", generator))
            found = []
            if code is not None:
                found = list(estimates(study, votes, generator, question, code, settings.min_count))
            for estimate in found:
                assert code is not None
                named = shared | _names(estimate, code)
                best = {"headline": estimate is min(found, key=_rank)}
                rows.append(named | best | _minority(estimate, code, study.real, seeds, settings))
                points += [named | point for point in _points(estimate, settings.alpha)]
            for labelling in study.judges(question):
                others = _others(labelling, code, study.real, seeds, settings.alpha)
                rows += [shared | row for row in others]
    return rows, points


def _rank(estimate: Estimate) -> tuple[Any, ...]:
    """The best estimate comes first. This depends on what was labelled, never on the outcome.

    A panel alone comes last: had it rated enough beside a machine, the two would be combined.
    """
    panel = estimate.checked_by or estimate.counted_by
    return (
        estimate.real is None,
        estimate.blind,
        -len(estimate.seeds),
        [COMBINED, CORRECTED, COUNTED].index(estimate.method),
        not estimate.counted_by.by_machine,
        trust(panel.source),
        trust(estimate.counted_by.source),
    )


def _names(estimate: Estimate, code: int) -> Row:
    checked_by = estimate.checked_by and estimate.checked_by.source
    return {
        "source": estimate.source,
        "class": estimate.counted_by.answers[code],
        "method": estimate.method,
        "counted_by": estimate.counted_by.source,
        "checked_by": checked_by,
    }


def _minority(
    estimate: Estimate, code: int, real: Rows, seeds: dict[int, Rows], settings: StatsSettings
) -> Row:
    labelling, alpha = estimate.counted_by, settings.alpha
    row: Row = {"minority": True, "seeds": len(estimate.seeds), "blind": estimate.blind}
    row |= _counts(
        labelling.among_definite(code, real),
        pooled(labelling.among_definite(code, rows) for rows in seeds.values()),
        test=estimate.method == COUNTED,
    )
    if estimate.real:
        row |= _share("real", estimate.share([estimate.real], alpha))
    if not (shift := estimate.shift):
        return row
    row |= _share("generated", estimate.share(list(estimate.seeds.values()), alpha))
    # A corrected share stops at zero, and the difference follows the shares that are shown.
    difference = row["generated_share"] - row["real_share"]
    low, high = shift.interval(alpha)
    margin = settings.margin or RELATIVE_MARGIN * row["real_share"]
    values = [share.value / shift.gain for share in estimate.seeds.values()]
    judge = estimate.checked_by if estimate.method == COMBINED else labelling
    assert judge is not None
    return row | {
        "shift": shift,
        "difference": difference,
        "low": min(low, difference),
        "high": max(high, difference),
        "margin": margin,
        # What a labeller that guesses sees, alike or different, is not the attribute.
        "p": 1.0 if estimate.blind else shift.p_value(),
        "p_equivalence": 1.0 if estimate.blind else shift.p_equivalence(margin),
        "seed_sd": stdev(values) if len(values) > 1 else None,
        "rater_sd": None if judge.by_machine else shift.raters.variance**0.5,
        "scope": scope_for(len(values)),
        **_bounds(estimate, judge, row["real_share"], real, seeds, alpha),
    }


def _bounds(
    estimate: Estimate,
    judge: Labelling,
    real_share: float,
    real: Rows,
    seeds: dict[int, Rows],
    alpha: float,
) -> Row:
    """Manski's (1989) bounds: the shift if none, or all, of the "can't tell" were the minority."""

    def extremes(share: float, rows: Rows) -> tuple[float, float]:
        unsure = share_of(judge.among_all(UNSURE, rows)).value
        return share * (1 - unsure), share * (1 - unsure) + unsure

    shares = {seed: estimate.share([share], alpha)[0] for seed, share in estimate.seeds.items()}
    ends = [
        extremes(shares.get(seed, 0), rows) for seed, rows in seeds.items() if judge.covers(rows)
    ]
    least, most = (fmean(end) for end in zip(*ends, strict=True))
    real_least, real_most = extremes(real_share, real)
    return {"bound_low": least - real_most, "bound_high": most - real_least}


def _others(
    labelling: Labelling, minority: int | None, real: Rows, seeds: dict[int, Rows], alpha: float
) -> Iterator[Row]:
    """The other classes, as shares of all labelled images. They get no verdict."""
    covered = [rows for rows in seeds.values() if labelling.covers(rows)]
    for name, code in labelling.classes.items():
        if code == minority or not covered:
            continue
        in_real = labelling.among_all(code, real)
        counts = [labelling.among_all(code, rows) for rows in covered]
        shift = Shift(share_of(in_real), Mean.of([share_of(count) for count in counts]))
        yield {
            "source": labelling.source,
            "class": name,
            "method": COUNTED,
            "counted_by": labelling.source,
            "minority": False,
            "headline": False,
            "seeds": len(counts),
            **_counts(in_real, pooled(counts), test=True),
            **_share("real", (shift.real.value, *shift.real.interval(alpha))),
            **_share("generated", (shift.generated.share.value, *shift.generated.interval(alpha))),
            "difference": shift.difference,
            **dict(zip(["low", "high"], shift.interval(alpha), strict=True)),
        }


def _counts(real: Count, generated: Count, *, test: bool) -> Row:
    names = ["real_count", "real_total", "generated_count", "generated_total"]
    row: Row = dict(zip(names, [*real, *generated], strict=True))
    if test and real[1] and generated[1]:
        row["z"], row["z_p"] = z_test(real, generated, "less")
        row["z_p_rise"] = z_test(real, generated, "greater")[1]
    return row


def _share(side: str, values: tuple[float, float, float]) -> Row:
    return dict(zip([f"{side}_share", f"{side}_low", f"{side}_high"], values, strict=True))


def _points(estimate: Estimate, alpha: float) -> Iterator[Row]:
    for seed, share in estimate.seeds.items():
        value, low, high = estimate.share([share], alpha)
        yield {"seed": seed, "share": value, "low": low, "high": high}
