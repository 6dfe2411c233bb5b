"""A sheet of faces, each above what became of it."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from imaganation.files import write_bytes
from imaganation.imageset import encode_png

TILE, GAP, CAPTION = 128, 4, 22
Column = tuple[Sequence[Image.Image], str]


def write_sheet(path: Path, columns: Sequence[Column], across: int = 6) -> None:
    """Stack each column's pictures over its caption, and wrap after `across` columns."""
    across = min(across, len(columns))
    height = len(columns[0][0]) * TILE + CAPTION + GAP
    size = (across * (TILE + GAP) - GAP, -(-len(columns) // across) * height)
    sheet = Image.new("RGB", size, "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    for at, (pictures, caption) in enumerate(columns):
        left, top = at % across * (TILE + GAP), at // across * height
        for row, picture in enumerate(pictures):
            tile = picture.resize((TILE, TILE), Image.Resampling.LANCZOS)
            sheet.paste(tile, (left, top + row * TILE))
        below = (left + TILE / 2, top + len(pictures) * TILE + CAPTION / 2)
        draw.text(below, caption, "#1F2933", font, anchor="mm")
    write_bytes(path, encode_png(sheet))
