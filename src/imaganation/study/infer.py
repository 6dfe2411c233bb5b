"""Questions from the columns of the user's metadata."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from imaganation.config.questions import Question, fold, shipped_for
from imaganation.config.scales import SCALES
from imaganation.errors import InputError
from imaganation.imageset import read_images, read_index
from imaganation.labels.metadata import FILE_COLUMNS, Matched, match_table, read_metadata
from imaganation.labels.records import origins_in
from imaganation.labels.scales import scale_in
from imaganation.labels.spellings import (
    MAX_ANSWERS,
    UNSURE,
    answers_of,
    listing,
    require_one_spelling,
)
from imaganation.study.choices import NO_CHOICES, Choices
from imaganation.tables import column_name
from imaganation.votes import CANT_TELL

log = logging.getLogger(__name__)
# Only a column with few answers is taken up unasked: which others to model is the user's decision.
FEW_ANSWERS, MAX_QUESTIONS = 3, 4
# These say how a data set is kept, and nothing of its faces.
BOOKKEEPING = re.compile(r"id|.*_id|split|fold|partition|usage|service_test|.*(confidence|score).*")


def question_name(column: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", column).strip("_-")[:64] or "attribute"


def question_from(
    metadata: Path,
    column: str,
    images: Path,
    choices: Choices = NO_CHOICES,
    name: str = "",
    answers: Sequence[str] = (),
) -> Question:
    """The question's `name` and `answers`, if they are given, say whether it has a scale."""
    matched = _matched(metadata, [column], images, choices)
    return Question(**_question(matched, column, choices.mapping, name, answers))


def questions_in(
    metadata: Path, images: Path, attributes: Sequence[str] = (), choices: Choices = NO_CHOICES
) -> tuple[dict[str, dict[str, Any]], list[str]]:
    """A question for each of `attributes`, or else for the columns of few values, and notes."""
    matched = _matched(metadata, attributes, images, choices)
    columns = [c for c in matched.table.columns if c not in (*FILE_COLUMNS, "id", matched.by)]
    chosen = list(map(column_name, attributes)) or _likeliest(matched, columns, choices.mapping)
    questions: dict[str, dict[str, Any]] = {}
    for column in chosen:
        name = question_name(column)
        name += f"_{len(questions) + 1}" * (name in questions)
        found = _question(matched, column, choices.mapping)
        found["answers"] = list(map(fold, found["answers"]))
        if "aliases" in found:
            found["aliases"] = {word: fold(answer) for word, answer in found["aliases"].items()}
        racial = Question.model_construct(**found).asks_race(name)
        questions[name] = found | ({"fit_on": "nothing"} if racial else {})
    notes = [f"Question {name}: {', '.join(q['answers'])}." for name, q in questions.items()]
    if others := [column for column in columns if column not in chosen]:
        notes.append(f"Columns left out, which `questions` can name: {', '.join(others)}.")
    return questions, notes


def _likeliest(matched: Matched, columns: list[str], mapping: Mapping[str, str]) -> list[str]:
    labels = [column for column in columns if not BOOKKEEPING.fullmatch(column)]
    counts = {c: len(answers_of(_values(matched, c), c, mapping)[0]) for c in labels}
    # A gender column is what most studies are about, so it comes first.
    first = [c for c in labels if re.search("gender|sex|male", c) and 1 < counts[c] <= MAX_ANSWERS]
    usable = list(dict.fromkeys([*first, *(c for c in labels if 1 < counts[c] <= FEW_ANSWERS)]))
    if not (usable := usable or [c for c in labels if 1 < counts[c] <= MAX_ANSWERS][:1]):
        raise InputError(
            f"{matched.table.path}: no column besides the file's name has 2 to {MAX_ANSWERS} "
            "values. Name one with `--attribute`, and group its values with `--map`."
        )
    return usable[:MAX_QUESTIONS]


def _question(
    matched: Matched,
    column: str,
    mapping: Mapping[str, str],
    name: str = "",
    given: Sequence[str] = (),
) -> dict[str, Any]:
    """Its answers are the values of the rows that describe an image, the commonest first."""
    where = f"{matched.table.path}: the column '{column}'"
    values = _values(matched, column)
    if scale := (
        shipped_for(name or column, given) if given else scale_in(name or column, values, mapping)
    ):
        log.warning("%s is read as %s.", where, SCALES[scale["scale"]].unit)
        unsure = {w: CANT_TELL for w in values if fold(w) in {*UNSURE, *map(fold, mapping)}}
        return scale | {"aliases": unsure, "column": column}
    counts, aliases = answers_of(values, column, mapping)
    if not 2 <= len(counts) <= MAX_ANSWERS:
        way_on = (
            " Group them with `--map`, such as --map 0..17=young, and set all others aside with "
            '--map "*=can\'t tell".'
        )
        raise InputError(
            f"{where} must hold from 2 to {MAX_ANSWERS} different values, and holds "
            f"{len(counts)}: {listing(counts) or 'it is empty'}.{way_on * (len(counts) > 1)}"
        )
    require_one_spelling(where, counts, mapping)
    read_as = [f"{word} as {answer}" for word, answer in aliases.items()][:MAX_ANSWERS]
    log.warning(
        "%s has %s.%s", where, listing(counts), f" Read {'; '.join(read_as)}." * bool(read_as)
    )
    answers = [answer for answer, _ in counts.most_common()]
    return {"answers": answers, **({"aliases": aliases} if aliases else {}), "column": column}


def _values(matched: Matched, column: str) -> Counter[str]:
    key, rows = column_name(column), matched.table.rows
    return Counter(rows[at][key] for at in dict.fromkeys(at for at, _ in matched.pairs))


def _matched(metadata: Path, columns: Sequence[str], images: Path, choices: Choices) -> Matched:
    """Match the rows before any image is decoded, so that a fault costs no time."""
    table = read_metadata(metadata, columns, choices.settings)
    ids: set[str] = set()
    if any(re.fullmatch(r"[0-9a-f]{16}(-\d+)?", row.get("id", "").lower()) for row in table.rows):
        listed = (entry.id for entry in read_images(images))
        ids = set(listed if images.is_dir() else read_index(images)["id"])
    matched = match_table(
        table, origins_in(images), ids=ids, folder=images, settings=choices.settings
    )
    log.warning("%s", matched)
    return matched
