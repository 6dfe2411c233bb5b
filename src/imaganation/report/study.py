"""The order of a study's report."""

from dataclasses import replace
from pathlib import Path

from altair.utils.schemapi import debug_mode

from imaganation.config.report import ReportSettings
from imaganation.report.cautions import missing
from imaganation.report.comparisons import between_generators, comparisons, two_attributes
from imaganation.report.controls import controls
from imaganation.report.datasheet import image_set
from imaganation.report.findings import findings
from imaganation.report.inputs import ReportInputs, Results
from imaganation.report.labellers import labellers
from imaganation.report.methods import limits, methods
from imaganation.report.page import write_page
from imaganation.report.paper import beside_the_paper
from imaganation.report.prompts import pictures
from imaganation.report.quality import quality
from imaganation.report.samples import samples
from imaganation.report.shares import label_shares

SIMULATED = "Votes from “simulated raters” were cast by a program, not by people."


def write_report(inputs: ReportInputs, settings: ReportSettings, out: Path) -> Path:
    """Write `report.html`, `figures/` and `tables/` in the folder `out`; return the first."""
    results = Results(inputs, settings)
    first = [
        comparisons,
        between_generators,
        two_attributes,
        label_shares,
        samples if results.has_crops else pictures,
        controls,
        labellers,
        quality,
    ]
    last = [*[beside_the_paper, image_set] * results.has_crops, methods, limits]
    # Altair checks every part of a chart as it is built, which takes seconds. The tests do that.
    with debug_mode(False):
        sections = [
            *(section(results) for section in first),
            *inputs.sections,
            *(section(results) for section in last),
        ]
        folded = [replace(section, folded=True) for section in sections]
        sections = [findings(results), missing(results), *folded]
    simulated = any(table["simulated"].any() for table in results.tables.values())
    return write_page(
        settings.title, sections, out, drawn=results.drawn, notices=[SIMULATED] * simulated
    )
