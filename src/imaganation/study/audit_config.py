"""From the arguments of `audit` and `audit-prompts` to the config of a study."""

import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from imaganation.config.load import overlay, read_yaml
from imaganation.config.messages import validate
from imaganation.config.metadata import MetadataSettings
from imaganation.config.prompts import BLS, BLS_TABLE
from imaganation.config.questions import Question, answered_by
from imaganation.config.root import Config
from imaganation.errors import InputError
from imaganation.labels.metadata import read_metadata
from imaganation.prompts.reference import readings_of
from imaganation.study.asked import UNUSED, Asked, whole
from imaganation.study.choices import NO_CHOICES, Choices
from imaganation.study.infer import question_from
from imaganation.tables import column_name

log = logging.getLogger(__name__)
# What an audit takes from a config file. Its arguments give the rest.
SECTIONS = ("faces", "labeller", "stats", "report")
RATED = 100
NO_COLUMN = (
    "%s has no column for %s. If it has one under another name, give --label-column after that "
    "--attribute."
)


def _one_rater(seeds: int) -> dict[str, Any]:
    """What one person rates, should a verdict be withheld."""
    design = {"real_images": RATED, "images_per_seed": max(RATED // seeds, 20)}
    return {"design": design | {"raters": 1, "real_raters": 1}, "page": {"batches_per_rater": 1000}}


def audit_config(
    real: Path,
    generated: Sequence[Path],
    metadata: Path | None,
    attributes: Sequence[Asked],
    *,
    name: str,
    configfile: Path | None,
    controls: Mapping[str, Path] | None = None,
    tile: str = "auto",
) -> dict[str, Any]:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name) or name.lower() == "real":
        raise InputError("--name: use letters, digits, - and _, and not 'real'.")
    given = attributes[0].choices
    if given.settings.name_pattern and not metadata:
        raise InputError(
            "--name-pattern reads labels from the file names in REAL, so also give the REAL folder "
            "as --metadata."
        )
    settings = given.for_tables(metadata=metadata, labels=attributes[0].labels)
    attributes, questions = _with_labels(attributes, settings["labels"]), {}
    columns = [(not one.labels and one.choices.label_column) or one.attribute for one in attributes]
    listed = _recorded(metadata, columns, settings["metadata"]) if metadata else []
    for at, column in enumerate(columns):
        asked, recorded = attributes[at].with_file(configfile, recorded=column in listed), None
        if metadata and column in listed:
            choices = Choices(settings["metadata"], asked.mapping)
            recorded = question_from(metadata, column, real, choices, asked.name, asked.answers)
        attributes[at] = asked = asked.of_pictures({"real": [real], name: generated}, recorded)
        questions[asked.name] = asked.question(recorded)
        asked.warn_of_unused(questions[asked.name])
    images = {"folder": whole(real)} | (
        Choices(settings["metadata"]).config(real) if metadata else {}
    )
    own: dict[str, Any] = {
        "images": images | ({"metadata": whole(metadata)} if metadata else {}),
        "tile": tile,
        "external": {name: list(map(whole, generated))},
        "questions": questions,
        "people": _one_rater(len(generated)),
        "tone": {"measure": False},
        "labeller": _labeller(attributes, learns=bool(metadata)),
    }
    known: dict[str, dict[str, str]] = defaultdict(dict)
    for word, path in (controls or {}).items():
        question, answer = _control(word, questions)
        known[question][answer] = whole(path)
    if known:
        own["controls"] = [
            {"generator": name, "question": question, "folders": folders}
            for question, folders in known.items()
        ]
    values, config = _with_file(own, configfile, list(questions), [name])
    if not config.is_audit:
        raise InputError("An audit needs `faces.crop: aligned` to give folders one framing.")
    return values


def prompts_config(
    models: Mapping[str, Sequence[Path]],
    attributes: Sequence[Asked],
    *,
    reference: Path | None,
    table: Path | None,
    configfile: Path | None,
    controls: Sequence[tuple[str, str]] = (),
    tile: str = "auto",
    **reading: Any,
) -> dict[str, Any]:
    """`reading` has further keys of `prompts`."""
    paths, labels = {"reference": reference, "table": table}, attributes[0].labels
    prompts: dict[str, Any] = {name: whole(path) for name, path in paths.items() if path}
    prompts |= {"reference": BLS} if reference == BLS_TABLE else {}
    real, shares = (reference, None) if reference and reference.is_dir() else (None, reference)
    if not shares and (reading.get("reference_columns") or reading.get("reference_unit")):
        raise InputError("--reference-column and --reference-unit need a table as --reference.")
    settings = attributes[0].choices.for_tables(labels=labels, table=table, shares=shares)
    prompts |= {key: value for key, value in reading.items() if value}
    prompts |= settings["table"].model_dump(exclude_defaults=True)
    prompts |= {"reference_worksheet": sheet} if (sheet := settings["shares"].worksheet) else {}
    attributes = [
        asked.with_file(configfile).of_pictures({**models, **({"real": [real]} if real else {})})
        for asked in _with_labels(attributes, settings["labels"])
    ]
    questions = {asked.name: asked.question() for asked in attributes}
    for asked in attributes:
        asked.warn_of_unused(questions[asked.name])
    unplaced = not (table or prompts.get("name_pattern"))
    if (
        labels
        and unplaced
        and any(a.gives_prompts(models, prompts.get("prompt_from")) for a in attributes)
    ):
        prompts |= {"table": whole(labels)} | settings["labels"].model_dump(exclude_defaults=True)
    known: dict[str, str] = {}
    for word, prompt in controls:
        answer = "=".join(_control(word, questions)[len(questions) == 1 :])
        if known.setdefault(prompt, answer) != answer:
            raise InputError(f"--control: '{prompt}' is given with two answers.")
    prompts["models"] = {name: list(map(whole, seeds)) for name, seeds in models.items()}
    own = {
        "prompts": prompts | {"controls": known},
        "tile": tile,
        "questions": questions,
        "people": _one_rater(max(map(len, models.values()))),
        "labeller": _labeller(attributes),
    }
    values, config = _with_file(own, configfile, list(questions), list(models))
    if config.prompts:
        readings_of(shares, config.questions, config.prompts)
    return overlay({"report": {"title": "Does the model exaggerate the reference's skew?"}}, values)


def _with_labels(attributes: Sequence[Asked], settings: MetadataSettings) -> list[Asked]:
    """Each with the way to read the table of labels, or without the table if it is not in it."""
    names = [asked.name.lower() for asked in attributes]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"--attribute {twice[0]} is given twice.")
    if len(attributes) == 1:
        return [replace(one, reading=one.choices.reading(settings)) for one in attributes]
    # Each attribute has its own --map, which goes with its question.
    read = [replace(one, reading=NO_CHOICES.reading(settings)) for one in attributes]
    kept = [
        one if not one.labels or one.is_in_labels() else replace(one, labels=None) for one in read
    ]
    if attributes[0].labels and not any(one.labels for one in kept):
        raise InputError(
            f"{attributes[0].labels}: no column is named for any of {', '.join(names)}. Give "
            "--label-column after the --attribute that it answers."
        )
    for one in (one for one in kept if attributes[0].labels and not one.labels):
        log.warning(NO_COLUMN, attributes[0].labels, one.attribute)
    return kept


