"""`imaganation register`"""

from pathlib import Path

import click

from imaganation.cli._options import configfile_option, enter, study_argument


@click.command()
@study_argument
@configfile_option
def command(study: Path, configfiles: tuple[Path, ...]) -> None:
    """Freeze the study's settings before it runs. The report then lists every later change."""
    from imaganation.config.load import load_config
    from imaganation.config.registration import REGISTRATION, register
    from imaganation.engine.layout import RESULTS
    from imaganation.engine.record import git_state

    enter(study, "change")
    config, git = load_config(overrides=configfiles), git_state()
    seen = any(RESULTS.glob("stats/comparison/*/comparison.csv"))
    register(config, git["commit"] if git else None, seen)
    click.echo(
        f"Wrote {REGISTRATION}. Commit it, and deposit it where others can see its date, since a "
        "file of your own proves none."
    )
    if not config.stats.primary:
        click.echo("It declares no primary comparison (stats.primary): all will be exploratory.")
    if seen:
        click.echo("The study has results already, and the report will say so.")
