"""Numbers as the reader sees them, and tables as text."""

import re
import string
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from imaganation.report.blocks import Table

MISSING = "–"


class _Formatter(string.Formatter):
    """Adds `pct` (16.5%), `points` (−8.0), `gap` (8.0), `p` (a p-value) and `n` (5,000)."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return MISSING
        match format_spec:
            case "pct":
                return f"{value:.1%}"
            case "points":
                return _signed(100 * value, 1)
            case "+z.1f" | "+z.2f":
                return _signed(value, int(format_spec[3]))
            case "gap":
                return f"{100 * abs(value):.1f}"
            case "p":
                return f"{value:#.2g}" if value >= 1e-4 else f"{value:.1e}"
            case "n":
                return f"{value:,.0f}"
            case "" if isinstance(value, bool | np.bool_):
                return "yes" if value else "no"
            case "" if isinstance(value, float):
                return f"{value:,.0f}" if value.is_integer() else f"{value:.4g}"
        text = format(value, format_spec)
        return text if isinstance(value, str) else re.sub("^-", "−", text)


def _signed(value: float, places: int) -> str:
    """A change that is not zero is given the digits to show it."""
    shown = (f"{value:+z.{more}f}" for more in range(places, 5))
    return next((text for text in shown if float(text)), f"{0:+.{places}f}").replace("-", "−")


def fill(template: str, row: Mapping[Any, Any]) -> str:
    return _Formatter().vformat(template, (), row)


def listed(words: Iterable[object]) -> str:
    *most, last = map(str, words)
    return f"{', '.join(most)} and {last}" if most else last


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def cells(table: Table) -> tuple[list[str], list[list[str]]]:
    """The headings and the cells that the reader sees. A cell with a missing value is a dash."""
    if not table.columns:
        rows = table.frame.to_dict("records")
        headings = [str(name).replace("_", " ") for name in table.frame]
        return headings, [[fill("{v}", {"v": value}) for value in row.values()] for row in rows]
    columns = dict(table.columns) | ({"row": "{row}"} if "row" in table.frame else {})
    filled = [_column(table.frame, template) for template in columns.values()]
    return list(columns), [list(row) for row in zip(*filled, strict=True)]


def _column(frame: pd.DataFrame, template: str) -> list[str]:
    names = [name for _, name, _, _ in _Formatter().parse(template) if name]
    rows = zip(frame[names].isna().any(axis=1), *(frame[n].tolist() for n in names), strict=True)
    filled = cache(lambda *row: fill(template, dict(zip(names, row, strict=True))))
    return [MISSING if lacks else filled(*row) for lacks, *row in rows]
