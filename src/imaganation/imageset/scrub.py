"""A photograph without the names, places and thumbnails that cameras and editors put in it."""

import io
from collections.abc import Iterator
from contextlib import suppress

from PIL import ExifTags, Image

from imaganation.imageset.mend import jpeg_segments
from imaganation.imageset.pixels import Unreadable, decode, encode_png, pixel_hash

# The application segments that decide how a JPEG's colours are read.
NEEDED = {0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}
COMMENT = 0xFE
# The header that states a JPEG's density, and nothing else.
JFIF_BYTES = 18
# The formats of which Pillow lists all the metadata, and the entries that describe nobody.
PLAIN = ("PNG", "WEBP", "GIF", "BMP")
TECHNICAL = {"dpi", "gamma", "srgb", "chromaticity", "icc_profile", "transparency", "interlace"}
TECHNICAL |= {"aspect", "background", "loop", "duration", "timestamp", "version", "compression"}


def has_metadata(data: bytes) -> bool:
    """Whether the file holds more than its pixels and what it takes to show them."""
    if data.startswith(b"\xff\xd8"):
        return len(data) > sum(map(len, _segments(data))) + JFIF_BYTES
    with suppress(OSError, SyntaxError, ValueError), Image.open(io.BytesIO(data)) as image:
        # A PNG file may have its text after its pixels.
        image.load()
        return image.format not in PLAIN or not image.info.keys() <= TECHNICAL
    return True


def without_metadata(data: bytes, pixels: str) -> bytes:
    """The same upright pixels, whose hash is `pixels`: a JPEG's own scans, or else a PNG."""
    if data.startswith(b"\xff\xd8"):
        with suppress(Unreadable):
            if pixel_hash(decode(bare := b"".join(_segments(data)))) == pixels:
                return bare
    return encode_png(decode(data))


def _segments(jpeg: bytes) -> Iterator[bytes]:
    """What follows the end marker goes too: phones keep further pictures there."""
    yield jpeg[:2]
    for kind, body, whole in jpeg_segments(jpeg):
        if kind == 0xE1 and body.startswith(b"Exif"):
            yield _orientation(body)
        elif kind != COMMENT and (kind >> 4 != 0xE or body.startswith(NEEDED.get(kind, ()))):
            yield whole
    yield b"\xff\xd9"


def _orientation(block: bytes) -> bytes:
    found, bare = Image.Exif(), Image.Exif()
    with suppress(Exception):  # Pillow's parser has no one exception for broken metadata.
        found.load(block)
        bare[ExifTags.Base.Orientation] = int(found[ExifTags.Base.Orientation])
        return b"\xff\xe1" + (len(data := bare.tobytes()) + 2).to_bytes(2) + data
    return b""
