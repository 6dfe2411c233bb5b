"""The real images, kept on the device as bytes, and the order in which they are drawn."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from imaganation.gans.randomness import uniforms


class Feed:
    """An endless run of shuffled epochs. Batches cross their ends, so that every batch is full."""

    def __init__(self, images: NDArray[np.uint8], device: torch.device, *purpose: object) -> None:
        self.images = torch.from_numpy(images).to(device)
        self._purpose = purpose
        self.reweigh(torch.ones(len(images), dtype=torch.float64))

    def __len__(self) -> int:
        return len(self.images)

    def reweigh(self, weights: Tensor) -> None:
        self._edges = weights.cumsum(0) / weights.sum() * len(self)
        self._last = int(weights.nonzero()[-1])
        self._epoch = -1

    def indices(self, position: int, count: int) -> Tensor:
        """Which images are drawn from `position` in the run, for at most an epoch's `count`."""
        epoch, start = divmod(position, len(self))
        if epoch != self._epoch:
            order = torch.cat([self._shuffled(epoch), self._shuffled(epoch + 1)])
            if self.images.is_cuda:
                order = order.pin_memory()
            self._epoch, self._order = epoch, order.to(self.images.device, non_blocking=True)
        return self._order[start : start + count]

    def _shuffled(self, epoch: int) -> Tensor:
        """Systematic sampling: each image comes as often as its weight says, to within one."""
        draws = uniforms(len(self) + 1, *self._purpose, epoch)
        points = draws[0] + torch.arange(len(self), dtype=torch.float64)
        chosen = torch.searchsorted(self._edges, points).clamp(max=self._last)
        return chosen[draws[1:].argsort(stable=True)]

    def batch(self, indices: Tensor, flips: bool = False) -> Tensor:
        images = self.images.index_select(0, indices)
        if flips:
            mirrored = torch.rand(len(images), 1, 1, 1, device=images.device) < 0.5
            images = torch.where(mirrored, images.flip(2), images)
        return to_floats(images)


def to_floats(images: Tensor) -> Tensor:
    """From (image, row, column, colour) bytes to channels-last values in [-1, 1]."""
    return images.permute(0, 3, 1, 2).float().div_(127.5).sub_(1)


def to_bytes(images: Tensor) -> NDArray[np.uint8]:
    levels = images.detach().float().add(1).mul_(127.5).round_().clamp_(0, 255)
    return levels.to(torch.uint8).permute(0, 2, 3, 1).contiguous().cpu().numpy()
