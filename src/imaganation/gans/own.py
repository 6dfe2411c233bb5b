"""The user's own generator: a command that trains on a folder, and fills another with samples."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from PIL import Image

from imaganation.config.gans import GanSettings
from imaganation.errors import InputError
from imaganation.files import write_bytes
from imaganation.folders import image_files
from imaganation.imageset import Entry, Unreadable, read_images, read_info, write_set

Read = Callable[[Path, int], Iterator[Entry]]
"""Gives a folder's samples one by one, given the side that each is likely to have."""


def run_command(
    images: Path, out: Path, settings: GanSettings, seed: int, count: int | None, read: Read
) -> None:
    """Write `samples.parquet` in `out`, and keep what the command left in `{model}`."""
    folders = {name: out / "work" / name for name in ("images", "out", "model")}
    shutil.rmtree(folders["out"], ignore_errors=True)
    for folder in folders.values():
        folder.mkdir(parents=True, exist_ok=True)
    for entry in read_images(images):
        if not (file := folders["images"] / f"{entry.id}.png").exists():
            write_bytes(file, entry.data)
    values = {name: path.resolve() for name, path in folders.items()} | {
        "seed": seed,
        "count": count,
    }
    command = re.sub(
        rf"\{{({'|'.join(values)})\}}",
        lambda found: shlex.quote(str(values[found[1]])),
        settings.command or "",
    )
    shell = ["bash", "-e", "-o", "pipefail", "-c", command]
    if status := subprocess.run(shell, env=os.environ | settings.env).returncode:
        # Not an InputError, since a second try may resume and succeed.
        raise ChildProcessError(
            f"its command ended with status {status}, and its log has its output"
        )
    _pack(folders["out"], images, out / "samples.parquet", seed, read)
    folders["model"].rename(out / "model")
    shutil.rmtree(out / "work")


def _pack(folder: Path, trained_on: Path, out: Path, seed: int, read: Read) -> None:
    """A generator of crops draws crops, so they are only brought to the real ones' size."""
    if not image_files(folder):
        raise InputError("its command wrote no image in {out}.")
    size = next(read_images(trained_on)).image().size
    with write_set(out, info={"drawn": bool(read_info(trained_on).get("drawn"))}) as samples:
        for index, entry in enumerate(read(folder, size[0])):
            try:
                image = entry.image().resize(size, Image.Resampling.LANCZOS)
            except Unreadable as error:
                raise InputError(
                    f"{{out}}/{entry.origin}: {error.reason}. {{out}} is for samples alone; other "
                    "files go in {model}."
                ) from None
            samples.add(Entry.of(f"{seed}-{index:06}", image))


def first_samples(samples: Path, out: Path, count: int) -> None:
    with write_set(out, info=read_info(samples)) as taken:
        for entry in islice(read_images(samples), count):
            taken.add(entry)
