"""`imaganation annotate`: serve the rating page."""

from pathlib import Path

import click

from imaganation.cli._options import (
    configfile_option,
    enter,
    rating_option,
    study_argument,
    votes_option,
)


@click.command("annotate")
@study_argument
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 picks a free port.")
@click.option("--raters", is_flag=True, help="List who took part, as CSV, and do not serve.")
@rating_option
@votes_option
@configfile_option
def command(
    study: Path,
    host: str,
    port: int,
    raters: bool,
    rating: Path,
    votes: Path,
    configfiles: tuple[Path, ...],
) -> None:
    """Serve the page on which people rate this study's images.

    Votes go to votes/page.sqlite, where the next run finds them. It also prints the
    address of a live view for you alone.
    """
    from imaganation.cli._collection import standings_csv, widths
    from imaganation.config.load import load_config
    from imaganation.labels.people.census import Census
    from imaganation.labels.people.page.server import serve
    from imaganation.labels.people.page.slots import RaterSlots
    from imaganation.labels.people.progress import progress_of
    from imaganation.steps.people import makers_of

    enter(study, "settings" if raters else "change")
    config = load_config(overrides=configfiles)
    if raters:
        progress = progress_of(Census(rating, votes, config.people, config.questions))
        for problem in progress.unreadable:
            click.echo(f"Not counted: {problem}", err=True)
        click.echo(standings_csv(progress), nl=False)
        return
    slots = RaterSlots(
        rating, votes, config.people, questions=config.questions, made_by=makers_of(rating)
    )
    summary = progress_of(slots.census).summary

    def ready(page: str, view: str, link: str) -> None:
        lines = [f"The rating page is at {page}", f"Your own view, not for raters, is at {view}"]
        click.echo("\n".join([*lines, f"Other raters need the link {link}", *summary]))

    serve(slots, lambda now: widths(now, config.stats.alpha), host, port, ready)
