"""Sharing one machine's GPUs. A job's seat is a lock, which ends when its process does."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

# torch brings this library, so the trainer still runs where nothing else is installed.
from filelock import FileLock, Timeout

_taken = ExitStack()


def take_emptiest(gpus: Sequence[str]) -> int:
    """Take a seat on one of the GPUs with these ids, and give its place in the list.

    The emptiest has the largest share of its memory free for each job, this one included. Memory
    shows other people's programs, and seats show jobs that are starting and hold no memory yet.
    """
    if len(gpus) == 1:
        return 0
    folder = Path(tempfile.gettempdir(), f"imaganation-{os.getuid()}-seats")
    free = _free_shares()
    # Jobs choose one at a time, so that each counts those that came before it.
    with FileLock(folder / "choosing.lock"):
        seated = [set(filter(_is_taken, folder.glob(f"{gpu}.*.lock"))) for gpu in gpus]
        room = [free.get(gpu, 1) / (len(held) + 1) for gpu, held in zip(gpus, seated, strict=True)]
        best = room.index(max(room))
        seats = {folder / f"{gpus[best]}.{n}.lock" for n in range(len(seated[best]) + 1)}
        _taken.enter_context(FileLock(min(seats - seated[best])))
    return best


def leave() -> None:
    _taken.close()


def _is_taken(seat: Path) -> bool:
    try:
        with FileLock(seat, timeout=0):
            return False
    except Timeout:
        return True


def _free_shares() -> dict[str, float]:
    rows = ask_driver("uuid", "memory.free", "memory.total")
    known = (row for row in rows if row[1].isdecimal() and row[2].isdecimal())
    return {gpu: int(free) / int(total) for gpu, free, total in known}


def ask_driver(*fields: str) -> list[list[str]]:
    """What `nvidia-smi` says of each GPU. There are no rows where it is missing or fails."""
    if not shutil.which("nvidia-smi"):
        return []
    query = [f"--query-gpu={','.join(fields)}", "--format=csv,noheader,nounits"]
    done = subprocess.run(["nvidia-smi", *query], capture_output=True, text=True)
    rows = [] if done.returncode else [line.split(", ") for line in done.stdout.splitlines()]
    return [row for row in rows if len(row) == len(fields)]
