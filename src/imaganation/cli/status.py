from pathlib import Path

import click

from imaganation.cli._options import (
    configfile_option,
    enter,
    study_argument,
)


@click.command()
@study_argument
@configfile_option
def command(study: Path, configfiles: tuple[Path, ...]) -> None:
    """Say what a run would do, why, and how long it took last time."""
    from imaganation.config.load import load_config
    from imaganation.engine.locks import running_jobs
    from imaganation.engine.publish import is_published
    from imaganation.engine.status import pending
    from imaganation.steps import make_plan

    enter(study)
    plan = make_plan(load_config(overrides=configfiles))
    jobs = pending(plan)
    for job in running_jobs():
        click.echo(f"Running now: {job}")
    if not jobs:
        copied = is_published(plan)
        click.echo("Nothing to do." if copied else "All is computed; a run will only publish it.")
        return
    rows = [("rule", "results", "last time", "why")]
    rows += [(j.step.rule, j.step.place, _duration(j.seconds), "; ".join(j.causes)) for j in jobs]
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    for *cells, why in rows:
        click.echo("  ".join([*(c.ljust(w) for c, w in zip(cells, widths, strict=True)), why]))
    timed = [job.seconds for job in jobs if job.seconds is not None]
    total = f" {len(timed)} of them took {_duration(sum(timed))} in all last time." if timed else ""
    click.echo(f"\n{len(jobs)} of {len(plan.steps)} jobs would run.{total}")


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
