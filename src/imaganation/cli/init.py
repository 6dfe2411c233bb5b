from pathlib import Path
from typing import Any

import click

from imaganation.cli._metadata import metadata_options
from imaganation.cli._options import ANY_FOLDER, EXISTING
from imaganation.config.gans import MODEL_VERSIONS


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
    metavar="NAME",
    help="A column of --metadata to ask about, or `gender`, `age` or `skin-tone`.  "
    "[default: the columns with two or three values]",
)
@click.option(
    "--model",
    "models",
    multiple=True,
    type=click.Choice(list(MODEL_VERSIONS)),
    help="A generator to train on --images, at a size for one CPU core. Give it again for more.  "
    "[default: one larger DCGAN]",
)
@metadata_options("label-column")
def command(
    folder: Path,
    preset: str | None,
    images: Path | None,
    metadata: Path | None,
    attributes: tuple[str, ...],
    models: tuple[str, ...],
    **reading: Any,
) -> None:
    """Make a study folder, in which plain `snakemake` and `dvc` work."""
    from imaganation.labels.metadata import metadata_in
    from imaganation.study.choices import NO_CHOICES, Choices
    from imaganation.study.init import init_study

    choices = Choices.of(**reading)
    if metadata and not choices.settings.name_pattern:
        metadata = metadata_in(metadata)
    if metadata and not images:
        raise click.UsageError("--metadata describes the photographs of --images: give both.")
    if models and not images:
        raise click.UsageError("--model chooses what is trained on --images: give both.")
    if not metadata and (choices != NO_CHOICES or (attributes and not images)):
        raise click.UsageError("These options say how to read --metadata: give that too.")
    for note in init_study(folder, preset, images, metadata, attributes, choices, models):
        click.echo(note)
    click.echo(
        f"Made a study in {folder}. Look over its config.yaml, then run `imaganation run` there."
    )
