"""The order of a study's report."""

from pathlib import Path

from imaganation.report.controls import controls
from imaganation.report.datasheet import image_set
from imaganation.report.findings import findings, missing
from imaganation.report.inputs import ReportInputs, Results
from imaganation.report.labellers import labellers
from imaganation.report.methods import limits, methods
from imaganation.report.page import write_page
from imaganation.report.quality import quality
from imaganation.report.samples import samples
from imaganation.report.shares import beside_the_paper, comparisons, label_shares
from imaganation.study.config.report import ReportSettings

SIMULATED = "Votes from “simulated raters” were cast by a program, not by people."


def write_report(inputs: ReportInputs, settings: ReportSettings, out: Path) -> Path:
    """Write `report.html`, `figures/` and `tables/` in the folder `out`; return the first."""
    results = Results(inputs, settings)
    first = [findings, missing, label_shares, samples, comparisons, controls, labellers, quality]
    last = [beside_the_paper, image_set, methods, limits]
    sections = [
        *(section(results) for section in first),
        *inputs.sections,
        *(section(results) for section in last),
    ]
    simulated = any(table["simulated"].any() for table in results.tables.values())
    return write_page(
        settings.title, sections, out, drawn=results.drawn, notices=[SIMULATED] * simulated
    )
