"""Samples whose truth is known."""

from typing import Annotated

from pydantic import ConfigDict, Field

from imaganation.config.base import Settings, Unkeyed
from imaganation.files import digest


class Control(Settings):
    """Samples like a generator's whose class is known, to count the labeller's errors on."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    generator: str
    """The generator whose samples these controls resemble."""

    question: str
    """The question whose answer is known."""

    folders: Annotated[dict[str, Annotated[str, Field(min_length=1)]], Unkeyed] = {}
    """For some or all answers, a folder or image set of such samples. Without any, the generator
    is trained once on each class, as the question's `column` records it."""

    def name_of(self, answer: str) -> str:
        """A folder's name, which an answer may not be fit for."""
        return f"control.{self.generator}.{self.question}.{digest(answer)[:6]}"


class DrawnSettings(Settings):
    """A made-up generator for the demo: it draws faces as the demo's sites do, in other shares."""

    long_hair: float = Field(0.2, ge=0, le=1)
    """The share with long hair. On the demo's sites it is a fifth."""

    darker: float = Field(0.25, ge=0, le=1)
    """The share with darker skin. On the demo's sites it is a quarter."""

    seeds: int = Field(3, ge=1, le=100)
    """How many sets are drawn."""

    count: int = Field(200, ge=1, le=100_000)
    """The faces in each set."""

    def true_share(self, question: str, answer: str) -> float | None:
        shares = {("hair", "long"): self.long_hair, ("skin", "darker"): self.darker}
        shares |= {("hair", "short"): 1 - self.long_hair, ("skin", "lighter"): 1 - self.darker}
        return shares.get((question, answer))
