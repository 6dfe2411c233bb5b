from pathlib import Path
from typing import TYPE_CHECKING

import click

from imaganation.cli._metadata import metadata_options
from imaganation.cli._options import ANY_FOLDER, EXISTING

if TYPE_CHECKING:
    from imaganation.study.infer import Choices


@click.command()
@click.argument("folder", metavar="DIR", type=ANY_FOLDER)
@click.option(
    "--preset",
    type=click.Choice(["demo", "paper"]),
    help="`demo` (the default) takes minutes on drawn faces; `paper` needs a GPU cluster.",
)
@click.option(
    "--images",
    type=EXISTING,
    help="Study the photographs in this folder or archive instead of crawling.",
)
@click.option(
    "--metadata",
    type=EXISTING,
    help="A table of labels for some or all of the photographs, or their folder if its "
    "subfolders or file names hold the labels.",
)
@click.option(
    "--attribute",
    "attributes",
    multiple=True,
    metavar="COLUMN",
    help="A column to ask about.  [default: those with two or three values]",
)
@metadata_options
def command(
    folder: Path,
    preset: str | None,
    images: Path | None,
    metadata: Path | None,
    attributes: tuple[str, ...],
    choices: "Choices",
) -> None:
    """Make a study folder, in which plain `snakemake` and `dvc` work."""
    from imaganation.study.infer import NO_CHOICES
    from imaganation.study.init import init_study

    if metadata and not images:
        raise click.UsageError("--metadata describes the photographs of --images: give both.")
    if not metadata and (attributes or choices != NO_CHOICES):
        raise click.UsageError("These options say how to read --metadata: give that too.")
    for note in init_study(folder, preset, images, metadata, attributes, choices):
        click.echo(note)
    click.echo(
        f"Made a study in {folder}. Look over its config.yaml, then run `imaganation run` there."
    )
