"""The experiments' face-free tables."""

from pathlib import Path

import numpy as np
import pandas as pd

from imaganation.parquet import read_frame, write_frame

KIND, VERSION = "experiment table", 1
# Each measure's range. The unbiased kernel distance can be negative.
QUALITY = {
    "kernel_distance": (-np.inf, np.inf),
    "precision": (0, 1),
    "recall": (0, 1),
    "diversity": (0, np.inf),
}


def write_table(path: Path, table: pd.DataFrame) -> None:
    write_frame(path, table, KIND, VERSION)


def read_table(path: Path) -> pd.DataFrame:
    return read_frame(path, KIND, VERSION)
