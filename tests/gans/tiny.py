"""Runs that take a fraction of a second, on images that are not faces."""

import numpy as np
import torch

from imaganation.gans.loop import training
from imaganation.gans.model import find_model

CPU = torch.device("cpu")
EVERY_OPTION = {"flips": True, "augment": ["colour", "cutout", "translation"], "average": 0.9}
VARIANTS = {
    "dcgan": {},
    "dcgan-pytorch": {"variant": "pytorch", **EVERY_OPTION},
    "wgan": {"critic_warmup": 0, "critic_steps": 3},
    "wgan-penalty": {"gradient_penalty": True, "critic_steps": 2, **EVERY_OPTION},
    "progan": {"start_resolution": 8},
    "adagan": {"variant": "pytorch", "rounds": 2, "judge_epochs": 0.4, "average": 0.9},
}


def pixels(count=18, seed=0, side=32):
    blocks = np.random.RandomState(seed).randint(0, 256, (count, 4, 4, 3), np.uint8)
    return blocks.repeat(side // 4, 1).repeat(side // 4, 2)


def recipe(variant, /, **changes):
    kind = find_model(variant.partition("-")[0])
    small = {"resolution": 32, "width": 2, "batch": 4, "images_shown": 40, "snapshot_spacing": 0.5}
    return kind, kind.Options(**small | VARIANTS[variant] | changes)


def build(variant, /, tuned=True, **changes):
    kind, options = recipe(variant, **changes)
    torch.manual_seed(0)
    return kind(options, 18, CPU, tuned)


def steps(variant, out, *, images=None, seed=1, options=None, **keywords):
    images = pixels() if images is None else images
    keywords = {"device": CPU, "say": lambda line: None} | keywords
    return training(*recipe(variant, **options or {}), [images], out, seed, **keywords)


def finish(variant, out, **keywords):
    *_, run = steps(variant, out, **keywords)
    return run


def outputs(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != "checkpoint.pt")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
