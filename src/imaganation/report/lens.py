"""The section on a lens study: the paper's figure 6, and what the filter does."""

from pathlib import Path

import pandas as pd

from imaganation.report.blocks import Block, Note, Section, Table
from imaganation.report.formats import counted
from imaganation.report.pairs import face_figure, grouping, paired_blocks
from imaganation.tone import FACES, read_summary

FILTERS = {
    "lightens-darker": "lightens only the darker faces' skin, by 8 L*",
    "brightens": "brightens every pixel by 8 L*",
    "none": "does nothing",
}


def lens_section(
    analysis: Path, measured: Path, *, real_faces: bool, unmatched: pd.DataFrame | None = None
) -> Section:
    """File names often name people, so `unmatched` is listed only if it is given."""
    summary = read_summary(analysis)
    blocks: list[Block] = [
        f"{summary['analysed']:,} of {counted(summary['pairs'], 'pair')} could be measured, on a "
        "band across both cheeks. L* runs from 0 for black to 100 for white. "
        + grouping(summary, summary["skin_from"])
    ]
    if summary["filter"]:
        made_up = FILTERS[summary["filter"]]
        blocks.append(Note(f"The faces are drawn, and the filter is made up: it {made_up}."))
    if summary["unmatched"]:
        where = ": see the last table" * (unmatched is not None)
        blocks.append(
            Note(
                f"{counted(summary['unmatched'], 'file')} had no file of the same name in the "
                f"other folder{where}."
            )
        )
    caption = (
        "Random pairs, ordered from darker to lighter skin. Each original is shown above its "
        "filtered version, and the measured band is outlined."
    )
    blocks += paired_blocks(summary, face_figure(summary, measured / FACES, caption, real_faces))
    if unmatched is not None and len(unmatched):
        blocks.append(Table("unmatched", "Files without a partner.", unmatched))
    name = summary["name"].removeprefix("lens").removeprefix("-")
    return Section(f"Lens study: {name}" if name else "Lens study", blocks)
