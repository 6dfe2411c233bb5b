"""Tie each ballot to a study's own questions, answers and pixels."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from imaganation.config.questions import Question
from imaganation.errors import InputError
from imaganation.labels.people.archive import picture_hash
from imaganation.labels.people.ballots import PIXEL_HASH, PROGRAM, UNREAD, Ballot
from imaganation.labels.people.design import Design
from imaganation.labels.people.folder import STAND_IN
from imaganation.labels.people.ties import Ties
from imaganation.labels.records import unknown_answer
from imaganation.names import Names
from imaganation.tables import BLANKS, column_name

log = logging.getLogger(__name__)
RETIRED, REWORDED = "question no longer asked", "question reworded"


class Resolver:
    """Knows the designs (a later one overrules an earlier) and the user's own rated pictures."""

    def __init__(
        self,
        questions: Mapping[str, Question],
        handed_out: Sequence[Design],
        current: Design,
        pictures: Sequence[Path] = (),
        members: Sequence[tuple[str, str]] = (),
        ties: Ties | None = None,
    ) -> None:
        """`members` has the pixel hash and the path of each image of the study's sets."""
        designs, self.ties = [*handed_out, current], ties or Ties([], {})
        self.reworded: Counter[str] = Counter()
        """By question, the answers that were set aside because it is worded otherwise now."""
        # Whether votes still count: by batch, by wording, and by image for files that name neither.
        self._stands: dict[tuple[str, str], bool] = {}
        for design in handed_out:
            for batch in (batch for batch in design.batches if batch.question in questions):
                name, asked = batch.question, design.questions[batch.question]
                stands = questions[name].accepts_votes_for(name, asked)
                for mark in batch.id, asked.wording(name), *batch.images:
                    self._stands[name, mark] = stands and self._stands.get((name, mark), True)
        self._stands |= {(name, q.wording(name)): True for name, q in questions.items()}
        self._questions = questions
        texts = Counter(column_name(q.as_asked(name)) for name, q in questions.items())
        self._names = {
            **{t: n for n, q in questions.items() if texts[t := column_name(q.as_asked(n))] == 1},
            **{column_name(name): name for name in questions},
        }
        self._retired = {column_name(n) for design in designs for n in design.questions}
        self._answer_for = cache(lambda name, word: questions[name].answer_for(word))
        batches = [batch for design in designs for batch in design.batches]
        self._gold = {(b.question, image): a for b in batches for image, a in b.gold.items()}
        self._drawn = {(batch.question, image) for batch in batches for image in batch.images}
        self._known = {image for _, image in [*self._gold, *self._drawn]}
        self._checks = {image for _, image in self._gold} - {image for _, image in self._drawn}
        named = [(picture_hash(file), file.name.removesuffix(STAND_IN)) for file in pictures]
        self._known.update(image for image, _ in named)
        self._pictures, self._rated_by_name = Names(named), bool(named)
        self.held = {image for image, _ in members}
        self._known |= self.held
        self._members = cache(lambda: Names(members))

    def resolve(self, ballots: Sequence[Ballot]) -> list[Ballot]:
        """One file's ballots. Those to what the study does not ask in those words are left out."""
        ballots = [b._replace(left_out=b.left_out or PROGRAM) if b.in_doubt else b for b in ballots]
        resolved, strangers = [ballot for ballot in ballots if ballot.left_out], []
        ballots = [ballot for ballot in ballots if not ballot.left_out]
        unnamed = [ballot for ballot in ballots if not ballot.question]
        implied = self._implied_question(unnamed) if unnamed else ""
        names = {
            word: self._names.get(column_name(word or implied))
            for word in {ballot.question for ballot in ballots}
        }
        for ballot in ballots:
            if (name := names[ballot.question]) is None:
                if column_name(ballot.question) in self._retired:
                    resolved.append(ballot._replace(left_out=RETIRED))
                elif ballot.question == ballot.topic and any(names.values()):
                    resolved.append(ballot._replace(left_out=f"{UNREAD}: {ballot.topic[:80]}"))
                else:
                    raise InputError(
                        f"{ballot.where}: the study has no question '{ballot.question[:80]}'. "
                        f"It asks: {', '.join(self._questions)}."
                        + " Choose a field with `imaganation import-votes FILE --column answer=…`."
                        * (ballot.question == ballot.topic)
                    )
                continue
            image = self._pixels(ballot)
            if not self._stands.get((name, ballot.asked), self._stands.get((name, image), True)):
                self.reworded[name] += 1
                resolved.append(ballot._replace(left_out=REWORDED))
                continue
            if image not in self._known and not ballot.gold:
                strangers.append(ballot.where)
            gold = ballot.gold or self._gold.get((name, image), "")
            counts = (name, image) in self._drawn or not (gold or image in self._checks)
            ballot = ballot._replace(
                question=name,
                image=image,
                answer=self._answer(ballot, name, ballot.answer),
                gold=self._answer(ballot, name, gold),
                counts=ballot.counts and counts,
            )
            resolved.append(ballot)
        if strangers:
            log.warning(
                "%s: no picture chosen for rating has this pixel hash. This vote and %d like it "
                "count only if one of the study's sets has a picture with exactly those pixels.",
                strangers[0],
                len(strangers) - 1,
            )
        return resolved

    def _answer(self, ballot: Ballot, name: str, word: str) -> str:
        answer = self._answer_for(name, word)
        # Rejected and unfinished work is never counted, so it may hold anything.
        counted = ballot.finished and not ballot.rejected
        if answer is None and counted and word.casefold() not in BLANKS:
            raise unknown_answer(ballot.where, word, name, self._questions[name])
        return answer or ""

    def _pixels(self, ballot: Ballot) -> str:
        # Label Studio serves a local file as `?d=PATH`.
        name = ballot.image.rpartition("?d=")[2].partition("?")[0]
        found = self._pictures.find(name)[1] if self._rated_by_name else set()
        if len(found) > 1:
            raise InputError(f"{ballot.where}: several pictures among the votes are named {name}.")
        if not found and PIXEL_HASH.match(ballot.image):
            return ballot.image
        # Wherever `votes/` lies, the last folder and the name tell one table from another.
        table = "/".join(Path(ballot.file).parts[-2:]).removeprefix("votes/")
        if tied := self.ties.picture(table, name):
            return tied
        # A photograph that was rated stands for its crop.
        if not found & self.held and (own := self._members().find(name)[1]):
            if len(own) > 1:
                raise InputError(
                    f"{ballot.where}: several of the study's images are named {name}. Put the name "
                    "of its folder before it."
                )
            self.ties.add(table, name, *(found := own))
        if found:
            return next(iter(found))
        if re.match(r"[0-9a-f]{8}-", name) and self._pictures.find(name[9:])[1]:
            raise InputError(
                f"{ballot.where}: two uploads are named {name[9:]}. Put each in votes/images/ "
                f"under Label Studio's name for it, such as {name}."
            )
        raise InputError(
            f"{ballot.where}: unknown image '{ballot.image[:200]}'. Name it by its pixel hash, as "
            "`imaganation tasks` does, or by its file as your own folder does, or put the "
            f"picture that was rated in votes/images/. The file is {Path(ballot.file).resolve()}."
        )

    def _implied_question(self, ballots: Sequence[Ballot]) -> str:
        """The question that the form's field is named for, or that the answers fit best."""
        fields = {column_name(topic) for topic in {ballot.topic for ballot in ballots}}
        if len(fields) == 1 and fields <= self._names.keys():
            return self._names[fields.pop()]
        words = {ballot.answer for ballot in ballots}
        fit = {n: sum(bool(self._answer_for(n, word)) for word in words) for n in self._questions}
        best = [name for name in fit if fit[name] == max(fit.values())]
        if len(best) == 1 or (best and not any(fit.values())):
            return best[0]
        raise InputError(
            f"{ballots[0].where}: cannot tell which question this file answers "
            f"({', '.join(best) or 'the study has none'}). Add a column `question`, or "
            "`Input.question` to a results file."
        )
