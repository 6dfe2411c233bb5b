"""The layout of a study's `votes/` folder. The Snakefile imports this, so it stays light."""

import json
from pathlib import Path

from imaganation.folders import visible_files

DATABASE = "page.sqlite"
# Every design that raters were given, with its pictures.
ARCHIVE = "archive"
FORGOTTEN = "forgotten.txt"
# In the archive of votes that are kept apart from their study, and so must hold no face.
NO_FACES = ".no-faces"
# In the archive. A rater's link must hold it.
INVITATION = ".invitation"
# In the archive. The addresses of the owner's own pages hold it.
OWNER = ".owner"
MADE_BY = "made_by"
# In the archive: the strata of a sitting, and each number of labels that its rater was asked for.
SITTING, GOAL = ".sitting.design.json", ".goal.json"
# In the archive, one for each time that a rater was dropped, restored or withdrew.
DECISION = ".rater.json"
# In the archive, which picture each file name in a table of votes stood for.
TIES = ".names.json"
# Beside a vote file, says which of its columns hold what.
COLUMNS = ".columns.json"
# Takes the place of a picture that is not kept. It holds the pixel hash, so the votes stay valid.
STAND_IN = ".forgotten"
PICTURE_SUFFIXES = {STAND_IN, ".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff"}


def vote_files(folder: Path) -> list[Path]:
    """The files that the merged votes depend on: votes, archived designs, the user's pictures."""
    return [
        file
        for file in visible_files(folder)
        if not file.name.endswith(("-journal", ".md", ".dvc", ".design.parquet"))
        and file.name not in (FORGOTTEN, "Thumbs.db", "desktop.ini")
    ]


def is_design(file: Path) -> bool:
    return file.name.endswith(".design.json")


def is_made_by(file: Path, key: str) -> bool:
    """Whether this is the archived design that the step with this key made, or has ties to it."""
    try:
        return (is_design(file) or file.name.endswith(TIES)) and key in json.loads(
            file.read_bytes()
        )[MADE_BY]
    except (ValueError, KeyError, TypeError):
        return False


def is_decision(file: Path) -> bool:
    return file.name.endswith(DECISION)


def holds_answers(file: Path) -> bool:
    return not (
        is_design(file) or is_picture(file) or file.name.endswith((DECISION, COLUMNS, TIES, GOAL))
    )


def is_database(file: Path) -> bool:
    # Closing a file drops all of a process's locks on it, so the page must not peek at its own.
    if file.name == DATABASE:
        return True
    with file.open("rb") as opened:
        return opened.read(16) == b"SQLite format 3\0"


def is_picture(file: Path) -> bool:
    return file.suffix.lower() in PICTURE_SUFFIXES
