"""One face before and after a change, measured on the same skin."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from imaganation.faces import Face, face_in_crop, find_face
from imaganation.tone.align import fitted, likeness_of, same_frame
from imaganation.tone.measure import MEASURED, NO_FACE, Tone, look_at, read_tone, skin_in
from imaganation.tone.palette import MONK, Palette
from imaganation.tone.view import SIDE, Mask, Patches, Placement, View, as_points, place_to_match

# The lightnesses at which the change of everything but the skin is recorded.
LEVELS = tuple(range(5, 100, 10))
CURVE_COLUMNS = [f"picture_change_at_{level}" for level in LEVELS]
MIN_SURROUND = 150
# Edges that correlate this well show the same photograph in the same place.
SAME_FRAME = 0.9
RECOGNISABLE = 0.6
THUMBNAIL = 128


@dataclass(frozen=True)
class Pair:
    """`row` holds numbers only. `places` is where the band lies, and `faces` what was found."""

    row: dict[str, Any]
    places: tuple[Patches, Placement, Placement] | None = None
    faces: tuple[Face, Face] | None = None

    def outlined(self, before: Image.Image, after: Image.Image) -> list[Image.Image]:
        """Both faces, aligned, with the band outlined."""
        assert self.places is not None
        patches, *placements = self.places
        corners = [(z.real, z.imag) for z in patches.outline * THUMBNAIL / SIDE]
        pictures = []
        for image, placement in zip((before, after), placements, strict=True):
            picture = Image.new("RGBA", (THUMBNAIL, THUMBNAIL), "white")
            picture.alpha_composite(placement.render(image, THUMBNAIL))
            ImageDraw.Draw(picture).polygon(corners, outline="#00e5ff")
            pictures.append(picture.convert("RGB"))
        return pictures


def measure_pair(before: Image.Image, after: Image.Image, palette: Palette = MONK) -> Pair:
    """Measure two photographs of one face, which may differ in size and framing."""
    face = find_face(before)
    if face is None:
        return unmeasured(f"before: {NO_FACE}")
    first, patches = look_at(before, face)
    second = same_frame(first, before, after)
    likeness = likeness_of(first, second, patches.head)
    left, top, right, bottom = np.multiply(face.box, after.width / before.width).tolist()
    other = replace(face, image=after, box=(left, top, right, bottom))
    if likeness < SAME_FRAME:
        if moved := find_face(after):
            found = View.of(after, place_to_match(patches.marks, as_points(moved.landmarks)))
            found = fitted(first, found, after, patches.head)
            if likeness < RECOGNISABLE or likeness_of(first, found, patches.head) > likeness:
                second, other = found, moved
        elif likeness < RECOGNISABLE:
            return unmeasured(f"after: {NO_FACE}")
    return replace(_compare(first, second, patches, palette), faces=(face, other))


def measure_translation(
    crop: Image.Image, face: Face | None, translated: Image.Image, palette: Palette = MONK
) -> Pair:
    """Measure a crop and its translation, which moves no pixel. `face` is the crop's."""
    if face is None:
        return unmeasured(f"before: {NO_FACE}")
    first, patches = look_at(crop, face)
    pair = _compare(first, same_frame(first, crop, translated), patches, palette)
    if not pair.row["status"].startswith("before") and face_in_crop(translated) is None:
        return replace(unmeasured(f"after: {NO_FACE}"), places=pair.places)
    return pair


def _compare(first: View, second: View, patches: Patches, palette: Palette) -> Pair:
    # Pixels count only if they are skin in both, so that neither picture picks its own.
    skin = skin_in(first, patches.cheeks) & skin_in(second, patches.cheeks)
    before, after = (read_tone(view, patches, skin, palette) for view in (first, second))
    places = (patches, first.placement, second.placement)
    for side, tone in (("before", before), ("after", after)):
        if tone.status != MEASURED:
            return Pair(unmeasured(f"{side}: {tone.status}").row, places)
    picture = _picture_change(first, second, patches.surround)
    return Pair(_row(MEASURED, before, after, picture), places)


def _picture_change(first: View, second: View, surround: Mask) -> list[float]:
    """The mean change in L* around the face, then its change at each of `LEVELS`.

    Quantiles are matched, not pixels, so it does not matter that a background shifted.
    """
    shared = surround & first.inside & second.inside
    if shared.sum() < MIN_SURROUND:
        return [np.nan] * (1 + len(LEVELS))
    shares = np.linspace(0.02, 0.98, 49)
    before, after = (np.quantile(view.lab[..., 0][shared], shares) for view in (first, second))
    curve = np.interp(LEVELS, before, after - before)
    seen = abs(np.subtract.outer(LEVELS, before)).min(axis=1) <= 5
    return [float((after - before).mean()), *np.where(seen, curve, np.nan)]


def unmeasured(status: str) -> Pair:
    return Pair(_row(status, Tone(status), Tone(status), [np.nan] * (1 + len(LEVELS))))


def _row(status: str, before: Tone, after: Tone, picture: list[float]) -> dict[str, Any]:
    step = np.sign(after.shade_lightness - before.shade_lightness)
    row = {
        "status": status,
        "delta_lightness": after.lightness - before.lightness,
        "delta_picture": picture[0],
        "delta_hue": (after.hue - before.hue + 180) % 360 - 180,
        "delta_ita": after.ita - before.ita,
        "shade_change": {1: "lighter", 0: "same", -1: "darker"}.get(step),
    }
    for side, tone in (("before", before), ("after", after)):
        row |= {f"{side}_{name}": value for name, value in asdict(tone).items() if name != "status"}
    return row | dict(zip(CURVE_COLUMNS, picture[1:], strict=True))
