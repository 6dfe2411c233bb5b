"""Colour coordinates for skin."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating]

ITA_CUTS = (-30, 10, 28, 41, 55)
ITA_CLASSES = ("dark", "brown", "tan", "intermediate", "light", "very light")


def to_lab(rgb: ArrayLike) -> Floats:
    """CIELAB under D65 of sRGB values from 0 to 255, on the last axis."""
    from skimage.color import rgb2lab

    return rgb2lab(np.asarray(rgb, np.float64) / 255)


def hue_angle(a: float, b: float) -> float:
    """Degrees from red (0) toward yellow (90)."""
    return math.degrees(math.atan2(b, a))


def typology_angle(lightness: float, b: float) -> float:
    """The individual typology angle, atan((L* − 50) / b*), which is undefined unless b* > 0."""
    return math.degrees(math.atan((lightness - 50) / b)) if b > 0 else math.nan


def typology_class(angle: float) -> str | None:
    return None if math.isnan(angle) else ITA_CLASSES[sum(angle > cut for cut in ITA_CUTS)]
