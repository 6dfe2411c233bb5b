"""`imaganation gallery`"""

from pathlib import Path

import click

from imaganation.cli._options import enter, study_argument


@click.command()
@study_argument
@click.option(
    "--most",
    type=click.IntRange(1),
    default=60,
    help="The most pictures to show for each label, prompt and set.",
)
def command(study: Path, most: int) -> None:
    """Write a private page of the pictures by label, the least certain first, and print its path.

    It also shows the pictures that got no label, and why.
    """
    from imaganation.study.gallery import write_gallery

    enter(study, "results")
    click.echo(write_gallery(most).resolve())
