"""Options of the commands that put a study's design before raters."""

from pathlib import Path

import click

rating_option = click.option(
    "--design",
    "rating",
    type=click.Path(file_okay=False, path_type=Path),
    default="results/rating",
    show_default=True,
    help="The folder with design.json and images.parquet.",
)
votes_option = click.option(
    "--votes",
    type=click.Path(file_okay=False, path_type=Path),
    default="votes",
    show_default=True,
    help="The folder for votes and the archive of rated images.",
)
