"""Whether a picture, or a file of pictures of any kind, holds a forgotten photograph."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from imaganation.errors import InputError
from imaganation.exclusions import Exclusions
from imaganation.imageset import Entry, pixel_hash, read_images
from imaganation.imageset.entry import content_id
from imaganation.imageset.pixels import MAX_BYTES, extension, pixel_count

# Larger pictures are known by their files alone. Decoding them all would take hours, and a crop
# is seldom as large.
MOST_PIXELS = 512**2


@dataclass(frozen=True)
class Forgotten:
    exclusions: Exclusions
    pixels: Collection[str]
    """The pixel hashes of the photographs and of their crops."""

    def is_shown_by(self, entry: Entry) -> bool:
        if self.exclusions.has_id(entry.id) or self.exclusions.has_id(entry.parent_id or ""):
            return True
        if entry.sha256 or not (self.pixels and 0 < pixel_count(entry.data) <= MOST_PIXELS):
            return entry.sha256 in self.pixels
        with suppress(InputError):
            return pixel_hash(entry.image()) in self.pixels
        return False

    def names_in(self, source: Path) -> Iterator[str]:
        """What it is called in a folder, an archive, an array or a set. Other files give none."""
        with suppress(InputError):
            for entry in filter(self.is_shown_by, read_images(source)):
                yield entry.origin or entry.id


def as_picture(file: Path) -> Entry | None:
    """The file, if it is one picture, whatever it is called."""
    with file.open("rb") as opened:
        start = opened.read(64)
    if not extension(start) or file.stat().st_size > MAX_BYTES:
        return None
    return Entry(content_id(data := file.read_bytes()), data)
