"""Crop every image of a folder or set."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow as pa

from imaganation.config.faces import FaceSettings
from imaganation.errors import InputError
from imaganation.exclusions import Exclusions
from imaganation.faces import models
from imaganation.faces.outcomes import EXCLUDED, write_outcomes
from imaganation.faces.rows import write_rows
from imaganation.faces.screen import SKETCH, STANDARD, ScreenedImage, screen
from imaganation.faces.sheet import thumbnails_path
from imaganation.faces.tiles import AUTO, NONE, split, tiles_of
from imaganation.faces.workers import map_in_order
from imaganation.folders import iter_image_files
from imaganation.imageset import Entry, private, private_path, read_images, read_info, write_set
from imaganation.imageset.packed import is_packed
from imaganation.imageset.pixels import pixel_count
from imaganation.parquet import stamp

PROGRESS_SECONDS = 15
PRIVATE = pa.schema(
    dict.fromkeys(private.COLUMNS, pa.string()), stamp(private.KIND, private.VERSION)
)


def crop_all(
    source: Path,
    out: Path,
    settings: FaceSettings,
    *,
    outcomes: Path,
    cores: int = 1,
    exclusions: Exclusions = Exclusions(),  # noqa: B008 (it is frozen)
    tile: str = NONE,
) -> Counter[str]:
    """Write the crops as a set and an outcome for every input; return the outcomes' counts.

    Each image is judged alone, so repeats stay until `gather`.
    """
    info = read_info(source)
    if source.is_dir() and next(iter_image_files(source), None) is None:
        raise InputError(f"{source}: this folder holds no image files.")
    if cores > 1:
        models.frontal_hog(), models.landmarks(5)
    counts: Counter[str] = Counter()
    named = source.is_dir() or is_packed(source)
    reported, sheets = time.monotonic(), 0
    with (
        write_set(out, {SKETCH: bytes, STANDARD: bytes}, info) as crops,
        write_set(thumbnails_path(outcomes), info=info) as thumbnails,
        write_outcomes(outcomes) as record,
        write_rows(private_path(out), PRIVATE) if named else nullcontext() as name,
    ):

        def entries() -> Iterator[Entry]:
            for entry in read_images(source):
                if exclusions.has_id(entry.id):
                    yield Entry(entry.id, b"", fault=EXCLUDED)
                    continue
                yield entry

        work = partial(_screen_file, settings=settings, tile=tile)
        files = map_in_order(work, entries(), cores, _weight)
        for origin, result in chain.from_iterable(files):
            if name and origin is not None:
                name({"id": result.outcome.id, "origin": origin, "page": "", "fetched_at": ""})
            sheets += result.outcome.id.endswith("-t1")
            record(result.outcome)
            counts[result.outcome.outcome] += 1
            if result.crop:
                crops.add(result.crop)
            if result.thumbnail:
                thumbnails.add(result.thumbnail)
            if time.monotonic() - reported > PROGRESS_SECONDS:
                reported = time.monotonic()
                print(f"{counts.total():,} images read, {crops.count:,} cropped", file=sys.stderr)
    if sheets:
        print(f"Split {sheets:,} sheets of samples into their tiles.", file=sys.stderr)
    return counts


def _weight(entry: Entry) -> int:
    return max(len(entry.data), pixel_count(entry.data))


def _screen_file(
    entry: Entry, settings: FaceSettings, tile: str
) -> list[tuple[str | None, ScreenedImage]]:
    """Each image of a file, with its origin. A grid is sought only where there is no lone face."""
    whole = screen(entry, settings) if tile in (AUTO, NONE) else None
    boxes = [] if whole and whole.outcome.faces == 1 else tiles_of(entry, tile)
    if boxes:
        return [(one.origin, screen(one, settings)) for one in split(entry, boxes)]
    return [(entry.origin, whole or screen(entry, settings))]
