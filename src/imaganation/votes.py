"""Votes and the labels merged from them: what every labeller writes and the statistics read.

`image` is always a pixel hash, so a vote can never attach to a different picture.
"""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from imaganation.parquet import read_frame, write_frame

VERSION = 1
CANT_TELL, NO_LABEL = "can't tell", "no label"
# What a machine answers for a whole picture that does not show just one person.
NOBODY, SEVERAL = "no person", "several people"
VOTE_COLUMNS = ["image", "question", "source", "rater", "answer"]
LABEL_COLUMNS = ["image", "question", "source", "label"]
SCORE_COLUMNS = ["image", "question", "source", "answer", "level"]
# A labeller's score for an answer is kept in steps of 1 / LEVELS of the distance between the class
# and the rest, from −LEVELS to LEVELS − 1. The threshold lies below level 0.
LEVELS = 8
# A machine's lead for its own label, in those steps, from which it is fairly sure and sure.
SURENESS = (1, 3)
# On a scale, a vote's answer is a band, and the number itself is in a table of this name beside
# the votes. What was measured on a photograph or is on record for it could lead to its row, so a
# table with that column is never shared. People's ratings could not.
NUMBERS, MEASUREMENT, RATING = "numbers.parquet", "measurement", "rating"
# People's votes with their numbers, from which their labels on a scale can be merged again.
AS_CAST = "as-cast.parquet"
NUMBER_COLUMNS = ["image", "question", "source", "number"]

# The user's own labels stand alone if they lack less than this part of the pictures.
NEARLY_ALL = 0.02

# Sources that the product itself casts votes under.
RECORD = "record"  # a column of the user's metadata; in the demo, what was drawn
PEOPLE = "people"
SIMULATED = "simulated raters"
PROBE = "probe"
ZERO_SHOT = "zero-shot"
AZURE = "azure"
REKOGNITION = "rekognition"
TONE = "tone"
OWN = "your labels"
TABLE = "table"  # labels that come with no pictures
CLASSIFIER = "classifier"
IMPORTED = "imported model"  # a vote file whose rater is a program


def make_votes(rows: Iterable[tuple[str, str, str, str, str]]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=VOTE_COLUMNS, dtype="str")


def write_votes(path: Path, votes: pd.DataFrame) -> None:
    table = votes[VOTE_COLUMNS].astype("str").sort_values(VOTE_COLUMNS)
    write_frame(path, table, "votes table", VERSION)


def read_votes(path: Path) -> pd.DataFrame:
    return read_frame(path, "votes table", VERSION)


def write_labels(path: Path, labels: pd.DataFrame) -> None:
    """Write one row per image, question and source."""
    table = labels[LABEL_COLUMNS].astype("str").sort_values(LABEL_COLUMNS)
    write_frame(path, table, "labels table", VERSION)


def read_labels(path: Path) -> pd.DataFrame:
    return read_frame(path, "labels table", VERSION)


def write_scores(path: Path, parts: Iterable[pd.DataFrame]) -> None:
    """Write one row per image, question, source and answer."""
    table = pd.concat([pd.DataFrame(columns=SCORE_COLUMNS), *parts])[SCORE_COLUMNS]
    table = table.astype(dict.fromkeys(SCORE_COLUMNS, "str") | {"level": "int8"})
    write_frame(path, table.sort_values(SCORE_COLUMNS), "scores table", VERSION)


def read_scores(path: Path) -> pd.DataFrame:
    return read_frame(path, "scores table", VERSION)


def write_numbers(path: Path, numbers: pd.DataFrame, kind: str = MEASUREMENT) -> None:
    """Write one row per image, question and source."""
    table = numbers[NUMBER_COLUMNS].astype(dict.fromkeys(NUMBER_COLUMNS, "str") | {"number": float})
    table = table.sort_values(NUMBER_COLUMNS).rename(columns={"number": kind})
    write_frame(path, table, "numbers table", VERSION)


def read_numbers(paths: Iterable[Path]) -> pd.DataFrame:
    tables = [
        read_frame(p, "numbers table", VERSION).set_axis(NUMBER_COLUMNS, axis=1) for p in paths
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=NUMBER_COLUMNS)
