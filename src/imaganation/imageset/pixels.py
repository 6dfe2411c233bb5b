"""From a file's bytes to upright 8-bit RGB pixels, and back."""

import hashlib
import io

from PIL import Image, ImageOps

from imaganation.errors import InputError


class Unreadable(InputError):
    """These bytes give no picture. `reason` is a short phrase that can be counted."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def decode(data: bytes) -> Image.Image:
    try:
        return ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB")
    except OSError:
        raise Unreadable("not an image") from None


def encode_png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()


def pixel_hash(image: Image.Image) -> str:
    """The name that votes and caches know a decoded image by, whatever file held it."""
    return hashlib.sha256(b"%dx%d:" % image.size + image.tobytes()).hexdigest()
