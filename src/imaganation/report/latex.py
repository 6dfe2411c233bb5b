"""Tables as LaTeX that fits the page of a plain article, and needs only the booktabs package."""

import re
from collections.abc import Iterator
from functools import lru_cache
from textwrap import wrap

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
# In characters and lines of \scriptsize, on the smallest page of the standard classes.
WIDTH, HEIGHT, GAP = 76, 40, 2
LONGEST_WORD, LONGEST_LINE = 14, 30
# The columns that name a row are among the first so many.
MOST_NAMING = 5


def latex(caption: str, headings: list[str], rows: list[list[str]]) -> str:
    """One `table`, or several if its columns or its rows do not fit on one page."""
    columns = [list(column) for column in zip(headings, *rows, strict=True)]
    parts = [part for chosen in _side_by_side(columns) for part in _pages(chosen)]
    captions = [caption, *[f"{caption} (Continued.)"] * (len(parts) - 1)]
    tables = [
        f"\\begin{{table}}[!htbp]\n\\caption{{{text.translate(LATEX)}}}\n{part}\\end{{table}}\n"
        for text, part in zip(captions, parts, strict=True)
    ]
    # LaTeX holds only so many floats that are not yet placed.
    return "".join(table + "\\clearpage\n" * (at % 8 == 7) for at, table in enumerate(tables))


def _least(column: list[str]) -> int:
    words = (word for cell in {*column} for word in cell.split())
    longest = min(max(map(len, words), default=1), LONGEST_WORD)
    return max(longest + 1, min(max(map(len, column[1:]), default=0) // 3, LONGEST_LINE))


def _side_by_side(columns: list[list[str]]) -> Iterator[list[list[str]]]:
    """As many columns as fit. Those that name the rows are repeated, to match the parts by."""
    naming = columns[:1]
    for column in columns[1:MOST_NAMING]:
        apart, more = (len({*zip(*own, strict=True)}) for own in (naming, [*naming, column]))
        if more > apart and sum(_least(one) + GAP for one in [*naming, column]) <= WIDTH * 0.7:
            naming = [*naming, column]
    chosen = columns[:1]
    for column in columns[1:]:
        if len(chosen) > 1 and sum(_least(one) + GAP for one in [*chosen, column]) > WIDTH:
            yield chosen
            chosen = [one for one in naming if one is not column]
        chosen = [*chosen, column]
    yield chosen


def _widths(columns: list[list[str]]) -> list[float]:
    least = [_least(column) for column in columns]
    wanted = [
        max(1 + max(map(len, c[1:]), default=0) - n, 0) for c, n in zip(columns, least, strict=True)
    ]
    spare = min((WIDTH - sum(least) - GAP * len(columns)) / (sum(wanted) or 1), 1)
    return [n + more * spare for n, more in zip(least, wanted, strict=True)]


def _pages(columns: list[list[str]]) -> Iterator[str]:
    widths = _widths(columns)
    head, *body = zip(*columns, strict=True)
    pages: list[list[str]] = [[]]
    taken, room = 0, HEIGHT - _height(head, widths)
    for row in body:
        taken += (lines := _height(row, widths))
        if pages[-1] and taken > room:
            pages.append([])
            taken = lines
        pages[-1].append(_line(row))
    shape = "".join(f"p{{{width / WIDTH:.3f}\\linewidth}}" for width in widths)
    for page in pages:
        start = [
            r"\centering\scriptsize\setlength{\tabcolsep}{3pt}",
            rf"\begin{{tabular}}{{{shape}}}",
        ]
        rules = [r"\toprule", _line(head), r"\midrule", *page, r"\bottomrule"]
        yield "\n".join([*start, *rules, r"\end{tabular}", ""])


def _height(row: tuple[str, ...], widths: list[float]) -> int:
    """In lines, with each wide letter taken for two."""
    return max(map(_lines, row, map(int, widths)))


@lru_cache(4096)
def _lines(cell: str, width: int) -> int:
    cell = re.sub("[A-Zmw%]", "xx", cell)
    return len(wrap(cell, width)) if len(cell) > width else 1


def _line(row: tuple[str, ...]) -> str:
    return " & ".join(rf"\raggedright {_cell(cell)}" for cell in row) + r" \tabularnewline"


@lru_cache(4096)
def _cell(text: str) -> str:
    """A word that is longer than any column is wide may break."""
    words = (re.findall(".{1,5}", w) if len(w) > LONGEST_WORD else [w] for w in text.split())
    return " ".join(r"\allowbreak{}".join(part.translate(LATEX) for part in word) for word in words)
