import shutil
from pathlib import Path

import click

from imaganation.cli._study import configfile_option


@click.command()
@click.option("--delete", is_flag=True, help="Remove them too.")
@configfile_option
def command(delete: bool, configfiles: tuple[Path, ...]) -> None:
    """List the results that the config no longer uses. Crawls and votes are never among them."""
    from imaganation.errors import ImaganationError
    from imaganation.study import load_config
    from imaganation.study.clean import size_of, unused
    from imaganation.study.control import running_jobs, take_folder
    from imaganation.study.layout import RECORD
    from imaganation.study.plan import make_plan

    sizes = {
        folder: size_of(folder) for folder in unused(make_plan(load_config(overrides=configfiles)))
    }
    for folder, size in sizes.items():
        click.echo(f"{size / 1e6:10.1f} MB  {folder}")
    total = f"{len(sizes)} unused results, {sum(sizes.values()) / 1e6:.1f} MB"
    if not delete:
        click.echo(f"{total}. `--delete` removes them." if sizes else "No unused results.")
        return
    with take_folder():
        if jobs := running_jobs():
            raise ImaganationError(f"a job is still running: {jobs[0]}.")
        for folder in sizes:
            # Without its record, a folder that is only half removed does not count as done.
            (folder / RECORD).unlink(missing_ok=True)
            shutil.rmtree(folder)
    click.echo(f"Removed {total}.")
