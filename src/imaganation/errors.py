"""Errors that reach a user as one message, without a traceback."""

import difflib
import errno
import re
from collections.abc import Iterable

DISK_FULL = (
    "the disk is full. Finished work is kept: free some space "
    "(in a study, `imaganation clean` lists unused results) and run again."
)
GPU_FULL = (
    "the GPU is full, or another program has sole use of it. Finished work is kept. `nvidia-smi` "
    "shows what is using it. If that is this study's other jobs, run fewer at once, for example "
    "with `--resources gpu=1`. If the job was alone, it needs a smaller `batch` or a larger GPU."
)
# torch has no one class for these, since its allocator, CUDA, cuBLAS and cuDNN each report them.
_NO_ROOM_ON_GPU = re.compile(
    r"CUDA.*(out of memory|busy or unavailable)|CU(BLAS|DNN)_STATUS_\w*ALLOC\w*_FAILED"
)


class ImaganationError(Exception):
    """A failure whose message says what went wrong and what to do about it."""


class InputError(ImaganationError, ValueError):
    """Something the user supplied cannot be used. The message names the file or key, and why."""


def gpu_is_full(error: Exception) -> bool:
    return isinstance(error, RuntimeError) and bool(_NO_ROOM_ON_GPU.search(str(error)))


def explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_FULL
    return GPU_FULL if gpu_is_full(error) else str(error)


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a misspelling of."""
    by_lower = {choice.lower(): choice for choice in choices}
    found = difflib.get_close_matches(word.lower(), by_lower, n=1, cutoff=0)
    return by_lower[found[0]] if found else None


def require_format(where: object, kind: str, found: int, supported: int) -> None:
    """Refuse a stored file that a later release wrote."""
    if found > supported:
        raise InputError(
            f"{where}: this {kind} has format version {found}, and this release reads up to "
            f"version {supported}. Upgrade imaganation."
        )
