"""Who rates what: admits raters, hands out the design's slots and records answers."""

import hashlib
import secrets
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from imaganation.config.people import PeopleSettings
from imaganation.config.questions import Question
from imaganation.files import digest, make_writable
from imaganation.imageset import decode, read_images
from imaganation.labels.people.archive import archive_design, archived_designs, read_forgotten
from imaganation.labels.people.ballots import passes
from imaganation.labels.people.census import Census, Occupancy
from imaganation.labels.people.decisions import decision_files, erase_withdrawn
from imaganation.labels.people.design import Batch, read_pictures
from imaganation.labels.people.folder import DATABASE
from imaganation.labels.people.page import database
from imaganation.labels.people.page.database import ERASED, Turn
from imaganation.labels.people.pictures import CARD_SIZE, blinded_png


@dataclass(frozen=True)
class Item:
    position: int
    image: str
    answer: str | None


@dataclass(frozen=True)
class Seat:
    """A rater's latest batch, less any picture that has since been forgotten."""

    turn: Turn
    name: str
    question: Question
    items: list[Item]
    displaced: bool
    """It was left idle, and others have filled the batch since."""
    closed: bool
    """The rater was dropped, or withdrew."""
    failed: bool
    """They missed too many attention checks for their votes to count."""

    @property
    def id(self) -> int:
        return self.turn.seat

    @property
    def finished(self) -> bool:
        return self.turn.finished is not None

    @property
    def is_open(self) -> bool:
        return not (self.finished or self.displaced or self.closed)

    @property
    def answered(self) -> int:
        """How many items come before the first without an answer."""
        return next((n for n, item in enumerate(self.items) if not item.answer), len(self.items))


