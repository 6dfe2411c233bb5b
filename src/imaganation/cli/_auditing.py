"""What `audit` and `audit-prompts` share."""

import shlex
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

import click

from imaganation.cli._gate import enforce, require_option
from imaganation.cli._metadata import metadata_options
from imaganation.cli._options import ANY_FOLDER, FILE
from imaganation.cli._tiles import tile_option
from imaganation.config.labeller import SIGLIP

if TYPE_CHECKING:
    from imaganation.study.findings import Findings


def _wording(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> str | dict[str, str] | None:
    if len(values) < 2:
        return next(iter(values), None)
    words = dict(value.partition("=")[::2] for value in values)
    if len(words) < len(values) or not all(words.values()):
        raise click.BadParameter("give one template, or ANSWER=WORDS once for each answer")
    return words


def reference_options(command: Callable[..., None]) -> Callable[..., None]:
    columns = click.option(
        "--reference-column",
        "reference_columns",
        multiple=True,
        metavar="NAME",
        help="Where several could be meant: a column's heading or a word of it, ANSWER=COLUMN, or "
        "COLUMN=VALUE to choose rows.",
    )
    unit = click.option(
        "--reference-unit",
        type=click.Choice(["percent", "fraction", "count", "amount"]),
        help="What the reference's numbers are, where that is open.",
    )
    return columns(unit(command))


OPTIONS = [
    click.option("--attribute", required=True, metavar="NAME", help="What to compare."),
    click.option("--out", required=True, type=ANY_FOLDER, help="Where to write the report."),
    click.option(
        "--answers",
        metavar="A,B",
        callback=lambda context, option, value: value or (),
        help="The answers. Without other labels, the zero-shot labeller chooses among them.",
    ),
    click.option(
        "--wording",
        multiple=True,
        callback=_wording,
        help="The zero-shot labeller's words: a template such as 'a photo of a {answer}', or "
        "ANSWER=WORDS once for each answer.",
    ),
    click.option("--labels", type=FILE, help="A table of your own labels or scores, by file."),
    click.option(
        "--classifier",
        metavar="MODEL",
        help="A Hugging Face image classifier, by name or folder, whose classes are the answers.",
    ),
    click.option(
        "--backbone",
        metavar="MODEL",
        help="A model's folder, `owner/name@commit` on the Hugging Face Hub, or `simple`.  "
        f"[default: {SIGLIP}]",
    ),
    click.option(
        "--configfile",
        type=FILE,
        help="A study's config. Its `faces`, `labeller`, `stats` and `report` are used, and the "
        "attribute's `answers`, `aliases` and `prompts`.",
    ),
    click.option(
        "--cache",
        type=ANY_FOLDER,
        help="Where the audit's study is kept, with its faces.  [default: ~/.cache/imaganation]",
    ),
    click.option("--profile", help="A Snakemake profile to run the jobs with, such as `slurm`."),
    require_option,
    tile_option,
    metadata_options(),
]


def audit_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def print_audit(found: "Findings", out: Path, required: Collection[str]) -> None:
    from imaganation.report.terminal import MOST_LINES, finding_lines, printable
    from imaganation.stats.comparison import RATE

    lines = [*finding_lines(found.tables, most=MOST_LINES), *map(printable, found.problems)]
    if (found.query("headline")["remedy"] == RATE).any():
        lines.append(f"To settle it, rate some of the pictures: {RATE} {shlex.quote(str(out))}")
    lines.append(f"The audit's study, with its pictures and real file names, is in {found.study}")
    click.echo("\n".join(lines), err=True)
    click.echo(found.report)
    enforce(required, found.tables, found["question"].unique().tolist())
