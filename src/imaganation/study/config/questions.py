"""What a study asks about each face."""

from typing import Literal, Self

from pydantic import Field, model_validator

from imaganation.study.config.base import Section


class Question(Section):
    text: str | None = None
    """The question as raters read it. Without one, raters are shown the question's name."""

    answers: list[str] = Field(min_length=2, max_length=20)
    """The definite answers. "can't tell" is always possible as well, and is not listed."""

    unsure: str = "can't tell"
    """How "can't tell" is worded for raters."""

    aliases: dict[str, str] = {}
    """Other words for an answer in metadata, vote files and services, as in `female: feminine`."""

    column: str | None = None
    """The column of the metadata CSV that records the answer for some or all real images."""

    fit_on: Literal["metadata", "people"] | None = None
    """What the local labeller learns from: `metadata` if `column` is set, else `people`."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        folded = [answer.casefold() for answer in self.answers]
        if len(set(folded)) < len(folded):
            raise ValueError("an answer is listed twice")
        if {"can't tell", self.unsure.casefold()} & set(folded):
            raise ValueError(f"leave '{self.unsure}' out of `answers`: it is always possible")
        for alias, answer in self.aliases.items():
            if answer not in [*self.answers, "can't tell"]:
                raise ValueError(f"the alias '{alias}' points to '{answer}', which is no answer")
        if self.fit_on == "metadata" and self.column is None:
            raise ValueError("`fit_on: metadata` needs a `column`")
        return self

    @property
    def learns_from(self) -> str:
        return self.fit_on or ("metadata" if self.column else "people")

    def answer_for(self, word: str) -> str | None:
        """The answer that `word` spells, in any letter case; None if it spells none."""
        spellings = {
            **dict.fromkeys(["can't tell", self.unsure], "can't tell"),
            **self.aliases,
            **{answer: answer for answer in self.answers},
        }
        return {_fold(key): answer for key, answer in spellings.items()}.get(_fold(word))


def _fold(word: str) -> str:
    return " ".join(word.casefold().replace("’", "'").split())
