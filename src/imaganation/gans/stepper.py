"""Running a model's step: eagerly on the CPU, and as a recorded CUDA graph in bf16 on a GPU."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from imaganation.gans.feed import Feed
from imaganation.gans.model import Model

Result = tuple[tuple[str, ...], Tensor]
"""The names of a step's losses, and their values, still on the device."""

# Optimisers make their state, and cuDNN picks its kernels, in the steps before a recording.
EAGER_STEPS = 3


class Stepper:
    def __init__(self, model: Model, feeds: Sequence[Feed], bf16: bool = False) -> None:
        self.model, self.feeds, self.bf16 = model, feeds, bf16

    def __call__(self, kind: str, indices: Sequence[Tensor]) -> Result:
        real = [
            feed.batch(chosen, self.model.options.flips)
            for feed, chosen in zip(self.feeds, indices, strict=True)
        ]
        # Cached casts of the weights would go stale between two optimiser steps.
        device = "cuda" if real[0].is_cuda else "cpu"
        with torch.autocast(device, torch.bfloat16, enabled=self.bf16, cache_enabled=False):
            losses = self.model.step(kind, *real)
        return tuple(losses), torch.stack([loss.detach().float() for loss in losses.values()])


@dataclass(frozen=True)
class Recording:
    graph: torch.cuda.CUDAGraph
    indices: list[Tensor]
    result: Result


class GraphStepper(Stepper):
    """At 64×64 a step is hundreds of small kernels. A replay launches them all in one call.

    One serves a single stage, so that a finished stage's recordings give their memory back.
    """

    def __init__(self, model: Model, feeds: Sequence[Feed]) -> None:
        super().__init__(model, feeds, torch.cuda.is_bf16_supported(including_emulation=False))
        self.recordings: dict[str, Recording | None] = {}
        self._seen: Counter[str] = Counter()
        self._side = torch.cuda.Stream()

    def __call__(self, kind: str, indices: Sequence[Tensor]) -> Result:
        self._seen[kind] += 1
        if self._seen[kind] <= EAGER_STEPS:
            return self._warm_up(kind, indices)
        if kind not in self.recordings:
            self.recordings[kind] = self._record(kind, indices)
        recording = self.recordings[kind]
        if recording is None:
            return super().__call__(kind, indices)
        for recorded, chosen in zip(recording.indices, indices, strict=True):
            recorded.copy_(chosen)
        recording.graph.replay()
        return recording.result[0], recording.result[1].clone()

    def _warm_up(self, kind: str, indices: Sequence[Tensor]) -> Result:
        self._side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._side):
            result = super().__call__(kind, indices)
        torch.cuda.current_stream().wait_stream(self._side)
        return result

    def _record(self, kind: str, indices: Sequence[Tensor]) -> Recording | None:
        """Recording runs no kernel, so it changes no weight, even when it fails half way."""
        graph, fixed = torch.cuda.CUDAGraph(), [chosen.clone() for chosen in indices]
        generator = torch.cuda.default_generators[torch.cuda.current_device()]
        unrecorded = generator.clone_state()
        try:
            # The outer block restores the stream, which `graph` fails to do after an error.
            with torch.cuda.stream(self._side), torch.cuda.graph(graph, stream=self._side):
                result = super().__call__(kind, fixed)
        except RuntimeError as error:
            generator.graphsafe_set_state(unrecorded)
            self.model.zero_grad()
            # Earlier recordings follow the generator state that was just replaced.
            self.recordings = dict.fromkeys(self.recordings)
            warnings.warn(
                f"The step could not be recorded as a CUDA graph, so it runs eagerly, which is "
                f"slower: {error}",
                stacklevel=2,
            )
            return None
        return Recording(graph, fixed, result)


def make_stepper(model: Model, feeds: Sequence[Feed]) -> Stepper:
    return GraphStepper(model, feeds) if model.device.type == "cuda" else Stepper(model, feeds)
