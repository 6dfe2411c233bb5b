"""A sitting in progress: hands out its pictures in order, and stores each answer at once."""

import secrets
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from imaganation.config.questions import Question
from imaganation.files import digest
from imaganation.imageset import decode
from imaganation.labels.people.archive import read_forgotten
from imaganation.labels.people.decisions import Decisions, decision_files
from imaganation.labels.people.design import choices
from imaganation.labels.people.folder import DATABASE
from imaganation.labels.people.page import database
from imaganation.labels.people.pictures import blinded_png
from imaganation.labels.people.sittings import (
    AUTHOR,
    COLLEAGUE,
    VERSION,
    Goal,
    Sitting,
    archive_goal,
    archive_sitting,
    read_sittings,
)

# Seconds for which a picture that one rater is looking at is kept from the others.
HELD = 120
SALT = secrets.token_hex()


def mark_of(question: str, image: str) -> str:
    """Stands for what was asked in a form. A pixel hash could be looked up in `labels.csv`."""
    return digest(SALT, question, image)[:16]


@dataclass
class Queue:
    """One question's pictures. `needed` takes the answers by picture, and gives the number of
    labels that are wanted in all and the half-width of the interval that they should leave."""

    sitting: Sitting
    order: Sequence[str]
    earlier: Mapping[str, str]
    """The answers that the last run took in."""
    needed: Callable[[Mapping[str, str]], tuple[int, float]]
    margin: float
    goal: int = 0
    width: float = 0.0
    batch: str = field(init=False)

    def __post_init__(self) -> None:
        self.batch = self.sitting.batches[0].id

    @property
    def name(self) -> str:
        return self.sitting.batches[0].question

    @property
    def question(self) -> Question:
        return self.sitting.questions[self.name]