class RaterSlots:
    def __init__(
        self,
        rating: Path,
        votes: Path,
        settings: PeopleSettings,
        clock: Callable[[], float] = time.time,
        questions: Mapping[str, Question] | None = None,
        made_by: Collection[str] = (),
    ) -> None:
        self.settings = settings
        self.design = archive_design(rating, votes, made_by)
        self._votes, self._file, self._clock = votes, votes / DATABASE, clock
        self._lock = threading.Lock()
        make_writable(self._file)
        erase_withdrawn(votes, decision_files(votes))
        self.census = Census(rating, votes, settings, questions, clock)
        self.census.occupancy(self.census.live_turns())
        # Earlier designs are loaded too, so that a rater can finish across a restart.
        self._questions: dict[str, Question] = {}
        """By batch."""
        self._pictures: dict[str, tuple[bytes, int]] = {}
        for design, file in sorted(archived_designs(votes), key=lambda d: d[0] == self.design):
            panel = [batch for batch in design.batches if batch.sets]
            self._questions |= {b.id: design.questions[b.question] for b in panel}
            shown = read_pictures(rating) if design == self.design else read_images(file)
            self._pictures |= {entry.id: (entry.data, design.size) for entry in shown if entry.data}
        self._pictures |= {
            image: (card.data, CARD_SIZE) for image, card in self.census.spare_cards.items()
        }
        self.picture = lru_cache(maxsize=512)(self._picture)

    def _picture(self, image: str) -> bytes:
        data, size = self._pictures[image]
        return blinded_png(decode(data), CARD_SIZE if image in self.census.cards else size)

    def _turns(self) -> list[Turn]:
        with self._lock:
            return self.census.live_turns()

    def returning(self, rater: str) -> Turn | None:
        return _latest(self._turns(), rater)

    def is_known(self, rater: str) -> bool:
        """Whether this id has had its turn, by any database or decision."""
        turns = self.census.occupancy(live := self._turns()).turns
        finished = any(t.rater == rater.casefold() and t.finished is not None for t in turns)
        return bool(finished or _latest(live, rater) or self.census.decisions().against(rater))

    def has_room(self, rater: str = "") -> bool:
        """Whether there is a slot for a newcomer, or a batch for this rater."""
        return self._free_batch(self._turns(), rater) is not None

    def admit(self, rater: str, session: str | None, token: str | None = None) -> str | None:
        """Seat a newcomer and return their token; None if the id is taken or no slot is free."""
        with database.writing(self._file, self._lock) as db:
            live = database.turns(db)
            if _latest(live, rater) or not (batch := self._free_batch(live, rater)):
                return None
            token = token or secrets.token_urlsafe(16)
            consent = hashlib.sha256(self.settings.page.consent.encode()).hexdigest()
            db.execute("INSERT INTO raters VALUES (?, ?, ?, ?)", [rater, token, session, consent])
            self._sit(db, rater, batch)
            return token

    def another(self, seat: Seat) -> None:
        with database.writing(self._file, self._lock) as db:
            live = database.turns(db)
            if seat.turn in live and (batch := self._free_batch(live, seat.turn.name)):
                self._sit(db, seat.turn.name, batch)

    def seat(self, token: str) -> Seat | None:
        if not self._file.exists():
            return None
        with self._lock, database.connect(self._file) as db:
            if not (own := database.turns(db, token)) or own[-1].batch not in self._questions:
                return None
            turn = own[-1]
            query = "SELECT position, image, answer FROM items WHERE seat = ? ORDER BY position"
            items = [Item(*row) for row in db.execute(query, [turn.seat])]
            displaced = self._is_displaced(db, turn)
        forgotten = read_forgotten(self._votes)
        items = [i for i in items if i.image in self._pictures and i.image not in forgotten]
        closed = turn.name.startswith(ERASED) or bool(self.census.decisions().against(turn.name))
        name = self.census.batches[turn.batch].question
        right, checks = sum(t.correct for t in own), sum(t.checks for t in own)
        failed = not passes(right, checks, self.settings.merge.min_gold)
        return Seat(turn, name, self._questions[turn.batch], items, displaced, closed, failed)

    def answer(self, seat: Seat, item: Item, answer: str) -> None:
        with database.writing(self._file, self._lock) as db:
            if self._keep(db, seat):
                query = "UPDATE items SET answer = ? WHERE seat = ? AND position = ?"
                db.execute(query, [answer, seat.id, item.position])
                self._allow_a_slip(db, seat)

    def _allow_a_slip(self, db: sqlite3.Connection, seat: Seat) -> None:
        """After one missed check, the batch ends with cards that can make up for it."""
        checks, missed, last, left = db.execute(
            """SELECT total(gold != ''), total(gold != '' AND answer != gold), max(position),
                      total(answer IS NULL AND seat = ?)
               FROM items JOIN seats ON seats.id = seat
               WHERE rater = ? AND (seat = ? OR finished IS NOT NULL)""",
            [seat.id, seat.turn.name, seat.id],
        ).fetchone()
        if left or missed != 1:
            return
        wording = seat.question.wording(seat.name)
        spare = [c for c in self.census.spare_cards.values() if c.meta["wording"] == wording]
        least = self.settings.merge.min_gold
        counts = (n for n in range(len(spare) + 1) if passes(checks + n - 1, checks + n, least))
        for number, card in enumerate(spare[: next(counts, 0)], 1):
            row = [seat.id, last + number, card.sha256, card.meta["answer"]]
            db.execute("INSERT INTO items VALUES (?, ?, ?, ?, 0, NULL)", row)

    def finish(self, seat: Seat) -> None:
        with database.writing(self._file, self._lock) as db:
            if self._keep(db, seat):
                db.execute(
                    """UPDATE seats SET finished = seen, (checks, correct) = (
                           SELECT count(answer), total(answer = gold) FROM items
                           WHERE seat = seats.id AND gold != '')
                       WHERE id = ?""",
                    [seat.id],
                )

    def _keep(self, db: sqlite3.Connection, seat: Seat) -> bool:
        """Renew the rater's hold on their slot, unless it has gone since the page was shown."""
        own = database.turns(db, seat.turn.token)
        if not own or own[-1].seat != seat.id or self._is_displaced(db, own[-1]):
            return False
        query = "UPDATE seats SET seen = ? WHERE id = ? AND finished IS NULL"
        return bool(db.execute(query, [self._clock(), seat.id]).rowcount)

    def _is_displaced(self, db: sqlite3.Connection, turn: Turn) -> bool:
        # Work that is done is kept and paid for, however late it is handed in.
        query = "SELECT 1 FROM items WHERE seat = ? AND answer IS NULL"
        done = turn.finished is not None or not db.execute(query, [turn.seat]).fetchone()
        if done or self.census.is_active(turn):
            return False
        return self.census.occupancy(database.turns(db)).is_displaced(turn)

    def _free_batch(self, live: Sequence[Turn], rater: str) -> Batch | None:
        """The emptiest batch that this rater may take; the main study fills first."""
        slots, rater = self.census.occupancy(live), rater.casefold()
        done = {t.batch for t in slots.turns if t.rater == rater and t.finished is not None}
        if self.census.reworded:
            return None
        if rater and not self._may_go_on(slots, _latest(live, rater), rater, len(done)):
            return None
        seen = done | {turn.batch for turn in live if turn.rater == rater}
        free = [
            (batch.purpose != "study", taken / batch.raters, digest(rater, id), id)
            for id, batch in self.census.current.items()
            if id not in seen and not slots.has_rated(rater, id)
            if (taken := slots.taken(id, without=rater)) < batch.raters
        ]
        return self.census.current[min(free)[-1]] if free else None

    def _may_go_on(self, slots: Occupancy, latest: Turn | None, rater: str, done: int) -> bool:
        busy = latest and latest.finished is None and not slots.is_displaced(latest)
        out = rater in slots.out or self.census.decisions().against(rater)
        return not (busy or out) and done < self.settings.page.batches_per_rater

    def _sit(self, db: sqlite3.Connection, rater: str, batch: Batch) -> None:
        now, counted = self._clock(), set(batch.images)
        seat = db.execute(
            "INSERT INTO seats (rater, batch, question, started, seen) VALUES (?, ?, ?, ?, ?)",
            [rater, batch.id, batch.question, now, now],
        ).lastrowid
        db.executemany(
            "INSERT INTO items VALUES (?, ?, ?, ?, ?, NULL)",
            [
                (seat, position, image, batch.gold.get(image, ""), image in counted)
                for position, image in enumerate(batch.order(secrets.token_hex()), 1)
            ],
        )


def _latest(turns: Sequence[Turn], rater: str) -> Turn | None:
    return next((turn for turn in reversed(turns) if turn.rater == rater.casefold()), None)
