"""One image of a set."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from PIL import Image

from imaganation.files import digest
from imaganation.imageset.pixels import Unreadable, decode, encode_png, pixel_hash


@dataclass(frozen=True)
class Entry:
    """An image file's bytes, and what is known about them.

    An entry read from a folder has not been decoded yet: it has no `sha256`, and it has an
    `origin`, its path in the folder. That often names a person, so no set stores it.
    If the file could not be read at all, `fault` says why.
    """

    id: str
    data: bytes = field(repr=False)
    sha256: str | None = None
    parent_id: str | None = None
    meta: Mapping[str, Any] = field(default_factory=dict)
    origin: str | None = None
    fault: str | None = None

    @classmethod
    def of(cls, id: str, image: Image.Image, parent_id: str | None = None, **meta: Any) -> Self:
        """An entry that holds `image` losslessly."""
        return cls(id, encode_png(image), pixel_hash(image), parent_id, meta)

    def image(self) -> Image.Image:
        if self.fault:
            raise Unreadable(self.fault)
        return decode(self.data)


def content_id(data: bytes) -> str:
    """The id of a crawled or supplied file, which says nothing of where it came from."""
    return hashlib.sha256(data).hexdigest()[:16]


def choose(ids: Iterable[str], count: int | None, seed: object) -> list[str]:
    """A random subset that keeps its members when `count` is raised or other ids are added."""
    return sorted(ids, key=lambda id: digest(seed, id))[:count]
