from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from imaganation.forgetting import Erased

PURGE = """\
DVC's cache and remotes, if the study has been versioned. Git holds no images. To purge them:
      imaganation clean --delete
      dvc repro && git add -A && git commit -m "Forget an image" && dvc push
      dvc gc --workspace --cloud --force
    That erases the data of every older commit, and of other projects on the same remote. Repeat
    the last line with `--remote NAME` for each other remote."""


@click.command()
@click.argument("targets", metavar="URL_OR_ID...", nargs=-1, required=True)
@click.option("--dry-run", "-n", is_flag=True, help="Say what would go, and change nothing.")
@click.option("--unseen", is_flag=True, help="Accept an address that no crawl holds yet.")
def command(targets: tuple[str, ...], dry_run: bool, unseen: bool) -> None:
    """Remove a photograph from the study in this folder for good, and keep it out.

    Name it by its address or its person's page, by its id or pixel hash, or by its file.
    """
    from imaganation.errors import ImaganationError
    from imaganation.exclusions import FILE, Exclusions
    from imaganation.forgetting import erase, find, survey
    from imaganation.provenance.private import restore_private_tables
    from imaganation.study.control import running_jobs, take_folder
    from imaganation.study.layout import CONFIG

    if not CONFIG.exists():
        raise ImaganationError(f"no {CONFIG} here. Run this in the study's folder.")
    with take_folder():
        if jobs := running_jobs():
            raise ImaganationError(f"a job is still running: {jobs[0]}.")
        restore_private_tables()
        wanted, before = find(targets, unseen), Exclusions.read()
        exclusions = wanted.added_to(before)
        erased = survey(exclusions)
        if not dry_run:
            erase(erased, wanted, exclusions)
    if dry_run:
        click.echo("A dry run: none of this has been done.\n")
    for id in sorted(wanted.ids):
        click.echo(f"Forgot {id}" + ", a copy or another version of it" * (id in wanted.copies))
    click.echo(f"{FILE} keeps it out of later crawls and runs. Commit that file.")
    for folder in erased.amended:
        click.echo(f"Amended {folder}")
    if erased.removed:
        click.echo(
            f"Removed {len(erased.removed)} results that came from it, with any report, rating "
            "design, archived picture and service reply that showed it."
        )
    for folder in erased.stale:
        click.echo(f"Stale, trained on it: {folder}")
    if exclusions.ids != before.ids:
        click.echo("The real set has a new key, so the next run trains again. It crawls nothing.")
    if wanted.ids:
        click.echo("\nWhat remains:\n" + "\n".join(f"  - {line}" for line in _remains(erased)))


def _remains(erased: "Erased") -> list[str]:
    weights = "The stale weights, which may have memorised it: `imaganation clean --delete`."
    return [
        *[weights] * erased.weights_remain,
        *(f"Your own file {file}: delete it before the next run." for file in erased.own_files),
        *(f"Its entry in {file}, if it has one." for file in erased.metadata),
        "Raters' answers in votes/, which name it only by a hash.",
        "Reports and exports that you shared, and other clones: run this command there too.",
        PURGE,
    ]
