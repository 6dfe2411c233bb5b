"""A face that a detector found, and its landmarks."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from imaganation.faces import models

Box = tuple[float, float, float, float]
Detector = Literal["hog", "relight", "cnn"]

LANDMARK_WIDTH = 144
SHADOWS_LIFTED = [round(255 * (level / 255) ** 0.4) for level in range(256)]


@dataclass(frozen=True)
class Face:
    """A face in `image`. `box` is (left, top, right, bottom), and may reach past the edges."""

    image: Image.Image = field(repr=False, compare=False)
    box: Box
    score: float
    detector: Detector = "hog"

    @property
    def width(self) -> float:
        return self.box[2] - self.box[0]

    @cached_property
    def landmarks(self) -> NDArray[np.float64]:
        """68 (x, y) points in iBUG order. Their model takes a second to load, so this is lazy."""
        return self._points(68)

    @cached_property
    def anchors(self) -> NDArray[np.float64]:
        """The corners of the eye on the right, those of the other, and the base of the nose.

        Crops are aligned on these: their model is a tenth the size, and steadier on hard faces.
        """
        return self._points(5)

    def _points(self, count: int) -> NDArray[np.float64]:
        import dlib

        # dlib answers in whole pixels, which is too coarse on a small face and noisy on a huge
        # one, so it sees every face at one size.
        scale = LANDMARK_WIDTH / self.width
        margin = self.width / 3
        region = np.add(self.box, [-margin, -margin, margin, margin])
        left, top, right, bottom = np.clip(region, 0, self.image.size * 2).astype(int).tolist()
        patch = self.image.crop((left, top, right, bottom)).convert("L")
        patch = scaled(relit(patch) if self.detector == "relight" else patch, scale)
        factor = np.divide(patch.size, (right - left, bottom - top))
        corners = (np.reshape(self.box, (2, 2)) - (left, top)) * factor
        box = dlib.rectangle(*corners.round().astype(int).ravel().tolist())
        points = [(p.x, p.y) for p in models.landmarks(count)(np.asarray(patch), box).parts()]
        return np.add(points, 0.5) / factor + (left, top)


def scaled(image: Image.Image, scale: float) -> Image.Image:
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2.0)


def relit(image: Image.Image) -> Image.Image:
    return image.point(SHADOWS_LIFTED * len(image.getbands()))
