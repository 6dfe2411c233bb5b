"""`imaganation export`: write a set as image files."""

from pathlib import Path

import click


@click.command()
@click.argument("images", metavar="SET", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def command(images: Path, folder: Path) -> None:
    """Write a set as image files, named by id, with a metadata.csv."""
    from imaganation.imageset.export import export_set

    click.echo(f"Wrote {export_set(images, folder):,} images to {folder}")
