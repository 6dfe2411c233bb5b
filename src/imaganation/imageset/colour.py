"""Any of Pillow's colour modes and embedded profiles, as 8-bit sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms


def to_srgb(image: Image.Image) -> Image.Image:
    """What a browser shows of `image` on a white page."""
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I") or image.mode == "F":
        image = _eight_bit(image)
    grey = image.mode in ("1", "L", "LA", "La")
    alpha = None
    if image.has_transparency_data:
        image = image.convert("LA" if grey else "RGBA")
        alpha = image.getchannel("A")
    mode = "L" if grey else "CMYK" if image.mode == "CMYK" else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    if isinstance(profile, bytes) and (transform := _transform(profile, mode)):
        image = _apply(transform, image)
    elif mode != "RGB":
        image = image.convert("RGB")
    if alpha is not None:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    return image


def _apply(transform: ImageCms.ImageCmsTransform, image: Image.Image) -> Image.Image:
    if image.mode != "L":
        return transform.apply(image)
    levels = transform.apply(Image.frombytes("L", (256, 1), bytes(range(256))))
    return image.convert("RGB").point(list(b"".join(band.tobytes() for band in levels.split())))


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns a 16-bit photograph white."""
    values = np.nan_to_num(np.asarray(image))
    top = values.max()
    if image.mode == "F" and top < 2:
        levels = values * 255 + 0.5
    elif image.mode.startswith("I;16") or top > 255:
        # The high byte, as Pillow takes of 16-bit colour.
        levels = values // (2**8 if top < 2**16 else 2**23)
    else:
        levels = values
    grey = Image.fromarray(np.clip(levels, 0, 255).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where the profile is broken, is for another mode, or is sRGB under any name."""
    # LittleCMS would interpolate grey between 33 levels, which darkens the shadows.
    exact = ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE
    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            ImageCms.Flags.BLACKPOINTCOMPENSATION | exact,
        )
    except (OSError, ImageCms.PyCMSError):
        return None
    # Converting sRGB to sRGB moves a few values by one, which would change the pixel hash.
    bands = Image.getmodebands(mode)
    lattice = (np.indices((6,) * bands).reshape(bands, -1).T * 51).astype(np.uint8)
    probe = Image.frombytes(mode, (len(lattice), 1), lattice.tobytes())
    moved = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"), int)
    return transform if np.abs(moved).max() > 2 else None
