"""What the SLURM executor does not do itself: name any GPU, and see each job to its end."""

import shlex
import sys
from pathlib import Path
from typing import Any

from imaganation.engine.failures import REFUSED, failures
from imaganation.engine.plan import Plan
from imaganation.engine.record import is_resumable
from imaganation.folders import visible_files
from imaganation.study.gpus import gpu_options

States = dict[str, str]
"""SLURM's word for the state of each job, by the job's id."""

# `sacct` gives these both for a job that has ended and for one that is back in the queue.
PERHAPS_REQUEUED = "PREEMPTED", "NODE_FAIL"


def current_states(queue: States | None, accounts: States | None) -> States:
    """Join the answers of `squeue` and `sacct`. None stands for a command that gave no answer.

    Only `squeue` knows whether a job will run again, so `sacct` counts just for the jobs that
    `squeue` has forgotten. A job that is left out here is asked about again later.
    """
    # `sacct` adds who cancelled a job: "CANCELLED by 1000".
    recorded = {id: state.partition(" ")[0] for id, state in (accounts or {}).items()}
    if queue is None:
        return {id: state for id, state in recorded.items() if state not in PERHAPS_REQUEUED}
    return recorded | queue


def watch_executor(plan: Plan, run: Path) -> None:
    """Print each cause at once, and retry just the jobs that a second try can help.

    The executor has no hooks, so three of its functions are replaced. Its own refuse a hyphen in
    a GPU's name, wait for ever for a job that was preempted and not requeued, and lose sight of
    every job when SLURM does not answer.
    """
    import snakemake_executor_plugin_slurm as slurm

    query, report = slurm.query_job_status, slurm.Executor.report_job_error
    interrupted: set[str] = set()
    saved: dict[str, float] = {}

    def set_gres_string(job: Any) -> str:
        return f" {shlex.join(gpu_options(job.resources))}"

    async def query_job_status(command: str, logger: Any) -> tuple[States, float]:
        # Both commands end with the name that all the jobs of this run have.
        program, *_, name = shlex.split(command)
        accounts, _ = await query(command, logger) if program == "sacct" else (None, None)
        queue, seconds = await query(slurm.query_job_status_squeue(name), logger)
        states = current_states(queue, accounts)
        for id, state in states.items():
            if state in ("PREEMPTED", "TIMEOUT"):
                interrupted.add(id)
                states[id] = state.replace("PREEMPTED", "CANCELLED")
        return states, seconds or 0.0

    def report_job_error(executor: Any, info: Any, *arguments: Any, **keywords: Any) -> None:
        job = info.job
        keys = [one.wildcards_dict["key"] for one in (job if job.is_group() else [job])]
        causes = [file for key in keys for file in failures(run, key)]
        progress = max(_last_saved(Path(plan.steps[key].folder)) for key in keys)
        if any(file.suffix == REFUSED for file in causes):
            job.attempt = job.restart_times + 1
        elif info.external_jobid in interrupted and progress > saved.get(str(job.jobid), 0):
            # Work that is longer than the site's limit goes on for as long as it gets further.
            job.attempt -= 1
        saved[str(job.jobid)] = progress
        for file in causes:
            print(file.read_text(), file=sys.stderr, flush=True)
        report(executor, info, *arguments, **keywords)

    slurm.set_gres_string = set_gres_string
    slurm.query_job_status, slurm.Executor.report_job_error = query_job_status, report_job_error


def _last_saved(folder: Path) -> float:
    files = (file for file in visible_files(folder) if is_resumable(file.relative_to(folder)))
    return max((file.stat().st_mtime for file in files), default=0)
