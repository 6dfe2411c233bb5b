"""Responses that a user saved from a service, one JSON file per image."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from imaganation.errors import InputError
from imaganation.folders import image_files, visible_files
from imaganation.imageset import Unreadable, decode, pixel_hash
from imaganation.imageset.entry import content_id
from imaganation.labels.services.service import MALFORMED
from imaganation.tables import read_text

HASH_OR_ID = re.compile(r"[0-9a-f]{64}|[0-9a-f]{16}")


def read_stored(folder: Path, read: Callable[[Any], object]) -> dict[str, Any]:
    """Each response under the pixel hash and the id of its image.

    `a.json` or `a.jpg.json` is about `a.jpg` beside it. With no image beside it, a response's own
    name must be the hash or the id.
    """
    images = defaultdict(list)
    for image in image_files(folder):
        for path in {image, image.with_suffix("")}:
            images[str(path).casefold()].append(image)
    replies = {}
    for file in visible_files(folder):
        if file.suffix.lower() != ".json":
            continue
        try:
            reply = json.loads(read_text(file))
            read(reply)
        except InputError:
            raise
        except (*MALFORMED, RecursionError) as error:
            raise InputError(f"{file}: not a response of this service ({error}).") from None
        for name in _names(file, images[str(file.with_suffix("")).casefold()]):
            replies[name] = reply
    return replies


def _names(file: Path, beside: list[Path]) -> list[str]:
    if len(beside) > 1:
        raise InputError(
            f"{file}: could be about {beside[0].name} or {beside[1].name}. "
            f"Give it the whole name, as in {beside[0].name}.json."
        )
    if beside:
        data = beside[0].read_bytes()
        try:
            return [content_id(data), pixel_hash(decode(data))]
        except Unreadable as error:
            raise InputError(f"{beside[0]}: {error.reason}.") from None
    if not HASH_OR_ID.fullmatch(file.stem.lower()):
        raise InputError(
            f"{file}: which image is this about? Put the image beside it under the same name, or "
            "name the response by the image's pixel hash."
        )
    return [file.stem.lower()]
