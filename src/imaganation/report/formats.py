"""Numbers as the reader sees them, and tables as text and LaTeX."""

import re
import string
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from imaganation.report.blocks import Table

MISSING = "–"
LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {chr(control): " " for control in [*range(32), 127]}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a line break, LaTeX would read these as its options.
        "[": "{[}",
        "*": "{*}",
        "−": "$-$",
        "–": "--",
        "×": r"$\times$",
        "±": r"$\pm$",
        "Δ": r"$\Delta$",
        "α": r"$\alpha$",
    }
)


class _Formatter(string.Formatter):
    """Adds `pct` (16.5%), `points` (−8.0), `gap` (8.0), `p` (a p-value) and `n` (5,000)."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return MISSING
        match format_spec:
            case "pct":
                return f"{value:.1%}"
            case "points":
                return f"{100 * value:+z.1f}".replace("-", "−")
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
    values = {name: frame[name].tolist() for name in names}
    rows = ({name: values[name][at] for name in names} for at in range(len(frame)))
    return [MISSING if any(map(pd.isna, row.values())) else fill(template, row) for row in rows]


def latex(caption: str, headings: list[str], rows: list[list[str]]) -> str:
    """A `table` environment that needs only the booktabs package."""
    head, *body = (
        " & ".join(cell.translate(LATEX) for cell in row) + r" \\" for row in [headings, *rows]
    )
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{caption.translate(LATEX)}}}",
            rf"\begin{{tabular}}{{{'l' * len(headings)}}}",
            *[r"\toprule", head, r"\midrule", *body, r"\bottomrule"],
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
    )
