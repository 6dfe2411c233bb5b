"""A design: the batches that raters get. `design.json` holds it, `images.parquet` its pictures."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from imaganation.config.questions import Question
from imaganation.errors import InputError, require_format
from imaganation.files import digest
from imaganation.imageset import Entry, read_images
from imaganation.tables import read_text
from imaganation.votes import CANT_TELL

VERSION = 2
DESIGN, PICTURES = "design.json", "images.parquet"


class Batch(BaseModel):
    """What one rater sees: `images` and the keys of `gold`, all pixel hashes."""

    question: str
    purpose: Literal["study", "calibration"]
    sets: list[str]
    raters: int
    images: list[str]
    gold: dict[str, str]
    wording: str = ""
    """Empty in a design of version 1."""

    @property
    def id(self) -> str:
        """The same in every design that has this batch, so its raters are not asked for again."""
        return digest(self.question, self.images, self.gold, *filter(None, [self.wording]))[:16]

    def order(self, seed: object, without: Collection[str] = ()) -> list[str]:
        shown = (image for image in {*self.images, *self.gold} if image not in without)
        return sorted(shown, key=lambda image: digest(seed, image))


class Stamped(BaseModel):
    format: int


class Design(Stamped):
    drawn: bool
    # The side in pixels at which every face is shown.
    size: int
    questions: dict[str, Question]
    # The words on each gold card, by its pixel hash.
    cards: dict[str, str]
    batches: list[Batch]

    @property
    def images(self) -> set[str]:
        return {image for batch in self.batches for image in [*batch.images, *batch.gold]}


def choices(question: Question) -> dict[str, str]:
    """Each answer, with its wording for raters, in the order in which they are numbered."""
    return {**question.choices, CANT_TELL: question.unsure}


def swatches(question: Question) -> dict[str, str]:
    """The colour that is shown beside each answer, if the question has any."""
    return (
        dict(zip(question.choices, scale.swatches, strict=False))
        if (scale := question.on_scale)
        else {}
    )


def read_design(path: Path) -> Design:
    """Read a design from its file or its folder."""
    file = path / DESIGN if path.is_dir() else path
    if not file.exists():
        raise InputError(f"{path}: no study design here. `imaganation run` makes it.")
    text = read_text(file)
    try:
        require_format(file, "design", Stamped.model_validate_json(text).format, VERSION)
        return Design.model_validate_json(text)
    except ValidationError as error:
        raise InputError(f"{file}: not a study design ({error.errors()[0]['msg']}).") from None


def read_pictures(folder: Path) -> Iterable[Entry]:
    """A design's faces and gold cards. The id of each is its pixel hash."""
    return read_images(folder / PICTURES)
