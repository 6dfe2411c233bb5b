"""Train generators and sample them.

Only `stage` reads image sets and config. The rest needs torch and numpy alone, so that the trainer
runs on a bare GPU machine, and so these names load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from imaganation.gans.loop import train
    from imaganation.gans.model import find_model
    from imaganation.gans.stage import sample_set, train_generator
    from imaganation.gans.weights import read_weights

_HOMES = {
    "find_model": "model",
    "read_weights": "weights",
    "sample_set": "stage",
    "train": "loop",
    "train_generator": "stage",
}
__all__ = ["find_model", "read_weights", "sample_set", "train", "train_generator"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
