"""The experiments' face-free tables."""

from pathlib import Path

import pandas as pd

from imaganation.parquet import read_frame, write_frame

KIND, VERSION = "experiment table", 1


def write_table(path: Path, table: pd.DataFrame) -> None:
    write_frame(path, table, KIND, VERSION)


def read_table(path: Path) -> pd.DataFrame:
    return read_frame(path, KIND, VERSION)
