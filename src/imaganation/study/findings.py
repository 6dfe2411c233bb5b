"""What the library's functions return."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from altair import TopLevelMixin


class Findings(pd.DataFrame):
    """The rows of `comparison.csv`, with the rest of the audit as attributes."""

    _metadata = ["labels", "tables", "chart", "problems", "report", "study"]  # noqa: RUF012
    labels: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    chart: "TopLevelMixin"
    problems: list[str]
    """Whatever was given and could not be used."""
    report: Path
    study: Path
