"""Adam and RMSprop on torch's own update functions.

The classes in `torch.optim` import torch's compiler, which costs each job several seconds.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.rmsprop import rmsprop


class Optimiser:
    """The part of `torch.optim.Optimizer` that a model uses. A GPU can record its step."""

    moments: tuple[str, ...]

    def __init__(self, parameters: Iterable[Tensor], lr: float, **settings: Any) -> None:
        self.parameters, self.settings = list(parameters), settings
        device = self.parameters[0].device
        self.recorded = device.type == "cuda"
        # A recorded step would keep a float's value for good, but it reads a tensor's each time.
        rate = torch.tensor(lr, device=device) if self.recorded else lr
        self.param_groups: list[dict[str, Any]] = [{"params": self.parameters, "lr": rate}]
        self.state: dict[int, dict[str, Tensor]] = {}

    @torch.no_grad()
    def step(self) -> None:
        used = {n: weight for n, weight in enumerate(self.parameters) if weight.grad is not None}
        states = [self._state_of(n) for n in used]
        self.update(
            list(used.values()),
            [weight.grad for weight in used.values()],
            *([state[name] for state in states] for name in (*self.moments, "step")),
            lr=self.param_groups[0]["lr"],
            capturable=self.recorded,
            eps=1e-8,
            weight_decay=0,
            maximize=False,
        )

    def update(self, *tensors: Any, **shared: Any) -> None:
        raise NotImplementedError

    def zero_grad(self) -> None:
        for weight in self.parameters:
            weight.grad = None

    def restore(self, saved: dict[int, dict[str, Tensor]]) -> None:
        """Copy into this device and layout, so that a run can move between a GPU and a CPU."""
        for n, state in saved.items():
            for name, tensor in self._state_of(n).items():
                tensor.copy_(state[name])

    def _state_of(self, n: int) -> dict[str, Tensor]:
        if n not in self.state:
            weight = self.parameters[n]
            self.state[n] = {name: torch.zeros_like(weight) for name in self.moments}
            self.state[n]["step"] = torch.zeros((), device=weight.device)
        return self.state[n]


class Adam(Optimiser):
    moments = ("exp_avg", "exp_avg_sq")

    def update(self, *tensors: Any, **shared: Any) -> None:
        weights, gradients, means, squares, steps = tensors
        beta1, beta2 = self.settings["betas"]
        shared |= {"beta1": beta1, "beta2": beta2, "amsgrad": False}
        adam(weights, gradients, means, squares, [], steps, fused=True, **shared)


class RMSprop(Optimiser):
    moments = ("square_avg",)

    def update(self, *tensors: Any, **shared: Any) -> None:
        weights, gradients, squares, steps = tensors
        shared |= {"alpha": 0.99, "momentum": 0, "centered": False}
        rmsprop(weights, gradients, squares, [], [], steps, foreach=True, **shared)


TUNED = {torch.optim.Adam: Adam, torch.optim.RMSprop: RMSprop}
