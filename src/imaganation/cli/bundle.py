from pathlib import Path

import click

from imaganation.cli._options import (
    configfile_option,
    enter,
    study_argument,
)


@click.command()
@study_argument
@click.option(
    "--out",
    default="audit.zip",
    type=click.Path(path_type=Path),
    help="A new .zip file, or a new folder.",
)
@click.option(
    "--license",
    default="For auditing this study. Ask its authors before any other use.",
    help="The terms under which you share it, as a sentence or a license's URL.",
)
@configfile_option
def command(study: Path, out: Path, license: str, configfiles: tuple[Path, ...]) -> None:
    """Pack what an auditor needs to recompute the statistics, with no face and no rater's id."""
    from imaganation.config.load import load_config
    from imaganation.engine.bundle import write_bundle
    from imaganation.engine.verify import verify_study
    from imaganation.errors import ImaganationError
    from imaganation.study.audit import changed_copies

    target, audit = out.absolute(), enter(study, "results")
    problems = verify_study(configfiles).problems
    if problems := problems or (changed_copies(audit.folder) if audit and audit.folder else []):
        raise ImaganationError("\n".join(["only a study that verifies can be bundled.", *problems]))
    contents = write_bundle(target, load_config(overrides=configfiles).report.title, license)
    for path, reason in sorted(contents.withheld.items()):
        click.echo(f"Left out {path}, which {reason}.")
    click.echo(
        f"Wrote {out}: {len(contents.records)} records and {len(contents.files)} tables. "
        f"An auditor runs `imaganation verify {out.name} --recompute`."
    )
