"""Find faces: HOG on a small copy first, and on larger ones only after a miss."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from imaganation.faces import models
from imaganation.study.config.faces import FaceSettings

Box = tuple[float, float, float, float]
Detector = Literal["hog", "relight", "cnn"]
DEFAULTS = FaceSettings()

WINDOW = 80  # the smallest face that either detector sees, in pixels
FIRST_SIDE = 256  # a head-and-shoulders portrait of this height has a face of about one window
RETRY_SIDE = 1280
CNN_SIDES = (128, 256, 512)
CNN_CONFIDENCE = 0.3
CROP_SIDE = 144  # puts an aligned crop's face just above one window
LANDMARK_WIDTH = 144
# A second face makes a group photo if it is this wide beside the first, and this sure.
RIVAL_WIDTH, RIVAL_SCORE = 0.65, 0.3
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
        patch = _scaled(_relit(patch) if self.detector == "relight" else patch, scale)
        factor = np.divide(patch.size, (right - left, bottom - top))
        corners = (np.reshape(self.box, (2, 2)) - (left, top)) * factor
        box = dlib.rectangle(*corners.round().astype(int).ravel().tolist())
        points = [(p.x, p.y) for p in models.landmarks(count)(np.asarray(patch), box).parts()]
        return np.add(points, 0.5) / factor + (left, top)


def find_face(image: Image.Image, settings: FaceSettings = DEFAULTS) -> Face | None:
    """The largest face in an upright RGB image."""
    return next(iter(find_faces(image, settings)), None)


def find_faces(image: Image.Image, settings: FaceSettings = DEFAULTS) -> list[Face]:
    """The largest face, then any that rival it in size. Bystanders are left out."""
    faces = next(filter(None, _searches(image, settings)), [])
    return faces[:1] + [
        face
        for face in faces[1:]
        if face.width >= RIVAL_WIDTH * faces[0].width
        and face.score >= RIVAL_SCORE
        and not _centred_in(face.box, faces[0].box)
    ]


def face_in_crop(image: Image.Image) -> Face | None:
    """The one detector that judges real crops and generated samples alike. It has no settings."""
    scale = CROP_SIDE / max(image.size)
    seen = _scaled(image, scale)
    faces = _hog(image, seen) or _hog(image, _relit(seen), "relight")
    return next(iter(faces), None)


def _searches(image: Image.Image, settings: FaceSettings) -> Iterator[list[Face]]:
    """Ever slower searches; each runs only if those before it found nothing."""
    side = max(image.size)
    grey = image.convert("L")
    retry = min(RETRY_SIDE, settings.search_side) / side
    scales = _scales(image, settings.search_side)

    # Grey is twice as fast, but loses edges between colours of one lightness. Up to half of
    # RETRY_SIDE this is face_recognition's own search, so we miss no portrait that it finds.
    @cache
    def in_colour() -> list[Face]:
        return _hog(image, _scaled(image, min(1.0, retry / 2)), upsample=1)

    if settings.crop == "paper":
        yield in_colour()  # The paper's margins go around the box that face_recognition gives.

    # One filter of the five settles most portraits.
    faces = _hog(image, _scaled(grey, scales[0]), frontal=True)
    if faces and not _room_for_another(faces[0]):
        yield faces
    for scale in scales[1:] or scales:
        last = scale == 2 and retry >= 2
        faces = (in_colour() if last else _hog(image, _scaled(grey, scale))) or faces
        if faces and not _could_hide_a_rival(faces[0], scale):
            break
    yield faces
    yield in_colour()

    if settings.fallback != "none":
        yield _hog(image, ImageOps.equalize(_scaled(grey, min(1.0, retry))), "relight")
        yield _hog(image, _relit(_scaled(grey, min(2.4, retry))), "relight", frontal=True)
    if settings.fallback == "cnn":
        for scale in sorted({min(2.0, limit / side) for limit in CNN_SIDES}):
            yield _cnn(image, _scaled(image, scale))


def _scales(image: Image.Image, search_side: int) -> list[float]:
    """Each step doubles the area searched, up to twice the image's own width."""
    side = max(image.size)
    last = min(2.0, search_side / side)
    scale = min(1.0, FIRST_SIDE / side)
    scales = []
    while scale * 1.2 < last:
        scales.append(scale)
        # Where the search will be long, bigger steps waste less on the way.
        scale *= 2 if scale * 4 <= last else 2**0.5
    return [*scales, last]


def _room_for_another(face: Face) -> bool:
    left, top, right, bottom = face.box
    beside, along = max(left, face.image.width - right), max(top, face.image.height - bottom)
    return beside >= 1.3 * face.width or along >= 3.5 * face.width


def _could_hide_a_rival(face: Face, scale: float) -> bool:
    return _room_for_another(face) and RIVAL_WIDTH * face.width * scale < 0.8 * WINDOW


def _hog(
    image: Image.Image,
    seen: Image.Image,
    detector: Detector = "hog",
    upsample: int = 0,
    frontal: bool = False,
) -> list[Face]:
    if min(seen.size) * 2**upsample < WINDOW / 2:
        return []
    model = models.frontal_hog() if frontal else models.hog()
    boxes, scores, _ = model.run(np.asarray(seen), upsample, 0.0)
    return _faces(image, seen, list(zip(boxes, scores, strict=True)), detector)


def _cnn(image: Image.Image, seen: Image.Image) -> list[Face]:
    if min(seen.size) < WINDOW / 2:
        return []
    found = [(hit.rect, hit.confidence) for hit in models.cnn()(np.asarray(seen), 0)]
    return _faces(image, seen, [hit for hit in found if hit[1] >= CNN_CONFIDENCE], "cnn")


def _faces(image: Image.Image, seen: Image.Image, found: list, detector: Detector) -> list[Face]:
    """dlib's rectangles in `seen` as faces in `image`, largest first."""
    x, y = image.width / seen.width, image.height / seen.height
    faces = [
        Face(image, (r.left() * x, r.top() * y, r.right() * x, r.bottom() * y), score, detector)
        for r, score in found
    ]
    # Boxes come in steps of a fifth, give or take a pixel: within a step, the surer face wins.
    return sorted(faces, key=lambda face: -face.width * (1 + 0.03 * min(face.score, 2)))


def _centred_in(inner: Box, outer: Box) -> bool:
    x, y = (inner[0] + inner[2]) / 2, (inner[1] + inner[3]) / 2
    return outer[0] < x < outer[2] and outer[1] < y < outer[3]


def _scaled(image: Image.Image, scale: float) -> Image.Image:
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2.0)


def _relit(image: Image.Image) -> Image.Image:
    return image.point(SHADOWS_LIFTED * len(image.getbands()))
