"""The part of an aligned crop that a tightly framed set can show."""

from collections.abc import Iterable, Sequence

from PIL import Image

# Left, top, right and bottom, as shares of the crop's side.
Window = tuple[float, float, float, float]
WHOLE: Window = (0.0, 0.0, 1.0, 1.0)


def overlap(windows: Iterable[Sequence[float]]) -> Window:
    left, top, right, bottom = zip(WHOLE, *windows, strict=True)
    return max(left), max(top), min(right), min(bottom)


def confine(crop: Image.Image, window: Window) -> Image.Image:
    """The crop that the same face would give if its photograph ended at `window`."""
    if window == WHOLE:
        return crop
    from imaganation.faces import Frame, cut

    left, top, right, bottom = (round(edge * crop.width) for edge in window)
    centre = complex(crop.width / 2 - left, crop.width / 2 - top)
    return cut(crop.crop((left, top, right, bottom)), Frame(centre, crop.width), crop.width)
