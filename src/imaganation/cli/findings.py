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
    from imaganation.report.terminal import finding_lines
    from imaganation.stats.results import read_results

    enter(study, "results")
    published = Path(read_manifest()[0].published["comparison.csv"])
    truth = load_config(overrides=configfiles).drawn
    lines = finding_lines(read_results(published.parent, "comparison", "pooled"), truth)
    click.echo("\n".join(lines) or "There are no labels to compare yet.")
