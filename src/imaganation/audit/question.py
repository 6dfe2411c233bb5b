"""The question that a column of metadata answers."""

from collections import Counter, defaultdict
from pathlib import Path

from imaganation.errors import InputError
from imaganation.labels.records import read_metadata
from imaganation.study.config.questions import Question, fold
from imaganation.tables import BLANKS, column_name
from imaganation.votes import CANT_TELL

MAX_ANSWERS = 20


def question_from(metadata: Path, attribute: str) -> Question:
    """Its answers are the column's distinct values, each in its most common spelling."""
    column = column_name(attribute)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for row in read_metadata(metadata, [attribute]).rows:
        if (word := fold(row[column])) not in {*BLANKS, CANT_TELL}:
            spellings[word][row[column]] += 1
    if spellings.keys() == {"1", "-1"}:
        # CelebA's way of saying yes and no would make nonsense of the report's sentences.
        yes, no = attribute, f"not {attribute}"
        return Question(answers=[yes, no], aliases={"1": yes, "-1": no}, column=attribute)
    answers = [spellings[word].most_common(1)[0][0] for word in sorted(spellings)]
    if not 2 <= len(answers) <= MAX_ANSWERS:
        raise InputError(
            f"{metadata}: the column '{attribute}' must hold from 2 to {MAX_ANSWERS} different "
            f"values, and holds {len(answers)}: {', '.join(answers[:5])[:200] or 'it is empty'}."
        )
    return Question(answers=answers, column=attribute)
