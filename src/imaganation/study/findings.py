"""What the library's functions return."""

from html import escape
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

    def _lines(self) -> list[str]:
        from imaganation.report.terminal import MOST_LINES, NO_LABELS, finding_lines

        return finding_lines(self.tables, most=MOST_LINES) or [NO_LABELS]

    def __repr__(self) -> str:
        return "\n".join(self._lines()) if hasattr(self, "tables") else super().__repr__()

    def _repr_html_(self) -> str | None:
        """In a notebook, the findings and their chart. `.frame` shows the columns."""
        from vl_convert import vegalite_to_svg

        from imaganation.report.figures import can_draw, fit_for_xml

        if not hasattr(self, "tables"):
            return self.frame._repr_html_()
        parts = [f"<p>{escape(line)}</p>" for line in self._lines()]
        if hasattr(self, "chart") and can_draw():
            spec = fit_for_xml(self.chart.to_dict(validate=False))
            parts.append(vegalite_to_svg(spec, allowed_base_urls=[]))
        return "".join(parts)

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self)
