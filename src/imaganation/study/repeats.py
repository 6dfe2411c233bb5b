"""Rows of a table of labels that name one picture more than once."""

import logging
import re

import pandas as pd

from imaganation.errors import InputError
from imaganation.labels.metadata import FILE_COLUMNS
from imaganation.labels.metadata.matching import CHIP, CHIPS
from imaganation.names import EXTENSIONS
from imaganation.tables import TextTable, column_name
from imaganation.votes import CANT_TELL, SEVERAL

log = logging.getLogger(__name__)
RATINGS, FACES, PICTURES = REPEATS = ("ratings", "faces", "pictures")


def one_row_each(
    table: TextTable, cells: pd.DataFrame, repeats: str | None, file_column: str | None
) -> pd.DataFrame:
    """`cells` has each row's `label`, and what it is compared within. Kept rows keep their index.

    Several ratings or faces of one picture are no independent draws, and must not count as such.
    """
    if repeats not in (None, *REPEATS):
        raise InputError(f"--repeats is one of {', '.join(REPEATS)}, and not '{repeats}'.")
    files = _files(table, file_column)
    if repeats == PICTURES or "count" in cells or not files:
        return cells
    repeats = repeats or (FACES if CHIPS in table.columns else None)
    keys = pd.concat([cells.drop(columns="label"), pd.DataFrame(files).add_prefix("file:")], axis=1)
    named = keys.filter(like="file:").ne("").any(axis=1)
    picture = keys.groupby(list(keys)).ngroup().where(named, -1 - keys.index)
    if not (again := picture.duplicated()).any():
        return cells
    if not repeats:
        at = int(again.idxmax())
        raise InputError(
            f"{table.path}, line {table.lines[at]}: '{next(iter(files.values()))[at][:200]}' is "
            "also on an earlier line. Say what such rows are with `--repeats`: `ratings` of one "
            "picture, `faces` in one picture, or other `pictures` of the same name."
        )
    shared = picture.duplicated(keep=False)
    joined = cells["label"][shared].groupby(picture).agg(_majority)
    labels = picture[shared].map(joined) if repeats == RATINGS else SEVERAL
    rule = "its commonest label" if repeats == RATINGS else f"the label “{SEVERAL}”"
    log.warning(
        "%s: %d pictures have several rows, and each has %s.", table.path, len(joined), rule
    )
    return cells.assign(label=cells["label"].mask(shared, labels))[~again]


def _files(table: TextTable, chosen: str | None) -> dict[str, list[str]]:
    """The columns that name the pictures."""
    if CHIPS in table.columns:
        return {CHIPS: [CHIP.sub(r"\1", row[CHIPS]) for row in table.rows]}
    columns = {name: [row[name] for row in table.rows] for name in table.columns}
    stated = set(map(column_name, re.findall(r"[^{}]+", chosen or "")))
    return {
        name: own
        for name, own in columns.items()
        if name in (*FILE_COLUMNS, *stated) or EXTENSIONS.search(max(own, default="").casefold())
    }


def _majority(labels: pd.Series) -> str:
    commonest = labels[labels != ""].mode()
    return CANT_TELL if len(commonest) > 1 else "".join(commonest)
