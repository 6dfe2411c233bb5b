"""From the values in a column to its answers: one for each class, however that is spelt."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Mapping

from imaganation.config.questions import MONTHS, fold
from imaganation.errors import InputError
from imaganation.tables import BLANKS
from imaganation.votes import CANT_TELL, NOBODY, SEVERAL

SYNONYMS = [
    {"f", "fem", "female", "females", "woman", "women", "w", "feminine"},
    {"m", "male", "males", "man", "men", "masculine"},
    {"y", "yes", "true"},
    {"n", "no", "false"},
]
UNSURE = {CANT_TELL, "cannot tell", "unknown", "unsure", "not sure", "unclear", "uncertain", "?"}
NO_LABEL, MAX_ANSWERS = "no label", 20
DITTO = {'"', "''", "〃", "”", "ditto"}
NUMBER = r"-?\d+(?:\.\d+)?"
OTHERS = "*"


def answers_of(
    values: Counter[str], column: str, mapping: Mapping[str, str]
) -> tuple[Counter[str], dict[str, str]]:
    """How often each answer is given, as most often spelt, and the values that stand for one.

    `mapping` gives an answer for a value, for a range such as `0..17`, or for `*`: all others.
    """
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for cell, count in values.items():
        spellings[fold(cell)][cell] = count
    rules = {fold(word): answer for word, answer in mapping.items()}
    targets = {fold(answer): answer for answer in mapping.values()} | dict.fromkeys(
        [CANT_TELL, NOBODY, SEVERAL, NO_LABEL], CANT_TELL
    )
    words = spellings.keys() - BLANKS
    counts: Counter[str] = Counter()
    aliases = {}
    for word, seen in sorted(spellings.items(), key=lambda item: (-item[1].total(), item[0])):
        if word in BLANKS and word not in rules:
            continue
        answer = mapped(word, rules) or targets.get(word) or rules.get(OTHERS)
        answer = answer or _implied(word, words, column) or seen.most_common(1)[0][0]
        answer = targets.get(fold(answer), answer)
        if fold(answer) != word:
            aliases[word] = answer
        if answer != CANT_TELL:
            counts[answer] += seen.total()
    return counts, aliases


def require_one_spelling(where: str, counts: Counter[str], mapping: Mapping[str, str]) -> None:
    """Two spellings of a class would each count as a smaller class."""
    if ditto := [answer for answer in counts if fold(answer) in DITTO]:
        raise InputError(f"{where} has the ditto mark {ditto[0]}. Write out the value it repeats.")
    classes: dict[object, list[str]] = defaultdict(list)
    for answer, _ in counts.most_common():
        classes[_class_of(fold(answer), list(map(fold, counts)))].append(answer)
    meant = set(map(fold, mapping.values()))
    alike = [one for one in classes.values() if len(one) > 1 and not meant >= set(map(fold, one))]
    if alike:
        listed = "; ".join(listing(Counter({word: counts[word] for word in one})) for one in alike)
        rules = [
            f"{word}={max(one, key=len)}"
            for one in alike
            for word in one
            if word != max(one, key=len)
        ]
        raise InputError(
            f"{where} seems to spell one class in several ways: {listed}. Join them with "
            f"{' '.join(f'--map {shlex.quote(rule)}' for rule in rules)}, or map each to itself "
            "to keep them apart."
        )


def listing(counts: Counter[str], most: int = 30) -> str:
    shown = [f"{answer[:40]} ({count:,})" for answer, count in counts.most_common(most)]
    return ", ".join([*shown, *["…"] * (len(counts) > most)])


def mapped(value: str, mapping: Mapping[str, str]) -> str | None:
    """The answer that a rule gives to this value, or to a range that it lies in."""
    word, rules = fold(value), {fold(word): answer for word, answer in mapping.items()}
    if word in rules or not re.fullmatch(NUMBER, word):
        return rules.get(word)
    ranges = ((re.fullmatch(rf"({NUMBER})\.\.({NUMBER})", key), one) for key, one in rules.items())
    return next(
        (one for at, one in ranges if at and float(at[1]) <= float(word) <= float(at[2])), None
    )


def _implied(word: str, words: set[str], column: str) -> str | None:
    """What a data set or a spreadsheet means by a value that would make a poor answer."""
    if words - UNSURE <= {"1", "+1", "-1"} and word not in UNSURE:
        # CelebA's way of saying yes and no would make nonsense of the report's sentences.
        return f"not {column}" if word == "-1" else column
    if word in UNSURE or (word == "u" and words - UNSURE == {"f", "m", "u"}):
        return CANT_TELL
    # Beside a scale of whole numbers, as in Fitzpatrick17k, -1 stands for no grade.
    if word == "-1" and len(words) > 3 and all(map(str.isdecimal, words - {word})):
        return CANT_TELL
    if not any(re.fullmatch(r"\d+-\d+", other) for other in words):
        return None
    # Among ranges, a date is what Excel made of one: `9-Mar` of 3-9, and `Oct-19` of 10-19.
    if date := re.fullmatch(r"\d\d(\d\d)-(\d\d)-(\d\d)", word):
        ends = [date[2], date[1] if date[3] == "01" else date[3]]
    else:
        ends = [str(MONTHS.index(end) + 1) if end in MONTHS else end for end in word.split("-")]
    if "-".join(ends) == word or len(ends) != 2 or not all(map(str.isdecimal, ends)):
        return None
    return "-".join(map(str, sorted(map(int, ends))))


def _class_of(word: str, words: list[str]) -> object:
    """Equal for synonyms, for a word and its initial, and whatever joins a word's parts."""
    if len(word) == 1 and word.isalpha():
        spelt_out = [other for other in words if other.startswith(word) and len(other) > 2]
        if len(spelt_out) == 1 and all(len(other) > 2 or len(other) == 1 for other in words):
            word = spelt_out[0]
    joined = re.sub(r"(?<=[^\W\d])[-_ /]+(?=[^\W\d])", "", word)
    return next((at for at, group in enumerate(SYNONYMS) if word in group), joined)
