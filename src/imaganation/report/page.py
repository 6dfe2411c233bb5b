"""Sections to one offline HTML file, with its figures and tables beside it."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from imaganation import __version__
from imaganation.files import write_text
from imaganation.report.blocks import Block, Figure, Picture, Section, Table
from imaganation.report.figures import can_draw, data_url, picture_chart, save_chart
from imaganation.report.formats import cells
from imaganation.report.latex import latex
from imaganation.tables import write_csv

DRAWN = "The faces are drawn by a program. They show no real person."
UNDRAWN = (
    "The charts are not drawn, since `ulimit -v` was too low where this page was made. Their "
    "Vega-Lite files are complete. `imaganation run -R report_page` on another machine draws "
    "them."
)
MAX_ROWS_SHOWN = 500
CODE = re.compile(
    r"`([^`]+)`|“((?:imaganation |faces\.)[^”]*)”|(?<![\w.])(questions\.[\w-]+\.\w+|votes/)"
)


def write_page(
    title: str,
    sections: Sequence[Section],
    out: Path,
    *,
    drawn: bool = False,
    notices: Sequence[str] = (),
) -> Path:
    """Write `report.html`, `figures/` and `tables/` in the folder `out`; return the first.

    `notices` stand at the top of the page. `drawn` marks the page and every file beside it.
    """
    files = _Files(out, drawn)
    parts = []
    for section in sections:
        blocks = [files.save(block) for block in section.blocks if not _empty(block)]
        runs = [(kind, list(run)) for kind, run in groupby(blocks, lambda block: block["kind"])]
        if runs:
            name = files.unique("section", section.title)
            parts.append(
                {"title": section.title, "id": name, "runs": runs, "folded": section.folded}
            )
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["marked"] = _marked
    page = templates.get_template("page.html").render(
        title=title,
        sections=parts,
        notices=[DRAWN] * drawn + list(notices) + [UNDRAWN] * (not can_draw()),
        drawable=can_draw(),
        version=__version__,
    )
    write_text(out / "report.html", page)
    return out / "report.html"


def _marked(text: str) -> Markup:
    """Escaped, with its commands and keys set as code."""
    return Markup(
        CODE.sub(
            lambda found: f"<code>{found[1] or found[2] or found[3]}</code>", str(escape(text))
        )
    )


def _empty(block: Block) -> bool:
    return isinstance(block, Table) and block.frame.empty


class _Files:
    """Saves each block's files, and numbers figures and tables."""

    def __init__(self, out: Path, drawn: bool) -> None:
        self.out, self.drawn = out, drawn
        self.names: dict[str, list[str]] = {"figure": [], "table": [], "section": []}
        self.anchors: set[str] = set()

    def unique(self, kind: str, text: str) -> str:
        name = base = re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")[:100] or kind
        copy = 1
        while name in self.names[kind]:
            copy += 1
            name = f"{base}-{copy}"
        self.names[kind].append(name)
        return name

    def save(self, block: Block) -> dict[str, Any]:
        if isinstance(block, Figure | Picture):
            return self._figure(block)
        if isinstance(block, Table):
            return self._table(block)
        return {"kind": type(block).__name__.lower(), "block": block}

    def _figure(self, block: Figure | Picture) -> dict[str, Any]:
        name = self.unique("figure", block.name)
        drawn = self.drawn and (isinstance(block, Picture) or block.of_study)
        stem, marks = self.out / "figures" / name, ["drawn faces"] * drawn
        if isinstance(block, Picture):
            shown: dict[str, Any] = {"url": data_url(block.image)}
            save_chart(picture_chart(shown["url"], block.image.size), stem, marks)
        else:
            shown = {"svg": save_chart(block.chart, stem, marks)}
        number = len(self.names["figure"])
        return {"kind": "figure", "block": block, "name": name, "number": number, **shown}

    def _table(self, block: Table) -> dict[str, Any]:
        name = self.unique("table", block.name)
        drawn = self.drawn and block.of_study
        frame = block.frame.assign(drawn=True) if drawn else block.frame
        write_csv(self.out / "tables" / f"{name}.csv", frame)
        headings, rows = cells(block)
        caption = f"{block.caption} {DRAWN}" if drawn else block.caption
        write_text(self.out / "tables" / f"{name}.tex", latex(caption, headings, rows))
        # A row may be shown in several tables; links lead to the first.
        ids = list(frame["row"]) if "row" in frame else [None] * len(rows)
        anchors = [None if id in self.anchors else id for id in ids]
        self.anchors.update(filter(None, ids))
        return {
            "kind": "table",
            "block": block,
            "name": name,
            "number": len(self.names["table"]),
            "headings": headings,
            "rows": list(zip(anchors, rows, strict=True))[:MAX_ROWS_SHOWN],
            "hidden": max(len(rows) - MAX_ROWS_SHOWN, 0),
        }
