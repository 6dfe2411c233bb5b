"""How often one host is asked."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from time import monotonic

AT_ONCE = 8


class Pace:
    """One request at a time and `delay` seconds between them; several at once if there is none."""

    def __init__(self, delay: float) -> None:
        self.delay = delay
        self._ready = 0.0
        self._single = asyncio.Lock()

    def pause(self, seconds: float) -> None:
        self._ready = max(self._ready, monotonic() + seconds)

    def slow_to(self, delay: float) -> None:
        self.delay = max(self.delay, delay)
        self.pause(delay)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        async with self._single if self.delay else asyncio.Lock():
            while (wait := self._ready - monotonic()) > 0:
                await asyncio.sleep(wait)
            try:
                yield
            finally:
                self.pause(self.delay)


def retry_after(header: str | None) -> float | None:
    """The seconds that a `Retry-After` header asks for, as a number or a date (RFC 9110)."""
    text = (header or "").strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    try:
        when = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return max(0.0, (when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
