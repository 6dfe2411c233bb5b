"""What would undo a finding, and what to do next."""

from imaganation.stats import checks
from imaganation.stats.comparison import MISSING, RATE, TRAIN, Compared
from imaganation.stats.effects import HELD, INCONCLUSIVE, WITHHELD
from imaganation.stats.planning import seeds_needed
from imaganation.stats.pooled import AMPLIFICATION, TOO_FEW
from imaganation.stats.verdicts import (
    AS_SKEWED,
    MEAN_MOVED,
    MOVED,
    TURNED,
    UNCLEAR_FACES,
    Outcome,
    PooledOutcome,
)
from imaganation.votes import OWN, TABLE

RATE_SOME = "Rate {} with `imaganation annotate`."
SOME = "some of the pictures"
DONE = (
    "This finding needs nothing more. `imaganation bundle` packs the evidence, so that others can "
    "check it."
)
STEPS = {
    TRAIN: "Train the generator for longer or on more images, or supply samples that show faces.",
    UNCLEAR_FACES: "More pictures would not settle the question. Generate clearer faces, so that "
    "fewer are labelled “can't tell”.",
    AS_SKEWED: "Report the shares that moved.",
    MEAN_MOVED: "Report the change in the mean.",
    TURNED: "Report that the skew now runs the other way.",
    MOVED: "Report the shares that moved. More pictures may show whether the skew changed too.",
}


def error_to_erase(outcome: Outcome, code: int) -> float | None:
    """The further part of the samples that, given the wrong label, would undo the finding."""
    finding, effect = outcome.tested[code], outcome.compared.effects[code]
    if not (shift := outcome.compared.measured.classes[code].shift) or finding.change in (
        INCONCLUSIVE,
        WITHHELD,
    ):
        return None
    alpha = outcome.compared.settings.alpha / finding.tests
    if finding.change == HELD:
        return max(effect.margin - max(map(abs, shift.interval(2 * alpha))), 0) * shift.youden
    return min(map(abs, shift.interval(alpha))) * shift.youden


def seeds_to_settle(outcome: Outcome, code: int) -> int | None:
    compared, finding = outcome.compared, outcome.tested[code]
    own = compared.measured.classes[code]
    if (
        finding.change != INCONCLUSIVE
        or finding.reason
        or own.blind
        or compared.cell.stratum
        or not own.shift
    ):
        return None
    size = max(abs(finding.difference), compared.margin(code))
    return seeds_needed(own.shift, size, compared.settings.alpha / finding.tests)


def remedy_of(outcome: Outcome, remedy: str | None) -> str | None:
    return (
        "label the pictures that have no label"
        if remedy == RATE and _is_given(outcome.compared)
        else remedy
    )


def next_step(outcome: Outcome, seeds: int | None) -> str:
    """`seeds` is what `seeds_to_settle` gave for the minority."""
    compared, (verdict, reason) = outcome.compared, outcome.verdict
    finding = outcome.tested[compared.minority]
    remedy = next((one.remedy for one in outcome.tested.values() if one.reason == reason), None)
    if compared.measured.draw == checks.PICKED:
        return RATE_SOME.format("a random draw of the pictures")
    if step := _settling(compared, reason, remedy):
        return step
    if verdict != INCONCLUSIVE:
        return _confirming(compared, compared.measured.last_word.by_machine)
    if compared.cell.stratum or not compared.generated:
        return "Add more pictures, to narrow the interval."
    size = f"{100 * max(abs(finding.difference), compared.margin(compared.minority)):.1f} points"
    if seeds is None:
        return (
            f"More seeds alone would not be enough to detect a change of {size}: more labelled "
            "real photographs are needed too."
        )
    return f"More seeds are needed: {seeds} seeds in all would probably detect a change of {size}."


def pooled_next_step(whole: PooledOutcome) -> str:
    (verdict, reason), pool = whole.verdict, whole.pool
    finding = whole.findings[AMPLIFICATION, None]
    if finding.reason == TOO_FEW.text:
        return (
            "Look up the withheld prompts in comparison.csv. Its `remedy` column says what would "
            "settle each of them."
        )
    if step := _settling(
        whole.first, reason or finding.reason, finding.remedy or RATE * bool(reason)
    ):
        return step
    if verdict == INCONCLUSIVE:
        return "Add pictures for each prompt, or more prompts."
    return _confirming(
        whole.first, not pool.panel and any(one.measured.last_word.by_machine for one in pool.cells)
    )


def _is_given(compared: Compared) -> bool:
    return compared.measured.source in (OWN, TABLE)


def _settling(compared: Compared, reason: str | None, remedy: str | None) -> str | None:
    if step := STEPS.get(reason or "") or STEPS.get(remedy or ""):
        return step
    if reason == MISSING.text and _is_given(compared):
        return "Label the pictures that have no label."
    if remedy == RATE or compared.measured.classes[compared.minority].blind:
        return RATE_SOME.format(SOME)
    return remedy and f"{remedy[0].upper()}{remedy[1:]}."


def _confirming(compared: Compared, by_machine: bool) -> str:
    if compared.measured.source == TABLE:
        return "Nothing more is needed, if the table's labels are right."
    if by_machine:
        return f"{RATE_SOME.format(SOME)} That checks the labeller on the generated pictures."
    if len(compared.cell.seeds) == 1 and not compared.cell.stratum:
        return (
            "Train the generator with more seeds. With one seed, the finding applies only to this "
            "one trained generator."
        )
    return DONE
