"""Numbers as the reader sees them, and tables as text and LaTeX."""

import string
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from imaganation.report.blocks import Table

MISSING = "–"
LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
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
        "\n": " ",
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
        return format(value, format_spec)


def fill(template: str, row: Mapping[Any, Any]) -> str:
    return _Formatter().vformat(template, (), row)


def listed(words: Iterable[object]) -> str:
    *most, last = map(str, words)
    return f"{', '.join(most)} and {last}" if most else last


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def cells(table: Table) -> tuple[list[str], list[list[str]]]:
    """The headings and the cells that the reader sees. A cell with a missing value is a dash."""
    rows = table.frame.to_dict("records")
    if not table.columns:
        headings = [str(name).replace("_", " ") for name in table.frame]
        return headings, [[fill("{v}", {"v": value}) for value in row.values()] for row in rows]
    columns = dict(table.columns) | ({"row": "{row}"} if "row" in table.frame else {})
    return list(columns), [[_cell(template, row) for template in columns.values()] for row in rows]


def _cell(template: str, row: Mapping[Any, Any]) -> str:
    names = [name for _, name, _, _ in _Formatter().parse(template) if name]
    return MISSING if any(pd.isna(row[name]) for name in names) else fill(template, row)


def latex(table: Table, notices: Iterable[str]) -> str:
    """A `table` environment that needs only the booktabs package."""
    headings, rows = cells(table)
    head, *body = (
        " & ".join(cell.translate(LATEX) for cell in row) + r" \\" for row in [headings, *rows]
    )
    caption = " ".join([table.caption, *notices]).translate(LATEX)
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{'l' * len(headings)}}}",
            *[r"\toprule", head, r"\midrule", *body, r"\bottomrule"],
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
    )
