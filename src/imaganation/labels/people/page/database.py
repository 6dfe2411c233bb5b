"""The rating page's SQLite file.

It uses a rollback journal, not a write-ahead log, so the one file holds every acknowledged vote
and can be hashed, copied and versioned alone. Only a rater's action changes its bytes.
"""

import re
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from imaganation.errors import InputError, require_format
from imaganation.files import atomic, make_writable, restrict
from imaganation.labels.people.ballots import BY_PEOPLE, Ballot

APPLICATION_ID, VERSION = int.from_bytes(b"iGAN"), 1
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
BEGIN;
CREATE TABLE raters (
    id TEXT PRIMARY KEY,            -- as it was first given; letter case tells no two apart
    token TEXT NOT NULL UNIQUE,     -- the secret in this rater's addresses
    session TEXT,                   -- the link's SESSION_ID; NULL if not from Prolific
    consent TEXT NOT NULL           -- SHA-256 of the text that was agreed to
);
CREATE TABLE seats (                -- one rater's turn at one batch
    id INTEGER PRIMARY KEY,
    rater TEXT NOT NULL REFERENCES raters,
    batch TEXT NOT NULL,
    question TEXT NOT NULL,
    started REAL NOT NULL,          -- Unix times
    seen REAL NOT NULL,
    finished REAL,
    checks INTEGER NOT NULL DEFAULT 0,
    correct INTEGER NOT NULL DEFAULT 0,
    UNIQUE (rater, batch)
);
CREATE TABLE items (
    seat INTEGER NOT NULL REFERENCES seats,
    position INTEGER NOT NULL,
    image TEXT NOT NULL,            -- pixel hash
    gold TEXT NOT NULL,             -- the right answer, or ''
    counts INTEGER NOT NULL,        -- 0 for a mere gold check
    answer TEXT,
    PRIMARY KEY (seat, position)
) WITHOUT ROWID;
COMMIT;
"""


# How the id of a rater who withdrew begins. No rater can type it.
ERASED = "(withdrawn "
# In place of the time at which a rater was last seen.
IDLE = 0
_creating = threading.Lock()


class Turn(NamedTuple):
    """One rater's turn at one batch."""

    seat: int
    name: str
    token: str
    session: str | None
    batch: str
    started: float
    seen: float
    finished: float | None
    checks: int
    correct: int

    @property
    def rater(self) -> str:
        return self.name.casefold()

    @property
    def on_prolific(self) -> bool:
        """By the link that they came from, or by an id of Prolific's form that they typed."""
        return self.session is not None or bool(re.fullmatch(r"[0-9a-f]{24}", self.rater))


def create(path: Path) -> None:
    """Unless it exists."""
    with _creating:
        if not path.exists():
            with atomic(path) as scratch, closing(sqlite3.connect(scratch)) as connection:
                restrict(scratch)
                connection.executescript(SCHEMA)


@contextmanager
def connect(path: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction, which is on disk when the block ends.

    The file is opened anew each time, since `dvc checkout` or `rsync` may have replaced it.
    Readers open it for writing too, so that SQLite can undo a transaction that a kill cut short.
    """
    address = f"{(make_writable(path) if write else path).resolve().as_uri()}?mode=rw"
    with closing(sqlite3.connect(address, uri=True, timeout=60)) as connection, connection:
        connection.row_factory = sqlite3.Row
        # FULL would not sync the journal's removal, which is what commits a transaction.
        connection.execute("PRAGMA synchronous = EXTRA")
        connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield connection


@contextmanager
def checked(path: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """`connect`, for a file that may be anything."""
    try:
        with connect(path, write=write) as connection:
            if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise InputError(f"{path}: this database was not made by the rating page.")
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            require_format(path, "votes database", version, VERSION)
            yield connection
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: cannot read this database ({error}).") from None


def read_ballots(path: Path, name: Path | None = None) -> list[Ballot]:
    with checked(path) as connection:
        rows = connection.execute(
            "SELECT * FROM items JOIN seats ON seats.id = seat WHERE answer IS NOT NULL"
        ).fetchall()
    return [
        Ballot(
            f"{name or path}, seat {row['seat']}, item {row['position']}",
            row["rater"].casefold(),
            row["image"],
            row["answer"],
            row["question"],
            gold=row["gold"],
            counts=bool(row["counts"]),
            assignment=f"{row['rater'].casefold()} {row['batch']}",
            finished=row["finished"] is not None,
            asked=row["batch"],
            by=BY_PEOPLE,
        )
        for row in rows
    ]


@contextmanager
def writing(path: Path, lock: AbstractContextManager[object]) -> Iterator[sqlite3.Connection]:
    # Threads queue here; inside SQLite they would sleep and poll.
    with lock:
        # Not before, so that serving the page to nobody leaves a study up to date.
        create(path)
        with connect(path, write=True) as connection:
            yield connection


def turns(connection: sqlite3.Connection, token: str | None = None) -> list[Turn]:
    """In the order in which they began: all, or those of the rater with this token."""
    query = f"""
        SELECT seats.id, rater, token, session, batch, started, seen, finished, checks, correct
        FROM raters JOIN seats ON raters.id = rater
        WHERE {"? IS NULL" if token is None else "token = ?"} ORDER BY seats.id"""
    return [Turn(*row) for row in connection.execute(query, [token])]


def read_turns(path: Path) -> list[Turn]:
    with checked(path) as connection:
        return turns(connection)


def erase(path: Path, alias: Callable[[str], str | None]) -> None:
    """Erase the answers, id and submission of each rater who has an `alias`. Their times stay."""
    gone = {t.name: f"{ERASED}{word})" for t in read_turns(path) if (word := alias(t.name))}
    if not gone:
        return
    with checked(path, write=True) as db:
        db.execute("PRAGMA secure_delete = ON")
        for name, erased in gone.items():
            db.execute(
                "DELETE FROM items WHERE seat IN (SELECT id FROM seats WHERE rater = ?)", [name]
            )
            db.execute(
                "UPDATE seats SET rater = ?, checks = 0, correct = 0 WHERE rater = ?",
                [erased, name],
            )
            db.execute(
                "UPDATE raters SET id = ?, session = substr(session, 1, 0) WHERE id = ?",
                [erased, name],
            )
        db.commit()
        # Unused pages may hold earlier copies of those rows.
        db.execute("VACUUM")


def make_idle(path: Path, rater: str) -> None:
    """An idle rater keeps their unfinished batch only if nobody else has filled it."""
    with checked(path, write=True) as db:
        query = "UPDATE seats SET seen = ? WHERE rater = ? AND finished IS NULL"
        db.execute(query, [IDLE, rater])
