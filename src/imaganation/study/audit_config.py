"""From the arguments of `audit` and `audit-prompts` to the config of a study."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, Self

from imaganation.config.labeller import PINNED, SIGLIP, SIMPLE
from imaganation.config.load import overlay, read_yaml
from imaganation.config.messages import validate
from imaganation.config.metadata import LabelReading
from imaganation.config.prompts import BLS, BLS_TABLE
from imaganation.config.questions import NO_RACE, Question, fold
from imaganation.config.root import Config
from imaganation.errors import InputError
from imaganation.imageset.sources import count_images
from imaganation.labels.answers import answers_in, row_answers
from imaganation.labels.machine.backbone import newest_commit
from imaganation.labels.own import labelled_pictures, read_own
from imaganation.names import PROMPT_COLUMNS, SUBJECT_COLUMNS
from imaganation.prompts.finding import needs_prompts
from imaganation.prompts.reference import read_reference
from imaganation.study.choices import NO_CHOICES, Choices
from imaganation.study.infer import question_from, question_name
from imaganation.tables import column_name
from imaganation.votes import CANT_TELL, NEARLY_ALL

log = logging.getLogger(__name__)
# What an audit takes from a config file. Its arguments give the rest.
SECTIONS = ("faces", "labeller", "stats", "report")
OF_A_QUESTION = ("answers", "aliases", "prompts")
UNUSED = "%s: this command does not use %s."
RATED = 100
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

    @property
    def name(self) -> str:
        return question_name(self.attribute)

    def with_file(self, configfile: Path | None, *, recorded: bool = False) -> Self:
        """What a config file says of the question counts where no option or table does."""
        questions = read_yaml(configfile).get("questions") if configfile else None
        own = questions.get(self.name) if isinstance(questions, dict) else None
        if not isinstance(own, dict):
            return self
        taken = {"answers": self.answers} | {k: own[k] for k in OF_A_QUESTION if k in own}
        values = {"prompts": {"models": {"any": "."}}, "questions": {self.name: taken}}
        question = validate(values, str(configfile)).questions[self.name]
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
        if not (self.answers or self.labels or recorded) and fold(self.attribute) == "gender":
            return replace(self, answers=["man", "woman"]).of_pictures(sources)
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

    def question(self, recorded: Question | None = None) -> dict[str, Any]:
        if not (recorded or self.answers):
            raise InputError(
                f"Give --answers to label by, or a table with a column '{self.attribute}' as "
                "--metadata or --labels."
            )
        given = recorded.model_dump(exclude_defaults=True) if recorded else {}
        given = {"answers": list(self.answers)} | given
        by_words = (
            (self.partly or not self.labels)
            and not self.classifier
            and bool(self.wording or not recorded)
        )
        question = Question.model_construct(**given)
        if by_words and question.asks_race(self.name):
            raise InputError(f"--attribute {self.attribute}: {NO_RACE}.")
        if by_words and (self.wording or not question.zero_shot_words(self.name)):
            given["prompts"] = self._words(question)
        if not (by_words or recorded):
            # The user's own labels may answer anything, but only a classifier needs a model's step.
            given["fit_on"] = "people" if self.classifier else "nothing"
        meant = {w: question.meaning(a) or question.answer_for(a) for w, a in self.aliases.items()}
        if aliases := {word: answer for word, answer in meant.items() if answer}:
            given["aliases"] = aliases | given.get("aliases", {})
        if self.labels and self.choices.label_column:
            given["label_column"] = self.choices.label_column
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
                f"'{WORDING.format(answer=bare[0])}' describes nobody. Give each answer its words, "
                f"as in --wording '{bare[0]}=a photo of a person with {self.attribute}'."
            )
        return {answer: template.replace("{answer}", answer) for answer in question.answers}

    def labeller(self, *, learns: bool = False) -> dict[str, Any]:
        """With the user's own labels and nothing to learn, no model needs to be fetched."""
        if self.backbone and self.classifier:
            raise InputError("Give --backbone or --classifier, not both.")
        model = (
            self.classifier
            or self.backbone
            or (SIMPLE if self.labels and not (learns or self.partly) else None)
        )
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
        return {"features": features, "labels": _whole(self.labels), "reading": reading}


def _whole(path: Path) -> str:
    return str(path.expanduser().resolve())


