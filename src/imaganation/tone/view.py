"""A face brought to one position and size, and the patches of it that are measured."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from imaganation.tone.colour import Floats, to_lab

Mask = NDArray[np.bool_]
# Points are complex numbers, x + iy, so that a turn, a scaling and a shift are `a * z + b`.
Points = NDArray[np.complexfloating]

SIDE = 96
EYES_APART = 26
BETWEEN_EYES = 48 + 40j


@dataclass(frozen=True)
class Placement:
    """Where the view lies in a photograph: its point z shows the point `scale * z + shift`."""

    scale: complex
    shift: complex

    def render(self, image: Image.Image, side: int = SIDE) -> Image.Image:
        """The view as RGBA, transparent where the photograph ends."""
        scale = self.scale * SIDE / side
        # An affine transform only samples, so a large photograph is averaged down first.
        factor = max(1, int(abs(scale)))
        scale, shift = scale / factor, self.shift / factor
        matrix = (scale.real, -scale.imag, shift.real, scale.imag, scale.real, shift.imag)
        # Pillow repeats the edge pixel when it interpolates, so the rim is not darkened.
        small = image.reduce(factor).convert("RGBA")
        return small.transform(
            (side, side), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
        )

    def locate(self, points: Points) -> Points:
        return (points - self.shift) / self.scale


def as_points(landmarks: Floats) -> Points:
    return landmarks[:, 0] + 1j * landmarks[:, 1]


def place_on_eyes(points: Points) -> Placement:
    left, right = points[36:42].mean(), points[42:48].mean()
    scale = (right - left) / EYES_APART
    return Placement(scale, (left + right) / 2 - scale * BETWEEN_EYES)


def place_to_match(marks: Points, points: Points) -> Placement:
    """The placement that best lays `marks`, in the view, on `points`, in a photograph."""
    # Brows, nose and eyes: the jaw and mouth move when someone smiles.
    marks, points = marks[17:48], points[17:48]
    centred = marks - marks.mean()
    scale = np.vdot(centred, points - points.mean()) / np.vdot(centred, centred)
    return Placement(scale, points.mean() - scale * marks.mean())


@dataclass(frozen=True)
class View:
    placement: Placement
    rgb: NDArray[np.uint8]
    inside: Mask

    @classmethod
    def of(cls, image: Image.Image, placement: Placement) -> "View":
        pixels = np.asarray(placement.render(image))
        return cls(placement, pixels[..., :3], pixels[..., 3] == 255)

    @cached_property
    def lab(self) -> Floats:
        return to_lab(self.rgb)


@dataclass(frozen=True)
class Patches:
    """Regions of a view, from the 68 landmarks `marks` in its coordinates."""

    marks: Points

    @cached_property
    def outline(self) -> Points:
        """The paper's band: across both cheeks, under the eyes and above the tip of the nose."""
        marks = self.marks
        top = marks[[40, 41, 46, 47]].imag.max() + 0.16 * EYES_APART
        bottom = max(marks[30].imag, top + 0.2 * EYES_APART)
        # Short of the jaw line, where ears, sideburns and shadow begin.
        nose = marks[29].real
        left = nose + 0.76 * (marks[1:3].real.mean() - nose)
        right = nose + 0.76 * (marks[14:16].real.mean() - nose)
        return np.array([left, right, right, left]) + 1j * np.array([top, top, bottom, bottom])

    @cached_property
    def band(self) -> Mask:
        return _fill(self.outline)

    @cached_property
    def cheeks(self) -> Mask:
        """The band less the nose, which shines."""
        across = np.arange(SIDE) + 0.5
        return self.band & ((across < self.marks[31].real) | (across > self.marks[35].real))

    @cached_property
    def reference(self) -> Mask:
        """Forehead and lower cheeks: skin that shares no pixel with the band."""
        marks, unit = self.marks, EYES_APART
        brows = marks[[19, 24]].real + 1j * (marks[17:27].imag.min() - 0.08 * unit)
        mask = _fill(np.array([*brows, *(brows[::-1] - 0.25j * unit)]))
        # Two pixels of a coarse crop away, since enlarging smears each into its neighbours.
        top = self.outline[2].imag + 0.12 * unit
        for corner, jaw in ((48, 3), (54, 13)):
            inner = marks[corner].real
            outer = inner + 0.55 * (marks[jaw].real - inner)
            rows = np.array([top, top, top + 0.22 * unit, top + 0.22 * unit])
            mask |= _fill(np.array([inner, outer, outer, inner]) + 1j * rows)
        return mask & ~self.band

    @cached_property
    def head(self) -> Mask:
        return _fill(self._silhouette(1.0, 0.5))

    @cached_property
    def surround(self) -> Mask:
        """Hair, clothes and background: all but the face, its ears and the neck."""
        left, right = self.marks[3], self.marks[13]
        neck = _fill(np.array([left, right, right + 1j * SIDE, left + 1j * SIDE]))
        return ~(_fill(self._silhouette(1.15, 0.95)) | neck)

    def _silhouette(self, wider: float, above_brows: float) -> Points:
        brows = self.marks[[26, 24, 19, 17]] - 1j * above_brows * EYES_APART
        centre = self.marks[29]
        return np.array([*(centre + wider * (self.marks[:17] - centre)), *brows])


def _fill(polygon: Points) -> Mask:
    mask = Image.new("1", (SIDE, SIDE))
    ImageDraw.Draw(mask).polygon([(z.real, z.imag) for z in polygon], fill=1)
    return np.array(mask)
