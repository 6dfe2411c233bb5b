"""Sample grids as PNG, made without an imaging library."""

import struct
import zlib

import numpy as np
from numpy.typing import NDArray

COLUMNS = 8


def grid_png(images: NDArray[np.uint8], description: str) -> bytes:
    images = np.pad(images, [(0, -len(images) % COLUMNS), (1, 1), (1, 1), (0, 0)])
    _, height, width, _ = images.shape
    rows = images.reshape(-1, COLUMNS, height, width * 3).swapaxes(1, 2)
    lines = rows.reshape(-1, COLUMNS * width * 3)
    unfiltered = np.pad(lines, [(0, 0), (1, 0)])
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", COLUMNS * width, len(lines), 8, 2, 0, 0, 0),
        b"tEXtDescription\0" + description.encode("latin-1"),
        b"IDAT" + zlib.compress(unfiltered.tobytes()),
        b"IEND",
    ]
    framed = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
