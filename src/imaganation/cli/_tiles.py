"""The option that says how sheets of samples are split."""

import re

import click

from imaganation.config.faces import TILE


def _checked(context: click.Context, option: click.Parameter, value: str) -> str:
    if not re.match(TILE, plain := value.lower().replace("×", "x")):
        raise click.BadParameter("use auto, none, or a size from 10 pixels, such as 64 or 48x64")
    return plain


tile_option = click.option(
    "--tile",
    default="auto",
    callback=_checked,
    metavar="SIZE",
    help="If each file is a grid of several samples: the size of one sample in pixels, such as 64 "
    "or 48x64. `auto` finds regular grids, and `none` splits nothing.",
)
