"""Kinds of path, and options that several commands have."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from imaganation.study.audit_store import StoredAudit
    from imaganation.study.entering import Purpose

EXISTING = click.Path(exists=True, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
ANY_FILE = click.Path(dir_okay=False, path_type=Path)
ANY_FOLDER = click.Path(file_okay=False, path_type=Path)

configfile_option = click.option(
    "--configfile",
    "configfiles",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="A file of settings that override those in config.yaml.",
)
column_option = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=COLUMN",
    help="The column that holds the image, rater, answer or question: its heading, a pattern with "
    "*, or its number if there is no header. Name several answer columns if each row holds several "
    "votes. Repeatable.",
)
rating_option = click.option(
    "--design",
    "rating",
    type=ANY_FOLDER,
    default="results/rating",
    help="The folder of the rating design, which lists the pictures to rate and their batches.",
)
votes_option = click.option(
    "--votes", type=ANY_FOLDER, default="votes", help="The folder of votes and rated images."
)
study_argument = click.argument("study", metavar="[STUDY_OR_AUDIT]", default=".", type=FOLDER)


def enter(study: Path, purpose: "Purpose" = "settings") -> "StoredAudit | None":
    """Work in that study, or in the one behind an audit's folder, until the command ends."""
    from imaganation.study.entering import in_study

    return click.get_current_context().with_resource(in_study(study, purpose))


def split_study(arguments: Sequence[str]) -> tuple[Sequence[str], Path]:
    """A command that takes several arguments may be given a study's or an audit's folder last."""
    from imaganation.study.entering import is_study

    if arguments and arguments[-1] and is_study(Path(arguments[-1])):
        return arguments[:-1], Path(arguments[-1])
    return arguments, Path()
