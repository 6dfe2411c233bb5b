import shutil
from contextlib import nullcontext
from pathlib import Path

import click

from imaganation.cli._options import (
    configfile_option,
    enter,
    study_argument,
)


@click.command()
@study_argument
@click.option("--delete", is_flag=True, help="Delete the listed results.")
@configfile_option
def command(study: Path, delete: bool, configfiles: tuple[Path, ...]) -> None:
    """List old results that the config, the published report and the votes no longer need."""
    from imaganation.config.load import load_config
    from imaganation.engine.clean import size_of, unused
    from imaganation.engine.layout import RECORD
    from imaganation.engine.locks import take_idle_folder
    from imaganation.steps import make_plan

    enter(study)
    config = load_config(overrides=configfiles)
    with take_idle_folder() if delete else nullcontext():
        sizes = {folder: size_of(folder) for folder in unused(make_plan(config), config.questions)}
        for folder, size in sizes.items():
            click.echo(f"{size / 1e6:10.1f} MB  {folder}")
            if delete:
                # Without its record, a folder that is only half removed does not count as done.
                (folder / RECORD).unlink(missing_ok=True)
                shutil.rmtree(folder)
    total = f"{len(sizes)} unused results, {sum(sizes.values()) / 1e6:.1f} MB"
    if delete:
        click.echo(f"Removed {total}.")
    else:
        click.echo(f"{total}. `--delete` removes them." if sizes else "No unused results.")
