"""Run a function over a stream on several cores, in order and without reading far ahead."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from imaganation.errors import ImaganationError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough that the other cores keep busy while one searches a hard photograph.
AHEAD_ITEMS = 64
# The most in hand at once, in pixels or bytes. Decoding takes up to 18 bytes a pixel.
IN_HAND = 120_000_000


def map_in_order(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    cores: int,
    size: Callable[[Item], int],
) -> Iterator[Result]:
    if cores == 1:
        yield from map(function, items)
        return
    # Forked workers share the models that the caller has loaded, and import nothing again.
    pool = ProcessPoolExecutor(cores, multiprocessing.get_context("fork"), _follow_parent)
    waiting: deque[tuple[Future[Result], int]] = deque()
    held = 0
    try:
        for item in items:
            held += (weight := size(item))
            while waiting and (held > IN_HAND or len(waiting) >= cores * AHEAD_ITEMS):
                future, freed = waiting.popleft()
                held -= freed
                yield future.result()
            waiting.append((pool.submit(function, item), weight))
        for future, _ in waiting:
            yield future.result()
    except BrokenProcessPool:
        raise ImaganationError(
            "A process that was looking for faces was killed, most likely for lack of memory. "
            "Give the job more memory or fewer cores."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def wait() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
