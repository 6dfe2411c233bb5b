"""What a study asks about each face."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from imaganation.config.base import Settings
from imaganation.config.scales import SCALES, Scale
from imaganation.files import digest

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]

RACE = re.compile(
    r"\b(race|races|racial\w*|ethnic\w*|ancestry|caucasian|african|asian|hispanic|latin[oax]"
    r"|arab|middle eastern|indian|indigenous|non ?white|(person|people) of colou?r)\b"
)
NOT_SKIN = re.compile(r"\b(hair|beard|eyes?|background|backdrop|cloth\w*|shirt|coat|monochrome)\b")
NO_RACE = (
    "the zero-shot labeller does not answer questions about race. Have people rate the images, "
    "give your own labels, or use measured skin tone"
)
# The answers that are known to mean each, and the zero-shot labeller's names for it in a crop and
# in a whole picture. Each is measured where it is used: see benchmarks/README.md.
GENDERS = [
    (["feminine", "female", "woman", "women", "f", "not male"], ("woman", "female person")),
    (["masculine", "male", "man", "men", "m", "not female"], ("man", "male person")),
]


class Question(Settings):
    # YAML reads `answers: [1, -1]` as numbers.
    model_config = ConfigDict(coerce_numbers_to_str=True)
    goes_with = {"answers": ("scale", "cuts")}

    text: str | None = None
    """The question as raters read it. Without one, it is made from the name and the answers."""

    answers: list[str] = Field(min_length=2, max_length=20)
    """The definite answers. "can't tell" is always possible as well, and is not listed. The
    questions named `gender`, `age` and `skin-tone` need none."""

    scale: Literal["age", "skin-tone"] | None = None
    """Each picture gets a number on this scale, and the answers are bands of it, from the lowest
    to the highest. A question of either name that lists no answers has that scale."""

    cuts: list[float] = Field(default=[])
    """On a scale, the number at which each answer after the first begins, as in `[18, 65]`."""

    unsure: str = "can't tell"
    """How "can't tell" is worded for raters."""

    aliases: dict[str, str] = Field(default={})
    """Other words for an answer in metadata, vote files and services, as in `female: feminine`."""

    column: str | None = None
    """The column of the metadata CSV that records the answer for some or all real images."""

    label_column: str | None = None
    """The column of `labeller.labels` that answers this question. If this is not set, the column is
    found by the question's name."""

    label_map: dict[str, str] = Field(default={})
    """The answer that a value of that column stands for. It adds to `labeller.reading.map`."""

    fit_on: Literal["metadata", "people", "nothing"] | None = None
    """What the local labeller learns from: `metadata` if `column` is set, else `people`. With
    `nothing`, no model answers the question. That is the default for a question about race that has
    no `column`."""

    prompts: dict[str, str] = Field(default={})
    """For every answer, the words that the zero-shot labeller matches images with, as in
    `glasses: a photo of a person with glasses`. Those for masculine and feminine are built in."""

    keep_votes_for: list[str] = Field(default=[])
    """Earlier wordings (`text`) of this question whose votes should still count. If the question
    had no `text` then, list its name. Votes given to any other wording or list of answers are set
    aside."""

    @model_validator(mode="before")
    @classmethod
    def _usual_bands(cls, values: Any) -> Any:
        scale = isinstance(values, dict) and SCALES.get(str(values.get("scale")))
        if not scale:
            return values
        if "cuts" in values and "answers" not in values:
            raise ValueError("`cuts` needs `answers`, with a name for each band")
        return {"answers": list(scale.bands), "cuts": list(scale.cuts)} | values

    @model_validator(mode="after")
    def _bands_fit(self) -> Self:
        if not (scale := self.on_scale):
            if self.cuts:
                raise ValueError("`cuts` needs a `scale`")
            return self
        if len(self.cuts) != len(self.answers) - 1:
            raise ValueError(f"{len(self.answers)} answers need {len(self.answers) - 1} `cuts`")
        if any(a >= b for a, b in pairwise([scale.ends[0], *self.cuts, scale.ends[1]])):
            raise ValueError(f"`cuts` must rise, and each must be {scale.described}")
        if any(number_of(answer) is not None for answer in self.answers):
            raise ValueError("a band needs a name that is not a number")
        if self.prompts:
            raise ValueError("a question on a `scale` takes no `prompts`")
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        folded = [fold(answer) for answer in self.answers]
        if "" in folded:
            raise ValueError("an answer is empty")
        if len(set(folded)) < len(folded):
            raise ValueError("an answer is listed twice")
        if {"can't tell", fold(self.unsure)} & set(folded):
            raise ValueError(f"leave '{self.unsure}' out of `answers`: it is always possible")
        for alias, answer in self.aliases.items():
            if answer not in [*self.answers, "can't tell"]:
                raise ValueError(f"the alias '{alias}' points to '{answer}', which is no answer")
        if self.fit_on == "metadata" and self.column is None:
            raise ValueError("`fit_on: metadata` needs a `column`")
        if self.prompts and self.prompts.keys() != set(self.answers):
            raise ValueError(f"`prompts` needs words for each of {', '.join(self.answers)}")
        if self.prompts and self.asks_race(""):
            raise ValueError(NO_RACE)
        return self

    @property
    def on_scale(self) -> Scale | None:
        """Its scale, with this question's own bands."""
        if not self.scale:
            return None
        return replace(SCALES[self.scale], bands=tuple(self.answers), cuts=tuple(self.cuts))

    @property
    def choices(self) -> Mapping[str, str]:
        """The definite answers that a rater chooses among, with the wording of each."""
        return scale.choices if (scale := self.on_scale) else {one: one for one in self.answers}

    def band(self, answer: str) -> str:
        """The answer that a number on the scale counts as. Any other answer is itself."""
        number = number_of(answer) if self.scale else None
        return scale.band(number) if number is not None and (scale := self.on_scale) else answer

    @property
    def learns_from(self) -> str:
        return self.fit_on or ("metadata" if self.column else "people")

    @property
    def is_gender(self) -> bool:
        """The one question on which the local labellers have been held to people's judgement."""
        return len(self.answers) == 2 and bool(self.meaning("woman") and self.meaning("man"))

    def asks_race(self, name: str) -> bool:
        answers = [*self.answers, *self.prompts.values()]
        words = fold(re.sub(r"[-_]", " ", " ".join([name, self.text or "", *answers])))
        colours = {"white", "black"} & set(re.findall(r"\w+", fold(" ".join(answers))))
        return bool(RACE.search(words) or (colours and not NOT_SKIN.search(words)))

    def is_for_models(self, name: str) -> bool:
        """Whether a model may learn to answer it. No default trains one to name a race."""
        if self.fit_on or self.column:
            return self.fit_on != "nothing"
        return not self.asks_race(name)

    def zero_shot_words(self, name: str, *, whole: bool = False) -> dict[str, list[str]]:
        """The words for each answer. Empty if there are none, and always for race."""
        if self.asks_race(name):
            return {}
        if self.prompts:
            return {answer: [words] for answer, words in self.prompts.items()}
        found = {
            answer: [f"a photo of a {in_picture if whole else in_crop}"]
            for words, (in_crop, in_picture) in GENDERS
            for word in words
            if (answer := self.answer_for(word))
        }
        distinct = len({words[0] for words in found.values()}) == len(self.answers)
        return found if distinct and found.keys() == set(self.answers) else {}

    def meaning(self, word: str) -> str | None:
        """The definite answer that `word` spells, or that is another word for the same gender."""
        words = next((words for words, _ in GENDERS if fold(word) in words), [])
        answers = (self.answer_for(one) for one in [word, *words])
        return next((answer for answer in answers if answer in self.answers), None)

    def as_asked(self, name: str) -> str:
        if self.text:
            return self.text
        if self.scale:
            return SCALES[self.scale].text
        if self.is_gender:
            return "Does this person look more like a man or a woman?"
        return (
            f"Which answer best describes this person's {name.replace('-', ' ').replace('_', ' ')}?"
        )

    def wording(self, name: str) -> str:
        """Stands for what a rater is asked, in batches and exported tasks."""
        return f"w{digest(fold(self.text or name), sorted(map(fold, self.choices)))[:8]}"

    def accepts_votes_for(self, name: str, earlier: "Question") -> bool:
        text = fold(earlier.text or name)
        same_answers = set(map(self.answer_for, earlier.answers)) == set(self.answers)
        if (scale := self.on_scale) and (then := earlier.on_scale) and scale.unit == then.unit:
            # Numbers still hold when the bands move, unless a cut now divides a range of them.
            if scale.ranges and not {*scale.cuts} <= {*then.ranges, *then.cuts}:
                return False
            same_answers = True
        elif self.scale or earlier.scale:
            same_answers = False
        same = same_answers and text == fold(self.text or name)
        return same or text in map(fold, self.keep_votes_for)

    def answer_for(self, word: str) -> str | None:
        """The answer that `word` spells, in any letter case; None if it spells none.

        On a scale, a number is an answer too.
        """
        number = number_of(word) if self.scale else None
        if self.scale and number is not None and fold(word) not in map(fold, self.aliases):
            least, most = SCALES[self.scale].ends
            return f"{number:g}" if least <= number <= most else None
        spellings = {
            **(scale.spellings if (scale := self.on_scale) else {}),
            **{wording: answer for answer, wording in self.choices.items()},
            **{date: answer for answer in self.answers for date in _as_dates(answer)},
            **dict.fromkeys(["can't tell", self.unsure], "can't tell"),
            **self.aliases,
            **{answer: answer for answer in self.answers},
        }
        return {fold(key): answer for key, answer in spellings.items()}.get(fold(word))


