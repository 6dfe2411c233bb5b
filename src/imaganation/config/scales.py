"""Age and skin tone, which are answered with a number. Named bands divide each scale."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass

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
    choices: Mapping[str, str]
    """The numbers that raters choose among, with the wording of each."""
    lower: str
    higher: str
    """How a face with a lower or a higher number looks."""
    grain: float
    """The statistics take numbers to this precision. A finer one would identify a photograph."""
    slack: float
    """How far the local labeller may always be off for a whole set. It is also the margin within
    which a mean counts as unchanged."""
    swatches: tuple[str, ...] = ()
    """A colour for each of the choices."""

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
        choices={
            "8": "under 15",
            **{str(age): f"{age - 5} to {age + 4}" for age in range(20, 80, 10)},
            "80": "75 and over",
        },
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
        choices={str(step): f"Monk {step}" for step in range(1, 11)},
        lower="lighter",
        higher="darker",
        grain=0.25,
        slack=0.5,
        swatches=MONK_COLOURS,
    ),
}
