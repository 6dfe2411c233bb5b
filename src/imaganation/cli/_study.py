"""What the commands that work on the study in this folder share."""

from pathlib import Path

import click

configfile_option = click.option(
    "--configfile",
    "configfiles",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file laid over config.yaml, if the study is run with one.",
)
