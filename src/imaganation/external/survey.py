"""Where the face is in each image of a folder, and so how the folder is sized and framed."""

import json
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from tqdm import tqdm

from imaganation.config.faces import FaceSettings
from imaganation.errors import InputError
from imaganation.exclusions import Exclusions
from imaganation.external.compression import compression_of
from imaganation.faces import Face, Frame, cut, face_in_crop, find_faces
from imaganation.faces.tiles import AUTO, SHEET, sheets_in, told, with_tiles
from imaganation.imageset import Entry, Unreadable, decode, read_images
from imaganation.imageset.grids import Box
from imaganation.parquet import read_frame, write_frame

log = logging.getLogger(__name__)
KIND, VERSION = "survey of a folder", 1
# Smaller images are enlarged to this before the search, or their size would decide who is found.
SEARCH_SIDE = 192
# Compression is measured on so many images, and only where it could survive the shrinking.
COMPRESSION_SAMPLE, COMPRESSION_WITHIN = 25, 4
CROWD = 4
BOX = ["left", "top", "right", "bottom"]
COLUMNS = [
    *("id", "readable", "found", "width", "height", *BOX),
    *("x", "y", "across_x", "across_y", "measured", "format", "quality", "tiles"),
]


def write_survey(
    source: Path, out: Path, settings: FaceSettings, exclusions: Exclusions, tile: str | None = None
) -> None:
    found = survey(source, settings, tile)
    write_frame(out, found[~found["id"].map(exclusions.has_id)], KIND, VERSION)


def read_survey(path: Path) -> pd.DataFrame:
    return read_frame(path, KIND, VERSION)


def survey(source: Path, settings: FaceSettings, tile: str | None = None) -> pd.DataFrame:
    """A row per image, in order. Each readable one has a frame; where no face is found, a guess.

    `tile` says how a generator's sheets are split. Real photographs have none, and may show groups.
    """
    sheets = sheets_in(source, tile or AUTO)
    rows: dict[str, dict[str, Any]] = {}
    measured = 0
    for entry in _progress(source, sheets):
        # Copies of one file have the ids `<id>`, `<id>-2` and so on.
        first = rows.get(entry.id.partition("-")[0]) if entry.origin else None
        row = first or _look(entry, settings, measured < COMPRESSION_SAMPLE)
        measured += bool(row.get("measured"))
        rows[entry.id] = row | {"id": entry.id}
    if not any(row["readable"] for row in rows.values()):
        raise InputError(f"{source}: holds no image that can be read.")
    if tile == AUTO and 2 * sum(row.get("crowded", 0) for row in rows.values()) > len(rows):
        raise InputError(
            f"{source}: most of its images show {CROWD} faces or more, but no regular grid. If "
            "they are sheets of samples, give one sample's size with `--tile` (in a study, "
            "`tile`). To count only the largest face of each, give `none`."
        )
    for id in filter(sheets.get, sheets):
        rows[f"{id}-t1"]["tiles"] = json.dumps(sheets[id])
    if sheets:
        log.warning("%s: %s, which gives %d samples.", source, told(sheets), len(rows))
    usual = _usual_place([row for row in rows.values() if row["found"]])
    for entry in with_tiles(read_images(source), sheets):
        if (row := rows[entry.id])["readable"] and not row["found"]:
            row |= _look_again(entry.image(), usual, settings)
    return pd.DataFrame(list(rows.values()), columns=COLUMNS).astype(
        dict.fromkeys(["format", "tiles"], "string")
    )


def surveyed_images(source: Path, found: pd.DataFrame) -> Iterator[Entry]:
    """The images of a folder, with its sheets split as its survey did."""
    firsts = found.dropna(subset="tiles") if "tiles" in found else found[:0].assign(tiles="")
    sheets = {row.id.removesuffix("-t1"): json.loads(row.tiles) for row in firsts.itertuples()}
    return with_tiles(read_images(source), sheets)


def frame_of(row: Any) -> Frame:
    return Frame(complex(row.x, row.y), complex(row.across_x, row.across_y))


def _progress(source: Path, sheets: dict[str, list[Box]]) -> Iterator[Entry]:
    return tqdm(
        with_tiles(read_images(source), sheets),
        f"Finding faces in {source}",
        unit=" images",
        disable=None,
    )


def _look(entry: Entry, settings: FaceSettings, measure: bool) -> dict[str, Any]:
    row: dict[str, Any] = {"readable": False, "found": False, "measured": False}
    try:
        image = entry.image()
    except Unreadable as error:
        log.warning("Left out %s: %s.", entry.origin or entry.id, error.reason)
        return row
    row |= {"readable": True, "width": image.width, "height": image.height}
    scale = max(1, SEARCH_SIDE / max(image.size))
    size = (round(image.width * scale), round(image.height * scale))
    if not (faces := find_faces(image.resize(size, Image.Resampling.BICUBIC), settings)):
        return row
    face, row["crowded"] = faces[0], len(faces) >= CROWD
    row |= _placed(replace(face, image=image, box=_box(np.divide(face.box, scale))), settings)
    if measure:
        row["measured"] = True
        small = np.hypot(row["across_x"], row["across_y"]) <= COMPRESSION_WITHIN * settings.size
        file = entry.meta.get(SHEET, entry.data)
        if small and (
            compression := compression_of(file, image if file is entry.data else decode(file))
        ):
            row |= {"format": compression.format, "quality": compression.quality}
    return row


def _usual_place(found: list[dict[str, Any]]) -> tuple[float, float, float]:
    """The median frame's centre and side, as shares of an image's width, height and short side."""
    places = [
        (
            row["x"] / row["width"],
            row["y"] / row["height"],
            np.hypot(row["across_x"], row["across_y"]) / min(row["width"], row["height"]),
        )
        for row in found
    ]
    x, y, side = np.median(places or [(0.5, 0.5, 1.0)], axis=0).tolist()
    return x, y, side


def _look_again(
    image: Image.Image, usual: tuple[float, float, float], settings: FaceSettings
) -> dict[str, Any]:
    """HOG misses faces that fill the picture. It finds many once the edges are filled out."""
    side = usual[2] * min(image.size)
    guess = Frame(complex(usual[0] * image.width, usual[1] * image.height), side)
    if face := face_in_crop(cut(image, guess, SEARCH_SIDE)):
        corner = (guess.centre.real - side / 2, guess.centre.imag - side / 2)
        box = _box(np.multiply(face.box, side / SEARCH_SIDE) + corner * 2)
        if 0 < box[0] + box[2] < 2 * image.width and 0 < box[1] + box[3] < 2 * image.height:
            return _placed(replace(face, image=image, box=box), settings)
    return _columns(guess)


def _box(edges: np.ndarray) -> tuple[float, float, float, float]:
    left, top, right, bottom = edges.tolist()
    return left, top, right, bottom


def _placed(face: Face, settings: FaceSettings) -> dict[str, Any]:
    box = dict(zip(BOX, face.box, strict=True))
    return {"found": True} | box | _columns(Frame.around(face, settings.zoom))


def _columns(frame: Frame) -> dict[str, float]:
    centre, across = frame.centre, complex(frame.across)
    return {"x": centre.real, "y": centre.imag, "across_x": across.real, "across_y": across.imag}
