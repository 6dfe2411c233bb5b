"""From a file's bytes to upright 8-bit sRGB pixels, and back."""

import hashlib
import io
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from imaganation.errors import InputError
from imaganation.imageset.colour import to_srgb
from imaganation.imageset.mend import bare_png, ended_jpeg, widened_tiff

# Above a 108-megapixel phone's photograph and a 40-megapixel 16-bit scan.
MAX_BYTES, MAX_PIXELS = 256 * 2**20, 120_000_000
BITS = ExifTags.Base.BitsPerSample

EMPTY = "empty file"
WEB_PAGE = "web page"
NOT_AN_IMAGE = "not an image"
UNSUPPORTED = "unsupported format"
DAMAGED = "truncated or damaged"
TOO_MANY_BYTES = "too many bytes"
TOO_MANY_PIXELS = "too many pixels"
CANNOT_OPEN = "cannot be opened"

# Pillow knows many more, but hands some of them to other programs.
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF", "AVIF", "JPEG2000", "PPM")
SIGNATURES = {
    ".png": rb"\x89PNG",
    ".jpg": rb"\xff\xd8\xff",
    ".gif": rb"GIF8[79]a",
    ".tif": rb"II[*+]\0|MM\0[*+]",
    ".webp": rb"RIFF....WEBP",
    ".avif": rb"....ftypavi[fs]",
    ".heic": rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)",
    ".bmp": rb"BM....\0\0\0\0",
    ".jp2": rb"....jP  ",
}
# By EXIF orientation. ImageOps.exif_transpose also rewrites the EXIF block, and fails on odd ones.
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Unreadable(InputError):
    """These bytes give no picture. `reason` is a short phrase that can be counted."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def decode(data: bytes) -> Image.Image:
    """The first frame, whatever the file is called, with none of its metadata."""
    if len(data) > MAX_BYTES:
        raise Unreadable(TOO_MANY_BYTES)
    try:
        with _strict_and_quiet():
            file = _load_sound(data)
            turn = _turn(file)
            image = to_srgb(file)
    except Image.DecompressionBombError:
        raise Unreadable(TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        raise Unreadable(_what_else(data)) from None
    except NotImplementedError:
        raise Unreadable(UNSUPPORTED) from None
    except MemoryError:
        raise
    except Exception as error:  # Each of Pillow's decoders has its own exceptions for bad bytes.
        raise Unreadable(DAMAGED) from error
    # A plain image: the file object holds names and places, and would turn again if asked.
    image = image.transpose(turn) if turn is not None else image.copy() if image is file else image
    image.info = {}
    return image


def _load_sound(data: bytes) -> Image.Image:
    """A picture whose pixels are all there is read, whatever is wrong with the rest of its file."""
    kind = extension(data)
    try:
        file = _load(data)
        # Pillow takes 12 bits of grey for a dark picture of 16, and a JPEG's padding for pixels.
        deep = kind == ".tif" and file.mode == "I;16" and file.getexif().get(BITS) == 12
        if not (deep or (kind == ".jpg" and data.endswith(bytes(16)))):
            return file
    except (OSError, SyntaxError, ValueError, zlib.error):
        if kind not in (".png", ".jpg", ".tif"):
            raise
    if kind == ".png":
        bare, profile = bare_png(data)
        file = _load(bare)
        file.info["icc_profile"] = profile
        return file
    return _load(ended_jpeg(data, _load) if kind == ".jpg" else widened_tiff(data, MAX_PIXELS))


def _open(data: bytes) -> Image.Image:
    formats = FORMATS + _heif() if data[4:8] == b"ftyp" else FORMATS
    return Image.open(io.BytesIO(data), formats=formats)


def _load(data: bytes) -> Image.Image:
    file = _open(data)
    if file.width * file.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    file.load()
    return file


def size_of(data: bytes) -> tuple[int, int] | None:
    """From the header alone."""
    # `decode` says what is wrong.
    with suppress(Exception), _strict_and_quiet(), _open(data) as file:
        return file.size
    return None


def pixel_count(data: bytes) -> int:
    width, height = size_of(data) or (0, 0)
    return width * height


def texts_of(data: bytes) -> dict[str, str]:
    """A PNG's text before its pixels, and the `UserComment` of any file's EXIF."""
    with suppress(Exception), _strict_and_quiet(), _open(data) as file:
        texts = {str(key): text for key, text in file.info.items() if isinstance(text, str)}
        exif = Image.Exif()
        exif.load(file.info.get("exif", b""))
        if comment := exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.UserComment):
            code = "utf-16-be" if comment.startswith(b"UNICODE") else "utf-8"
            texts["UserComment"] = comment[8:].decode(code, "replace")
        return texts
    return {}


def encode_png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    # On photographs, run lengths alone compress as well as zlib's default, and faster.
    image.save(buffer, "PNG", compress_type=zlib.Z_RLE)
    return buffer.getvalue()


def extension(data: bytes) -> str:
    """The file name ending that suits these bytes; empty for a rare format."""
    return next((end for end, start in SIGNATURES.items() if re.match(start, data, re.S)), "")


def pixel_hash(image: Image.Image) -> str:
    """The name that votes and caches know a decoded image by, whatever file held it."""
    return hashlib.sha256(b"%dx%d:" % image.size + image.tobytes()).hexdigest()


@cache
def _heif() -> tuple[str]:
    import pillow_heif

    pillow_heif.register_heif_opener()
    return ("HEIF",)


@contextmanager
def _strict_and_quiet() -> Iterator[None]:
    # Importing face_recognition, as a caller may have, makes Pillow pad truncated files with grey.
    lenient, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, False
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = lenient


def _turn(file: Image.Image) -> Image.Transpose | None:
    """Call this after loading: the TIFF and HEIF readers turn the pixels and clear the tag."""
    with suppress(Exception):  # Broken metadata is no reason to lose a photograph.
        return UPRIGHT.get(file.getexif().get(ExifTags.Base.Orientation, 1))
    return None


def _what_else(data: bytes) -> str:
    start = data[:1024].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if not data:
        return EMPTY
    if extension(data):
        return DAMAGED
    if start.startswith(b"<"):
        return UNSUPPORTED if b"<svg" in start and b"<html" not in start else WEB_PAGE
    return UNSUPPORTED if start.startswith((b"%pdf", b"%!ps", b"8bps")) else NOT_AN_IMAGE