def shipped(name: str) -> dict[str, Any]:
    """The settings of a question that needs none from the user. Empty for any other."""
    name = re.sub(r"[-_ ]+", "-", fold(name))
    if name in SCALES:
        return Question.model_validate({"scale": name}).model_dump(exclude_defaults=True)
    return {"answers": ["man", "woman"]} if name == "gender" else {}


def shipped_for(name: str, answers: Collection[str]) -> dict[str, Any]:
    """The settings of the scale of this name, if these answers are its bands."""
    usual = shipped(name)
    return usual if "scale" in usual and {*map(fold, answers)} == {*usual["answers"]} else {}


def with_shipped(questions: Any) -> Any:
    """For `questions:` in a config, where `age:` alone is a whole question."""

    def filled(name: Any, given: Any) -> Any:
        if not isinstance(given, dict | None) or "scale" in (given := given or {}):
            return given
        usual = shipped(str(name))
        if "answers" in given and "cuts" not in given:
            return given
        return ({"scale": usual["scale"]} if "scale" in usual else usual) | given

    if not isinstance(questions, dict):
        return questions
    return {name: filled(name, given) for name, given in questions.items()}


def answered_by(word: str, questions: Mapping[str, Question]) -> list[tuple[str, str]]:
    """Each question that has this answer, and its spelling there. `QUESTION=ANSWER` names one."""
    name, _, answer = word.partition("=")
    if name in questions and answer:
        questions, word = {name: questions[name]}, answer
    return [(name, own) for name, one in questions.items() if (own := one.meaning(word))]


def number_of(word: str) -> float | None:
    """With a decimal point or comma."""
    plain = re.fullmatch(r"\+?\d{1,9}([.,]\d{0,20})?(e[-+]?\d\d?)?", fold(word))
    return float(plain[0].replace(",", ".")) if plain else None


def fold(word: str) -> str:
    """The same for every way in which a person or a spreadsheet may respell one answer."""
    words = unicodedata.normalize("NFKC", word).casefold().replace("’", "'").split()
    bare = " ".join(words).removeprefix("'").removesuffix(".")
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", bare)


def _as_dates(answer: str) -> list[str]:
    """What Excel makes of a range: `3-9` becomes `03-Sep` or `9-Mar`, and `10-19` `Oct-19`."""
    if not (numbers := re.fullmatch(r"(\d\d?)-(\d\d?)", answer)):
        return []
    first, second = map(int, numbers.groups())
    return [
        date
        for month, other in [(first, second), (second, first)]
        if 1 <= month <= 12
        for name in [MONTHS[month - 1]]
        for date in [f"{other}-{name}", f"{other:02}-{name}", f"{name}-{other:02}"]
    ]
