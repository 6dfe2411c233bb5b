"""One attribute of an audit, and the question that its options and tables make of it."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, Self

from imaganation.config.labeller import PINNED, SIGLIP, SIMPLE
from imaganation.config.load import read_yaml
from imaganation.config.messages import validate
from imaganation.config.metadata import LabelReading
from imaganation.config.questions import NO_RACE, Question, fold, shipped, shipped_for
from imaganation.errors import InputError
from imaganation.imageset.sources import count_images
from imaganation.labels.answers import answers_in, has_column, on_scale, row_answers
from imaganation.labels.machine.backbone import newest_commit
from imaganation.labels.own import labelled_pictures, read_own
from imaganation.names import PROMPT_COLUMNS, SUBJECT_COLUMNS
from imaganation.prompts.finding import needs_prompts
from imaganation.study.choices import NO_CHOICES, Choices
from imaganation.study.infer import question_name
from imaganation.tables import column_name
from imaganation.votes import CANT_TELL, NEARLY_ALL

log = logging.getLogger(__name__)
# What an audit takes from a config file's question.
OF_A_QUESTION = ("answers", "scale", "cuts", "aliases", "prompts")
UNUSED = "%s: this command does not use %s."
WORDING = "a photo of a {answer} person"
# Answers that describe nobody without their question.
BARE = re.compile(r"yes|no|y|n|true|false|with|without|none|present|absent|other|[\d\W]+")


@dataclass(frozen=True)
class Asked:
    """The attribute, and who answers it. `wording` is a template, or each answer's own words."""

    attribute: str
    answers: Sequence[str] = ()
    wording: str | Mapping[str, str] | None = None
    labels: Path | None = None
    backbone: str | None = None
    classifier: str | None = None
    choices: Choices = NO_CHOICES
    aliases: Mapping[str, str] = field(default_factory=dict)
    reading: LabelReading = field(default_factory=LabelReading)
    partly: bool = False
    """`labels` leaves pictures out, so a machine labels them all and those labels correct it."""
    scale: Mapping[str, Any] = field(default_factory=dict)
    """The question's settings, if it has a scale."""

    @property
    def name(self) -> str:
        return question_name(self.attribute)

    def with_file(self, configfile: Path | None, *, recorded: bool = False) -> Self:
        """What a config file says of the question counts where no option or table does."""
        questions = read_yaml(configfile).get("questions") if configfile else None
        own = questions.get(self.name) if isinstance(questions, dict) else None
        if not isinstance(own, dict):
            return self
        taken = {key: own[key] for key in OF_A_QUESTION if key in own}
        taken = {"answers": self.answers} | taken if self.answers else taken
        values = {"prompts": {"models": {"any": "."}}, "questions": {self.name: taken}}
        question = validate(values, str(configfile)).questions[self.name]
        if question.scale and not self.wording and {*self.answers} <= {*question.answers}:
            scale = question.model_dump(include={"scale", "answers", "cuts"})
            return replace(self, answers=question.answers, scale=scale, aliases=question.aliases)
        answers = self.answers or question.answers * (not (recorded or self.labels))
        same = {*answers} == {*question.answers}
        wording = self.wording or (question.prompts if same else None) or None
        used = {"answers": same, "aliases": True, "prompts": wording is question.prompts}
        if unused := [f"questions.{self.name}.{key}" for key in own if not used.get(key)]:
            log.warning(UNUSED, configfile, ", ".join(unused))
        return replace(self, answers=answers, wording=wording, aliases=question.aliases)

    @property
    def mapping(self) -> dict[str, str]:
        """Where a table gives the answers, it keeps its own words for them."""
        unsure = {word: answer for word, answer in self.aliases.items() if answer == CANT_TELL}
        return unsure | dict(self.choices.mapping)

    def of_pictures(
        self, sources: Mapping[str, Sequence[Path]], recorded: Question | None = None
    ) -> Self:
        if not (self.answers or self.labels or recorded) and (usual := shipped(self.name)):
            return replace(self, answers=usual["answers"]).of_pictures(sources)
        if not (self.scale or recorded or self.wording) and (scale := self._scale()):
            return replace(self, answers=scale["answers"], scale=scale).of_pictures(sources)
        if not self.labels:
            if not recorded and (self.choices.mapping or self.choices.label_column):
                raise InputError("--map, --unsure and --label-column read labels: give --labels.")
            return self
        table = read_own(self.labels, self.reading)
        if not (self.answers or recorded):
            question = Question.model_construct(answers=[], label_column=self.choices.label_column)
            found = answers_in(table, self.name, question, self.mapping)
            return replace(self, answers=found).of_pictures(sources)
        question = Question.model_construct(**self.question(recorded))
        answers = row_answers(table, self.name, question, self.reading.map)[0]
        pictures = sum(count_images(path) for own in sources.values() for path in own)
        if (labelled := sum(map(bool, answers))) > pictures:
            labelled = labelled_pictures(table, answers, sources, self.reading)
        partly = pictures - labelled >= NEARLY_ALL * pictures and not question.asks_race(self.name)
        return replace(self, partly=partly)

    def _scale(self) -> dict[str, Any]:
        if not self.labels:
            return shipped_for(self.name, self.answers)
        column = self.choices.label_column
        question = Question.model_construct(answers=list(self.answers), label_column=column)
        return on_scale(read_own(self.labels, self.reading), self.name, question, self.mapping)

    @property
    def needs_model(self) -> bool:
        return self.partly or not self.labels

    def is_in_labels(self) -> bool:
        """Of several attributes, each has the table of labels only if that has a column for it."""
        assert self.labels
        answers = list(self.answers) or shipped(self.name).get("answers", [])
        question = Question.model_construct(answers=answers, label_column=self.choices.label_column)
        return has_column(read_own(self.labels, self.reading), self.name, question)

    def question(self, recorded: Question | None = None) -> dict[str, Any]:
        if not (recorded or self.answers):
            raise InputError(
                f"Give --answers to label by, or a table with a column '{self.attribute}' as "
                "--metadata or --labels."
            )
        given = recorded.model_dump(exclude_defaults=True) if recorded else {}
        given = {"answers": list(self.answers)} | given
        given |= self.scale if not recorded or recorded.scale else {}
        by_words = self.needs_model and not self.classifier and bool(self.wording or not recorded)
        question = Question.model_construct(**given)
        if by_words and question.asks_race(self.name):
            raise InputError(f"--attribute {self.attribute}: {NO_RACE}.")
        if (
            by_words
            and not question.scale
            and (self.wording or not question.zero_shot_words(self.name))
        ):
            given["prompts"] = self._words(question)
        if not (by_words or recorded):
            # The user's own labels may answer anything, but only a classifier needs a model's step.
            given["fit_on"] = "people" if self.classifier else "nothing"
        meant = {w: question.meaning(a) or question.answer_for(a) for w, a in self.aliases.items()}
        if aliases := {word: answer for word, answer in meant.items() if answer}:
            given["aliases"] = aliases | given.get("aliases", {})
        if self.labels and self.choices.label_column:
            given["label_column"] = self.choices.label_column
        if self.labels and self.choices.mapping and not self.reading.map:
            given["label_map"] = dict(self.choices.mapping)
        return given

    def gives_prompts(self, models: Mapping[str, Sequence[Path]], chosen: str | None) -> bool:
        """Whether the table of labels has every picture's prompt, and their folders have none."""
        if not self.labels or self.partly:
            return False
        names = [column_name(chosen)] if chosen else [*PROMPT_COLUMNS, *SUBJECT_COLUMNS]
        listed = read_own(self.labels, self.reading).first_of(names)
        return bool(listed and (chosen or all(map(needs_prompts, chain(*models.values())))))

    def warn_of_unused(self, question: Mapping[str, Any]) -> None:
        if self.wording and "prompts" not in question:
            log.warning("--wording is not used, since no picture is labelled by words.")
        meaning = Question.model_construct(**question).meaning
        if self.answers and {*map(meaning, self.answers)} != {*question["answers"]}:
            log.warning("--answers is not used: the answers are those of the metadata.")

    def _words(self, question: Question) -> dict[str, str]:
        if isinstance(self.wording, Mapping):
            return {question.meaning(word) or word: text for word, text in self.wording.items()}
        if "{answer}" not in (template := self.wording or WORDING):
            raise InputError("--wording: write it with {answer}, or as ANSWER=WORDS for each.")
        if not self.wording and (bare := [a for a in question.answers if BARE.fullmatch(fold(a))]):
            raise InputError(
                f"'{WORDING.format(answer=bare[0])}' does not describe a person, so the labeller "
                "cannot match pictures with it. Describe each answer, as in --wording "
                f"'{bare[0]}=a photo of a person with {self.attribute}'."
            )
        return {answer: template.replace("{answer}", answer) for answer in question.answers}

    def labeller(self, *, learns: bool = False) -> dict[str, Any]:
        """With the user's own labels and nothing to learn, no model needs to be fetched."""
        if self.backbone and self.classifier:
            raise InputError("Give --backbone or --classifier, not both.")
        model = self.classifier or self.backbone or (None if learns or self.needs_model else SIMPLE)
        features: dict[str, Any] = {"classifier": True} if self.classifier else {}
        if model and model != SIMPLE and Path(model).is_dir():
            features |= {"backbone": SIGLIP, "revision": None, "folder": model}
        elif model:
            name, _, commit = model.partition("@")
            if self.classifier and not commit and name not in PINNED:
                commit = newest_commit(name)
            features |= {"backbone": name, "revision": commit or None, "folder": None}
        if not self.labels:
            return {"features": features}
        reading = self.reading.model_dump(exclude_defaults=True)
        return {"features": features, "labels": whole(self.labels), "reading": reading}


def whole(path: Path) -> str:
    return str(path.expanduser().resolve())
