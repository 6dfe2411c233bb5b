"""`imaganation plan`"""

import json
import math
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from imaganation.cli._options import FOLDER, configfile_option, enter
from imaganation.errors import ImaganationError

if TYPE_CHECKING:
    from imaganation.study.design import Assumed

OF_A_STUDY = ("rate", "seconds", "change", "face_sd", "translation_seed_sd")


class _Fraction(click.FloatRange):
    """Takes 0.165 and 16.5% alike."""

    name = "fraction"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        text = str(value).strip()
        number = click.FLOAT(text.removesuffix("%"), param, ctx)
        if math.isnan(number):
            self.fail(f"{text} is not a number.", param, ctx)
        return super().convert(number / 100 if text.endswith("%") else number, param, ctx)


SHARE = _Fraction(0, 1)
CHANCE = _Fraction(0.5, 1, min_open=True)
POSITIVE = click.FloatRange(0, min_open=True)
COUNT = click.IntRange(1, 10**9)


@click.command("plan")
@click.argument("folder", metavar="[STUDY_OR_AUDIT]", default=".", type=FOLDER)
@click.option("--real", type=SHARE, help="The minority's share of real images.")
@click.option("--generated", type=SHARE, help="The minority's share of the generated images.")
@click.option(
    "--seed-sd",
    default=0.02,
    type=SHARE,
    help="The standard deviation of the generated share between seeds.",
)
@click.option(
    "--real-images",
    type=COUNT,
    help="How many real images are labelled. By default, as many as there are samples.",
)
@click.option(
    "--power",
    default=0.8,
    type=CHANCE,
    help="The statistical power: the wanted chance of detecting the change.",
)
@click.option(
    "--alpha",
    default=0.05,
    type=_Fraction(0, 0.5, min_open=True, max_open=True),
    help="The significance level: the accepted rate of false alarms.",
)
@click.option("--comparisons", default=1, type=COUNT, help="The number of primary comparisons.")
@click.option(
    "--accuracy",
    type=CHANCE,
    help="How often a label or vote is right.  [default: 1, or 0.9 in a study]",
)
@click.option("--votes", type=click.IntRange(1, 1000), help="Votes per image, if people label.")
@click.option("--images-per-rater", default=50, type=COUNT, help="The size of a rater's batch.")
@click.option(
    "--rater-sd",
    default=0.03,
    type=SHARE,
    help="The standard deviation of the share between raters.",
)
@click.option("--study", is_flag=True, help="Answer only for the design in config.yaml.")
@click.option("--rate", type=click.FloatRange(0), help="In a study: a rater's pay for an hour.")
@click.option(
    "--seconds", default=4.0, type=POSITIVE, help="In a study: the seconds that one vote takes."
)
@click.option(
    "--change",
    default=3.0,
    type=POSITIVE,
    help="For CycleGAN translation: the change in skin lightness (L*) to detect.",
)
@click.option(
    "--face-sd",
    default=5.0,
    type=POSITIVE,
    help="For translation: the standard deviation of that change between faces.",
)
@click.option(
    "--translation-seed-sd",
    default=1.0,
    type=POSITIVE,
    help="For translation: the standard deviation of that change between seeds.",
)
@configfile_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    folder: Path, as_json: bool, study: bool, configfiles: tuple[Path, ...], **options: Any
) -> None:
    """Say how many seeds, images and raters it takes to detect a change in a share.

    In a study's folder, the command assesses that study's design. Given --real and --generated, it
    lists designs that would detect the difference between those shares:

    \b
    imaganation plan --real 16.5% --generated 8.5% --votes 5 --accuracy 0.9
    """
    from imaganation.config.load import CONFIG
    from imaganation.study.design import Assumed

    enter(folder)
    assumed = {field.name: options[field.name] for field in fields(Assumed)}
    shares = None not in (options["real"], options["generated"])
    if not (shares or CONFIG.exists()):
        raise click.UsageError("Give --real and --generated, or run this in a study's folder.")
    if shares and not study:
        own = {name: value for name, value in options.items() if name not in OF_A_STUDY}
        _designs(own | {"accuracy": options["accuracy"] or 1.0}, as_json)
    if study or not shares or (CONFIG.exists() and not as_json):
        _for_study(
            Assumed(**assumed | {"accuracy": options["accuracy"] or 0.9}), configfiles, as_json
        )


def _designs(options: dict[str, Any], as_json: bool) -> None:
    from imaganation.stats.planning import plan as plan_sizes

    plans = plan_sizes(**options)
    if not plans:
        raise ImaganationError(
            "No study of up to 30 seeds and 100,000 images a seed has that power. Label more "
            "real images, use a more accurate labeller, or declare fewer comparisons."
        )
    if as_json:
        click.echo(json.dumps([asdict(plan) for plan in plans], indent=2))
        return
    click.echo("seeds  images a seed  real images  power" + "  raters" * bool(options["votes"]))
    for plan in plans:
        click.echo(
            f"{plan.seeds:>5}{plan.images_per_seed:>15,}{plan.real_images:>13,}{plan.power:>7.0%}"
            + (f"{plan.raters:>8,}" if plan.raters else "")
        )


def _for_study(assumed: "Assumed", configfiles: tuple[Path, ...], as_json: bool) -> None:
    from imaganation.config.load import load_config
    from imaganation.report.formats import counted, fill
    from imaganation.steps import make_plan
    from imaganation.study.design import comparisons, rating, translation

    plan = make_plan(config := load_config(overrides=configfiles))
    if config.prompts:
        raise click.UsageError("A prompt audit has no design. Give --real and --generated.")
    rows, raters = list(comparisons(config, plan, assumed)), rating(config, plan, assumed)
    paired = translation(config, assumed)
    if as_json:
        click.echo(
            json.dumps({"comparisons": rows, "rating": raters, "translation": paired}, indent=2)
        )
        return

    def enough(seeds: int | None, count: int | None, what: str) -> str:
        ways = [f"{seeds} seeds"] * bool(seeds) + [f"{count} {what}"] * bool(count)
        takes = " or ".join(ways) or f"more seeds and more {what} together"
        return f" Power of {assumed.power:.0%} takes {takes}."

    for row in rows:
        text = (
            "{generator}, {question}: {power:.0%} power to find {real:pct} against "
            "{generated:pct}, with {seeds} and {labels_per_seed:n} labels a seed from "
            "{labelled_by}."
        )
        more = (
            "labels a seed"
            + ", with as many labels of real faces as of all the seeds together"
            * (row["labelled_by"] == "people")
        )
        said = fill(text, {**row, "seeds": counted(row["seeds"], "seed")})
        click.echo(said + enough(row["seeds_needed"], row["labels_needed"], more))
    if paired:
        text = (
            "Translation: {power:.0%} power to find {change:g} L* in a group, with {seeds} seeds "
        )
        needs = enough(paired["seeds_needed"], paired["faces_needed"], "faces a group")
        click.echo(fill(text + "and {faces} faces a group.", paired) + needs)
    cost = "Give --rate for their cost." if raters["cost"] is None else "That costs {cost:,.2f}."
    click.echo(
        fill("Raters: {votes:n} votes in {batches:n} batches, {hours:,.1f} hours. " + cost, raters)
    )
    click.echo(
        f"Assumed: labels right {assumed.accuracy:.0%} of the time, seeds that vary by "
        f"{100 * assumed.seed_sd:g} points, and {assumed.seconds:g} seconds a vote. Unless given, "
        "the real share is the last run's or the paper's, and it falls to a third, as in the paper."
    )
