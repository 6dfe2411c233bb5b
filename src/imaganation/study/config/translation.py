"""The translation experiment: CycleGAN from another set of faces to the study's own."""

from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from imaganation.study.config.base import Section, Unkeyed

# Raised when the numbers of the source sample, or of training and translating, change.
SOURCE_VERSION = 1
CYCLEGAN_VERSION = 1


class SkinVotes(Section):
    column: str
    """The column that holds how people perceived each face's skin."""

    darker: list[str] = Field(min_length=1)
    """The values of `column` that make up the darker group."""

    lighter: list[str] = []
    """The values that make up the lighter group. Without any, all the others do."""

    file: str | None = None
    """The CSV that has `column`, if that is not the `attributes` file."""

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if {v.casefold() for v in self.darker} & {v.casefold() for v in self.lighter}:
            raise ValueError("a value is listed as both darker and lighter")
        return self


class SourceSettings(Section):
    images: str | None = None
    """A folder or zip file of faces, such as CelebA's `img_align_celeba`."""

    drawn: int | None = Field(None, ge=8, le=100_000)
    """Instead of `images`, draw this many faces, half of them darker and half long-haired."""

    attributes: str | None = None
    """CelebA's `list_attr_celeba` as text or CSV, FairFace's labels, or any CSV with a `file`
    column. Only the images that it lists are used."""

    identities: str | None = None
    """CelebA's `identity_CelebA.txt`, or a CSV with `file` and `identity` columns. An `identity`
    column of `attributes` does as well. No held-out person is trained on."""

    groups: list[str] = Field([], max_length=10)
    """Columns of `attributes` whose values are groups, such as `Male`. Skin always is one."""

    skin: SkinVotes | None = None
    """Take the darker and lighter groups from votes. Without this, they go by measured tone."""

    held_out: int = Field(100, ge=2, le=10_000)
    """How many faces of each group are kept from training, and translated."""

    count: int | None = Field(None, ge=1)
    """How many faces to train on. Without it, as many as the study's real set has."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.images is None) == (self.drawn is None):
            raise ValueError("give either `images` or `drawn`")
        if self.drawn and (self.attributes or self.identities):
            raise ValueError("drawn faces have no `attributes` or `identities` file")
        if self.images and not self.attributes:
            if self.groups:
                raise ValueError("`groups` needs `attributes`")
            if self.skin and not self.skin.file:
                raise ValueError("`skin` needs its own `file`, or `attributes`")
        return self


class TranslationSettings(Section):
    source: SourceSettings
    """The faces that are translated."""

    seeds: Annotated[list[Annotated[int, Field(ge=0, lt=2**32)]], Unkeyed] = Field(
        [1, 2, 3], min_length=1
    )
    """One CycleGAN is trained for each."""

    @field_validator("seeds")
    @classmethod
    def _distinct(cls, seeds: list[int]) -> list[int]:
        if len(set(seeds)) < len(seeds):
            raise ValueError("a seed is listed twice")
        return seeds
