"""Answers as they were cast, and the screening that turns them into votes."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from imaganation.votes import CANT_TELL

PIXEL_HASH = re.compile(r"(?:^|[/\\=]|%2f)([0-9a-f]{64})(?:\.\w+)?(?:[?#].*)?$", re.IGNORECASE)
# A rater's name that may be a program's. A person may be called Dino or Vit too.
MODEL = re.compile(
    r"classif|predict|zero.?shot|resnet|siglip|deepface|fairface|insightface|rekognition|llava|"
    r"^((model|machine|auto|bot|cnn|clip|vit|dino|gpt|llm|vlm)(\W?[a-z]?\d+[a-z]?)*[\W_]*)+$"
)
BY_PEOPLE, BY_PROGRAM = "people", "program"
# Why an answer is no vote. Readers add reasons of their own, with any detail after a colon.
BLANK, CHECK, REPEAT = "left blank", "gold check", "repeated or corrected"
REJECTED, UNFINISHED, FAILED = "rejected", "unfinished", "rater failed gold"
UNREAD, PROGRAM = "field not read", "perhaps a program's"


class Ballot(NamedTuple):
    """One rater's answer about one image. An empty `answer` was left blank."""

    where: str
    rater: str
    image: str
    answer: str
    question: str = ""
    # The name of the form's field.
    field: str = ""
    # What that name says about the question, as `hair` in `hair12`.
    topic: str = ""
    # The right answer, if this is a gold check.
    gold: str = ""
    # A gold image is picked by hand, so it gets no label unless it was also drawn at random.
    counts: bool = True
    # Of one rater's answers about one image, the latest stands.
    edited: str = ""
    # What a rejection applies to, in whichever file it is recorded.
    assignment: str = ""
    rejected: bool = False
    finished: bool = True
    # The id of the batch, or of the question's wording, where the file says what was asked.
    asked: str = ""
    # Stands for this very answer, where the platform's name for the rater may change.
    mark: str = ""
    file: str = ""
    # Why it is no vote, and how many answers it stands for if so. Empty while it may be one.
    left_out: str = ""
    many: int = 1
    # Whether people or a program gave it, if the page, its file or the user says so.
    by: str = ""
    # Its file has a program's scores.
    scored: bool = False

    @property
    def simulated(self) -> bool:
        """Simulated raters say so in their ids, so they stay marked wherever their file is put."""
        return self.rater.startswith("simulated-")

    @property
    def in_doubt(self) -> bool:
        """It looks like a program's, and nobody has said whether it is."""
        return not self.by and (self.scored or bool(MODEL.search(self.rater)))


@dataclass
class Screened:
    """Each valid rater's answers by (question, image), and what was set aside."""

    answers: dict[str, dict[tuple[str, str], str]]
    failed_gold: int
    unchecked: int
    unfinished: int
    rejected: int
    ballots: list[Ballot]
    """All that were screened. Those that are not `left_out` are the votes, one for one."""


def left_out(where: object, reason: str, many: int = 1) -> list[Ballot]:
    """Answers that belong to no image or rater, so that they are still accounted for."""
    return [Ballot(str(where), "", "", "", left_out=reason, many=many)] if many else []


def image_name(reference: str) -> str:
    """The pixel hash, if the file or URL is named after one, as exported pictures are."""
    found = PIXEL_HASH.search(reference)
    return found[1].lower() if found else unicodedata.normalize("NFKC", reference)


def passes(right: int, checks: int, min_gold: float) -> bool:
    return not checks or right / checks >= min_gold


