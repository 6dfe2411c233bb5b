"""Turn a folder from any generator into a set of crops that can be compared with another."""

from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image
from pydantic import TypeAdapter

from imaganation.config.faces import FaceSettings
from imaganation.exclusions import Exclusions
from imaganation.external.formats import ALIKE, Treatment, format_of
from imaganation.external.survey import frame_of, read_survey, survey, surveyed_images
from imaganation.faces import Face, Frame, crop_face, cut
from imaganation.faces.tiles import AUTO
from imaganation.imageset import (
    Entry,
    private_path,
    read_info,
    read_private,
    write_private,
    write_set,
)
from imaganation.imageset.packed import is_packed
from imaganation.labels.machine import WHOLE, confine

# Closer than this, the detector begins to miss faces.
MAX_ZOOM = 1.25


def normalise_set(
    source: Path,
    out: Path,
    settings: FaceSettings,
    tile: str = AUTO,
    exclusions: Exclusions | None = None,
) -> None:
    """Crop a folder or set as a study's real images are. Repeats stay, and so do non-faces.

    A study's real set cannot be changed to suit the folder. So if the folder is framed more
    tightly, the set's info says so, and the blur control takes on that framing.
    """
    found = survey(source, settings, tile)
    found = found[~found["id"].map(exclusions.has_id).astype(bool)] if exclusions else found
    window = format_of(found).window if settings.crop == "aligned" else WHOLE
    write_crops(source, found, Treatment(), out, settings, {"window": window})
    _keep_names(source, found, out)


def even_out(source: Path, found: Path, treatment: Path, out: Path, settings: FaceSettings) -> None:
    """Crop a surveyed folder in the format that all share, and keep its names for the metadata."""
    plan, faces = TypeAdapter(Treatment).validate_json(treatment.read_bytes()), read_survey(found)
    write_crops(source, faces, plan, out, settings)
    _keep_names(source, faces, out)


def _keep_names(source: Path, faces: pd.DataFrame, out: Path) -> None:
    if source.is_dir() or is_packed(source):
        names = pd.DataFrame(
            [(e.id, e.origin) for e in surveyed_images(source, faces)], columns=["id", "origin"]
        )
    elif private_path(source).exists():
        names = read_private(source)
    else:
        return
    write_private(out, names[names["id"].isin(faces["id"])].to_dict("records"))


def write_crops(
    source: Path,
    found: pd.DataFrame,
    treatment: Treatment,
    out: Path,
    settings: FaceSettings,
    info: dict[str, Any] | None = None,
) -> None:
    drawn = {"drawn": read_info(source).get("drawn", False)}
    rows = {row.id: row for row in found.itertuples() if row.readable}
    with write_set(out, info=drawn | (info or {})) as crops:
        for entry in surveyed_images(source, found):
            if row := rows.get(entry.id):
                crop = _crop(entry.image(), row, treatment, settings)
                crops.add(Entry.of(entry.id, crop, parent_id=entry.id))


def _crop(
    image: Image.Image, row: Any, treatment: Treatment, settings: FaceSettings
) -> Image.Image:
    if settings.crop == "paper" and row.found:
        return crop_face(
            image, Face(image, (row.left, row.top, row.right, row.bottom), 0), settings
        )
    frame = frame_of(row)
    # The whole picture is shrunk and compressed before it is turned and cut, because that is the
    # order in which these things happened to the poorest set.
    if treatment.compression and treatment.compress_at:
        image, frame = _shrunk(image, frame, treatment.compress_at)
        image = treatment.compression.apply(image)
    if treatment.shrink_to:
        image, frame = _shrunk(image, frame, treatment.shrink_to)
    # The crop closes in on the window, so that its pixels are spent on the face and not on fill.
    zoom = min(MAX_ZOOM, 0.5 / max(abs(edge - 0.5) for edge in treatment.window))
    left, top, right, bottom = (0.5 + (edge - 0.5) * zoom for edge in treatment.window)
    crop = cut(image, Frame(frame.centre, frame.across / zoom), settings.size)
    return confine(crop, (left, top, right, bottom))


def _shrunk(image: Image.Image, frame: Frame, detail: int) -> tuple[Image.Image, Frame]:
    scale = detail / abs(frame.across)
    if scale * ALIKE > 1:
        return image, frame
    width, height = (max(1, round(side * scale)) for side in image.size)
    x, y = frame.centre.real * width / image.width, frame.centre.imag * height / image.height
    small = image.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=3.0)
    return small, Frame(complex(x, y), frame.across * scale)
