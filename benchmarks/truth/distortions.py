"""What a camera, a file format or a generator does to a face, while its class stays as it is."""

import numpy as np
from PIL import Image, ImageFilter
from scipy.ndimage import gaussian_filter, map_coordinates

from imaganation.external.compression import Compression

Random = np.random.Generator


def _image(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))


def _field(random: Random, side: int, layers: int, smooth: float) -> np.ndarray:
    """Smooth noise with a standard deviation of 1."""
    field = gaussian_filter(random.normal(size=(side, side, layers)), (smooth, smooth, 0))
    return field / field.std()


def blur(image: Image.Image, random: Random, pixels: float) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(pixels))


def noise(image: Image.Image, random: Random, levels: float) -> Image.Image:
    return _image(np.asarray(image) + random.normal(0, levels, (*image.size, 3)))


def cast(image: Image.Image, random: Random, gains: tuple[float, float, float]) -> Image.Image:
    return _image(np.asarray(image) * np.array(gains))


def jpeg(image: Image.Image, random: Random, quality: int) -> Image.Image:
    return Compression("JPEG", quality).apply(image)


def warp(image: Image.Image, random: Random, pixels: float) -> Image.Image:
    moves = pixels * _field(random, image.width, 2, image.width / 12)
    places = np.indices(image.size) + moves.transpose(2, 0, 1)
    layers = np.asarray(image, float).transpose(2, 0, 1)
    return _image(np.dstack([map_coordinates(one, places, mode="nearest") for one in layers]))


def blotch(image: Image.Image, random: Random, levels: float) -> Image.Image:
    light, colour = (_field(random, image.width, layers, image.width / 24) for layers in (1, 3))
    return _image(np.asarray(image) + levels * (light + colour / 3))


def backdrop(image: Image.Image, random: Random, colour: tuple[int, int, int]) -> Image.Image:
    """Paint over all that lies outside the head of an aligned crop."""
    y, x = (np.indices(image.size) + 0.5) / image.width
    outside = np.clip((np.hypot((x - 0.5) / 0.36, (y - 0.5) / 0.52) - 1) * 20, 0, 1)[..., None]
    return _image(np.asarray(image) * (1 - outside) + np.array(colour) * outside)
