from collections.abc import Iterator
from os.path import realpath
from pathlib import Path
from typing import TYPE_CHECKING

import click

from imaganation.cli._options import enter, split_study

if TYPE_CHECKING:
    from imaganation.forgetting import Request

PURGE = """\
DVC's cache and remotes, if the study has been versioned. To purge them of this person alone,
    delete any copy named above, and then:
      imaganation clean --delete
      dvc repro && git add -A && git commit -m "Forget an image" && dvc push
      imaganation forget --purge"""


@click.command()
@click.argument("arguments", metavar="URL_OR_ID... [STUDY_OR_AUDIT]", nargs=-1)
@click.option(
    "--dry-run", "-n", is_flag=True, help="List what would be removed, and change nothing."
)
@click.option(
    "--unseen",
    is_flag=True,
    help="Accept a URL that has not been crawled yet, so that later crawls leave it out.",
)
@click.option(
    "--purge",
    is_flag=True,
    help="Delete from DVC's cache and remotes every file that holds a photograph listed in "
    "exclusions.tsv.",
)
def command(arguments: tuple[str, ...], dry_run: bool, unseen: bool, purge: bool) -> None:
    """Remove a photograph from a study or an audit for good, and keep it out.

    Name the photograph by its URL, the URL of the person's page, its id, its pixel hash or its
    file. It is also removed from your other audits. If an earlier `forget` was interrupted, that
    removal is finished first. The command exits with status 1 if the photograph remains in one of
    your own files, other than a file that you named.
    """
    from imaganation.config.load import CONFIG
    from imaganation.engine.locks import take_idle_folder
    from imaganation.engine.private import restore_private_tables
    from imaganation.engine.stored import step_folders
    from imaganation.errors import ImaganationError
    from imaganation.exclusions import Exclusions
    from imaganation.forgetting import Request

    def carry_out(request: Request) -> None:
        if not dry_run:
            request.carry_out()
        _describe(request, study if audit else None)
        remaining.extend(_unnamed(request, start))

    (targets, study), start, remaining = split_study(arguments), Path.cwd(), list[str]()
    audit = enter(study)
    if not CONFIG.exists():
        raise ImaganationError(
            f"no {CONFIG} here. Run this in the study's folder, or give a study's or an audit's "
            "folder last."
        )
    if audit and purge:
        raise click.UsageError("DVC does not version an audit, so there is nothing to purge.")
    if audit and not step_folders():
        raise ImaganationError(
            f"{study}: its study has lost its results. First run `imaganation run {study}`."
        )
    with take_idle_folder():
        unfinished = Request.unfinished()
        if not (targets or purge or unfinished):
            raise click.UsageError("Name a photograph, or give --purge.")
        if dry_run:
            click.echo("A dry run: none of this has been done.\n")
        if unfinished:
            carry_out(unfinished)
        restore_private_tables()
        if others := [one for one in targets if not unfinished or one not in unfinished.targets]:
            carry_out(Request.of(others, unseen, start))
        if purge:
            from imaganation.forgetting.purge import purge as purge_dvc

            for place, count in purge_dvc(Exclusions.read(), dry_run).items():
                click.echo(f"Removed {count:,} objects from {place}.")
    if remaining and not dry_run:
        raise ImaganationError(
            f"the photograph remains in {', '.join(dict.fromkeys(remaining))}. Your own files are "
            "never changed for you, so take it out of there."
        )


def _unnamed(request: "Request", start: Path) -> Iterator[str]:
    """The user's files that still hold the photographs, less those that the request named."""
    for file in request.erased.own_files:
        whole = file.resolve()
        named = (
            whole.as_posix().endswith(f"/{one}") or str(whole) == realpath(start / one)
            for one in request.targets
        )
        yield from [str(file)] * (not any(named))
    yield from (f"{file} (as {name})" for file, name in request.erased.own_archives)


def _describe(request: "Request", audit: Path | None) -> None:
    from imaganation.exclusions import FILE
    from imaganation.report.terminal import printable

    wanted, erased = request.wanted, request.erased
    for id in sorted(wanted.ids):
        click.echo(f"Forgot {id}" + ", a copy or another version of it" * (id in wanted.copies))
    if audit:
        click.echo(f"It stays out of this audit. `imaganation run {audit}` remakes the findings.")
    else:
        click.echo(f"{FILE} keeps it out of later crawls and runs. Commit that file.")
    for folder in erased.amended:
        click.echo(f"Amended {folder}")
    if erased.removed:
        click.echo(
            f"Removed {len(erased.removed)} results that came from it, with any report, rating "
            "design, archived picture and service reply that showed it."
        )
    for study in request.audits:
        click.echo(f"Removed it from another audit too, whose study is {study}")
    for folder in erased.stale:
        click.echo(f"Stale, trained on it: {folder}")
    if request.retrains and not audit:
        click.echo("The real set has a new key, so the next run trains again. It crawls nothing.")
    weights = "The stale weights, which may have memorised it: `imaganation clean --delete`."
    own = [f"Your own file {file}: delete it before the next run." for file in erased.own_files]
    own += [f"{name} in your own {file}: take it out." for file, name in erased.own_archives]
    remains = [
        *[weights] * erased.weights_remain,
        *map(printable, own),
        *(f"Its entry in {file}, if it has one." for file in erased.metadata),
        "Raters' other answers, which name it only by a hash.",
        *[f"Its rows in {audit}, under an alias, until that run."] * bool(audit),
        "Reports and exports that you shared, and other clones: run this command there too.",
        *[PURGE] * (not audit),
    ]
    if wanted.ids:
        click.echo("\nWhat remains:\n" + "\n".join(f"  - {line}" for line in remains))
