"""`imaganation audit`"""

from pathlib import Path
from typing import Any

import click

from imaganation.cli._auditing import AuditCommand, audit_options, print_audit
from imaganation.cli._options import EXISTING


@click.command("audit", cls=AuditCommand)
@click.argument("real", type=EXISTING)
@click.argument("generated", nargs=-1, required=True, type=EXISTING)
@click.option(
    "--metadata",
    type=EXISTING,
    help="A table of true labels, or REAL itself if its subfolders or file names hold them.",
)
@audit_options
@click.option("--name", default="generator", help="The generator's name in the report.")
@click.option(
    "--control",
    "controls",
    multiple=True,
    nargs=2,
    type=(str, EXISTING),
    metavar="ANSWER FOLDER",
    help="A folder of samples like the generator's that are known to have this answer. They are "
    "used to count the labeller's errors.",
)
def command(controls: tuple[tuple[str, Path], ...], **options: Any) -> None:
    """Compare images from any generator with the real images that it was trained on.

    REAL and each GENERATED are folders, archives or image sets, one GENERATED per seed. An
    attribute other than gender, age and skin-tone needs --metadata, --answers or --labels.
    """
    from imaganation.study.notebook import audit

    if len(dict(controls)) < len(controls):
        raise click.UsageError("--control takes one folder for each answer.")
    required = options.pop("require")
    print_audit(audit(controls=dict(controls), **options), options["out"], required)
