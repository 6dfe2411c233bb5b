"""CycleGAN's networks. `tune` switches their layers to faster forms of the same functions."""

from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from imaganation.gans import kernels
from imaganation.gans.cyclegan_winograd import convolve_mirrored
from imaganation.gans.feed import to_bytes, to_floats
from imaganation.gans.layers import Conv, Tunable

# Up to this many values an image, one call costs less than a faster kernel for each image.
SMALL_MAP = 2**13
# From this many channels, the critic's few positions are better served by matrix products.
WIDE = 128
# From this many channels, the multiplications that Winograd saves outweigh its transforms. With
# AVX-512 they do not: on AMD's processors, its matrix products then run at half of oneDNN's rate.
WINOGRAD = 256


class InstanceNorm(nn.Module, Tunable):
    def forward(self, x: Tensor) -> Tensor:
        if not (self.tuned and x.is_cpu):
            return functional.instance_norm(x)
        # Torch's own leaves the channels-last layout. These two compute the same, and keep it.
        if x.shape[1:].numel() <= SMALL_MAP:
            return functional.group_norm(x, x.shape[1])
        if len(x) == 1:
            return functional.batch_norm(x, None, None, training=True)
        return torch.cat([self(one) for one in x.split(1)])


class ToColours(nn.Conv2d, Tunable):
    def __init__(self, width: int) -> None:
        super().__init__(width, 3, 7, padding=3, padding_mode="reflect")

    def forward(self, x: Tensor) -> Tensor:
        if not (self.tuned and x.is_cpu):
            return super().forward(x)
        # oneDNN pads 3 outputs to 16. Giving each of the kernel's rows its own 3 fills them.
        rows = self.weight.permute(2, 0, 1, 3).reshape(21, -1, 1, 7)
        sums = functional.conv2d(functional.pad(x, [3] * 4, "reflect"), rows).contiguous()
        # Row r's sums lie r pixels lower, and 3 * r planes further on.
        image, plane, line, _ = sums.stride()
        shape = (len(x), 7, 3, *x.shape[2:])
        colours = sums.as_strided(shape, (image, 3 * plane + line, plane, line, 1)).sum(1)
        assert self.bias is not None
        return (colours + self.bias.view(3, 1, 1)).contiguous(memory_format=torch.channels_last)


def _normed(layer: nn.Module) -> list[nn.Module]:
    return [layer, InstanceNorm(), nn.ReLU(inplace=True)]


class Mirrored(nn.Conv2d, Tunable):
    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        # Wherever a norm follows, it would cancel a bias, so there is none.
        super().__init__(
            inputs, outputs, kernel, 1, kernel // 2, bias=False, padding_mode="reflect"
        )

    def forward(self, x: Tensor) -> Tensor:
        fits = self.kernel_size == (3, 3) and x.shape[2] % 2 == x.shape[3] % 2 == 0
        if self.tuned and x.is_cpu and kernels.AVX2 and fits and self.in_channels >= WINOGRAD:
            return convolve_mirrored(x, self.weight)
        return super().forward(x)


def _initialise(network: nn.Module) -> None:
    for name, parameter in network.named_parameters():
        nn.init.normal_(parameter, 0, 0.02 if name.endswith("weight") else 0)


class Block(nn.Sequential):
    def __init__(self, width: int) -> None:
        first, second = Mirrored(width, width, 3), Mirrored(width, width, 3)
        super().__init__(*_normed(first), second, InstanceNorm())

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class Translator(nn.Sequential):
    def __init__(self, width: int, blocks: int) -> None:
        super().__init__(
            *_normed(Mirrored(3, width, 7)),
            *_normed(nn.Conv2d(width, 2 * width, 3, 2, 1, bias=False)),
            *_normed(nn.Conv2d(2 * width, 4 * width, 3, 2, 1, bias=False)),
            *(Block(4 * width) for _ in range(blocks)),
            *_normed(nn.ConvTranspose2d(4 * width, 2 * width, 3, 2, 1, 1, bias=False)),
            *_normed(nn.ConvTranspose2d(2 * width, width, 3, 2, 1, 1, bias=False)),
            ToColours(width),
            nn.Tanh(),
        )
        _initialise(self)

    @torch.no_grad()
    def translate(self, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """One image of bytes. Rounding depends on the batch, and votes name exact pixels."""
        return to_bytes(self(to_floats(torch.tensor(pixels)[None])))[0]


class PatchCritic(nn.Sequential):
    """Scores patches of 70 pixels with 3 `layers`, 34 with 2, and 16 with 1."""

    def __init__(self, width: int, layers: int) -> None:
        sizes = [width * 2**n for n in range(layers + 1)]
        parts = [nn.Conv2d(3, width, 4, 2, 1), nn.LeakyReLU(0.2, inplace=True)]
        for depth, (narrow, wide) in enumerate(pairwise(sizes), 1):
            conv = Conv if wide >= WIDE else nn.Conv2d
            parts += [conv(narrow, wide, 4, 2 if depth < layers else 1, 1, bias=False)]
            parts += [InstanceNorm(), nn.LeakyReLU(0.2, inplace=True)]
        super().__init__(*parts, nn.Conv2d(sizes[-1], 1, 4, 1, 1))
        _initialise(self)
