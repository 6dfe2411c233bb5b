"""Who has rated what so far, by every file in `votes/`, read as the merge reads them."""

import logging
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

from imaganation.config.people import PeopleSettings
from imaganation.config.questions import Question
from imaganation.errors import InputError
from imaganation.labels.people.archive import archived_designs
from imaganation.labels.people.ballots import Screened, passes, screen
from imaganation.labels.people.collect import resolver_for
from imaganation.labels.people.decisions import Decisions, decision_files
from imaganation.labels.people.design import PICTURES, read_design
from imaganation.labels.people.folder import DATABASE, holds_answers, is_database, vote_files
from imaganation.labels.people.following import by_source, moved
from imaganation.labels.people.formats import read_ballots
from imaganation.labels.people.page import database
from imaganation.labels.people.page.database import ERASED, Turn
from imaganation.labels.people.pictures import spare_cards
from imaganation.votes import SIMULATED

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reading:
    """What the files held at one time."""

    files: list[Path]
    unreadable: list[str]
    screened: Screened
    valid: frozenset[str]
    elsewhere: list[Turn]
    """The turns in every database but the one that the page writes to."""
    voters: Callable[[str], set[frozenset[str]]]
    """For a batch, each different set of valid raters that one of its images has."""


class Census:
    """Of the design in the folder `rating`. It changes no file."""

    def __init__(
        self,
        rating: Path,
        votes: Path,
        settings: PeopleSettings,
        questions: Mapping[str, Question] | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        design = self.design = read_design(rating)
        self.votes, self.settings, self.clock = votes, settings, clock
        self.questions = questions or design.questions
        self.reworded = [
            name
            for name, asked in design.questions.items()
            if name not in self.questions or not self.questions[name].accepts_votes_for(name, asked)
        ]
        """The design's questions whose votes would be set aside."""
        self.current = {batch.id: batch for batch in design.batches}
        archived = archived_designs(votes)
        earlier = [one for one, _ in archived]
        shown = [pictures for _, pictures in archived if pictures.exists()]
        self._now = by_source(shown, [rating / PICTURES]) if (rating / PICTURES).exists() else {}
        self.batches = {batch.id: batch for one in earlier for batch in one.batches} | self.current
        every = [*earlier, design]
        self.spare_cards = {
            str(card.sha256): card
            for one in every
            for name, question in one.questions.items()
            for card in spare_cards(name, question)
        }
        self.cards = {image: card.meta["words"] for image, card in self.spare_cards.items()}
        self.cards |= {card: words for one in every for card, words in one.cards.items()}
        self._last: tuple[object, Reading] | None = None

    def decisions(self) -> Decisions:
        return Decisions(decision_files(self.votes))

    def live_turns(self) -> list[Turn]:
        file = self.votes / DATABASE
        return database.read_turns(file) if file.exists() else []

    def is_active(self, turn: Turn) -> bool:
        idle = (self.clock() - turn.seen) / 60
        return turn.finished is None and idle < self.settings.page.abandon_minutes

    def read(self) -> Reading:
        """A file that cannot be read is passed over, so that it stops nobody from rating."""
        files, unreadable = vote_files(self.votes), list[str]()
        while True:
            try:
                resolver = resolver_for(files, self.design, self.questions)
                each = [resolver.resolve(found) for found in read_ballots(files, self.questions)]
                break
            except InputError as error:
                named = [f for f in files if re.match(f"{re.escape(str(f))}[,:]", str(error))]
                if not named or named == [self.votes / DATABASE]:
                    raise
                files.remove(named[0])
                unreadable.append(str(error))
        screened = screen(moved(chain(*each), self._now), self.settings.merge.min_gold)
        valid = frozenset(screened.answers)
        # Simulated raters are listed, and stand in for nobody.
        for number, ballot in enumerate(screened.ballots):
            if ballot.simulated and not ballot.left_out:
                screened.ballots[number] = ballot._replace(left_out=SIMULATED)
                screened.answers.pop(ballot.rater, None)
        by_image: dict[tuple[str, str], set[str]] = defaultdict(set)
        for rater, answers in screened.answers.items():
            for key in answers:
                by_image[key].add(rater)

        @cache
        def voters(id: str) -> set[frozenset[str]]:
            batch = self.batches[id]
            return {frozenset(by_image[batch.question, image]) for image in batch.images}

        files = list(filter(holds_answers, files))
        others = [file for file in files if file != self.votes / DATABASE and is_database(file)]
        elsewhere = [turn for file in others for turn in database.read_turns(file)]
        return Reading(files, unreadable, screened, valid, elsewhere, voters)

    def occupancy(self, live: Sequence[Turn], reading: Reading | None = None) -> "Occupancy":
        """The slots as they stand, given the turns in the page's own database."""
        return Occupancy(self, reading or self._recent(live), live)

    def _recent(self, live: Iterable[Turn]) -> Reading:
        """Reading is slow, and the turns say all that the page itself has added since."""
        own = self.votes / DATABASE
        files = [(file, file.stat()) for file in vote_files(self.votes) if file != own]
        state = (
            [(file, stat.st_mtime_ns, stat.st_size) for file, stat in files],
            own.exists() and own.stat().st_ino,
            sum(turn.finished is not None for turn in live if turn.batch not in self.current),
        )
        if self._last is None or self._last[0] != state:
            self._last = state, self.read()
            for problem in self._last[1].unreadable:
                log.warning(
                    "A file of votes cannot be read, so its votes do not count toward the raters "
                    "needed: %s",
                    problem,
                )
        return self._last[1]


class Occupancy:
    def __init__(self, census: Census, reading: Reading, live: Sequence[Turn]) -> None:
        self._census, self._reading = census, reading
        # Copies of a database hold the same turn, at different stages.
        stages = sorted([*reading.elsewhere, *live], key=lambda t: (t.finished is not None, t.seen))
        self.turns = list({(turn.rater, turn.batch): turn for turn in stages}.values())
        checks, right = Counter[str](), Counter[str]()
        for turn in self.turns:
            checks[turn.rater] += turn.checks
            right[turn.rater] += turn.correct
        decisions, least = census.decisions(), census.settings.merge.min_gold
        self.out = {
            rater
            for rater in checks
            if rater.startswith(ERASED)
            or decisions.against(rater)
            or not passes(right[rater], checks[rater], least)
        }
        self._seated: dict[str, set[str]] = defaultdict(set)
        for turn in self.turns:
            if turn.finished is not None or census.is_active(turn):
                self._seated[turn.batch].add(turn.rater)

    def taken(self, id: str, without: str = "") -> int:
        """The raters that every image of this batch has, or will have when those at work finish."""
        out = self.out | {without}
        return min(len((one | self._seated[id]) - out) for one in self._reading.voters(id))

    def has_rated(self, rater: str, id: str) -> bool:
        return all(rater in one for one in self._reading.voters(id))

    def is_displaced(self, turn: Turn) -> bool:
        """Whether others have taken the slot that this rater left idle."""
        batch = self._census.batches.get(turn.batch)
        if turn.finished is not None or self._census.is_active(turn) or batch is None:
            return False
        return self.taken(turn.batch, without=turn.rater) >= batch.raters
