"""The skin tone of one face."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from imaganation.faces import Face, find_face
from imaganation.tone.colour import Floats, hue_angle, typology_angle, typology_class
from imaganation.tone.palette import MONK, Palette
from imaganation.tone.view import Mask, Patches, View, as_points, place_on_eyes

MEASURED = "measured"
NO_FACE = "no face"
MIN_PIXELS = 30
# The colour of a toned print follows from its lightness, give or take this much a* and b*.
# Of colour photographs, about 1 in 200 is as plain.
TONED_SPREAD = 2.6
GREY_CHROMA = 4


@dataclass(frozen=True)
class Tone:
    """A measurement. Unless `status` is "measured", it says why there are no numbers."""

    status: str
    lightness: float = math.nan
    """L* of the cheeks, less highlights, rims and hair; `a`, `b`, `hue` and `ita` likewise."""
    a: float = math.nan
    b: float = math.nan
    hue: float = math.nan
    ita: float = math.nan
    ita_class: str | None = None
    red: float = math.nan
    """The paper's measure: with `green` and `blue`, the plain mean of the whole band."""
    green: float = math.nan
    blue: float = math.nan
    shade: str | None = None
    """The palette's shade nearest to that mean."""
    shade_lightness: float = math.nan
    reference: float = math.nan
    """L* of the forehead and lower cheeks, whose errors are not those of `lightness`."""
    monk: float = math.nan
    """Where the lit half of the face's skin lies on the Monk scale, from 1 to 10."""


def measure_tone(image: Image.Image, face: Face | None = None, palette: Palette = MONK) -> Tone:
    """The tone of `face`, or else of the largest face, in an upright sRGB image."""
    face = face or find_face(image)
    if face is None:
        return Tone(NO_FACE)
    view, patches = look_at(image, face)
    return read_tone(view, patches, skin_in(view, patches.cheeks), palette)


def look_at(image: Image.Image, face: Face) -> tuple[View, Patches]:
    points = as_points(face.landmarks)
    placement = place_on_eyes(points)
    return View.of(image, placement), Patches(placement.locate(points))


def skin_in(view: View, patch: Mask) -> Mask:
    """The pixels of `patch` that look like most of it. This drops glints, rims and whiskers."""
    patch = patch & view.inside
    pixels = view.lab[patch]
    kept = np.ones(len(pixels), bool)
    # The second round measures the spread without the outliers that widened the first.
    for _ in range(2 if len(pixels) else 0):
        offset = pixels - np.median(pixels[kept], axis=0)
        in_light, in_colour = abs(offset[:, 0]), np.hypot(offset[:, 1], offset[:, 2])
        kept = (in_light <= max(3.5 * np.median(in_light[kept]), 3)) & (
            in_colour <= max(3 * np.median(in_colour[kept]), 4)
        )
    skin = np.zeros_like(patch)
    skin[patch] = kept
    return skin


def read_tone(view: View, patches: Patches, skin: Mask, palette: Palette) -> Tone:
    reference = skin_in(view, patches.reference)
    if skin.sum() < max(MIN_PIXELS, patches.cheeks.sum() / 4) or reference.sum() < MIN_PIXELS / 2:
        return Tone("cheeks out of view")
    lightness, a, b = view.lab[skin].mean(axis=0).tolist()
    elsewhere = float(view.lab[reference][:, 0].mean())
    if fault := _colourless(view.lab[view.inside][::3]) or _not_skin(lightness, a, b, elsewhere):
        return Tone(fault)
    rgb = view.rgb[patches.band & view.inside].mean(axis=0).tolist()
    shade = palette.nearest(rgb)
    ita = typology_angle(lightness, b)
    return Tone(
        status=MEASURED,
        lightness=lightness,
        a=a,
        b=b,
        hue=hue_angle(a, b),
        ita=ita,
        ita_class=typology_class(ita),
        red=rgb[0],
        green=rgb[1],
        blue=rgb[2],
        shade=palette.names[shade],
        shade_lightness=float(palette.lightness[shade]),
        reference=elsewhere,
        monk=_monk_of(view.lab[skin_in(view, patches.head)]),
    )


def _monk_of(skin: Floats) -> float:
    """People judge skin by its lit parts, and discount the shadows."""
    lit = skin[skin[:, 0] >= np.median(skin[:, 0])].mean(axis=0)
    # Light skin is always a little red or yellow, and a white or blue mask is neither.
    return math.nan if lit[0] > 60 and max(lit[1:]) < 2 else monk_step(lit)


def monk_step(lab: Floats) -> float:
    """A colour's place among Monk's ten shades, by how far each is from white.

    That is 3 b* − L*, Hunter's whiteness index turned round. It counts yellowness beside lightness,
    and so depends less on the exposure. Past the sixth shade skin grows less yellow again, so from
    there on lightness counts for more.
    """
    shades = MONK.lab
    lightness, _, b = np.vstack([shades, lab]).T
    darkness = 3 * b - lightness + 3 * np.maximum(shades[5, 0] - lightness, 0)
    return float(np.interp(darkness[-1], darkness[:-1], np.arange(1, len(shades) + 1)))


def _colourless(pixels: Floats) -> str | None:
    colour = pixels[:, 1:]
    if np.percentile(np.linalg.norm(colour, axis=1), 95) < GREY_CHROMA:
        return "monochrome"
    basis = np.vander(pixels[:, 0] / 100, 5)
    unexplained = colour - basis @ np.linalg.lstsq(basis, colour, rcond=None)[0]
    return "sepia or tinted" if np.sqrt((unexplained**2).sum(1).mean()) < TONED_SPREAD else None


def _not_skin(lightness: float, a: float, b: float, elsewhere: float) -> str | None:
    """The bounds are wide: dark skin in daylight is nearly grey, and has to pass."""
    if not 4 < lightness < 98:
        return "too dark or too bright"
    if elsewhere - lightness > 20 and lightness < elsewhere / 2:
        return "cheeks covered"
    if math.hypot(a, b) > 10 and not -45 < hue_angle(a, b) < 100:
        return "not a skin colour"
    return None
