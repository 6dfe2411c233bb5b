"""Features that need no model: colour and edges, pooled on a grid."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SIDE, CELLS, CENTRE = 32, 8, slice(12, 22)


def simple_features(images: Sequence[Image.Image]) -> NDArray[np.float32]:
    small = [image.resize((SIDE, SIDE), Image.Resampling.BOX) for image in images]
    pixels = np.stack([np.asarray(image, np.float32) for image in small]) / 255
    down, across = (np.linalg.norm(slope, axis=3) for slope in np.gradient(pixels, axis=(1, 2)))
    # Hair and backdrops come in every colour, so a linear probe cannot find them by colour alone.
    # It can by how far each pixel is from the crown, the skin and the upper corners.
    anchors = [pixels[:, 1:5, 12:20], pixels[:, CENTRE, CENTRE], pixels[:, :3, [0, 1, -2, -1]]]
    distances = [
        np.sqrt(np.linalg.norm(pixels - np.median(anchor, axis=(1, 2), keepdims=True), axis=3))
        for anchor in anchors
    ]
    maps = np.concatenate([pixels, np.stack([down, across, *distances], axis=3)], axis=3)
    step = SIDE // CELLS
    pooled = maps.reshape(len(images), CELLS, step, CELLS, step, -1).mean(axis=(2, 4))
    # A face's two halves say the same, and averaging them halves what there is to learn.
    folded = (pooled + pooled[:, :, ::-1])[:, :, : CELLS // 2] / 2
    return folded.reshape(len(images), -1).astype(np.float32)
