"""Skin tone as a source of labels, and lens studies."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from imaganation.config.base import Settings, Unkeyed

# Raised when the same face would get other numbers; a test on recorded values checks it.
TONE_VERSION = 1
# Raised when other faces of a set would be measured, or its table gains a column.
TONE_SET_VERSION = 3

# A file's content goes into the key, and its path does not.
UserPath = Annotated[str | None, Unkeyed]


class ToneSplit(Settings):
    darker: str = "darker"
    """The question's answer for faces whose L* is below `at`."""

    lighter: str = "lighter"
    """The question's answer for the other faces."""

    at: float = Field(60, gt=0, lt=100)
    """The skin lightness (L*, from 0 for black to 100 for white) that divides the two answers."""


class ToneSettings(Settings):
    measure: bool = True
    """Measure the skin tone of real and generated faces, and compare the distributions.
    Any `votes` turn this on."""

    palette: UserPath = None
    """A CSV of shades, with a `hex` column or `r`, `g` and `b`, and optionally `name`. Without
    one, the Monk Skin Tone scale is used."""

    votes: dict[str, ToneSplit] = {}
    """The questions that measured tone casts votes on, as in `skin: {at: 60}`."""

    split: float = Field(60, gt=0, lt=100)
    """The skin lightness (L*) that divides the darker from the lighter group of a translation or a
    lens study."""

    margin: float = Field(1, gt=0, le=20)
    """The smallest change in L* that counts as a finding."""


class LensSettings(Settings):
    before: UserPath = None
    """The folder of photographs without the filter."""

    after: UserPath = None
    """The folder of the same photographs with the filter, under the same names."""

    metadata: UserPath = None
    """A CSV with a `file` column that puts each pair in a group."""

    group: str | None = None
    """The column of `metadata` that names the group. Each of its values gets its own results."""

    darker: list[str] = []
    """The values of `group` that make up the darker group. Without any, measured tone decides."""

    drawn: Literal["lightens-darker", "brightens", "none"] | None = None
    """Instead of folders, apply this made-up filter to drawn faces."""

    count: int = Field(40, ge=1, le=10_000)
    """How many faces to draw."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        folders = [self.before, self.after]
        if any(folders) if self.drawn else not all(folders):
            raise ValueError("give both `before` and `after`, or `drawn` alone")
        if (self.metadata is None) != (self.group is None):
            raise ValueError("`metadata` and `group` go together")
        if self.darker and not self.group:
            raise ValueError("`darker` needs `metadata` and `group`")
        if self.drawn and self.metadata:
            raise ValueError("drawn faces have no `metadata`")
        return self
