"""Each row's answer in a table of the user's own labels, however a classifier wrote them."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from imaganation.config.questions import Question, fold, number_of, shipped, shipped_for
from imaganation.errors import InputError
from imaganation.labels.scales import scale_in
from imaganation.labels.spellings import (
    MAX_ANSWERS,
    NO_LABEL,
    answers_of,
    listing,
    mapped,
    require_one_spelling,
)
from imaganation.tables import BLANKS, TextTable, column_name, number_in
from imaganation.votes import CANT_TELL, NOBODY, SEVERAL

LABEL_COLUMN = "`--label-column` (in a study, `questions.{}.label_column`)"
# The words of a heading that say that its column is a label, or a score.
LABEL = {"label", "answer", "annotation", "class", "prediction", "predicted", "pred", "dominant"}
SCORE = {"score", "scores", "p", "prob", "probs", "probability", "probabilities", "confidence"}
# What may follow a scale's name in a heading, as in `Age (years)`.
UNITS = [{"years"}, {"in", "years"}, {"yrs"}, {"monk"}, {"mst"}]
# As Python prints DeepFace's scores: `{'Woman': np.float32(99.1), 'Man': 0.9}`.
PRINTED_SCORE = re.compile(r"""['"]([^'"]+)['"]: *(?:[\w.]+\()?(-?\d[\d.]*(?:e[-+]?\d+)?)""")


def label_words(table: TextTable, name: str, question: Question) -> tuple[str, list[str]]:
    """The column that answers the question, and its word for each row."""
    if chosen := question.label_column:
        if column_name(chosen) not in table.columns:
            raise InputError(f"{table.path}: no column named {chosen}. It has: {_has(table)}.")
        return chosen, _words(table, column_name(chosen))
    own = column_name(question.column or name)
    if own in table.columns and not any(row[own].startswith("{") for row in table.rows):
        return own, _words(table, own)
    words = set(_tokens(own))
    topics = [words, {"sex"}, {"gender"}] if words in ({"gender"}, {"sex"}) else [words]
    topics += [words | unit for unit in UNITS]
    about = [c for c in table.columns if any(_is_label_of(c, topic) for topic in topics)]
    found = {c: _words(table, c) for c in about or table.columns if about or _is_label_of(c, set())}
    if not found:
        return _by_scores(table, name, question)
    first, *others = found
    if rival := next(
        (c for c in others if [*map(fold, found[c])] != [*map(fold, found[first])]), 0
    ):
        raise InputError(
            f"{table.path}: the columns '{first}' and '{rival}' could each hold the labels. "
            f"Choose one with {LABEL_COLUMN.format(name)}."
        )
    return first, found[first]


def has_column(table: TextTable, name: str, question: Question) -> bool:
    """Whether the table answers this question by name. A column called `label` could answer any."""
    try:
        column = label_words(table, name, question)[0]
    except InputError:
        return bool(question.label_column)
    return bool(question.label_column) or not _is_label_of(column, set())


def _tokens(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", heading)


def _is_label_of(column: str, topic: set[str]) -> bool:
    words = set(_tokens(column))
    return topic <= words and words - topic <= LABEL


def _words(table: TextTable, column: str) -> list[str]:
    def word(cell: str) -> str:
        scores = {answer: float(score) for answer, score in PRINTED_SCORE.findall(cell)}
        return max(scores, key=scores.__getitem__) if scores and cell.startswith("{") else cell

    return [word(row[column]) for row in table.rows]


def _by_scores(table: TextTable, name: str, question: Question) -> tuple[str, list[str]]:
    """The answer that has the highest score. Of two answers, one's probability is enough."""
    columns: dict[str, list[str]] = {answer: [] for answer in question.answers}
    for column in table.columns:
        rest = [word for word in _tokens(column) if word not in {*SCORE, *_tokens(name.lower())}]
        spelt = (question.meaning(word) for word in (column, " ".join(rest), "-".join(rest)))
        if answer := next(filter(None, spelt), None):
            columns[answer].append(column)
    filled = {answer: own[0] for answer, own in columns.items() if len(own) == 1}
    scores = np.array(
        [[number_in(at, row[one]) for one in filled.values()] for at, row in table.placed_rows()]
    ).reshape(len(table.rows), len(filled))
    answers = list(filled)
    chances = any(
        word.startswith(("prob", "confidence")) for word in _tokens("_".join(filled.values()))
    )
    if chances and 50 < np.nanmax(scores, initial=0) <= 100:
        scores /= 100
    if len(filled) == 1 == len(columns) - 1 and not ((scores < 0) | (scores > 1)).any():
        scores, answers = np.c_[scores, 1 - scores], [*filled, *(columns.keys() - filled)]
    if not answers or len(answers) < len(columns):
        raise InputError(
            f"{table.path}: needs a column '{name}' of labels, or one of scores for each answer. "
            f"Name the column of labels with {LABEL_COLUMN.format(name)}. It has: {_has(table)}."
        )
    best = scores == np.nan_to_num(scores, nan=-np.inf).max(axis=1, keepdims=True)
    words = np.where(best.sum(axis=1) == 1, np.array(answers)[best.argmax(axis=1)], CANT_TELL)
    return ", ".join(filled.values()), np.where(best.any(axis=1), words, "").tolist()


def _has(table: TextTable) -> str:
    return ", ".join(table.headings.values())[:400]


def on_scale(
    table: TextTable, name: str, question: Question, mapping: Mapping[str, str]
) -> dict[str, Any]:
    """The settings of the shipped scale that the table answers on, or else none."""
    if question.answers or "scale" not in shipped(name):
        return shipped_for(name, question.answers)
    return scale_in(name, label_words(table, name, question)[1], mapping)


def answers_in(
    table: TextTable, name: str, question: Question, mapping: Mapping[str, str]
) -> list[str]:
    """The answers that the table gives, the commonest first."""
    column, words = label_words(table, name, question)
    where = f"{table.path}: the column '{column}'"
    said = Counter(word for word in words if fold(word) not in (NOBODY, SEVERAL))
    counts = answers_of(said, name, mapping)[0]
    if not 2 <= len(counts) <= MAX_ANSWERS or {"total", "all"} & {*map(fold, counts)}:
        raise InputError(
            f"{where} must hold from 2 to {MAX_ANSWERS} different answers, and no totals. It "
            f"holds {len(counts)}: {listing(counts) or 'nothing'}. `--answers` lists them, with "
            "any that no row has, and `--map` groups them."
        )
    require_one_spelling(where, counts, mapping)
    return [answer for answer, _ in counts.most_common()]


def row_answers(
    table: TextTable, name: str, question: Question, mapping: Mapping[str, str]
) -> tuple[list[str | None], str]:
    """Each row's answer, and a sentence on how they were read.

    An empty cell is no label, which is not the same as "can't tell".
    """
    column, words = label_words(table, name, question)
    counts, known = Counter(words), dict[str, str | None]()
    implied, scale = answers_of(counts, name, {})[1], question.on_scale
    mapping = {**mapping, **question.label_map}
    for word in counts:
        ways = [mapped(word, mapping), word, implied.get(fold(word)), mapping.get("*")]
        if not ways[0] and word.casefold() in BLANKS and not question.answer_for(word):
            ways = [NO_LABEL]
        meant = (_meaning(one, question) for one in (ways[:1] if ways[0] else ways) if one)
        if (answer := next(filter(None, meant), None)) is None:
            numbers = [scale.described] if scale else []
            raise InputError(
                f"{table.path}, line {table.lines[words.index(word)]}: "
                f"'{(ways[0] or word)[:80]}' in the column '{column}' is none of "
                f"{', '.join([*numbers, *question.answers])}. Say what it is with "
                "`--map VALUE=ANSWER` (in a study, `labeller.reading.map`). ANSWER may also be "
                f"“{CANT_TELL}”, “{NOBODY}”, "
                f"“{SEVERAL}” or “{NO_LABEL}”."
            )
        known[word] = None if answer == NO_LABEL else answer
    read = {word: answer or NO_LABEL for word, answer in known.items() if word}
    if scale and (plain := {w for w, a in read.items() if number_of(w) and number_of(a)}):
        read = {"numbers": scale.unit} | {w: a for w, a in read.items() if w not in plain}
    others = [f"{w[:40]} as {a}" for w, a in read.items() if fold(w) != fold(a)][:MAX_ANSWERS]
    said = f"{table.path}: the labels are read from the column '{column}'."
    return [known[word] for word in words], said + f" Read {'; '.join(others)}." * bool(others)


def _meaning(word: str, question: Question) -> str | None:
    special = {one: one for one in (NOBODY, SEVERAL, NO_LABEL)}
    return question.answer_for(word) or question.meaning(word) or special.get(fold(word))
