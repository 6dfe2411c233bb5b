"""The one way from observations to every table of findings."""

from collections import ChainMap, defaultdict
from collections.abc import Mapping, Sequence

from imaganation.config.stats import StatsSettings
from imaganation.errors import InputError, nearest
from imaganation.stats import tabulate
from imaganation.stats.arithmetic import arithmetic
from imaganation.stats.comparison import Compared, compare_cell
from imaganation.stats.contrasts import contrast
from imaganation.stats.intersections import intersections, over_prompts, within
from imaganation.stats.observations import Given, Observations
from imaganation.stats.results import TableRow
from imaganation.stats.unanswered import unanswered
from imaganation.stats.verdicts import conclude

# The sums of more outcomes than this are not written out. Nobody would redo them by hand.
MOST_WORKED = 500


def findings_of(
    observed: Sequence[Observations], settings: StatsSettings, given: Mapping[str, Given]
) -> dict[str, list[TableRow]]:
    """The rows of each table, from the observations on each question."""
    _check_primary(observed, settings)
    cells = [
        [
            m
            for cell in seen.cells(given.get(seen.question, {}))
            if (m := compare_cell(seen, cell, settings))
        ]
        for seen in observed
    ]
    outcomes, wholes = conclude([methods for own in cells for methods in own], pooled=True)
    decided = {outcome.compared: outcome for outcome in outcomes}
    tables: dict[str, list[TableRow]] = defaultdict(list)
    for seen, own in zip(observed, cells, strict=True):
        sets: dict[str, list[Compared]] = defaultdict(list)
        for methods in own:
            sets[methods[0].cell.generator] += methods
            tables["seeds"] += (row for one in methods for row in tabulate.seed_rows(one))
        asked = [one for one in outcomes if one.compared.seen is seen]
        tables["comparison"] += tabulate.comparison_rows(
            asked, unanswered([methods[0] for methods in own])
        )
        pooled = [one for one in wholes if one.first.seen is seen]
        means = dict(ChainMap(*(one.means for one in pooled), *(one.means for one in asked)))
        means = {one: means[one] for one in sorted(means, key=lambda one: one.first.cell.generator)}
        pairs, between, gaps = contrast(sets, pooled, means=list(means))
        for mean, finding in (means | gaps).items():
            tables["means"] += tabulate.mean_rows(mean, finding)
        tables["contrasts"] += (tabulate.contrast_row(*item, decided) for item in pairs.items())
        tables["pooled"] += (
            row for one in [*pooled, *between] for row in tabulate.pooled_rows(one)
        )
    best = [one for one in outcomes if not one.compared.rank]
    return {
        **tables,
        "within": list(within(best)),
        "intersections": [*intersections(best), *over_prompts(best)],
        "arithmetic": [
            row for one in outcomes if len(outcomes) <= MOST_WORKED for row in arithmetic(one)
        ],
        "settings": [
            {"name": name, "value": value} for name, value in settings if name != "primary"
        ],
    }


def _check_primary(observed: Sequence[Observations], settings: StatsSettings) -> None:
    known = {"question": [seen.question for seen in observed], "generator": observed[0].generators}
    for at, primary in enumerate(settings.primary):
        for field, names in known.items():
            if (name := getattr(primary, field)) is not None and name not in names:
                raise InputError(
                    f"stats.primary.{at}.{field}: the study has no {field} '{name}'. "
                    f"Did you mean '{nearest(name, names)}'?"
                )
