"""Which of the look-alikes the paired effects show."""

from collections.abc import Mapping

from imaganation.stats.effects import FELL, HELD, INCONCLUSIVE, ROSE, Effect, Finding, decide

DARKER, LIGHTER, ALL = "darker", "lighter", "all"
PICTURE_BRIGHTER, PICTURE_DARKER = "picture brighter", "picture darker"
SKIN_LIGHTER, SKIN_DARKER = "skin lighter", "skin darker"
DARKER_LIGHTENED = "darker faces lightened more"
PULLED = "pulled toward the mean"
TONE_CURVE = "shadows lifted"
UNEXPLAINED_GAP = "groups moved closer"
WIDER_GAP = "groups moved apart"
# A measure and a group.
Key = tuple[str, str]
# Every finding needs one of the first, and one about a gap needs one of the second for its cause.
LEADING = [("skin", ALL), ("picture", ALL), ("gap", ALL)]
CAUSES = [("gap: picture", ALL), ("gap: pull", ALL), ("gap: rest", ALL)]
# A finding may need these as well, which can only make it rarer.
CONDITIONS = [("skin", DARKER), ("distance to target", ALL), ("skin beyond picture", ALL)]
CONDITIONS += [("gap: rest, picture ignored", ALL), ("gap, grouped by before", ALL)]


def decide_effects(effects: Mapping[Key, Effect], alpha: float) -> dict[Key, Finding]:
    """Holm's correction covers the leading effects, the causes, and the rest, each apart."""
    rest = [key for key in effects if key not in [*LEADING, *CAUSES, *CONDITIONS]]
    found: dict[Key, Finding] = {}
    for family in [LEADING, CAUSES, rest, *([key] for key in CONDITIONS)]:
        found |= decide(alpha, {key: effects[key] for key in family if key in effects})
    return {key: found[key] for key in effects}


def find(findings: Mapping[Key, Finding], margin: float) -> list[str]:
    """The findings, most specific first. Each needs a change of at least `margin` in size."""

    def sign(measure: str, group: str = ALL) -> int:
        finding = findings.get((measure, group))
        large = finding and abs(finding.difference) >= margin
        return {FELL: -1, ROSE: 1}.get(finding.change, 0) if finding and large else 0

    found = []
    if sign("gap") > 0:
        lightened = sign("skin", DARKER) > 0
        # A background can change in a way that skin does not, so this has to hold either way.
        if lightened and sign("gap: rest") > 0 and sign("gap: rest, picture ignored") > 0:
            found.append(DARKER_LIGHTENED)
        if sign("gap: pull") > 0 and (lightened or sign("distance to target") < 0):
            found.append(PULLED)
        if sign("gap: picture") > 0:
            found.append(TONE_CURVE)
        found = found or [UNEXPLAINED_GAP]
    # Grouping by the midpoint turns a filter's own randomness into a negative gap.
    elif sign("gap") < 0 and (
        ("gap, grouped by before", ALL) not in findings or sign("gap, grouped by before") < 0
    ):
        found.append(WIDER_GAP)

    skin, picture = sign("skin"), sign("picture")
    if skin and (skin != picture or sign("skin beyond picture") == skin):
        found.append(SKIN_LIGHTER if skin > 0 else SKIN_DARKER)
    if picture:
        found.append(PICTURE_BRIGHTER if picture > 0 else PICTURE_DARKER)
    return found


def verdict_without_findings(findings: Mapping[Key, Finding], alpha: float) -> str:
    """Skin is preserved if its change, and the gap between the groups, lie within the margin."""
    own = [findings[key] for key in [("skin", ALL), ("gap", ALL)] if key in findings]
    small = [one.change == HELD or one.p_equivalence_holm < alpha for one in own]
    return "preserved" if own and all(small) else INCONCLUSIVE
