"""What `annotate` and `raters` both say about a collection of votes."""

import csv
import io

from imaganation.labels.people.progress import Progress, Standing
from imaganation.stats.blind_width import blind_half_width
from imaganation.tables import as_text


def widths(progress: Progress, alpha: float) -> list[str]:
    lines = []
    for one in progress.reach:
        now = blind_half_width(one.real, one.seeds, alpha, one.variance)
        if best := blind_half_width(one.planned_real, one.planned_seeds, alpha):
            so_far = f"is about ±{100 * now:.1f} points" if now else "needs more votes"
            lines.append(
                f"{one.question}, {one.generator}: the {100 * (1 - alpha):g}% interval of the "
                f"shift {so_far}. These images allow ±{100 * best:.1f}."
            )
    return lines


def standings_csv(progress: Progress) -> str:
    text = io.StringIO()
    rows = [Standing._fields, *([as_text(cell) for cell in row] for row in progress.standings)]
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
