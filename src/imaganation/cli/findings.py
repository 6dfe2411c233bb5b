"""`imaganation findings`"""

from pathlib import Path

import click

from imaganation.cli._options import configfile_option, enter, study_argument


@click.command()
@study_argument
@configfile_option
def command(study: Path, configfiles: tuple[Path, ...]) -> None:
    """Print the verdicts of the study's last finished run."""
    from imaganation.config.load import load_config
    from imaganation.engine.stored import read_manifest
    from imaganation.report.terminal import published_lines

    enter(study, "results")
    truth = load_config(overrides=configfiles).drawn
    click.echo("\n".join(published_lines(read_manifest()[0].published, truth)))
