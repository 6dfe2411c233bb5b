"""Layers that are torch's own until `tune` switches them to faster forms of the same function."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from imaganation.gans import kernels
from imaganation.gans.kernels import Geometry

Network = TypeVar("Network", bound=nn.Module)


class Tunable:
    tuned = False


def tune(network: Network) -> Network:
    for layer in network.modules():
        if isinstance(layer, Tunable):
            layer.tuned = True
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


class Conv(nn.Conv2d, Tunable):
    """`nn.Conv2d` with a square kernel, no groups and no dilation."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.tuned:
            return super().forward(x)
        padding = int(self.padding[0])
        if self.padding_mode != "zeros":
            x, padding = functional.pad(x, [padding] * 4, self.padding_mode), 0
        return conv(x, self.weight, self.bias, self.stride[0], padding)


class ConvTranspose(nn.ConvTranspose2d, Tunable):
    """`nn.ConvTranspose2d` with a square kernel, no groups and no dilation."""

    def forward(self, y: Tensor) -> Tensor:  # type: ignore[override]
        if not self.tuned:
            return super().forward(y)
        stride, padding, extra = self.stride[0], int(self.padding[0]), self.output_padding[0]
        return conv_transpose(y, self.weight, self.bias, stride, padding, extra)


class Tanh(nn.Tanh, Tunable):
    """Torch's goes through MKL, which on AMD's processors takes five times as long as this."""

    def forward(self, x: Tensor) -> Tensor:
        if self.tuned and x.is_cpu and x.dtype == torch.float32:
            return x.mul(2).sigmoid_().mul(2).sub_(1)
        return super().forward(x)


def conv(x: Tensor, w: Tensor, bias: Tensor | None, stride: int, padding: int) -> Tensor:
    shape = Geometry(w.shape[2], stride, padding, (x.shape[2], x.shape[3]))
    return _biased(_Convolve.of(*_autocast(x, w), shape), bias)


def conv_transpose(
    y: Tensor, w: Tensor, bias: Tensor | None, stride: int, padding: int, extra: int = 0
) -> Tensor:
    height, width = ((n - 1) * stride - 2 * padding + w.shape[2] + extra for n in y.shape[2:])
    shape = Geometry(w.shape[2], stride, padding, (height, width))
    return _biased(_Spread.of(*_autocast(y, w), shape), bias)


def _biased(x: Tensor, bias: Tensor | None) -> Tensor:
    return x if bias is None else x.add_(bias.to(x.dtype).view(-1, 1, 1))


def _autocast(x: Tensor, w: Tensor) -> tuple[Tensor, Tensor]:
    """Autocast does not reach a custom function's backward pass, so cast before it."""
    device = "cuda" if x.is_cuda else "cpu"
    if not torch.is_autocast_enabled(device):
        return x, w
    dtype = torch.get_autocast_dtype(device)
    return x.to(dtype), w.to(dtype)


@contextmanager
def input_gradients_only() -> Iterator[None]:
    """Skip the weights' gradients. A custom function cannot see that `autograd.grad` drops them."""
    _Product.with_weights = False
    try:
        yield
    finally:
        _Product.with_weights = True


class _Product(torch.autograd.Function):
    """Each product's derivatives are the other two, so a gradient penalty runs on them as well.

    Torch's own second derivative convolves with whole feature maps as kernels, which is slow.
    Results are detached because autograd forbids in-place work on a custom function's views.
    """

    with_weights = True
    kernel: Any

    @classmethod
    def of(cls, first: Tensor, second: Tensor, shape: Geometry) -> Tensor:
        """Most calls come from a backward pass, which needs none of autograd's bookkeeping."""
        return (cls.apply if torch.is_grad_enabled() else cls.kernel)(first, second, shape)

    @classmethod
    def forward(cls, ctx: Any, first: Tensor, second: Tensor, shape: Geometry) -> Tensor:
        ctx.save_for_backward(first, second)
        ctx.shape = shape
        return cls.kernel(first, second, shape).detach()


class _Convolve(_Product):
    kernel = staticmethod(kernels.convolve)

    @staticmethod
    def backward(ctx: Any, y: Tensor) -> tuple[Tensor | None, ...]:
        (x, w), (for_x, for_w, _) = ctx.saved_tensors, ctx.needs_input_grad
        return (
            _Spread.of(y, w, ctx.shape) if for_x else None,
            _Correlate.of(x, y, ctx.shape) if for_w and _Product.with_weights else None,
            None,
        )


class _Spread(_Product):
    kernel = staticmethod(kernels.spread)

    @staticmethod
    def backward(ctx: Any, x: Tensor) -> tuple[Tensor | None, ...]:
        (y, w), (for_y, for_w, _) = ctx.saved_tensors, ctx.needs_input_grad
        return (
            _Convolve.of(x, w, ctx.shape) if for_y else None,
            _Correlate.of(x, y, ctx.shape) if for_w and _Product.with_weights else None,
            None,
        )


class _Correlate(_Product):
    kernel = staticmethod(kernels.correlate)

    @staticmethod
    def backward(ctx: Any, w: Tensor) -> tuple[Tensor | None, ...]:
        (x, y), (for_x, for_y, _) = ctx.saved_tensors, ctx.needs_input_grad
        return (
            _Spread.of(y, w, ctx.shape) if for_x else None,
            _Convolve.of(x, w, ctx.shape) if for_y else None,
            None,
        )