def screen(ballots: Iterable[Ballot], min_gold: float) -> Screened:
    """Drop rejected and unfinished work and raters who fail gold; count each answer once.

    Of a rater's different answers about one image the latest stands, or else the commonest.
    """
    ballots = list(ballots)
    rejected = {ballot.assignment for ballot in ballots if ballot.rejected}
    result = Screened({}, 0, 0, 0, len(rejected), [])
    by_rater: dict[str, list[Ballot]] = defaultdict(list)
    for ballot in ballots:
        if ballot.left_out:
            result.ballots.append(ballot)
        elif ballot.assignment in rejected or not ballot.finished:
            reason = REJECTED if ballot.finished else UNFINISHED
            result.ballots.append(ballot._replace(left_out=reason))
        else:
            by_rater[ballot.rater].append(ballot)
    unfinished = {ballot.rater for ballot in result.ballots if ballot.left_out == UNFINISHED}
    result.unfinished = len(unfinished - set(by_rater))
    for rater, cast in by_rater.items():
        latest: dict[tuple[str, str], str] = {}
        for ballot in cast:
            key = ballot.question, ballot.image
            latest[key] = max(ballot.edited, latest.get(key, ""))
        standing = [b for b in cast if b.edited == latest[b.question, b.image]]
        right, checks = gold_score(standing)
        if not passes(right, checks, min_gold):
            result.failed_gold += 1
            result.ballots += [ballot._replace(left_out=FAILED) for ballot in cast]
            continue
        if answers := _one_each(b for b in standing if b.answer and b.counts):
            result.answers[rater] = answers
            result.unchecked += not checks
        result.ballots += _marked(cast, answers, latest)
    return result


def gold_score(cast: Collection[Ballot]) -> tuple[int, int]:
    """How many of one rater's gold checks are right, and how many there are."""
    checks = {(b.assignment, b.question, b.image) for b in cast if b.gold}
    wrong = {(b.assignment, b.question, b.image) for b in cast if b.gold not in ("", b.answer)}
    return len(checks) - len(wrong), len(checks)


def _marked(
    cast: Iterable[Ballot], votes: Iterable[tuple[str, str]], latest: Mapping[tuple[str, str], str]
) -> Iterator[Ballot]:
    """One ballot for each of a rater's votes, and a reason on every other."""
    waiting = set(votes)
    for ballot in cast:
        key = ballot.question, ballot.image
        if not ballot.counts or not ballot.answer:
            yield ballot._replace(left_out=BLANK if ballot.counts else CHECK)
        elif key in waiting and ballot.edited == latest[key]:
            waiting.remove(key)
            yield ballot
        else:
            yield ballot._replace(left_out=REPEAT)


def _one_each(cast: Iterable[Ballot]) -> dict[tuple[str, str], str]:
    distinct = {(b.question, b.image, b.answer, b.assignment) for b in cast}
    answers: dict[tuple[str, str], str] = {}
    most: dict[tuple[str, str], int] = {}
    for (question, image, answer), count in Counter(key[:3] for key in distinct).most_common():
        key = question, image
        if most.setdefault(key, count) == count:
            answers[key] = CANT_TELL if key in answers else answer
    return answers


def accounts(files: Iterable[Path], screened: Iterable[Ballot]) -> list[str]:
    """A line for each file, which says what became of every answer in it."""
    fates: dict[str, Counter[str]] = {str(file): Counter() for file in files}
    for ballot in screened:
        fates[ballot.file][ballot.left_out] += ballot.many
    lines = []
    for file, fate in fates.items():
        line = f"{file}: {fate['']:,} of {fate.total():,} answers are votes."
        reasons = "; ".join(f"{n:,} ({why})" for why, n in sorted(fate.items()) if why)
        lines.append(f"{line} Left out: {reasons}." if reasons else line)
    return lines


def pseudonymous(screened: Screened, source: str) -> list[tuple[str, str, str, str, str]]:
    """Rows of a votes table. Raters are numbered in the order of their answers, not their ids."""
    papers = sorted(sorted(answers.items()) for answers in screened.answers.values())
    return [
        (image, question, source, f"rater-{number}", answer)
        for number, paper in enumerate(papers, 1)
        for (question, image), answer in paper
    ]
