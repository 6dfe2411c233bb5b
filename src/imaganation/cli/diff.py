"""`imaganation diff`"""

import click


@click.command()
@click.argument("old")
@click.argument("new", default=".")
def command(old: str, new: str) -> None:
    """Set the findings of two versions side by side, and say what changed between them.

    Each version is a git revision, a bundle or a folder. NEW defaults to this study's last finished
    run.
    """
    from imaganation.config.load import CONFIG, load_config
    from imaganation.engine.publish import is_published
    from imaganation.report.terminal import printable
    from imaganation.steps import make_plan
    from imaganation.study.diff import differences, read_version

    sections = differences(read_version(old), read_version(new))
    for heading, lines in sections.items():
        click.echo("\n  ".join([heading, *map(printable, lines or ["no change"])]) + "\n")
    if new == "." and CONFIG.exists() and not is_published(make_plan(load_config())):
        click.echo("The study has changed since its last run, which is what is compared here.")
