"""`imaganation tasks`: export the study's batches for another rating platform."""

import shutil
from pathlib import Path

import click

from imaganation.cli._options import (
    ANY_FOLDER,
    enter,
    rating_option,
    study_argument,
    votes_option,
)


@click.command("tasks")
@click.argument("platform", type=click.Choice(["label-studio", "turkle"]))
@study_argument
@click.option(
    "--out",
    required=True,
    type=ANY_FOLDER,
    help="A new folder for the pictures, templates and tasks.",
)
@click.option(
    "--image-url",
    help="The address at which you will serve OUT/images. Label Studio can do without one, "
    "by serving local files.",
)
@click.option(
    "--server",
    metavar="URL",
    help="Also make the projects on this Label Studio, with the token in LABEL_STUDIO_API_KEY.",
)
@rating_option
@votes_option
def command(
    platform: str,
    study: Path,
    out: Path,
    image_url: str | None,
    server: str | None,
    rating: Path,
    votes: Path,
) -> None:
    """Export the images to rate for Label Studio or Turkle.

    Turkle's files also suit any site that takes Mechanical Turk templates.
    """
    from imaganation.labels.people.projects import LabelStudio
    from imaganation.labels.people.tasks import LOCAL_FILES, export_tasks
    from imaganation.steps.people import makers_of

    if platform == "turkle" and not image_url:
        raise click.UsageError("Turkle serves no pictures, so it needs --image-url.")
    if platform == "turkle" and server:
        raise click.UsageError("--server is for Label Studio. Upload Turkle's files on its pages.")
    studio = LabelStudio(server) if server else None
    given, out = out, out.absolute()
    audit = enter(study, "change")
    needed = export_tasks(platform, rating, votes, out, image_url or LOCAL_FILES, makers_of(rating))
    try:
        projects = studio.make_projects(needed, local=not image_url) if studio else {}
    except BaseException:
        # It was empty, and must be so for the next try.
        for made in out.iterdir():
            shutil.rmtree(made) if made.is_dir() else made.unlink()
        raise
    for file, raters in needed.items():
        place = f", at {projects[file]}" if studio else ""
        click.echo(f"{given / file.name}: {raters} valid raters wanted{place}")
    if platform == "label-studio":
        if not studio:
            click.echo(
                "A project made on Label Studio's pages collects one vote an image. Use --server, "
                "or set its maximum_annotations through the API."
            )
        click.echo("Do not sync a project's storage. Raters can open each other's answers there.")
    if audit:
        click.echo(f"Give the results to `imaganation import-votes FILE {study}`.")
    else:
        click.echo(f"Put the results in {votes}/ and run the study again.")
