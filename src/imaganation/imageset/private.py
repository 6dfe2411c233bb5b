"""The private table beside a set: where each image came from, which often names a person."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from imaganation.errors import InputError
from imaganation.parquet import read_frame, write_frame

KIND, VERSION = "private table", 1
# `origin` is a URL or a path inside the user's folder; the others are empty for a folder.
# `page` showed the image, and `profile` is the person's own page.
COLUMNS = ["id", "origin", "page", "profile", "fetched_at"]


def private_path(images: Path) -> Path:
    return images.with_suffix(".private.parquet")


def write_private(images: Path, rows: Iterable[Mapping[str, str | None]]) -> None:
    table = pd.DataFrame(list(rows), columns=COLUMNS, dtype="str").fillna("")
    write_frame(private_path(images), table, KIND, VERSION)


def read_private(images: Path) -> pd.DataFrame:
    path = private_path(images)
    if not path.exists():
        raise InputError(
            f"{path} is missing. It holds file names and URLs, so DVC does not push it: "
            "copy it from the machine that made the set."
        )
    return read_frame(path, KIND, VERSION)
