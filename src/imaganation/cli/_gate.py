"""`--require`: let a release stop on a verdict."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import pandas as pd

VERDICTS = ("amplified", "reversed", "reduced", "preserved", "inconclusive", "withheld")
# 1 is an error, and 2 a wrong command line.
REFUSED = 3


def _verdicts(context: click.Context, option: click.Parameter, value: str | None) -> list[str]:
    kind, words = click.Choice(VERDICTS, case_sensitive=False), (value or "").split(",")
    return [kind.convert(word.strip(), option, context) for word in words if value is not None]


require_option = click.option(
    "--require",
    metavar="VERDICT,…",
    callback=_verdicts,
    help=f"Exit with status {REFUSED} unless each model's verdict on each question is one of "
    "these.",
)


def enforce(
    required: Collection[str], tables: "Mapping[str, pd.DataFrame]", questions: Collection[str]
) -> None:
    from imaganation.report.terminal import printable
    from imaganation.stats.results import verdicts_of

    rows = verdicts_of(tables, questions).to_dict("records") if required else []
    failed = [row for row in rows if row["verdict"] not in required]
    for row in failed:
        line = "{generator}, {question}: {verdict}".format_map(row)
        click.echo(printable(f"Not as required ({', '.join(required)}): {line}"), err=True)
    if failed or (required and not rows):
        raise click.exceptions.Exit(REFUSED)
