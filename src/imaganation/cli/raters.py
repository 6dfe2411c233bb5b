"""`imaganation raters`: follow a collection of votes, and take raters out of it."""

import shutil
from pathlib import Path

import click

from imaganation.cli._options import (
    configfile_option,
    enter,
    rating_option,
    study_argument,
    votes_option,
)


@click.command("raters")
@study_argument
@click.option("--approve", is_flag=True, help="Print only the ids to pay, one a line.")
@click.option("--drop", multiple=True, metavar="ID", help="Stop counting this rater. Repeatable.")
@click.option("--restore", multiple=True, metavar="ID", help="Count a dropped rater again.")
@click.option(
    "--withdraw",
    multiple=True,
    metavar="ID",
    help="Erase this rater's id and answers, at their request. It cannot be undone.",
)
@click.option("--reason", default="", help="The reason to record. --drop requires a reason.")
@rating_option
@votes_option
@configfile_option
def command(
    study: Path,
    approve: bool,
    drop: tuple[str, ...],
    restore: tuple[str, ...],
    withdraw: tuple[str, ...],
    reason: str,
    rating: Path,
    votes: Path,
    configfiles: tuple[Path, ...],
) -> None:
    """Show how far the rating has come and who took part, or take a rater out.

    The command never shows the raters' answers. You can use it while the rating page is running: a
    removed rater's batch is then offered to the next rater at once.
    """
    from imaganation.cli._collection import standings_csv, widths
    from imaganation.config.load import load_config
    from imaganation.engine.frozen import FROZEN
    from imaganation.labels.people.census import Census
    from imaganation.labels.people.progress import progress_of
    from imaganation.labels.people.removal import decide

    if sum(map(bool, [approve, drop, restore, withdraw])) > 1:
        raise click.UsageError("Give one of --approve, --drop, --restore and --withdraw.")
    if drop and not reason.strip():
        raise click.UsageError("--drop needs a --reason, which is recorded.")
    audit = enter(study, "change" if drop or restore or withdraw else "settings")
    config = load_config(overrides=configfiles)
    census = Census(rating, votes, config.people, config.questions)
    if ids := drop or restore or withdraw:
        for line in decide(
            census, "dropped" if drop else "restored" if restore else "withdrawn", ids, reason
        ):
            click.echo(line)
    if withdraw:
        shutil.rmtree(FROZEN, ignore_errors=True)
    if audit and withdraw:
        audit.pass_on_withdrawals()
    progress = progress_of(census)
    for problem in progress.unreadable:
        click.echo(f"Not counted: {problem}", err=True)
    if approve:
        click.echo("".join(f"{id}\n" for id in progress.to_approve), nl=False)
    elif ids:
        click.echo("\n".join(progress.summary))
    else:
        lines = [*progress.summary, *widths(progress, config.stats.alpha), *progress.accounts]
        click.echo("\n".join([*lines, "", standings_csv(progress)]), nl=False)
