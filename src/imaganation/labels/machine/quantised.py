"""A CLIP-like image tower in 8-bit arithmetic, which is the same on a processor and on a GPU.

Each linear layer of the encoder multiplies 8-bit weights, with a scale for each output, by 8-bit
inputs, with a scale for each picture. Two changes that leave the exact result alone make the
rounding error smaller. After a layer norm, each channel is centred and its range is shared with
the weights (SmoothQuant: Xiao and others, 2023). Elsewhere, each token is divided by its largest
value.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

WEIGHT_LEVELS, INPUT_LEVELS = 127, 255
Ranges = dict[str, Tensor]
"""For each linear layer, the mean of each input channel and its largest distance from that."""


class QuantisedLinear(nn.Module):
    weight: Tensor
    scale: Tensor
    bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor, mean: Tensor | None = None) -> None:
        """Inputs that are not centred have a `mean`, and are scaled token by token."""
        super().__init__()
        # Without VNNI, x86 adds each two neighbouring products in 16 bits, which must not overflow.
        bounded = torch.cat([weight, weight[:, :-1:2] + weight[:, 1::2]], dim=1)
        scale = bounded.abs().amax(dim=1).clamp(min=1e-12) / WEIGHT_LEVELS
        whole = (weight / scale[:, None]).round()
        if mean is not None:
            bias = bias + (weight - whole * scale[:, None]) @ mean
        self.by_token = mean is not None
        self.register_buffer("weight", whole.T.contiguous().to(torch.int8))
        self.register_buffer("scale", scale)
        self.register_buffer("bias", bias)

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.by_token:
            return self._product(inputs) + self.bias
        largest = torch.maximum(inputs.amax(-1, keepdim=True), -inputs.amin(-1, keepdim=True))
        largest = largest.clamp(min=1e-6)
        return self._product(inputs * largest.reciprocal()) * largest + self.bias

    def _product(self, inputs: Tensor) -> Tensor:
        if torch.onnx.is_in_onnx_export():
            return torch.onnx.ops.symbolic(
                "com.microsoft::DynamicQuantizeMatMul",
                (inputs, self.weight, self.scale),
                dtype=inputs.dtype,
                shape=(*inputs.shape[:-1], len(self.scale)),
                version=1,
            )
        # What that operator does to one picture, by ONNX's definition of DynamicQuantizeLinear.
        low = inputs.amin((1, 2), keepdim=True).clamp(max=0)
        high = inputs.amax((1, 2), keepdim=True).clamp(min=1e-12)
        step = (high - low) / INPUT_LEVELS
        zero = (-low / step).round()
        whole = ((inputs / step).round() + zero).clamp(0, INPUT_LEVELS) - zero
        return whole @ self.weight.to(inputs.dtype) * step * self.scale


def can_quantise(tower: Any) -> bool:
    layers = getattr(getattr(tower, "encoder", None), "layers", [])
    return bool(layers) and all(hasattr(layers[0], n) for n in ("layer_norm1", "self_attn", "mlp"))


def _groups(tower: Any) -> Iterator[tuple[str, Any, list[str], nn.LayerNorm | None]]:
    """Linear layers that share an input: a name, their module and theirs, and the norm before."""
    for at, layer in enumerate(tower.encoder.layers):
        yield f"{at}.attention", layer.self_attn, ["q_proj", "k_proj", "v_proj"], layer.layer_norm1
        yield f"{at}.attended", layer.self_attn, ["out_proj"], None
        yield f"{at}.mlp", layer.mlp, ["fc1"], layer.layer_norm2
        yield f"{at}.hidden", layer.mlp, ["fc2"], None


@torch.no_grad()
def measure_ranges(tower: Any, pixels: Tensor) -> Ranges:
    ranges: Ranges = {}

    def watch(name: str, linear: nn.Module) -> Any:
        def note(_: nn.Module, inputs: tuple[Tensor]) -> None:
            tokens = inputs[0].flatten(0, 1)
            mean = tokens.mean(dim=0)
            ranges[name] = torch.stack([mean, (tokens - mean).abs().amax(dim=0)])

        return linear.register_forward_pre_hook(note)

    hooks = [watch(name, getattr(module, own[0])) for name, module, own, _ in _groups(tower)]
    tower(pixel_values=pixels)
    for hook in hooks:
        hook.remove()
    return ranges


@torch.no_grad()
def quantise(tower: Any, ranges: Ranges) -> None:
    """Replace the encoder's linear layers, in place."""
    for name, module, own, norm in _groups(tower):
        (mean, reach), linears = ranges[name], [getattr(module, one) for one in own]
        if norm is None:
            setattr(module, own[0], QuantisedLinear(linears[0].weight, linears[0].bias, mean))
            continue
        weights = torch.cat([linear.weight for linear in linears]).abs().amax(dim=0)
        shared = (reach.clamp(min=1e-3) / weights.clamp(min=1e-3)).sqrt()
        norm.weight.div_(shared)
        norm.bias.sub_(mean).div_(shared)
        for one, linear in zip(own, linears, strict=True):
            bias = linear.bias + linear.weight @ mean
            setattr(module, one, QuantisedLinear(linear.weight * shared, bias))
