"""Where a step's photographs came from, as its private files tell."""

from pathlib import Path

import pandas as pd

from imaganation.engine.declare import DECLARED
from imaganation.engine.private import set_of
from imaganation.engine.stored import PRIVATE_TABLE, Record, files_of_kind
from imaganation.imageset import read_private

ID_LENGTH = 16


def origins_in(folder: Path) -> pd.DataFrame | None:
    """The rows of the folder's private tables, each under the id of its photograph."""
    tables = [read_private(set_of(path)) for path in files_of_kind(folder, PRIVATE_TABLE)]
    tables += [names[["id", "origin"]].assign(page="") for names in _file_names(folder)]
    if not tables:
        return None
    table = pd.concat(tables, ignore_index=True).fillna("")
    return table.assign(id=table["id"].str[:ID_LENGTH]).drop_duplicates()


def altered_files(folder: Path, record: Record) -> dict[Path, str]:
    """The user's files that show a photograph after some change, with that photograph's id."""
    return {
        Path(supplied, file): id[:ID_LENGTH]
        for names in _file_names(folder)
        for id, file, kind in names[["id", "origin", "supplied"]].to_numpy()
        for supplied in record["step"]["supplied"].get(kind, {})
    }


def _file_names(folder: Path) -> list[pd.DataFrame]:
    tables = (declared.file_names(folder) for declared in DECLARED.values() if declared.file_names)
    return [table for table in tables if table is not None]
