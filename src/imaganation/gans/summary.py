"""What `training.json` says of a finished run."""

from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from imaganation.gans.model import Generator, Model
from imaganation.gans.weights import model_name

VERSION = 1
COLLAPSED_BELOW = 0.35


def spread(images: Tensor) -> float:
    """The median distance from an image to its nearest other one, on 16×16 thumbnails.

    Unlike the variance, this is small too when a few distinct images repeat.
    """
    points = adaptive_avg_pool2d(images.float().clamp(-1, 1), 16).flatten(1).double()
    distances = torch.cdist(points, points).fill_diagonal_(torch.inf)
    return distances.min(1).values.median().item()


def summarise(model: Model, published: Any, real: Tensor) -> dict[str, Any]:
    facts = model.facts()
    flags = facts.pop("flags", [])
    if isinstance(published, Generator) and len(real) > 1 and (of_real := spread(real)) > 0:
        facts["variety"] = round(spread(published(published.noise(len(real)))) / of_real, 4)
        if facts["variety"] < COLLAPSED_BELOW:
            flags.append("collapsed")
    return {
        "format": VERSION,
        "model": model_name(type(model)),
        "options": asdict(model.options),
        "images": model.count,
        "flags": flags,
        **facts,
    }
