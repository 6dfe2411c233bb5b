"""`imaganation tone`"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from imaganation.cli._options import (
    ANY_FOLDER,
    FILE,
    FOLDER,
)


@click.command("tone")
@click.argument("before", type=FOLDER)
@click.argument("after", type=FOLDER)
@click.option(
    "--out", required=True, type=ANY_FOLDER, help="Where to write the report and its tables."
)
@click.option("--palette", type=FILE, help="A CSV of shades.  [default: the Monk scale]")
@click.option("--metadata", type=FILE, help="A CSV with a `file` column.")
@click.option(
    "--group",
    metavar="COLUMN",
    help="A column of --metadata. Each of its values gets its own results.",
)
@click.option(
    "--darker",
    multiple=True,
    metavar="VALUE",
    help="A value of COLUMN that is in the darker group.  [default: go by measured tone]",
)
@click.option(
    "--split",
    type=click.FloatRange(1, 99),
    default=60.0,
    help="The skin lightness (L*, from 0 to 100) that divides the darker from the lighter group.",
)
@click.option(
    "--names",
    "named",
    is_flag=True,
    help="Also write pairs.csv and unmatched.csv, which name each file.",
)
@click.option(
    "--faces/--no-faces", help="Show faces and file names in the report. Implies --names."
)
def command(
    before: Path,
    after: Path,
    out: Path,
    palette: Path | None,
    metadata: Path | None,
    group: str | None,
    darker: tuple[str, ...],
    split: float,
    named: bool,
    faces: bool,
) -> None:
    """Measure what a filter does to skin tone, from photographs without and with it.

    BEFORE and AFTER are folders. Files pair up by name, whatever their extension or letter case.
    """
    if bool(metadata) != bool(group) or (darker and not group):
        raise click.UsageError("--metadata and --group go together, and --darker needs both.")
    if not 1 <= split <= 99:
        raise click.BadParameter("give a number from 1 to 99", param_hint="--split")

    from imaganation import tone
    from imaganation.config.tone import LensSettings, ToneSettings
    from imaganation.errors import InputError
    from imaganation.files import write_bytes
    from imaganation.outputs import own_output
    from imaganation.report import write_page
    from imaganation.report.lens import lens_section
    from imaganation.report.pairs_words import lost_faces
    from imaganation.tables import write_csv

    lens = LensSettings(
        before=str(before),
        after=str(after),
        metadata=str(metadata) if metadata else None,
        group=group,
        darker=[*darker],
    )
    tables = ["effects.csv", "summary.json"]
    named = named or faces
    made = ["report.html", *tables, *["pairs.csv", "unmatched.csv"] * named]
    with (
        own_output(out, "tone", made, inputs=[metadata, palette], shareable=not named) as draft,
        TemporaryDirectory() as scratch,
    ):
        work = Path(scratch)
        names, unmatched = tone.measure_lens(lens, work, palette=tone.read_palette(palette))
        pairs = tone.compare_pairs(work / tone.PAIRS, work, ToneSettings(split=split))
        pairs = names.merge(pairs, on="pair").drop(columns=["pair", "seed", "drawn"])
        section = lens_section(work, work, real_faces=faces, unmatched=unmatched if faces else None)
        summary = tone.read_summary(work)
        for name in tables:
            write_bytes(draft / name, (work / name).read_bytes())
        if named:
            write_csv(draft / "pairs.csv", pairs)
            write_csv(draft / "unmatched.csv", unmatched)
        write_page("What does the filter do to skin?", [section], draft)
    for row in unmatched.itertuples():
        click.echo(f"Unmatched in {row.folder}: {row.file!r} ({row.reason})", err=True)
    if not summary["analysed"]:
        reasons = ", ".join(f"{row['status']} ({row['pairs']})" for row in summary["statuses"])
        where = f"See {out / 'pairs.csv'}." if named else "--names lists each pair."
        raise InputError(f"No pair could be measured: {reasons}. {where}")
    click.echo(f"Measured {summary['analysed']:,} of {summary['pairs']:,} pairs.")
    click.echo(f"Mean change in L*: {summary['effects'][0]['estimate']:+z.2f}")
    if summary["lost"]:
        click.echo(lost_faces(summary))
    none = "none" if summary["verdict"] == "preserved" else "inconclusive"
    click.echo(f"Findings: {'; '.join(summary['findings']) or none}")
    click.echo(out / "report.html")
