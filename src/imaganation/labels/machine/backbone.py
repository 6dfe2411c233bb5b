"""A pretrained vision model: fetched once at a pinned revision, then run offline."""

import inspect
import json
import shutil
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from imaganation.config.labeller import FeatureSettings
from imaganation.errors import ImaganationError, InputError
from imaganation.files import write_text

Describe = Callable[[Sequence[Image.Image]], NDArray[np.float32]]
# Pickled weights can run code as they load, so they are neither fetched nor read.
NEEDED = ["config.json", "preprocessor_config.json", "*.safetensors"]
TOKENIZER = ["tokenizer*.json", "special_tokens_map.json", "*.model", "vocab.*", "merges.txt"]
FILES = [*NEEDED, "*.safetensors.index.json", *TOKENIZER]
FETCHED = "fetched"


def fetch_backbone(settings: FeatureSettings, cache: Path) -> None:
    """Copy the backbone into `cache`, by way of the Hub's own cache, which needs no network."""
    folder = _folder(settings, cache)
    if not settings.downloads or (folder / FETCHED).exists():
        return
    from huggingface_hub import snapshot_download

    try:
        found = snapshot_download(settings.backbone, revision=settings.commit, allow_patterns=FILES)
    # The hub's errors share no base class, and those of its HTTP client change with its version.
    except Exception as error:
        raise ImaganationError(
            f"Could not fetch {settings.backbone} at {settings.commit}: {error}\nWith no network, "
            "copy the model here and name it in `labeller.features.folder`, or in `--backbone`."
        ) from None
    _read_config(Path(found))
    folder.mkdir(parents=True, exist_ok=True)
    for file in Path(found).iterdir():
        if any(fnmatch(file.name, pattern) for pattern in FILES):
            shutil.copyfile(file, folder / file.name)
    write_text(folder / FETCHED, "")


def load_backbone(settings: FeatureSettings, cache: Path) -> Describe:
    """In single precision. A model that also reads text gives its embedding.

    Any other gives its last layer, pooled. A classifier gives its scores for its classes first.
    """
    import torch

    from imaganation.gans.machine import exact_device

    folder = ready_folder(settings, cache)
    model, device = load_model(folder, settings.classifier), exact_device()
    embeds = hasattr(model, "get_text_features")
    tower = model if settings.classifier else getattr(model, "vision_model", model)
    accepted = inspect.signature(tower.forward).parameters
    if "pixel_values" not in accepted or "spatial_shapes" in accepted:
        raise InputError(
            f"{folder}: a `{model.config.model_type}` model does not take a square picture. "
            "Name a vision model of fixed resolution, not a NaFlex one."
        )
    # ViT and CLIP refuse any size but the one that they were trained at, unless told otherwise.
    options = {"interpolate_pos_encoding": True} if "interpolate_pos_encoding" in accepted else {}
    side = tower.config.image_size if embeds else settings.size
    options = {"output_hidden_states": True} if settings.classifier else options
    pixels = _own_processor(folder) if settings.classifier else whole_picture(folder, side)
    # A masked autoencoder would hide most patches, at random.
    tower.config.mask_ratio = 0.0
    model.text_model = None
    model = (model if embeds else tower).to(device)

    @torch.inference_mode()
    def describe(images: Sequence[Image.Image]) -> NDArray[np.float32]:
        batch = torch.as_tensor(pixels(images), device=device)
        if embeds:
            return _unit(model.get_image_features(pixel_values=batch))
        output = model(pixel_values=batch, **options)
        states = output.hidden_states[-1] if settings.classifier else output.last_hidden_state
        grid = states.ndim == 4
        parts = [states.mean(dim=(2, 3))] if grid else [states[:, 0], states[:, 1:].mean(dim=1)]
        parts = [output.logits, *parts] if settings.classifier else parts
        return torch.cat(parts, dim=1).cpu().numpy()

    return describe


def whole_picture(folder: Path, side: int) -> Describe:
    """A backbone's own processor is not used: its centre crop would cut off the hair."""
    try:
        preprocessing = json.loads((folder / "preprocessor_config.json").read_bytes())
        mean, std = (np.float32(preprocessing[key]) for key in ("image_mean", "image_std"))
    except (ValueError, KeyError) as error:
        raise InputError(f"{folder}: preprocessor_config.json lacks {error}.") from None

    def pixels(images: Sequence[Image.Image]) -> Any:
        small = [one.resize((side, side), Image.Resampling.BICUBIC) for one in images]
        return ((np.array(small, np.float32) / 255 - mean) / std).transpose(0, 3, 1, 2)

    return pixels


