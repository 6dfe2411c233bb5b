"""A backbone in 8 bits: converted once, then run by ONNX Runtime, or by torch on a GPU."""

import logging
import os
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from safetensors.torch import load_file, save_file

from imaganation.config.labeller import FeatureSettings
from imaganation.errors import InputError
from imaganation.files import atomic
from imaganation.gans.machine import exact_device
from imaganation.labels.machine.backbone import Describe, load_model, ready_folder, whole_picture
from imaganation.labels.machine.quantised import can_quantise, measure_ranges, quantise

log = logging.getLogger(__name__)
RANGES, GRAPH = "ranges.safetensors", "model.onnx"
# The cells across each layer of a calibration picture, and that layer's weight.
CLOUDS = {2: 4, 5: 3, 13: 1.5, 40: 0.7, 112: 0.3}


class _Embedder(torch.nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = load_model(folder)
        self.tower: Any = getattr(self.model, "vision_model", self.model)
        if not (hasattr(self.model, "get_text_features") and can_quantise(self.tower)):
            raise InputError(
                f"{folder}: `precision: int8` is for a CLIP or SigLIP model, and this is a "
                f"`{self.model.config.model_type}`. Leave the setting out."
            )
        self.model.text_model = None
        self.pixels = whole_picture(folder, self.tower.config.image_size)
        self.eval()

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        output = self.model.get_image_features(pixel_values=pixels)
        return torch.nn.functional.normalize(getattr(output, "pooler_output", output))


def convert_backbone(settings: FeatureSettings, out: Path, *, cache: Path) -> None:
    """Write the ranges of the model's layers, and its graph if it can be exported."""
    embedder = _Embedder(ready_folder(settings, cache))
    pixels = torch.from_numpy(embedder.pixels(_clouds(8)))
    quantise(embedder.tower, ranges := measure_ranges(embedder.tower, pixels))
    try:
        _export(embedder, pixels[:1].contiguous(), out / GRAPH)
    except torch.onnx.OnnxExporterError as error:
        log.warning("The model will run in torch, which is slower: %.200s", error)
    with atomic(out / RANGES) as scratch:
        save_file(ranges, scratch)


def _clouds(count: int) -> list[Image.Image]:
    """Coloured noise at several scales. It calibrates the model about as well as faces do."""
    random, pictures = np.random.default_rng(0), []
    for number in range(count):
        layers = []
        for at, cells in enumerate(CLOUDS):
            noise = Image.fromarray(random.integers(0, 256, (cells, cells, 3), np.uint8))
            kind = Image.Resampling.BICUBIC if (number + at) % 2 else Image.Resampling.NEAREST
            layers.append(noise.resize((224, 224), kind))
        colour = np.average(np.array(layers), axis=0, weights=list(CLOUDS.values()))
        grey = colour.mean(axis=2, keepdims=True)
        levels = (grey + (colour - grey) * random.uniform(0, 0.6) - 128) * random.uniform(1.5, 4)
        pictures.append(Image.fromarray((levels + 128).clip(0, 255).astype(np.uint8)))
    return pictures


def _export(embedder: _Embedder, example: torch.Tensor, out: Path) -> None:
    from onnx_ir.passes.common import ClearMetadataAndDocStringPass

    for name in "torch.onnx", "onnxscript", "onnx_ir":
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(embedder, (example,), input_names=["pixels"], verbose=False)
    assert program
    # Each node's metadata holds the paths of the source that made it.
    ClearMetadataAndDocStringPass()(program.model)
    with atomic(out) as scratch:
        scratch.write_bytes(program.model_proto.SerializeToString(deterministic=True))


def load_converted(settings: FeatureSettings, cache: Path, converted: Path) -> Describe:
    folder, device = ready_folder(settings, cache), exact_device()
    if device.type == "cpu" and (converted / GRAPH).exists():
        return in_onnx_runtime(folder, converted)
    return in_torch(folder, converted, device)


def in_torch(folder: Path, converted: Path, device: torch.device) -> Describe:
    embedder = _Embedder(folder)
    quantise(embedder.tower, load_file(converted / RANGES))
    embedder.to(device)

    @torch.inference_mode()
    def describe(images: Sequence[Image.Image]) -> NDArray[np.float32]:
        return embedder(torch.as_tensor(embedder.pixels(images), device=device)).cpu().numpy()

    return describe


def in_onnx_runtime(folder: Path, converted: Path) -> Describe:
    """Each core takes whole pictures, so a picture's features owe nothing to any other."""
    # It is read once, as the library starts.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(converted / GRAPH, options, ["CPUExecutionProvider"])
    pixels = whole_picture(folder, session.get_inputs()[0].shape[-1])

    def embed(image: Image.Image) -> NDArray[np.float32]:
        return session.run(None, {"pixels": np.ascontiguousarray(pixels([image]))})[0][0]

    def describe(images: Sequence[Image.Image]) -> NDArray[np.float32]:
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            return np.array(list(pool.map(embed, images)))

    return describe
