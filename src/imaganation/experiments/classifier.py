"""A small convolutional classifier: the downstream model, and what steers resampling.

It learns from pixels alone, and so shares nothing with the probe that judges the experiments.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

SIDE, BATCH, RATE = 32, 64, 2e-3
WIDTHS = [3, 16, 32, 32]
Pixels = NDArray[np.uint8]
Examples = tuple[Pixels, NDArray[np.int64]]


def fit(
    sources: Sequence[Examples], classes: int, steps: int, seed: int, *, augment: bool = False
) -> nn.Module:
    """Each source fills an equal part of every batch. One seed gives one start to all recipes."""
    torch.manual_seed(seed)
    blocks = [
        layer
        for before, after in pairwise(WIDTHS)
        for layer in (nn.Conv2d(before, after, 4, 2, 1), nn.ReLU())
    ]
    model = nn.Sequential(*blocks, nn.Flatten(), nn.Linear(WIDTHS[-1] * 4 * 4, classes))
    optimiser = torch.optim.Adam(model.parameters(), RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    random = np.random.default_rng(seed)
    for _ in range(steps):
        rows = [random.integers(len(labels), size=BATCH // len(sources)) for _, labels in sources]
        drawn = [(x[row], y[row]) for (x, y), row in zip(sources, rows, strict=True)]
        batch = _floats(np.concatenate([x for x, _ in drawn]))
        labels = np.concatenate([y for _, y in drawn])
        scores = model(_augmented(batch) if augment else batch)
        optimiser.zero_grad()
        functional.cross_entropy(scores, torch.from_numpy(labels)).backward()
        optimiser.step()
        schedule.step()
    return model.eval()


def predict(model: nn.Module, pixels: Pixels) -> NDArray[np.int64]:
    return np.argmax(logits(model, pixels), axis=1)


@torch.no_grad()
def logits(model: nn.Module, pixels: Pixels) -> NDArray[np.float32]:
    blocks = (pixels[start : start + 1024] for start in range(0, len(pixels), 1024))
    return np.concatenate([model(_floats(block)).numpy() for block in blocks])


def _floats(pixels: Pixels) -> torch.Tensor:
    return torch.from_numpy(pixels).permute(0, 3, 1, 2) / 127.5 - 1


def _augmented(batch: torch.Tensor) -> torch.Tensor:
    """Mirrored at random, and moved by up to a sixteenth of the side."""
    moves = torch.eye(2, 3).repeat(len(batch), 1, 1)
    moves[:, 0, 0] = torch.randint(2, [len(batch)]) * 2 - 1
    moves[:, :, 2] = (torch.rand(len(batch), 2) - 0.5) / 4
    grid = functional.affine_grid(moves, list(batch.shape), align_corners=False)
    return functional.grid_sample(batch, grid, padding_mode="border", align_corners=False)