def _own_processor(folder: Path) -> Callable[[Sequence[Image.Image]], Any]:
    """A classifier needs the size, crop, range and order of channels that it was trained with."""
    from transformers import AutoImageProcessor

    try:
        processor = AutoImageProcessor.from_pretrained(folder, local_files_only=True, backend="pil")
    except (OSError, ValueError, KeyError, ImportError) as error:
        raise InputError(f"{folder}: its image processor cannot be loaded ({error}).") from None
    return lambda images: processor(list(images), return_tensors="pt")["pixel_values"]


def class_names(settings: FeatureSettings, cache: Path) -> list[str]:
    names = _read_config(ready_folder(settings, cache)).get("id2label", {})
    return [names[number] for number in sorted(names, key=int)]


def newest_commit(name: str) -> str:
    """Of a model on the Hub. A study then stays at that commit."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, NEEDED[0])).parent.name
    except Exception as error:
        raise ImaganationError(f"{name}: no such folder, and the Hub says: {error}") from None


def embed_texts(
    texts: Sequence[str], settings: FeatureSettings, cache: Path
) -> NDArray[np.float32] | None:
    """Unit vectors, to be compared with the images'. None if the backbone reads no text."""
    folder = ready_folder(settings, cache)
    if "text_config" not in _read_config(folder):
        return None
    import torch
    from transformers import AutoTokenizer

    model = load_model(folder)
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{folder}: its tokenizer cannot be loaded ({error}).") from None
    # SigLIP pools its last token, so it must be padded as it was in training.
    length = model.config.text_config.max_position_embeddings
    # It was trained on lower case, and the tokenizer of SigLIP 2 keeps capitals.
    texts = [text.lower() for text in texts] if "siglip" in model.config.model_type else texts
    tokens = tokenizer(list(texts), padding="max_length", max_length=length, truncation=True)
    with torch.inference_mode():
        return _unit(model.get_text_features(input_ids=torch.tensor(tokens["input_ids"])))


def _unit(output: Any) -> NDArray[np.float32]:
    vectors = getattr(output, "pooler_output", output).cpu().numpy()
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def load_model(folder: Path, classifier: bool = False) -> Any:
    import torch
    from safetensors import SafetensorError
    from transformers import AutoModel, AutoModelForImageClassification
    from transformers.utils import logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()
    kind: Any = AutoModelForImageClassification if classifier else AutoModel
    try:
        model, loading = kind.from_pretrained(
            folder,
            local_files_only=True,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{folder}: not a vision model that can be loaded ({error}).") from None
    # transformers would fill them in at random. The pooler is not used, and is often left out.
    if lacking := sorted(key for key in loading["missing_keys"] if "pooler" not in key):
        raise InputError(f"{folder}: the weights lack {lacking[0]}, which config.json calls for.")
    return model.eval()


def _folder(settings: FeatureSettings, cache: Path) -> Path:
    if settings.folder:
        return Path(settings.folder).expanduser()
    return cache / "backbones" / settings.backbone.replace("/", "--") / str(settings.commit)


def ready_folder(settings: FeatureSettings, cache: Path) -> Path:
    folder = _folder(settings, cache)
    if settings.downloads and not (folder / FETCHED).exists():
        raise ImaganationError(
            f"{settings.backbone} is not in {cache}. Run the study once on a machine with a "
            "network, or name a copy of the model in `labeller.features.folder`."
        )
    _read_config(folder)
    return folder


def _read_config(folder: Path) -> dict[str, Any]:
    """The model's config, once its folder is known to hold all that is needed."""
    file = folder / NEEDED[0]
    try:
        config: dict[str, Any] = json.loads(file.read_bytes()) if file.exists() else {}
    except ValueError as error:
        raise InputError(f"{file}: not a model's config ({error}).") from None
    if "pretrained_cfg" in config:
        raise InputError(
            f"{folder}: this model is in timm's format. Name one in that of transformers, such as "
            "microsoft/resnet-50."
        )
    for pattern in NEEDED:
        if not any(folder.glob(pattern)):
            raise InputError(f"{folder}: a model's folder needs {pattern}, and this has none.")
    return config
