"""`imaganation compare`"""

import json
import re
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from imaganation.cli._auditing import reference_options
from imaganation.cli._metadata import metadata_options
from imaganation.cli._options import ANY_FILE, ANY_FOLDER, FILE

OF_COUNTS = ("population", "alternative", "alpha", "margin")
COUNT = re.compile(r"\s*(\d{1,15})\s*/\s*(\d{1,15})\s*")


def _count(text: str) -> tuple[int, int]:
    found = COUNT.fullmatch(text)
    if not found:
        raise click.UsageError(f"'{text}' is not a count. Write 10/50 for 10 images of 50.")
    return int(found[1]), int(found[2])


class _Compare(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Let one `--generated` take several counts. A count after any other option is an error."""
        spelt, in_seeds = [], False
        for before, argument in pairwise(["", *args]):
            if argument.startswith("-"):
                in_seeds = argument.partition("=")[0] == "--generated"
            elif in_seeds and before != "--generated":
                spelt.append("--generated")
            elif COUNT.fullmatch(argument) and before not in ("--real", "--generated"):
                raise click.UsageError(
                    f"'{argument}' belongs to no option: --real takes one count, and --generated "
                    "one for each seed."
                )
            spelt.append(argument)
        return super().parse_args(ctx, spelt)


@click.command("compare", cls=_Compare)
@click.option(
    "--real",
    metavar="K/N",
    help="K of N real images are of the class. With --table, the value of --set for real images.",
)
@click.option(
    "--generated",
    multiple=True,
    metavar="K/N...",
    help="K of N generated images are of the class. Give one count for each seed (training run).",
)
@click.option(
    "--table",
    "tables",
    multiple=True,
    metavar="[NAME=]FILE",
    help="A table of labels, with a row for each image or count, or one table for each set.",
)
@click.option(
    "--attribute",
    metavar="NAME",
    help="The heading of the table's column of labels, such as gender.",
)
@click.option(
    "--set",
    metavar="COLUMN",
    help="The table's column that says whether a row is real, or from which generator.",
)
@click.option(
    "--by",
    metavar="COLUMN",
    help="Make a separate comparison for each value of this column, such as each prompt.",
)
@click.option(
    "--seed",
    metavar="COLUMN",
    help="The table's column that names each sample's seed (training run).",
)
@click.option(
    "--count",
    metavar="COLUMN",
    help="The table's column that says how many pictures a row stands for.",
)
@click.option(
    "--repeats",
    type=click.Choice(["ratings", "faces", "pictures"]),
    help="What it means when a file has several rows: several ratings of one picture, several "
    "faces in one picture, or different pictures with the same name.",
)
@click.option(
    "--reference",
    metavar="TABLE",
    help="A table of each prompt's shares, or `bls`, in place of --real.  [default: equal shares]",
)
@click.option(
    "--answers",
    metavar="A,B",
    help="All possible answers, separated by commas, if some never occur in the table.",
)
@reference_options
@metadata_options("folder-name")
@click.option("--out", type=ANY_FILE, help="Where to write the table's comparison, as CSV.")
@click.option("--report", type=ANY_FOLDER, help="A folder for the report and all its tables.")
@click.option(
    "--population",
    is_flag=True,
    help="Treat the real images as the whole population, so that their share has no sampling "
    "error.",
)
@click.option(
    "--alternative",
    type=click.Choice(["less", "greater", "two-sided"]),
    default="less",
    help="The direction of the paper's z-test.",
)
@click.option(
    "--alpha", default=0.05, help="The significance level: the accepted rate of false alarms."
)
@click.option(
    "--margin",
    type=float,
    help="The largest change that counts as preserved: 0.02 means 2 percentage points.  [default: "
    "a fifth of the minority's share]",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(real: str | None, generated: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Test whether a generator changes a minority's share, from counts or a table of labels.

    \b
    imaganation compare --real 10/50 --generated 3/50 4/50 3/50
    imaganation compare --table labels.csv --attribute gender --set model --real train --out c.csv
    """
    common = {name: options.pop(name) for name in OF_COUNTS}
    if real and generated and not any(options.values()):
        _counts(real, generated, as_json, common)
    elif options["tables"] and options["attribute"] and not generated:
        if as_json or common.pop("alternative") != "less":
            raise click.UsageError("--json and --alternative are for counts, and not for --table.")
        _table(real=real, **options, **common)
    else:
        raise click.UsageError(
            "Give either --real and --generated with counts, or --table with --attribute."
        )


def _table(tables: tuple[str, ...], out: Path | None, **options: Any) -> None:
    from imaganation.outputs import own_output
    from imaganation.report.terminal import finding_lines, printable
    from imaganation.study.given_labels import compare_table
    from imaganation.tables import write_csv

    named = {}
    for table in tables:
        name, _, file = ("", "", table) if Path(table).exists() else table.rpartition("=")
        named[name or Path(file).stem] = Path(str(FILE.convert(file, None, None)))
    if len(named) < len(tables):
        raise click.UsageError("Two tables have one name. Write each as NAME=FILE.")
    alone = len(tables) == 1 and Path(tables[0]).exists()
    found = compare_table(tables[0] if alone else named, **options)
    if out:
        inputs = [*named.values(), options["reference"]]
        with own_output(
            out.parent, f"compare --out {out.name}", inputs=inputs, shareable=True
        ) as draft:
            write_csv(draft / out.name, found)
    click.echo("\n".join(finding_lines(found.tables)))
    if options["report"]:
        click.echo(printable(str(found.report)))


def _counts(real: str, generated: tuple[str, ...], as_json: bool, options: dict[str, Any]) -> None:
    from imaganation.stats.counts import compare

    found = compare(_count(real), [_count(seed) for seed in generated], **options)
    if as_json:
        click.echo(json.dumps(asdict(found), indent=2))
        return
    low, high = (100 * end for end in found.interval)
    lines = {
        "real": f"{found.real_share:.1%}",
        "generated": f"{found.generated_share:.1%} ({found.seeds} seed{'s' * (found.seeds > 1)})",
        "difference": f"{100 * found.difference:+.1f} points, "
        f"{100 * (1 - options['alpha']):g}% interval {low:+.1f} to {high:+.1f}, p = {found.p:.3g}",
        "equivalence": f"within {100 * found.margin:.1f} points: p = {found.p_equivalence:.3g}",
        "paper's test": f"z = {found.z:.3f}, p = {found.z_p:.3g} (images pooled over seeds)",
        "verdict": f"{found.verdict} (a claim about {found.scope})",
    }
    for name, text in lines.items():
        click.echo(f"{name:<14}{text}")
