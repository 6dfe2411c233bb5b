"""The three products of a convolution, each by the kernel that is fastest for its shape.

For y = conv(x, w) they are y from (x, w), x from (y, w) and w from (x, y). On the CPU, oneDNN is
slow in two cases that fill a GAN: it repacks the weights on every call, which outweighs the
arithmetic on small maps, and it pads three or twelve channels to sixteen. Each has a way round
here. The choice rests on shapes and the kind of processor, never on timing, so a run repeats bit
for bit.
"""

from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

FEW_CHANNELS = 4
AVX2 = torch.backends.cpu.get_cpu_capability() == "AVX2"


class Geometry(NamedTuple):
    kernel: int
    stride: int
    padding: int
    size: tuple[int, int]
    """The height and width of x."""

    def positions(self) -> tuple[int, int]:
        """The height and width of y."""
        height, width = ((n + 2 * self.padding - self.kernel) // self.stride + 1 for n in self.size)
        return height, width


def convolve(x: Tensor, w: Tensor, shape: Geometry) -> Tensor:
    height, width = shape.positions()
    if _small(x, len(x) * height * width, len(w), shape):
        y = _patches(x, shape) @ _rows(w, len(w)).T
        return y.view(len(x), height, width, -1).permute(0, 3, 1, 2)
    if x.is_cpu and len(w) <= FEW_CHANNELS and shape.stride == 1:
        mirrored = Geometry(shape.kernel, 1, shape.kernel - 1 - shape.padding, (height, width))
        return _spread_planes(x, w.flip(2, 3).transpose(0, 1), mirrored)
    return functional.conv2d(x, w, None, shape.stride, shape.padding)


def spread(y: Tensor, w: Tensor, shape: Geometry) -> Tensor:
    """The transposed convolution."""
    count, channels, height, width = y.shape
    if _small(y, count * height * width, channels, shape):
        patches = _rows(y, count * height * width) @ _rows(w, len(w))
        patches = patches.view(count, height, width, shape.kernel, shape.kernel, -1)
        return _overlap(patches.permute(3, 4, 0, 5, 1, 2), shape, torch.channels_last)
    if y.is_cpu and w.shape[1] < 16 and w.shape[1] % 8 and shape.stride == 2:
        return _spread_phases(y, w, shape)
    if y.is_cpu and w.shape[1] <= FEW_CHANNELS:
        return _spread_planes(y, w, shape)
    rows, columns = ((n + 2 * shape.padding - shape.kernel) % shape.stride for n in shape.size)
    return functional.conv_transpose2d(y, w, None, shape.stride, shape.padding, (rows, columns))


def correlate(x: Tensor, y: Tensor, shape: Geometry) -> Tensor:
    """The gradient of the weights."""
    count, channels, height, width = y.shape
    kernel = shape.kernel
    positions = count * height * width
    # oneDNN also repacks its result, so without AVX-512 patches pay on somewhat larger maps.
    halving = AVX2 and x.is_cpu and shape.stride == 2 and positions <= 6 * channels
    if halving or _small(x, positions, channels, shape):
        w = _rows(y, positions).T @ _patches(x, shape)
        return w.view(channels, kernel, kernel, -1).permute(0, 3, 1, 2)
    if x.is_cpu and channels <= FEW_CHANNELS < x.shape[1] and shape.stride == 1:
        mirrored = Geometry(kernel, 1, kernel - 1 - shape.padding, (height, width))
        return correlate(y, x, mirrored).transpose(0, 1).flip(2, 3)
    like = x.new_empty(channels, kernel, kernel, x.shape[1]).permute(0, 3, 1, 2)
    strides, paddings, only_weight = [shape.stride] * 2, [shape.padding] * 2, [False, True, False]
    return torch.ops.aten.convolution_backward(
        y, x, like, None, strides, paddings, [1, 1], False, [0, 0], 1, only_weight
    )[1]


def _small(tensor: Tensor, positions: int, channels: int, shape: Geometry) -> bool:
    """Whether copying out the patches costs less than repacking the weights."""
    free = shape.kernel == 1 or shape.positions() == (1, 1)
    return tensor.is_cpu and (free or (channels >= 256 and positions <= 2 * channels))


def _rows(tensor: Tensor, count: int) -> Tensor:
    """A matrix with channels varying fastest, which is a view of a channels-last tensor."""
    return tensor.permute(0, 2, 3, 1).reshape(count, -1)


def _patches(x: Tensor, shape: Geometry) -> Tensor:
    x = x.permute(0, 2, 3, 1)
    if shape.padding:
        x = functional.pad(x, [0, 0] + [shape.padding] * 4)
    windows = x.unfold(1, shape.kernel, shape.stride).unfold(2, shape.kernel, shape.stride)
    return windows.permute(0, 1, 2, 4, 5, 3).reshape(-1, shape.kernel**2 * x.shape[3])


def _spread_phases(y: Tensor, w: Tensor, shape: Geometry) -> Tensor:
    """Stride 2 as one convolution with four times the channels, one set for each pixel of 2×2."""
    taps, channels = (shape.kernel + 1) // 2, w.shape[1]
    w = functional.pad(w, [0, shape.kernel % 2] * 2).reshape(len(w), channels, taps, 2, taps, 2)
    w = w.flip(2, 4).permute(3, 5, 1, 0, 2, 4).reshape(4 * channels, -1, taps, taps)
    # Leave out the rim that would only be cut away, as far as both ends allow.
    spare = min(2 * (n + taps - 1) - size for n, size in zip(y.shape[2:], shape.size, strict=True))
    skipped = min(shape.padding, spare - shape.padding) // 2
    x = functional.conv2d(y, w, padding=taps - 1 - skipped).permute(0, 2, 3, 1)
    count, height, width, _ = x.shape
    cut = shape.padding - 2 * skipped
    if channels > FEW_CHANNELS:
        x = x.view(count, height, width, 2, 2 * channels).transpose(2, 3)
        x = x.reshape(count, 2 * height, 2 * width, channels).permute(0, 3, 1, 2)
        x = x[:, :, cut : cut + shape.size[0], cut : cut + shape.size[1]]
        return x.contiguous(memory_format=torch.channels_last)
    order = _interleaving(height, width, channels, cut, shape.size)
    x = x.reshape(count, -1).index_select(1, order)
    return x.view(count, *shape.size, channels).permute(0, 3, 1, 2)


@cache
def _interleaving(
    height: int, width: int, channels: int, cut: int, size: tuple[int, int]
) -> Tensor:
    """Where each value of x lies among the phases. One look-up beats copies of six at a time."""
    places = torch.arange(height * width * 4 * channels).view(height, width, 2, 2 * channels)
    places = places.transpose(1, 2).reshape(2 * height, 2 * width, channels)
    return places[cut : cut + size[0], cut : cut + size[1]].flatten()


def _spread_planes(y: Tensor, w: Tensor, shape: Geometry) -> Tensor:
    """With few channels in x, sums run along the rows of each plane and not along channels."""
    count, channels, height, width = y.shape
    planes = _rows(w, channels).T @ _rows(y, count * height * width).T
    planes = planes.view(shape.kernel, shape.kernel, -1, count, height, width).transpose(2, 3)
    x = _overlap(planes, shape, torch.contiguous_format)
    return x.contiguous(memory_format=torch.channels_last)


def _overlap(patches: Tensor, shape: Geometry, layout: torch.memory_format) -> Tensor:
    """Add up patches, indexed (kernel row, kernel column, image, channel, row, column)."""
    kernel, stride, padding, size = shape
    count, channels, height, width = patches.shape[2:]
    if (height, width, padding) == (1, 1, 0) and size == (kernel, kernel):
        return patches[..., 0, 0].permute(2, 3, 0, 1)
    if (kernel, stride, padding) == (1, 1, 0):
        return patches[0, 0]
    x = torch.empty((count, channels, *size), dtype=patches.dtype, memory_format=layout).zero_()
    columns = [_reach(j - padding, stride, width, size[1]) for j in range(kernel)]
    for i in range(kernel):
        source_rows, rows = _reach(i - padding, stride, height, size[0])
        for j, (source_columns, target_columns) in enumerate(columns):
            x[:, :, rows, target_columns].add_(patches[i, j, :, :, source_rows, source_columns])
    return x


def _reach(offset: int, stride: int, positions: int, size: int) -> tuple[slice, slice]:
    """The positions p for which p * stride + offset lies inside x, and where they land."""
    first = max(0, -(offset // stride))
    end = max(first, min(positions, (size - 1 - offset) // stride + 1))
    return slice(first, end), slice(first * stride + offset, end * stride + offset, stride)