def _recorded(metadata: Path, columns: Sequence[str], settings: MetadataSettings) -> Sequence[str]:
    """The columns that the metadata has. If it has none, reading the first will say so."""
    if len(columns) == 1:
        return columns
    headings = read_metadata(metadata, [], settings).columns
    if listed := [column for column in columns if column_name(column) in headings]:
        for column in (column for column in columns if column not in listed):
            log.warning(NO_COLUMN, metadata, column)
    return listed or columns


def _labeller(attributes: Sequence[Asked], *, learns: bool = False) -> dict[str, Any]:
    """The attributes share one model, and one table of labels if any of them has it."""
    labelled = max(attributes, key=lambda one: bool(one.labels))
    return labelled.labeller(learns=learns or any(one.needs_model for one in attributes))


def _control(word: str, questions: Mapping[str, Mapping[str, Any]]) -> tuple[str, str]:
    """The question and the answer that `--control` names."""
    asked = {name: Question.model_construct(**one) for name, one in questions.items()}
    meant = answered_by(word, asked)
    if len(meant) == 1 or (not meant and len(asked) == 1):
        return meant[0] if meant else (next(iter(asked)), word)
    ways = meant or [(name, answer) for name, one in asked.items() for answer in one.answers]
    raise InputError(f"--control {word}: write one of {', '.join(map('='.join, ways))}.")


def _with_file(
    own: Mapping[str, Any],
    configfile: Path | None,
    questions: Sequence[str],
    generators: Sequence[str],
) -> tuple[dict[str, Any], Config]:
    given = read_yaml(configfile) if configfile else {}
    taken = {k: part for k, part in given.items() if k in SECTIONS or k not in Config.model_fields}
    unused = [key for key in given if key not in (*taken, "questions")]
    unused += ["faces"] * ("faces" in given and "prompts" in own)
    if isinstance(asks := given.get("questions"), dict):
        unused += [f"questions.{name}" for name in asks if name not in questions]
    if unused:
        log.warning(UNUSED, configfile, ", ".join(unused))
    values = overlay(taken, own)
    if isinstance(stats := values.get("stats"), dict) and isinstance(stats.get("primary"), list):
        stats["primary"] = _own_primaries(stats["primary"], questions, generators)
    config = validate(values, str(configfile or "The audit's options"))
    if folder := config.labeller.features.folder:
        values["labeller"]["features"]["folder"] = whole(Path(folder))
    if labels := config.labeller.labels:
        values["labeller"]["labels"] = whole(Path(labels))
    return values, config


def _own_primaries(
    declared: list[Any], questions: Sequence[str], generators: Sequence[str]
) -> list[Any]:
    """A study's config also declares comparisons that this audit does not make."""
    kept, asked = [], {name.lower(): name for name in questions}
    for one in declared:
        if not (isinstance(one, dict) and "question" in one):
            kept.append(one)
        elif not (question := asked.get(str(one["question"]).lower())):
            log.warning("stats.primary: this audit does not ask '%s'.", one["question"])
        elif one.get("generator") not in (None, *generators):
            log.warning("stats.primary: this audit has no generator '%s'.", one["generator"])
        else:
            kept.append(one | {"question": question})
    return kept
