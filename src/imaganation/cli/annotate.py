"""`imaganation annotate`: serve the rating page."""

from functools import partial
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
@click.option(
    "--margin",
    type=click.FloatRange(0, 0.5, min_open=True),
    help="Ask for labels until each confidence interval is this narrow: 0.05 means plus or minus 5 "
    "percentage points.  [default: stats.margin, or else 0.05]",
)
@click.option("--question", "questions", multiple=True, help="Rate only this question. Repeatable.")
@click.option("--panel", is_flag=True, help="Serve only the panel's page, with its consent form.")
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 picks a free port.")
@click.option("--raters", is_flag=True, help="List who took part, as CSV, and do not serve.")
@rating_option
@votes_option
@configfile_option
def command(
    study: Path,
    margin: float | None,
    questions: tuple[str, ...],
    panel: bool,
    host: str,
    port: int,
    raters: bool,
    rating: Path,
    votes: Path,
    configfiles: tuple[Path, ...],
) -> None:
    """Rate pictures yourself, to settle a finding, or serve them to a panel of raters.

    You are shown the pictures whose labels help most. When enough are rated, the findings are
    recomputed and shown. A study that is set up for Prolific serves only the page for its panel of
    raters.
    """
    from imaganation.cli._collection import standings_csv, widths
    from imaganation.config.load import load_config
    from imaganation.engine.layout import MANIFEST, VOTES
    from imaganation.errors import InputError
    from imaganation.labels.people.census import Census
    from imaganation.labels.people.page.server import Addresses, serve
    from imaganation.labels.people.page.slots import RaterSlots
    from imaganation.labels.people.progress import progress_of
    from imaganation.steps.people import makers_of
    from imaganation.study.sitting import offer, open_desk, remake

    folder = study.resolve()
    enter(study, "settings" if raters else "change")
    config = load_config(overrides=configfiles)
    if raters:
        progress = progress_of(Census(rating, votes, config.people, config.questions))
        for problem in progress.unreadable:
            click.echo(f"Not counted: {problem}", err=True)
        click.echo(standings_csv(progress), nl=False)
        return
    paid, own = config.people.page.completion_code or config.people.page.study_id, None
    if margin or questions or (MANIFEST.exists() and votes == VOTES and not (panel or paid)):
        if panel or votes != VOTES:
            raise click.UsageError(
                "--margin and --question cannot be combined with --panel or --votes."
            )
        own = open_desk(config, votes, questions, margin)
    elif reworded := Census(rating, votes, config.people, config.questions).reworded:
        raise InputError(
            f"{rating}: '{reworded[0]}' has been reworded since this design was made, so its votes "
            "would be set aside. Run the study again first."
        )
    slots = RaterSlots(
        rating, votes, config.people, questions=config.questions, made_by=makers_of(rating)
    )
    summary = list(offer(own)) if own else progress_of(slots.census).summary

    def ready(at: Addresses) -> None:
        lines = [f"Your own view, not for raters, is at {at.view}"]
        lines += [f"Other raters need the link {at.panel}"]
        if own:
            joining = f"A colleague can join you at {at.colleagues}"
            lines = [*summary, joining, "", "For a panel, which has a consent form:", *lines]
        click.echo("\n".join([f"The rating page is at {at.page}", *lines, *summary * (not own)]))

    sitting = (own, partial(remake, folder, config, configfiles)) if own else None
    serve(slots, lambda now: widths(now, config.stats.alpha), host, port, ready, sitting)