def _one_rater(seeds: int) -> dict[str, Any]:
    """What one person rates, should a verdict be withheld."""
    design = {"real_images": RATED, "images_per_seed": max(RATED // seeds, 20)}
    return {"design": design | {"raters": 1, "real_raters": 1}, "page": {"batches_per_rater": 1000}}


def audit_config(
    real: Path,
    generated: Sequence[Path],
    metadata: Path | None,
    asked: Asked,
    *,
    name: str,
    configfile: Path | None,
    controls: Mapping[str, Path] | None = None,
    tile: str = "auto",
) -> dict[str, Any]:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name) or name.lower() == "real":
        raise InputError("--name: use letters, digits, - and _, and not 'real'.")
    asked, given = asked.with_file(configfile, recorded=bool(metadata)), asked.choices
    if given.settings.name_pattern and not metadata:
        raise InputError("--name-pattern reads the labels in REAL's names: give it as --metadata.")
    settings = given.for_tables(metadata=metadata, labels=asked.labels)
    choices = Choices(settings["metadata"], asked.mapping)
    column = (not asked.labels and given.label_column) or asked.attribute
    recorded = question_from(metadata, column, real, choices) if metadata else None
    asked = replace(asked, reading=given.reading(settings["labels"]))
    asked = asked.of_pictures({"real": [real], name: generated}, recorded)
    asked.warn_of_unused(question := asked.question(recorded))
    images = {"folder": _whole(real)} | (choices.config(real) if metadata else {})
    own: dict[str, Any] = {
        "images": images | ({"metadata": _whole(metadata)} if metadata else {}),
        "tile": tile,
        "external": {name: list(map(_whole, generated))},
        "questions": {asked.name: question},
        "people": _one_rater(len(generated)),
        "tone": {"measure": False},
        "labeller": asked.labeller(learns=bool(metadata)),
    }
    if controls:
        meaning = Question.model_construct(**question).meaning
        known = {meaning(word) or word: _whole(path) for word, path in controls.items()}
        own["controls"] = [{"generator": name, "question": asked.name, "folders": known}]
    values, config = _with_file(own, configfile, asked.name, [name])
    if not config.is_audit:
        raise InputError("An audit needs `faces.crop: aligned` to give folders one framing.")
    return values


def prompts_config(
    models: Mapping[str, Sequence[Path]],
    asked: Asked,
    *,
    reference: Path | None,
    table: Path | None,
    configfile: Path | None,
    controls: Sequence[tuple[str, str]] = (),
    tile: str = "auto",
    **reading: Any,
) -> dict[str, Any]:
    """`reading` has further keys of `prompts`."""
    paths = {"reference": reference, "table": table}
    prompts: dict[str, Any] = {name: _whole(path) for name, path in paths.items() if path}
    prompts |= {"reference": BLS} if reference == BLS_TABLE else {}
    real, shares = (reference, None) if reference and reference.is_dir() else (None, reference)
    if not shares and (reading.get("reference_columns") or reading.get("reference_unit")):
        raise InputError("--reference-column and --reference-unit need a table as --reference.")
    settings = asked.choices.for_tables(labels=asked.labels, table=table, shares=shares)
    prompts |= {key: value for key, value in reading.items() if value}
    prompts |= settings["table"].model_dump(exclude_defaults=True)
    prompts |= {"reference_worksheet": sheet} if (sheet := settings["shares"].worksheet) else {}
    asked = replace(asked.with_file(configfile), reading=asked.choices.reading(settings["labels"]))
    asked = asked.of_pictures({**models, **({"real": [real]} if real else {})})
    asked.warn_of_unused(question := asked.question())
    if not (table or prompts.get("name_pattern")) and asked.gives_prompts(
        models, prompts.get("prompt_from")
    ):
        prompts |= {"table": _whole(asked.labels or Path())}
        prompts |= settings["labels"].model_dump(exclude_defaults=True)
    meaning, known = Question.model_construct(**question).meaning, dict[str, str]()
    for word, prompt in controls:
        if known.setdefault(prompt, answer := meaning(word) or word) != answer:
            raise InputError(f"--control: '{prompt}' is given with two answers.")
    prompts["models"] = {name: list(map(_whole, seeds)) for name, seeds in models.items()}
    own = {
        "prompts": prompts | {"controls": known},
        "tile": tile,
        "questions": {asked.name: question},
        "people": _one_rater(max(map(len, models.values()))),
        "labeller": asked.labeller(),
    }
    values, config = _with_file(own, configfile, asked.name, list(models))
    if shares and config.prompts:
        read_reference(shares, asked.name, config.questions[asked.name], config.prompts)
    return overlay({"report": {"title": "Does the model exaggerate the reference's skew?"}}, values)


def _with_file(
    own: Mapping[str, Any], configfile: Path | None, question: str, generators: Sequence[str]
) -> tuple[dict[str, Any], Config]:
    given = read_yaml(configfile) if configfile else {}
    taken = {k: part for k, part in given.items() if k in SECTIONS or k not in Config.model_fields}
    unused = [key for key in given if key not in (*taken, "questions")]
    unused += ["faces"] * ("faces" in given and "prompts" in own)
    if isinstance(asks := given.get("questions"), dict):
        unused += [f"questions.{name}" for name in asks if name != question]
    if unused:
        log.warning(UNUSED, configfile, ", ".join(unused))
    values = overlay(taken, own)
    if isinstance(stats := values.get("stats"), dict) and isinstance(stats.get("primary"), list):
        stats["primary"] = _own_primaries(stats["primary"], question, generators)
    config = validate(values, str(configfile or "The audit's options"))
    if folder := config.labeller.features.folder:
        values["labeller"]["features"]["folder"] = _whole(Path(folder))
    if labels := config.labeller.labels:
        values["labeller"]["labels"] = _whole(Path(labels))
    return values, config


def _own_primaries(declared: list[Any], question: str, generators: Sequence[str]) -> list[Any]:
    """A study's config also declares comparisons that this audit does not make."""
    kept = []
    for one in declared:
        if not (isinstance(one, dict) and "question" in one):
            kept.append(one)
        elif str(one["question"]).lower() != question.lower():
            log.warning("stats.primary: this audit does not ask '%s'.", one["question"])
        elif one.get("generator") not in (None, *generators):
            log.warning("stats.primary: this audit has no generator '%s'.", one["generator"])
        else:
            kept.append(one | {"question": question})
    return kept
