from itertools import chain
from pathlib import Path

import click

from imaganation.cli._options import (
    EXISTING,
    configfile_option,
)


@click.command()
@click.argument("path", metavar="[STUDY_AUDIT_OR_BUNDLE]", default=".", type=EXISTING)
@click.option(
    "--recompute",
    "stages",
    metavar="[STAGE]",
    multiple=True,
    is_flag=False,
    flag_value="",
    help="Also run these steps again in a scratch folder, and compare: a rule, a folder in "
    "results/, or `all`. With no value, it means `stats` in a study and `all` in a bundle. May be "
    "repeated.",
)
@configfile_option
def command(path: Path, stages: tuple[str, ...], configfiles: tuple[Path, ...]) -> None:
    """Check that results are whole, unedited and up to date. Exits with 1 if they are not."""
    from imaganation.engine import unbundle
    from imaganation.engine.recompute import ALL, choose, recompute
    from imaganation.engine.verify import verify_study
    from imaganation.study.audit import changed_copies
    from imaganation.study.audit_folder import is_audit
    from imaganation.study.entering import in_study

    out, bundled = path.resolve(), unbundle.is_bundle(path)
    with unbundle.inside(path) if bundled else in_study(path, "results"):
        audit = unbundle.verify_bundle() if bundled else verify_study(configfiles)
        if is_audit(out) and not audit.problems:
            audit.problems += changed_copies(out)
        records = unbundle.runnable(audit) if bundled else audit.records
        wanted = [stage or (ALL if bundled else "stats") for stage in stages]
        try:
            chosen = choose(records, wanted)
        finally:
            # A step may be unknown only because its record is damaged.
            for line in [*(f"Note: {note}" for note in audit.notes), *audit.problems]:
                click.echo(line)
        shown = len(audit.problems)
        merges = unbundle.remerge(audit) if bundled and ALL in wanted else []
        for line in chain(merges, recompute(audit, chosen)):
            click.echo("\n".join([line, *audit.problems[shown:]]))
            shown = len(audit.problems)
    checked = f"{audit.files:,} files of {len(audit.records):,} steps"
    if audit.problems:
        raise click.ClickException(f"{shown} problem{'s' * (shown > 1)} in {checked}.")
    click.echo(f"Verified {checked}" + f", and recomputed {len(chosen)}" * bool(chosen) + ".")
