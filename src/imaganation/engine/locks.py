"""One run at a time in a study's folder, and a clean takeover from a run that was killed."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import BaseFileLock, Timeout

from imaganation.engine.kept import put_back
from imaganation.engine.layout import FORGETTING, STATE
from imaganation.engine.private import keep_to_owner
from imaganation.errors import ImaganationError, InputError
from imaganation.files import write_text
from imaganation.locking import is_held, lock_on

RUN_LOCK, RUN_OWNER, JOB_LOCKS = STATE / "run.lock", STATE / "run.owner", STATE / "jobs"
OWNER_VARIABLE = "IMAGANATION_RUN"


def take_folder() -> BaseFileLock:
    """Become the one process that may change this study, for as long as the lock is kept."""
    lock = lock_on(RUN_LOCK, timeout=1)
    try:
        lock.acquire()
    except Timeout:
        raise ImaganationError(
            f"another run is working in this folder ({RUN_OWNER.read_text()}). "
            "Wait for it, or stop it: finished work is kept."
        ) from None
    write_text(RUN_OWNER, _this_process())
    os.environ[OWNER_VARIABLE] = _this_process()
    keep_to_owner()
    return lock


def _this_process() -> str:
    return f"process {os.getpid()} on {socket.gethostname()}"


@contextmanager
def take_idle_folder() -> Iterator[None]:
    """For a command that changes results: a killed run's jobs must have ended too."""
    lock = take_folder()
    try:
        if jobs := running_jobs():
            raise ImaganationError(f"a job is still running: {jobs[0]}.")
        put_back()
        yield
    finally:
        os.environ.pop(OWNER_VARIABLE, None)
        lock.release()


def require_no_forgetting() -> None:
    if FORGETTING.exists():
        raise InputError(
            f"{FORGETTING}: an earlier `forget` was interrupted. Run `imaganation forget` to "
            "finish it."
        )


def wait_for_leftover_jobs() -> None:
    """Let the running jobs of a killed run finish, so that their work counts."""
    if is_held(RUN_LOCK):
        return
    # From here on the killed run's queued jobs stand down.
    write_text(RUN_OWNER, "a run that waits for leftover jobs")
    for path in sorted(JOB_LOCKS.glob("*.lock")):
        if is_held(path):
            job = path.with_suffix(".owner").read_text()
            print(f"Waiting for a job of an interrupted run to end: {job}", file=sys.stderr)
            with lock_on(path):
                pass
    put_back()


def running_jobs() -> list[str]:
    locks = sorted(JOB_LOCKS.glob("*.lock"))
    return [path.with_suffix(".owner").read_text() for path in locks if is_held(path)]


def hold_job(name: str, description: str) -> BaseFileLock:
    """A lock that shows a job to be running while it is held."""
    slurm = os.environ.get("SLURM_JOB_ID")
    owner = JOB_LOCKS / f"{name}.owner"
    write_text(owner, f"{description} ({f'SLURM job {slurm}' if slurm else _this_process()})")
    return lock_on(owner.with_suffix(".lock"))


def hold_cluster_job() -> BaseFileLock:
    """Held from a group's first step to its last, so that a newer run waits for them all.

    A queued job of a killed run stops here, before it touches what a newer run has made.
    """
    lock = hold_job(f"slurm-{os.environ.get('SLURM_JOB_ID')}-{os.getpid()}", "a cluster job")
    lock.acquire()
    mine = os.environ.get(OWNER_VARIABLE)
    if mine and RUN_OWNER.read_text() != mine:
        raise ImaganationError("a newer run has taken over this study, and does this job itself.")
    return lock
