"""Randomness that is a function of its purpose, so that none has to be saved or replayed."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor


def _stream(purpose: tuple[object, ...], size: int) -> bytes:
    return hashlib.shake_256("/".join(map(str, purpose)).encode()).digest(size)


def uniforms(count: int, *purpose: object) -> Tensor:
    """Numbers strictly between 0 and 1, the same on every machine and in every torch release."""
    words = np.frombuffer(_stream(purpose, 8 * count), "<u8") >> np.uint64(12)
    return torch.from_numpy((words + 0.5) / 2**52)


def reseed(device: torch.device, *purpose: object) -> None:
    seed = int.from_bytes(_stream(purpose, 7))
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        # A recorded step reads the generator's seed and offset each time that it is replayed.
        torch.cuda.manual_seed(seed)


@contextmanager
def seeded(device: torch.device, *purpose: object) -> Iterator[None]:
    """Reseed for a block, and leave the caller's generators as they were."""
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        reseed(device, *purpose)
        yield
