"""The blur control: real faces made as blurry as a generator's, with their true shares intact."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from imaganation.imageset import Arm, Entry, choose, read_images, read_index, read_info, write_set
from imaganation.labels.machine.sharpness import SIDE, sharpness
from imaganation.labels.machine.window import WHOLE, confine, overlap

MEASURED = 300
# Two draws of that many from one source differ by a few percent in median sharpness.
ALIKE = 0.95
# In pixels of a 64-pixel crop. Past this no face is left to label.
MAX_BLUR = 4.0


def degrade(real: Arm, generated: Sequence[Arm], out: Path, *, count: int | None) -> None:
    """Write `count` real images, blurred until their median sharpness is the generator's.

    A generator that is as sharp as the real set gets no blur. One whose images were framed more
    tightly than the crop passes its framing on too. The set's info says how much of each.
    """
    samples = (entry for arm in generated for entry in _some(arm.images, MEASURED))
    target = float(np.median([sharpness(entry.image()) for entry in samples]))
    window = overlap(read_info(arm.images).get("window", WHOLE) for arm in generated)
    measured = [confine(entry.image(), window) for entry in _some(real.images, MEASURED)]
    blur = _blur_to_reach(target, measured)
    info = {"drawn": read_info(real.images).get("drawn", False), "blur": blur, "window": window}
    info |= {"whole": True} if "faces" in read_index(real.images) else {}
    with write_set(out, info=info) as degraded:
        for entry in _some(real.images, count):
            image = _blurred(confine(entry.image(), window), blur)
            degraded.add(Entry.of(entry.id, image, parent_id=entry.id))


def _some(images: Path, count: int | None) -> Iterator[Entry]:
    chosen = set(choose(read_index(images)["id"], count, "degraded"))
    return (entry for entry in read_images(images) if entry.id in chosen)


def _blurred(image: Image.Image, blur: float) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(blur * image.width / SIDE))


def _blur_to_reach(target: float, images: Sequence[Image.Image]) -> float:
    """Bisect in hundredths of a pixel, for the least blur that is enough."""
    if target >= ALIKE * np.median([sharpness(image) for image in images]):
        return 0.0
    too_little, enough = 0, round(MAX_BLUR * 100)
    while enough - too_little > 1:
        middle = (too_little + enough) // 2
        if np.median([sharpness(_blurred(image, middle / 100)) for image in images]) <= target:
            enough = middle
        else:
            too_little = middle
    return enough / 100
