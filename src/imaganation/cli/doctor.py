"""`imaganation doctor`"""

from itertools import chain
from pathlib import Path

import click

from imaganation.cli._options import ANY_FOLDER, configfile_option, enter, study_argument


@click.command()
@study_argument
@click.option("--profile", type=ANY_FOLDER, default="slurm", help="The SLURM profile's folder.")
@configfile_option
def command(study: Path, profile: Path, configfiles: tuple[Path, ...]) -> None:
    """Say whether this machine and its cluster can run this study, and what that would take.

    If SLURM is available, the command submits one tiny test job. It exits with status 1 if a check
    fails.
    """
    from imaganation.config.load import load_config
    from imaganation.engine.declare import Trait, has
    from imaganation.steps import make_plan
    from imaganation.study.doctor import FAILED, check_study
    from imaganation.study.doctor_slurm import check_cluster

    profile = profile.absolute() if profile.is_dir() and study != Path() else profile
    enter(study)
    plan = make_plan(config := load_config(overrides=configfiles))
    trains = any(has(step, Trait.MODEL) for step in plan.steps.values())
    own = {name: gan.resources for name, gan in config.gans.items() if gan.command}
    where = check_cluster(profile / "config.yaml", trains, own)
    failed = 0
    for check in chain(check_study(config, plan), where):
        click.echo(f"{check.state:<7}{check.topic}: {check.text}")
        failed += check.state == FAILED
    if failed:
        raise click.ClickException(f"{failed} check{'s' * (failed > 1)} failed.")
