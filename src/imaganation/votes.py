"""Votes and the labels merged from them: what every labeller writes and the statistics read.

`image` is always a pixel hash, so a vote can never attach to a different picture.
"""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from imaganation.parquet import read_frame, write_frame

VERSION = 1
CANT_TELL = "can't tell"
VOTE_COLUMNS = ["image", "question", "source", "rater", "answer"]
LABEL_COLUMNS = ["image", "question", "source", "label"]

# Sources that the product itself casts votes under.
RECORD = "record"  # a column of the user's metadata; in the demo, what was drawn
PEOPLE = "people"
SIMULATED = "simulated raters"
PROBE = "probe"
AZURE = "azure"
REKOGNITION = "rekognition"
TONE = "tone"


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
