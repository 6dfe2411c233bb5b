"""Age and skin tone, which are answered with a number. Named bands divide each scale."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

AGE, SKIN_TONE = "age", "skin-tone"
# The Monk Skin Tone scale, from the lightest shade to the darkest: Ellis Monk, 2019, CC BY 4.0.
MONK_COLOURS = (
    *("f6ede4", "f3e7db", "f7ead0", "eadaba", "d7bd96"),
    *("a07e56", "825c43", "604134", "3a312a", "292420"),
)


@dataclass(frozen=True)
class Scale:
    text: str
    """The question as raters read it."""
    noun: str
    unit: str
    ends: tuple[float, float]
    bands: tuple[str, ...]
    cuts: tuple[float, ...]
    """The number at which each band after the first begins."""
    ranges: tuple[float, ...]
    """Where one range that raters can choose ends, and the next begins."""
    lower: str
    higher: str
    """How a face with a lower or a higher number looks."""
    grain: float
    """The statistics take numbers to this precision. A finer one would identify a photograph."""
    slack: float
    """How far the local labeller may always be off for a whole set. It is also the margin within
    which a mean counts as unchanged."""
    swatches: tuple[str, ...] = ()
    """Or a colour for each whole number, which raters choose among instead."""

    @property
    def choices(self) -> dict[str, str]:
        """The numbers that raters choose among, with the wording of each.

        A range stands for its middle. One that a cut would divide is offered as two.
        """
        if self.swatches:
            return {str(step): f"Monk {step}" for step in range(1, len(self.swatches) + 1)}
        first, *_, last = edges = sorted({*self.ranges, *self.cuts})
        middles = {f"{(a + b) / 2:g}": f"{a:g} to {math.ceil(b) - 1}" for a, b in pairwise(edges)}
        older = f"{(last + min(last + 10, self.ends[1])) / 2:g}"
        return {f"{first / 2:g}": f"under {first:g}", **middles, older: f"{last:g} and over"}

    @property
    def spellings(self) -> dict[str, str]:
        """Other ways in which tables name the bands of ages, such as `35-54` and `55+`."""
        if self.swatches:
            return {}
        first, last = f"{self.cuts[0]:g}", f"{self.cuts[-1]:g}"
        ways = {f"{sign}{first}": self.bands[0] for sign in ("<", "< ", "under ", "below ")}
        ways |= {last + word: self.bands[-1] for word in ("+", " and over", " or over", " plus")}
        for band, (low, high) in zip(self.bands, pairwise([0, *self.cuts]), strict=False):
            ways |= {f"{low:g}{to}{high - 1:g}": band for to in ("-", "–", " ", " to ")}
        return ways

    def band(self, number: float) -> str:
        return self.bands[bisect_right(self.cuts, number)]

    @property
    def described(self) -> str:
        return f"a number from {self.ends[0]:g} to {self.ends[1]:g} ({self.unit})"


SCALES = {
    AGE: Scale(
        text="How old does this person look?",
        noun="age",
        unit="years",
        ends=(0, 100),
        # The US labour statistics can be divided at the same ages.
        bands=("under 35", "35 to 54", "55 and over"),
        cuts=(35, 55),
        ranges=(15, 25, 35, 45, 55, 65, 75),
        lower="younger",
        higher="older",
        grain=1,
        slack=2.5,
    ),
    SKIN_TONE: Scale(
        text="Which shade is closest to this person's skin?",
        noun="skin tone",
        unit="Monk steps",
        ends=(1, 10),
        bands=("lighter", "darker"),
        cuts=(5.5,),
        ranges=(),
        lower="lighter",
        higher="darker",
        grain=0.25,
        slack=0.5,
        swatches=MONK_COLOURS,
    ),
}