class Desk:
    def __init__(
        self,
        queues: Sequence[Queue],
        pictures: Mapping[str, bytes],
        sources: Mapping[str, str],
        votes: Path,
    ) -> None:
        self.queues, self._pictures, self._sources, self._votes = queues, pictures, sources, votes
        self._file, self._lock = votes / DATABASE, threading.RLock()
        self._held: dict[str, tuple[str, str, float]] = {}
        """By rater: the question and picture that they were last shown, and when."""
        self._archived: set[tuple[str, int]] = set()
        # Answers from an earlier sitting, which no run has taken in yet, count too.
        stored = [one.batches[0] for one in read_sittings(sorted(votes.glob("*/*.json")))]
        self._batches = {
            queue.name: {queue.batch}
            | {b.id for b in stored if b.wording == queue.question.wording(queue.name)}
            for queue in queues
        }
        self.plan()

    def plan(self) -> None:
        """Work out from the answers so far how many are wanted."""
        with self._lock:
            for queue, answers in self.answers():
                wanted, queue.width = queue.needed(answers)
                queue.goal = min(wanted, len(queue.order))

    def answers(self) -> Iterator[tuple[Queue, dict[str, str]]]:
        """Each queue, with its answers so far by picture."""
        ballots = database.read_ballots(self._file) if self._file.exists() else []
        decisions = self._decisions()
        ballots = [ballot for ballot in ballots if not decisions.against(ballot.rater)]
        for queue in self.queues:
            batches = self._batches[queue.name]
            own = (b for b in ballots if b.asked in batches and b.question == queue.name)
            known = {**queue.earlier, **{ballot.image: ballot.answer for ballot in own}}
            yield queue, {image: known[image] for image in queue.order if image in known}

    def progress(self) -> tuple[int, int]:
        """The answers that are in, and those that are wanted."""
        done = (min(len(answers), queue.goal) for queue, answers in self.answers())
        return sum(done), sum(queue.goal for queue in self.queues)

    def next(self, rater: str) -> tuple[Queue, str] | None:
        """The first picture that is wanted, and that nobody else is looking at."""
        forgotten = read_forgotten(self._votes)
        with self._lock:
            now = time.monotonic()
            busy = {h[:2] for who, h in self._held.items() if who != rater and now - h[2] < HELD}
            waiting = []
            for queue, done in self.answers():
                left = [image for image in queue.order if image not in done]
                waiting += [(queue, image) for image in left[: max(queue.goal - len(done), 0)]]
            waiting = [one for one in waiting if one[1] not in forgotten]
            # The last pictures are offered to everyone, so that nobody waits for one who has left.
            free = [one for one in waiting if (one[0].name, one[1]) not in busy] or waiting
            own = self._held.get(rater, ("", "", 0))[:2]
            if not (found := [one for one in waiting if (one[0].name, one[1]) == own] or free):
                return None
            self._held[rater] = found[0][0].name, found[0][1], now
            return found[0]

    def picture(self, queue: Queue, image: str) -> bytes:
        return blinded_png(decode(self._pictures[image]), queue.sitting.size)

    def answer(self, rater: str, mark: str, answer: str) -> None:
        """Only of the picture that this rater was last shown, so a repeat does nothing."""
        with self._lock:
            if (held := self._held.get(rater)) is None or mark_of(*held[:2]) != mark:
                return
            [(queue, image)] = ((one, held[1]) for one in self.queues if one.name == held[0])
            if answer not in choices(queue.question):
                return
            self.commit(queue)
            with database.writing(self._file, self._lock) as db:
                self._enrol(db, rater)
                now = time.time()
                [(seat,)] = db.execute(
                    """INSERT INTO seats (rater, batch, question, started, seen, finished)
                       VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (rater, batch)
                       DO UPDATE SET seen = excluded.seen, finished = excluded.seen RETURNING id""",
                    [rater, queue.batch, queue.name, now, now, now],
                )
                [(last,)] = db.execute("SELECT coalesce(max(position), 0) FROM items")
                row = [seat, last + 1, image, answer]
                db.execute("INSERT INTO items VALUES (?, ?, ?, '', 1, ?)", row)
            del self._held[rater]

    def last_answer(self, rater: str) -> sqlite3.Row | None:
        """One that a run has taken in can no longer be undone."""
        if not self._file.exists():
            return None
        batches = {queue.batch: queue for queue in self.queues}
        with self._lock, database.connect(self._file) as db:
            query = "SELECT * FROM items JOIN seats ON id = seat WHERE rater = ? ORDER BY position"
            rows = [row for row in db.execute(query, [rater]) if row["batch"] in batches]
        fresh = rows and rows[-1]["image"] not in batches[rows[-1]["batch"]].earlier
        return rows[-1] if fresh else None

    def undo(self, rater: str) -> None:
        with self._lock:
            if row := self.last_answer(rater):
                with database.writing(self._file, self._lock) as db:
                    query = "DELETE FROM items WHERE seat = ? AND position = ?"
                    db.execute(query, [row["seat"], row["position"]])
                self._held[rater] = row["question"], row["image"], time.monotonic()

    def commit(self, queue: Queue) -> None:
        """Archive the draw, and the number of labels that was asked for, before they matter."""
        if (queue.name, queue.goal) not in self._archived:
            archive_sitting(queue.sitting, self._sources, self._votes)
            wording = queue.question.wording(queue.name)
            asked = {"question": queue.name, "wording": wording, "margin": queue.margin}
            archive_goal(Goal(format=VERSION, labels=queue.goal, **asked), self._votes)
            self._archived.add((queue.name, queue.goal))

    @property
    def author(self) -> str:
        """The owner's name among the raters. One who was dropped begins again under another."""
        names = (AUTHOR if number == 1 else f"{AUTHOR}-{number}" for number in count(1))
        return next(name for name in names if not self._decisions().against(name))

    def join(self) -> str:
        """Add a colleague, and return the secret of their address."""
        with database.writing(self._file, self._lock) as db:
            [(number,)] = db.execute("SELECT count(*) + 1 FROM raters WHERE id != ?", [AUTHOR])
            return self._enrol(db, f"{COLLEAGUE}-{number}")

    def colleague(self, token: str) -> str | None:
        if not self._file.exists():
            return None
        with self._lock, database.connect(self._file) as db:
            query = "SELECT id FROM raters WHERE token = ? AND consent = ''"
            names = [name for (name,) in db.execute(query, [token]) if name.startswith(COLLEAGUE)]
        return next((name for name in names if not self._decisions().against(name)), None)

    def _enrol(self, db: sqlite3.Connection, rater: str) -> str:
        token = secrets.token_urlsafe(16)
        db.execute("INSERT OR IGNORE INTO raters VALUES (?, ?, NULL, '')", [rater, token])
        return token

    def _decisions(self) -> Decisions:
        return Decisions(decision_files(self._votes))
