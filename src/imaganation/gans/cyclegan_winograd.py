"""A 3×3 convolution with mirrored edges, in 16 multiplications for each 36.

This is F(2×2, 3×3) of Lavin and Gray (2016). Such layers are four fifths of CycleGAN's arithmetic.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

OF_TILES = ((1, 0, -1, 0), (0, 1, 1, 0), (0, -1, 1, 0), (0, 1, 0, -1))
OF_KERNELS = ((1, 0, 0), (0.5, 0.5, 0.5), (0.5, -0.5, 0.5), (0, 0, 1))
OF_PRODUCTS = ((1, 1, 1, 0), (0, 1, -1, -1))


def convolve_mirrored(x: Tensor, weight: Tensor) -> Tensor:
    """For maps of even height and width. It is fastest on channels-last tensors."""
    count, channels, height, width = x.shape
    pixels = x.permute(0, 2, 3, 1).reshape(-1, channels)
    tiles = _both_ways(OF_TILES) @ pixels.index_select(0, _tiles(count, height, width)).view(16, -1)
    kernels = weight.permute(0, 2, 3, 1).reshape(-1, 9, channels)
    products = _Products.apply(tiles.view(16, -1, channels), kernels)
    y = _both_ways(OF_PRODUCTS) @ products.view(16, -1)
    y = y.view(2, 2, count, height // 2, width // 2, -1).permute(2, 3, 0, 4, 1, 5)
    return y.reshape(count, height, width, -1).permute(0, 3, 1, 2)


class _Products(torch.autograd.Function):
    """Autograd would copy the transformed kernels to other layouts, which undoes the saving."""

    @staticmethod
    def forward(context: Any, tiles: Tensor, kernels: Tensor) -> Tensor:
        transform = _both_ways(OF_KERNELS).expand(len(kernels), -1, -1)
        transformed = transform.bmm(kernels).transpose(0, 1)
        context.save_for_backward(tiles, transformed, transform)
        return tiles.bmm(transformed.mT)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        (gradient,), (tiles, transformed, transform) = gradients, context.saved_tensors
        return gradient.bmm(transformed), transform.mT.bmm(gradient.mT.bmm(tiles).transpose(0, 1))


@cache
def _both_ways(transform: tuple[tuple[float, ...], ...]) -> Tensor:
    matrix = torch.tensor(transform, dtype=torch.float32)
    return torch.kron(matrix, matrix)


@cache
def _tiles(count: int, height: int, width: int) -> Tensor:
    """Which pixel lies at each of the 16 places of each tile. Tiles overlap by two."""
    numbers = torch.arange(count * height * width).view(count, height, width)
    tiles = functional.pad(numbers, [1] * 4, "reflect").unfold(1, 4, 2).unfold(2, 4, 2)
    return tiles.permute(3, 4, 0, 1, 2).flatten()
