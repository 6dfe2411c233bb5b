"""`imaganation votes`: merge vote files into one label per image."""

from itertools import chain
from math import isnan
from pathlib import Path
from typing import get_args

import click

from imaganation.cli._options import (
    ANY_FILE,
    EXISTING,
    FILE,
    column_option,
)
from imaganation.config.people import MergeSettings, Method
from imaganation.errors import InputError


@click.command("votes")
@click.argument("files", nargs=-1, required=True, type=FILE, metavar="FILE...")
@click.option(
    "--out", required=True, type=ANY_FILE, help="The CSV to write: image, label, votes, support."
)
@click.option("--method", type=click.Choice(get_args(Method)), default="majority")
@click.option(
    "--gold",
    multiple=True,
    metavar="NAME=ANSWER",
    help="The right answer for an image, or for a field of an MTurk form. Repeatable.",
)
@click.option(
    "--min-gold",
    type=click.FloatRange(0, 1),
    default=MergeSettings().min_gold,
    help="The share of their gold checks (items with a known answer) that a rater must get right.",
)
@click.option(
    "--design",
    type=EXISTING,
    help="Take gold checks and answers from a study's design, such as results/rating.",
)
@column_option
def command(
    files: tuple[Path, ...],
    out: Path,
    method: Method,
    gold: tuple[str, ...],
    min_gold: float,
    design: Path | None,
    columns: tuple[str, ...],
) -> None:
    """Merge raters' votes into one label per image.

    Reads the rating page's database; the exports of MTurk, Turkle, Label Studio, Toloka, Appen,
    Zooniverse, Qualtrics and Google Forms; and any other table of votes, long or wide.
    """
    from imaganation.labels.agreement import krippendorff_alpha
    from imaganation.labels.people.ballots import accounts, pseudonymous, screen
    from imaganation.labels.people.decisions import decision_files
    from imaganation.labels.people.design import read_design
    from imaganation.labels.people.formats import read_ballots
    from imaganation.labels.people.formats.columns import parse_columns
    from imaganation.labels.people.resolve import Resolver
    from imaganation.labels.people.standalone import free_ballots
    from imaganation.labels.scales import merged
    from imaganation.outputs import own_output
    from imaganation.tables import write_csv
    from imaganation.votes import PEOPLE, SIMULATED, make_votes

    pairs = [pair.rpartition("=") for pair in gold]
    if not all(name and answer for name, _, answer in pairs) or (gold and design):
        raise click.UsageError("--gold takes NAME=ANSWER, and does not go with --design.")
    # A rater who is out of a study stays out when its files are merged alone.
    folders = {folder for file in files for folder in file.absolute().parents}
    read = [*files, *(decision for folder in folders for decision in decision_files(folder))]
    mapped = parse_columns(columns)
    if design:
        study = read_design(design)
        resolver = Resolver(study.questions, [], study)
        ballots = list(chain(*map(resolver.resolve, read_ballots(read, study.questions, mapped))))
    else:
        ballots = free_ballots(read, {name: answer for name, _, answer in pairs}, mapped)

    valid = screen(ballots, min_gold)
    click.echo("\n".join(accounts(files, valid.ballots)))
    click.echo(
        f"{len(valid.answers):,} valid raters. Left out: {valid.failed_gold:,} who failed gold, "
        f"{valid.unfinished:,} who did not finish, {valid.rejected:,} rejected assignments."
    )
    if not valid.answers:
        raise InputError(f"{', '.join(map(str, files))}: no valid votes.")
    simulated = any(ballot.simulated for ballot in ballots)
    votes = make_votes(pseudonymous(valid, SIMULATED if simulated else PEOPLE))
    labels = merged(votes, study.questions if design else {}, method)
    shown = ["image", "label", "votes", "support"]
    shown += ["number"] * ("number" in labels)
    shown += ["question"] * any(labels["question"]) + ["source"] * simulated
    with own_output(out.parent, f"votes --out {out.name}", inputs=files) as draft:
        write_csv(draft / out.name, labels[shown])
    for question, cast in votes.groupby("question"):
        alpha = krippendorff_alpha(cast)
        click.echo(
            f"{question or 'Merged'}: {len(cast):,} {'simulated ' * simulated}votes on "
            f"{cast['image'].nunique():,} images; Krippendorff's alpha "
            f"{'is undefined' if isnan(alpha) else format(alpha, '.3f')}."
        )
