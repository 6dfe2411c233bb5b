"""Errors that reach a user as one message, without a traceback."""

import difflib
import errno
from collections.abc import Iterable

DISK_FULL = (
    "the disk is full. Finished work is kept: free some space "
    "(in a study, `imaganation clean` lists unused results) and run again."
)


class ImaganationError(Exception):
    """A failure whose message says what went wrong and what to do about it."""


class InputError(ImaganationError, ValueError):
    """Something the user supplied cannot be used. The message names the file or key, and why."""


def explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_FULL
    return str(error)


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
