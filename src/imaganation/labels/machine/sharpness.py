"""One number for how sharp a face is, comparable between sets of any size."""

import numpy as np
from PIL import Image

SIDE = 64
_WINDOW = np.outer(np.hanning(SIDE), np.hanning(SIDE))
_CYCLES = SIDE * np.hypot(np.fft.fftfreq(SIDE)[:, None], np.fft.rfftfreq(SIDE))
_COARSE = (_CYCLES >= 2) & (_CYCLES < 10)
# The band stops short of the pixel grid, where a generator's checkerboard would pass for detail.
_FINE = (_CYCLES >= 10) & (_CYCLES < 28)


def sharpness(image: Image.Image) -> float:
    """The amplitude of fine detail over that of coarse shapes, so contrast does not enter it."""
    grey = np.asarray(image.convert("F").resize((SIDE, SIDE), Image.Resampling.LANCZOS), float)
    power = np.abs(np.fft.rfft2((grey - grey.mean()) * _WINDOW)) ** 2
    return float(np.sqrt(power[_FINE].sum() / (power[_COARSE].sum() + 1)))
