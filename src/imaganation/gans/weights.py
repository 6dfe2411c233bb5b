"""Files of tensors, which load without running pickled code, and the published weights."""

import errno
import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from imaganation.errors import InputError, require_format
from imaganation.files import atomic
from imaganation.gans.layers import tune
from imaganation.gans.model import Model, Options, find_model

KIND, VERSION = "weights file", 1
FOLDER = 0x10
Snapshots = dict[int, dict[str, Tensor]]
"""States of the published generator, by the number of images shown."""


def save(path: Path, kind: str, version: int, content: dict[str, Any]) -> None:
    # Given a path, torch would store the scratch file's random name in the archive.
    with atomic(path) as scratch, scratch.open("wb") as file:
        torch.save({"kind": kind, "version": version, **content}, file)


def load(path: Path, kind: str, version: int) -> dict[str, Any]:
    try:
        # Torch writes checksums but does not check them, and reads nothing from an entry that
        # is marked as a folder.
        with zipfile.ZipFile(path) as archive:
            if archive.testzip() or any(e.external_attr & FOLDER for e in archive.infolist()):
                raise zipfile.BadZipFile
        content = torch.load(path, map_location="cpu", weights_only=True)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file.") from None
    except OSError as error:
        # A damaged offset makes an invalid seek. Any other fault is the disk's, and may pass.
        if error.errno not in (None, errno.EINVAL):
            raise
        content = None
    except MemoryError:
        raise
    except Exception:  # The zip reader and the unpickler have many exceptions for bad bytes.
        content = None
    if not isinstance(content, dict) or content.get("kind") != kind:
        raise InputError(f"{path}: damaged, or not a {kind} of imaganation's.")
    require_format(path, kind, content["version"], version)
    return content


def add_snapshot(snapshots: Snapshots, shown: int, state: dict[str, Tensor]) -> None:
    """Tensors that have not changed, such as AdaGAN's earlier rounds, are stored once."""
    before = snapshots[max(snapshots)] if snapshots else {}
    snapshots[shown] = {
        name: before[name] if before and before[name].equal(tensor.cpu()) else tensor.cpu()
        for name, tensor in state.items()
    }


def model_name(model: type[Model]) -> str:
    return model.__module__.rpartition(".")[2]


def write_weights(
    path: Path, model: Model, seed: int, snapshots: Snapshots, info: dict[str, Any]
) -> None:
    header = {
        "model": model_name(type(model)),
        "options": asdict(model.options),
        "seed": seed,
        "images_shown": sorted(snapshots),
        "info": info,
    }
    # Pickle's bytes depend on which strings are one object, and a resumed run's are not. New
    # names and one JSON string make the file the same either way.
    tensors = {
        f"{shown}/{name}": tensor
        for shown, state in snapshots.items()
        for name, tensor in state.items()
    }
    save(path, KIND, VERSION, {"header": json.dumps(header), "tensors": tensors})


@dataclass(frozen=True)
class Weights:
    model: type[Model]
    options: Options
    seed: int
    images_shown: list[int]
    """When each snapshot was taken. The last is the final generator."""
    info: dict[str, Any]
    tensors: dict[str, Tensor]

    def generator(self, images_shown: int | None = None) -> Any:
        """The final generator or an earlier snapshot, on the CPU and ready to sample."""
        prefix = f"{images_shown or self.images_shown[-1]}/"
        with torch.random.fork_rng([]):
            network: nn.Module = self.model.make_published(self.options)
        state = {
            name.removeprefix(prefix): tensor
            for name, tensor in self.tensors.items()
            if name.startswith(prefix)
        }
        network.load_state_dict(state)
        return tune(network).eval().requires_grad_(False)


def read_weights(path: Path) -> Weights:
    content = load(path, KIND, VERSION)
    header = json.loads(content["header"])
    try:
        model = find_model(header["model"])
        options = model.Options(**header["options"])
    except (ModuleNotFoundError, AttributeError, TypeError):
        raise InputError(
            f"{path}: this release does not know the model '{header['model']}' with these "
            "settings. Upgrade imaganation."
        ) from None
    return Weights(
        model, options, header["seed"], header["images_shown"], header["info"], content["tensors"]
    )
