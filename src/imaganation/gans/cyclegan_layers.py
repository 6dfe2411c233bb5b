"""CycleGAN's layers: torch's own, until `tune` switches them to faster forms on the CPU."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from imaganation.gans.layers import Tunable

# Winograd's F(4, 3) (Lavin and Gray 2016): 6 products give 4 outputs of a 3-tap filter.
TO_TILE = [
    [4, 0, -5, 0, 1, 0],
    [0, -4, -4, 1, 1, 0],
    [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0],
    [0, 2, -1, -2, 1, 0],
    [0, 4, 0, -5, 0, 1],
]
TO_FILTER = [
    [1 / 4, 0, 0],
    [-1 / 6, -1 / 6, -1 / 6],
    [-1 / 6, 1 / 6, -1 / 6],
    [1 / 24, 1 / 12, 1 / 6],
    [1 / 24, -1 / 12, 1 / 6],
    [0, 0, 1],
]
FROM_TILE = [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]


class InstanceNorm(nn.Module, Tunable):
    def forward(self, x: Tensor) -> Tensor:
        if not (self.tuned and x.is_cpu):
            return functional.instance_norm(x)
        if x[0].numel() <= 2**13:
            return functional.group_norm(x, x.shape[1])
        # Torch's own leaves the channels-last layout. A batch norm of one image is the same sum.
        if len(x) == 1:
            return functional.batch_norm(x, None, None, training=True)
        return torch.cat([self(one) for one in x.split(1)])


class Mirrored(nn.Conv2d, Tunable):
    """A convolution that keeps the size of a square map by reflecting its edges."""

    def __init__(self, inputs: int, outputs: int, kernel: int, bias: bool = False) -> None:
        super().__init__(inputs, outputs, kernel, 1, kernel // 2, bias=bias, padding_mode="reflect")

    def forward(self, x: Tensor) -> Tensor:
        if self.tuned and x.is_cpu and self.bias is not None:
            return _to_colours(x, self.weight) + self.bias.view(-1, 1, 1)
        if self.tuned and x.is_cpu and self.kernel_size[0] == 3 and self.in_channels >= MINW:
            return _winograd(x, self.weight)
        return super().forward(x)

MINW=64
def _to_colours(x: Tensor, weight: Tensor) -> Tensor:
    """oneDNN pads 3 output channels to 16, so each row of the kernel gets channels of its own."""
    colours, channels, kernel, _ = weight.shape
    rows = weight.permute(2, 0, 1, 3).reshape(-1, channels, 1, kernel)
    sums = functional.conv2d(functional.pad(x, [kernel // 2] * 4, "reflect"), rows)
    shifted = [part[:, :, at : at + x.shape[2]] for at, part in enumerate(sums.split(colours, 1))]
    return sum(shifted[1:], shifted[0])


def _winograd(x: Tensor, weight: Tensor) -> Tensor:
    """A reflected 3×3 convolution in a quarter of the multiplications."""
    count, channels, side, _ = x.shape
    to_tiles, to_filters, from_tiles = _matrices(side, x.dtype)
    tiles = side // 4
    filters = (to_filters @ weight.permute(2, 3, 0, 1).reshape(9, -1)).view(36, -1, channels)
    x = to_tiles @ x.permute(2, 3, 0, 1).reshape(side, -1)
    x = torch.bmm(to_tiles.expand(len(x), -1, -1), x.view(len(x), side, -1))
    x = x.view(6, tiles, 6, -1).transpose(1, 2).reshape(36, -1, channels)
    y = torch.bmm(x, filters.transpose(1, 2))
    y = y.view(6, 6, tiles, -1).transpose(1, 2).reshape(6 * tiles, 6 * tiles, -1)
    y = from_tiles @ torch.bmm(from_tiles.expand(len(y), -1, -1), y).flatten(1)
    y = y.view(side, side, count, -1).permute(2, 3, 0, 1)
    return y.contiguous(memory_format=torch.channels_last)


@cache
def _matrices(side: int, dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor]:
    """The transforms of a whole row of tiles, with the reflection folded in."""
    to_tile, to_filter, from_tile = (
        torch.tensor(rows, dtype=dtype) for rows in (TO_TILE, TO_FILTER, FROM_TILE)
    )
    padded = torch.eye(side, dtype=dtype)[[1, *range(side), side - 2]]
    to_tiles = torch.einsum("ak,tsk->ats", to_tile, padded.unfold(0, 6, 4)).reshape(-1, side)
    each = torch.eye(side // 4, dtype=dtype)
    from_tiles = torch.einsum("ka,st->skat", from_tile, each).reshape(side, -1)
    return to_tiles, torch.kron(to_filter, to_filter), from_tiles
