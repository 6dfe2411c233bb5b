"""From the arguments of `audit` and `audit-prompts` to the config of a study."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from imaganation.config.labeller import PINNED, SIGLIP, SIMPLE
from imaganation.config.load import overlay, read_yaml
from imaganation.config.messages import validate
from imaganation.config.questions import NO_RACE, Question
from imaganation.config.root import Config
from imaganation.errors import InputError
from imaganation.imageset.sources import count_images
from imaganation.labels.machine.backbone import newest_commit
from imaganation.labels.metadata import read_metadata
from imaganation.labels.own import labelled_pictures
from imaganation.prompts.reference import read_reference
from imaganation.study.infer import NO_CHOICES, Choices, question_from, question_name
from imaganation.study.spellings import answers_of, require_one_spelling
from imaganation.tables import column_name
from imaganation.votes import NEARLY_ALL, NOBODY, SEVERAL

log = logging.getLogger(__name__)
# What an audit takes from a config file. Its arguments give the rest.
SECTIONS = ("faces", "labeller", "stats", "report")
RATED = 100
WORDING = "a photo of a {answer} person"


@dataclass(frozen=True)
class Asked:
    """The attribute, and who answers it. `wording` is a template, or each answer's own words."""

    attribute: str
    answers: Sequence[str] = ()
    wording: str | Mapping[str, str] | None = None
    labels: Path | None = None
    backbone: str | None = None
    classifier: str | None = None
    partly: bool = False
    """`labels` leaves pictures out, so a machine labels them all and those labels correct it."""

    @property
    def name(self) -> str:
        return question_name(self.attribute)

    def of_pictures(self, sources: Sequence[Path], recorded: Question | None = None) -> Self:
        if not self.labels:
            return self
        question = Question.model_construct(**self.question(recorded))
        pictures = sum(map(count_images, sources))
        lacking = pictures - labelled_pictures(self.labels, self.name, question)
        return replace(
            self, partly=lacking >= NEARLY_ALL * pictures and not question.asks_race(self.name)
        )

    def question(self, recorded: Question | None = None) -> dict[str, Any]:
        given = recorded.model_dump(exclude_defaults=True) if recorded else self._answers()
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
        if not recorded:
            spelt = {word: question.meaning(word) for word in self._labelled()}
            aliases = {w: a for w, a in spelt.items() if a and not question.answer_for(w)}
            given["aliases"] = given.get("aliases", {}) | aliases
        return given

    def _labelled(self) -> Counter[str]:
        table = read_metadata(self.labels) if self.labels else None
        column = table and table.first_of([column_name(self.attribute), "label", "answer"])
        words = (row[column] for row in table.rows) if table and column else ()
        return Counter(word for word in words if word not in (NOBODY, SEVERAL))

    def _answers(self) -> dict[str, Any]:
        if self.answers:
            return {"answers": list(self.answers)}
        if not (values := self._labelled()):
            raise InputError(
                f"Give --answers to label by, or a table with a column '{self.attribute}' as "
                "--metadata or --labels."
            )
        counts, aliases = answers_of(values, self.attribute, {})
        require_one_spelling(f"{self.labels}: the column '{self.attribute}'", counts, {})
        return {"answers": [answer for answer, _ in counts.most_common()], "aliases": aliases}

    def _words(self, question: Question) -> dict[str, str]:
        if isinstance(self.wording, Mapping):
            return {question.meaning(word) or word: text for word, text in self.wording.items()}
        if "{answer}" not in (template := self.wording or WORDING):
            raise InputError("--wording: write it with {answer}, or as ANSWER=WORDS for each.")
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
        return {"features": features} | ({"labels": _whole(self.labels)} if self.labels else {})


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
    choices: Choices = NO_CHOICES,
    tile: str = "auto",
) -> dict[str, Any]:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name) or name.lower() == "real":
        raise InputError("--name: use letters, digits, - and _, and not 'real'.")
    recorded = question_from(metadata, asked.attribute, real, choices) if metadata else None
    asked = asked.of_pictures([real, *generated], recorded)
    question = asked.question(recorded)
    images = {"folder": _whole(real)} | choices.config(real)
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
) -> dict[str, Any]:
    paths = {"reference": reference, "table": table}
    prompts: dict[str, Any] = {name: _whole(path) for name, path in paths.items() if path}
    sets = [path for seeds in models.values() for path in seeds]
    asked = asked.of_pictures(sets + ([reference] if reference and reference.is_dir() else []))
    question = asked.question()
    meaning, known = Question.model_construct(**question).meaning, dict[str, str]()
    for word, prompt in controls:
        if known.setdefault(prompt, answer := meaning(word) or word) != answer:
            raise InputError(f"--control: '{prompt}' is given with two answers.")
    prompts["models"] = {name: list(map(_whole, seeds)) for name, seeds in models.items()}
    own = {
        "prompts": prompts | {"controls": known},
        "questions": {asked.name: question},
        "people": _one_rater(max(map(len, models.values()))),
        "labeller": asked.labeller(),
    }
    values, config = _with_file(own, configfile, asked.name, list(models))
    if reference and reference.is_file():
        read_reference(reference, asked.name, config.questions[asked.name])
    return overlay({"report": {"title": "Does the model exaggerate the reference's skew?"}}, values)


def _with_file(
    own: Mapping[str, Any], configfile: Path | None, question: str, generators: Sequence[str]
) -> tuple[dict[str, Any], Config]:
    given = read_yaml(configfile) if configfile else {}
    taken = {k: part for k, part in given.items() if k in SECTIONS or k not in Config.model_fields}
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
