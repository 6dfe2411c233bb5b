import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import click

from imaganation.cli._options import ANY_FOLDER, EXISTING, column_option, enter, split_study


@click.command("import-votes")
@click.argument("paths", nargs=-1, required=True, type=EXISTING, metavar="PATH... [STUDY_OR_AUDIT]")
@column_option
@click.option("--votes", type=ANY_FOLDER, help="The folder of votes.  [default: the study's]")
@click.option(
    "--by",
    type=click.Choice(["people", "program"]),
    help="Who gave a table's answers. You are asked if they look like a program's.",
)
def command(
    paths: tuple[Path, ...], columns: tuple[str, ...], votes: Path | None, by: str | None
) -> None:
    """Add votes that were collected elsewhere: a copy of a server's votes/, or a file.

    Existing votes are never replaced. Votes on pictures removed with `forget`, and votes of raters
    who withdrew, are not imported. With --column or --by, PATH may be a file that is in votes/
    already.
    """
    from imaganation.engine.layout import VOTES
    from imaganation.exclusions import Exclusions
    from imaganation.labels.people.formats.columns import BY, parse_columns
    from imaganation.labels.people.importing import import_votes
    from imaganation.steps.people import tie_to_last_run
    from imaganation.study.audit_folder import is_audit
    from imaganation.study.entering import is_study

    names, study = split_study(list(map(str, paths)))
    votes = votes and votes.absolute()
    if votes and (audit := next(filter(is_audit, [votes, *votes.parents]), None)):
        study, votes = audit, None
    if not names or not (votes or is_study(study)):
        raise click.UsageError(
            "Name the votes, and then the study or audit that they are for: "
            "`imaganation import-votes votes.csv audit/`. In its folder, the votes alone will do."
        )
    sources = {name: Path(name).absolute() for name in names}
    stored = enter(study, "change")
    for name, source in sources.items():
        stated = parse_columns(columns)
        stated = {**stated, **({BY: [whose]} if (whose := by or _asked(source, stated)) else {})}
        added = import_votes(source, votes or VOTES, Exclusions.read(), stated)
        shown = (file.resolve() if stored else file for file in added)
        click.echo("\n".join(f"Added {file}" for file in shown) or f"{name} has nothing new.")
        for fault in [] if votes else tie_to_last_run(added):
            click.echo(
                f"As the pictures and questions are now, a run would stop at {fault}", err=True
            )
    if stored:
        click.echo(f"`imaganation run {study}` takes them in.")


def _asked(source: Path, columns: Mapping[str, Sequence[str]]) -> str | None:
    from imaganation.errors import InputError
    from imaganation.labels.people.formats import read_ballots

    raters = []
    # A table may need the study's questions to be read. If so, the run asks.
    with suppress(InputError):
        ballots = read_ballots([source] * source.is_file(), (), columns)
        raters = [ballot.rater for own in ballots for ballot in own if ballot.in_doubt]
    if not raters:
        return None
    doubt = f"{source.name}: the answers of {raters[0][:80]!r} look like a program's."
    if not sys.stdin.isatty():
        raise InputError(f"{doubt} Say whose they are with `--by people` or `--by program`.")
    return click.prompt(f"{doubt} Who gave them?", type=click.Choice(["people", "program"]))
