import os
import sys
from pathlib import Path

import click


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument(
    "arguments", nargs=-1, type=click.UNPROCESSED, metavar="[STUDY_OR_AUDIT] [SNAKEMAKE ARGS]"
)
@click.option(
    "--show-jobs",
    is_flag=True,
    help="Print Snakemake's list of jobs. Put this option before all others.",
)
def command(arguments: tuple[str, ...], show_jobs: bool) -> None:
    """Run a study with Snakemake, or run an audit again as it was last given.

    It uses every core, unless the arguments name cores or a profile. For example:
    `imaganation run --profile slurm`, or `imaganation run -n` for a dry run.
    """
    from imaganation.config.load import CONFIG
    from imaganation.engine.layout import BRIEF, POINTER
    from imaganation.errors import InputError

    def given(*options: str) -> bool:
        return any(argument.startswith(options) for argument in arguments)

    os.environ[BRIEF] = "" if show_jobs or given("--verbose", "-p", "--printshellcmds") else "1"
    folder = Path()
    # A target of Snakemake's may be a folder too, but never a study's.
    if arguments and any(Path(arguments[0], mark).exists() for mark in (CONFIG, POINTER)):
        folder, arguments = Path(arguments[0]), arguments[1:]
    chosen = (
        given("-c", "--cores", "-j", "--jobs", "--profile") or "SNAKEMAKE_PROFILE" in os.environ
    )
    whole = [*([] if chosen else ["--cores", "all"]), *arguments]
    if (folder / POINTER).exists():
        from imaganation.report.terminal import MOST_LINES, finding_lines
        from imaganation.stats.results import read_results
        from imaganation.study.audit import run_again
        from imaganation.study.audit_folder import find_audit

        audit = find_audit(folder)
        if not given("-n", "--dry", "--list"):
            run_again(audit, whole if arguments else [])
            click.echo("\n".join(finding_lines(read_results(folder), most=MOST_LINES)), err=True)
            return click.echo(folder / "report.html")
        folder = audit.study
    os.chdir(folder)
    if not CONFIG.exists() and not given("-d", "--directory"):
        raise InputError(f"no {CONFIG} here. Make a study with `imaganation init DIR`.")
    # Replacing this process lets Ctrl-C and `kill` reach Snakemake itself.
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *whole])
