"""What a labelling service must provide. Pacing, retries, the cap and the cache are shared."""

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol

from imaganation.errors import InputError

# Questions that services answer besides the study's own. The space keeps the names apart.
FACE_FOUND, BLUR, QUALITY = "face found", "blur level", "face quality"
GENDER = "gender"
TIMEOUT = 60
# What reading a reply of the wrong shape raises.
MALFORMED = (ValueError, KeyError, TypeError, AttributeError)

Call = Callable[[bytes], Any]


class TryAgain(Exception):
    """The service is busy or out of reach; the same call may work later."""

    def __init__(self, why: str, after: float = 0) -> None:
        super().__init__(why)
        self.after = after


class Rejected(Exception):
    """The service will not take this image, though it may take others."""


class Service(Protocol):
    @property
    def request(self) -> Mapping[str, str]:
        """Whatever shapes the reply besides the image. Replies are cached under it."""

    @property
    def online(self) -> bool:
        """Whether there is anything to call."""

    def stored(self) -> Mapping[str, Any]:
        """Replies that the user already has, by pixel hash or by the id of a supplied file."""

    def connect(self) -> AbstractContextManager[Call]:
        """A function from a PNG to a reply that JSON can hold.

        It raises TryAgain, Rejected, or an ImaganationError that ends the run.
        """

    def read(self, reply: Any) -> dict[str, str] | None:
        """The answers about the largest face, `GENDER` among them if given; None if no face."""


def secret(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not value:
        raise InputError(f"Set the environment variable {variable}. Keys are read nowhere else.")
    # An HTTP client would refuse such a header with a message that quotes it.
    if not (value.isascii() and value.isprintable()):
        raise InputError(
            f"{variable} holds a character that cannot be part of an API key. Copy the key again."
        )
    return value


def without(secrets: list[str], message: str) -> str:
    """A service's message on one line, safe to log even if it quotes the request."""
    for value in secrets:
        message = message.replace(value, "[key]")
    return " ".join(message.split())[:400]
