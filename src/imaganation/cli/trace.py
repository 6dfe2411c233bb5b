from pathlib import Path

import click

from imaganation.cli._options import (
    ANY_FOLDER,
)


@click.command()
@click.argument("id", metavar="ROW_OR_IMAGE")
@click.argument("version", metavar="[STUDY_BUNDLE_OR_REVISION]", default=".")
@click.option(
    "--out",
    type=ANY_FOLDER,
    help="Write every image, vote, label and source behind it as CSV files in this folder.",
)
def command(id: str, version: str, out: Path | None) -> None:
    """Show the calculation, votes, images and models behind a number in the report, or an image.

    Give the `row` id that the report's tables show, or an image's id or pixel hash.
    """
    from imaganation.engine.trace import trace
    from imaganation.outputs import own_output
    from imaganation.report.terminal import printable
    from imaganation.study.versions import inside
    from imaganation.tables import write_csv

    with inside(
        version,
        lambda file: (
            file.suffix in (".parquet", ".csv", ".json") and file.name != "features.parquet"
        ),
    ):
        found = trace(id)
    for heading, lines in found.sections.items():
        if lines:
            click.echo("\n  ".join([heading, *map(printable, lines)]) + "\n")
    if out:
        with own_output(out, "trace") as draft:
            for name, table in found.tables.items():
                write_csv(draft / name, table)
        click.echo(f"Wrote {', '.join(found.tables)} in {out}.")
