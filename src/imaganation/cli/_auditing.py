"""What `audit` and `audit-prompts` share."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

import click

from imaganation.cli._gate import enforce, require_option
from imaganation.cli._metadata import metadata_options, rules_of
from imaganation.cli._options import ANY_FOLDER, FILE
from imaganation.cli._tiles import tile_option
from imaganation.config.labeller import SIGLIP

if TYPE_CHECKING:
    from imaganation.study.findings import Findings

OWN_OPTIONS = ("answers", "wording", "label_column", "map")


class AuditCommand(click.Command):
    """Gives each `--attribute` the options that follow it, in `attribute` alone."""

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        values, _, order = self.make_parser(context).parse_args(list(args))
        rest = super().parse_args(context, args)
        if context.resilient_parsing:
            return rest
        given = {name: iter(values.get(name) or ()) for name in ("attribute", *OWN_OPTIONS)}
        names, groups = list[str](), [defaultdict[str, list[str]](list)]
        for name in (option.name or "" for option in order if option.name in given):
            if name != "attribute":
                groups[-1][name].append(next(given[name]))
            else:
                groups += [defaultdict(list)] * bool(names)
                names.append(next(given[name]))
        if len({*names}) < len(names):
            raise click.UsageError("Give each --attribute once.", context)
        for name in OWN_OPTIONS:
            del context.params[name]
        context.params["attribute"] = {
            name: {
                "answers": (own["answers"] or [""])[-1],
                "wording": _wording(own["wording"]),
                "label_column": next(reversed(own["label_column"]), None),
                "map": rules_of(own["map"]),
            }
            for name, own in zip(names, groups, strict=True)
        }
        return rest


def _wording(values: list[str]) -> str | dict[str, str] | None:
    if len(values) < 2:
        return next(iter(values), None)
    words = dict(value.partition("=")[::2] for value in values)
    if len(words) < len(values) or not all(words.values()):
        raise click.BadParameter(
            "give one template, or ANSWER=WORDS once for each answer", param_hint="--wording"
        )
    return words


def reference_options(command: Callable[..., None]) -> Callable[..., None]:
    columns = click.option(
        "--reference-column",
        "reference_columns",
        multiple=True,
        metavar="NAME",
        help="Which part of the --reference table to use, if that is ambiguous. Give a column's "
        "heading or one word of it, ANSWER=COLUMN to name the column for one answer, or "
        "COLUMN=VALUE to keep only some rows.",
    )
    unit = click.option(
        "--reference-unit",
        type=click.Choice(["percent", "fraction", "count", "amount"]),
        help="The unit of the numbers in the --reference table, if that is ambiguous.",
    )
    return columns(unit(command))


OPTIONS = [
    click.option(
        "--attribute",
        required=True,
        multiple=True,
        metavar="NAME",
        help="What to compare: `gender`, `age`, `skin-tone`, or your own with --answers. Repeat "
        "the option to compare several attributes. --answers, --wording, --label-column and --map "
        "apply to the --attribute that comes before them.",
    ),
    click.option("--out", required=True, type=ANY_FOLDER, help="Where to write the report."),
    click.option(
        "--answers",
        metavar="A,B",
        multiple=True,
        help="The attribute's possible answers, separated by commas, such as man,woman. If you "
        "give no labels, the zero-shot labeller (a model that matches pictures with text) chooses "
        "among these answers.",
    ),
    click.option(
        "--wording",
        multiple=True,
        help="The text that the zero-shot labeller matches pictures with: a template such as 'a "
        "photo of a {answer}', or ANSWER=WORDS once for each answer.",
    ),
    click.option(
        "--labels",
        type=FILE,
        help="A table of your own labels or scores, with a row for each picture file.",
    ),
    click.option(
        "--classifier",
        metavar="MODEL",
        help="A Hugging Face image classifier, by name or folder, whose classes are the answers.",
    ),
    click.option(
        "--backbone",
        metavar="MODEL",
        help="The vision model that labels the pictures: a model's folder, `owner/name@commit` on "
        f"the Hugging Face Hub, or `simple`.  [default: {SIGLIP}]",
    ),
    click.option(
        "--configfile",
        type=FILE,
        help="A study's config. Its `faces`, `labeller`, `stats` and `report` are used, and the "
        "attributes' `answers`, `cuts`, `aliases` and `prompts`.",
    ),
    click.option(
        "--cache",
        type=ANY_FOLDER,
        help="Where to keep the audit's working files, which include the faces.  [default: "
        "~/.cache/imaganation]",
    ),
    click.option("--profile", help="A Snakemake profile to run the jobs with, such as `slurm`."),
    require_option,
    tile_option,
    metadata_options(for_each=True),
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
        lines.append(
            f"To settle the open verdicts, rate some of the pictures: {RATE} "
            f"{shlex.quote(str(out))}"
        )
    lines.append(f"The audit's study, with its pictures and real file names, is in {found.study}")
    click.echo("\n".join(lines), err=True)
    click.echo(found.report)
    enforce(required, found.tables, found["question"].unique().tolist())
