"""Sheets of samples: a grid whose tiles each show a face, which no group photograph is."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageStat

from imaganation.errors import InputError
from imaganation.faces.detect import face_in_crop
from imaganation.imageset import Entry, Unreadable, read_images
from imaganation.imageset.grids import Box, find_grids, stated_grid
from imaganation.imageset.pixels import size_of
from imaganation.names import is_overview

AUTO, NONE = "auto", "none"
MIN_TILES, JUDGED = 3, 16
# From this many tiles on, the grid alone is strong evidence, and a poor generator has few faces.
MANY = 9
# The mean difference in levels that shrinking and compression leave between two sketches.
ALIKE = 2.5
SHEET = "#sheet"
"""The key of a tile's `meta` that holds its sheet's file."""


def tiles_of(entry: Entry, tile: str = AUTO, side: int = 0) -> list[Box]:
    """Where the samples are, if this is a sheet. `tile` may state their size, such as `48x64`."""
    with suppress(Unreadable):
        if tile == AUTO:
            return _found(entry.image(), side)
        if tile != NONE:
            return _stated(entry, entry.image(), *(list(map(int, tile.split("x"))) * 2)[:2])
    return []


def sheets_in(source: Path, tile: str = AUTO, side: int = 0) -> dict[str, list[Box]]:
    """The tiles of each sheet, by id. One that only repeats the samples beside it has none.

    Files of one size were saved alike, so most decide. Tiles of the given `side` need no face.
    """
    by_size: dict[tuple[int, int], list[str]] = defaultdict(list)
    named = {}
    for entry in read_images(source):
        if size := size_of(entry.data):
            if is_overview(entry.origin or ""):
                named[entry.id] = size
            else:
                by_size[size].append(entry.id)
    sheets: dict[str, list[Box]] = {id: [] for id in named if by_size and named[id] not in by_size}
    for id in (id for id in named if id not in sheets):
        by_size[named[id]].append(id)

    def grids(ids: Collection[str]) -> dict[str, list[Box]]:
        entries = (entry for entry in (read_images(source) if ids else ()) if entry.id in ids)
        return {entry.id: tiles_of(entry, tile, side) for entry in entries}

    spread = {id for ids in by_size.values() for id in ids[:: -(-len(ids) // JUDGED)]}
    found = grids(spread if tile != NONE else ())
    likely = [ids for ids in by_size.values() if any(map(found.get, ids))]
    found |= grids({id for ids in likely for id in ids} - spread)
    for ids in likely:
        layouts = Counter(tuple(found[id]) for id in ids if found[id])
        # A model that draws the odd collage has still drawn one sample.
        if 2 * layouts.total() >= len(ids):
            sheets |= {id: found[id] or list(layouts.most_common(1)[0][0]) for id in ids}
    if any(sheets.values()) and len(sheets) < sum(map(len, by_size.values())):
        sheets |= {id: [] for id in _repeats(source, sheets)}
    return sheets


def _repeats(source: Path, sheets: Mapping[str, Sequence[Box]]) -> Iterator[str]:
    """The sheets of which most tiles are also there as single files."""
    from scipy.spatial.distance import cdist

    singles, tiles = [], {}
    for entry in read_images(source):
        with suppress(Unreadable):
            if boxes := sheets.get(entry.id):
                tiles[entry.id] = [_sketch(one) for one in _filled(entry.image(), boxes)[:JUDGED]]
            elif entry.id not in sheets:
                singles.append(_sketch(entry.image()))
    sketches = np.array(singles, float)
    for id, own in tiles.items() if singles else ():
        if np.median(cdist(own, sketches, "cityblock").min(axis=1)) < ALIKE * len(own[0]):
            yield id


def _sketch(image: Image.Image) -> NDArray[np.uint8]:
    return np.asarray(image.resize((12, 12), Image.Resampling.BOX)).ravel()


def split(entry: Entry, boxes: Sequence[Box]) -> list[Entry]:
    """A tile's id starts with its sheet's, so that forgetting either forgets both."""
    tiles = _filled(entry.image(), boxes) if boxes else []
    return [
        replace(
            Entry.of(f"{entry.id}-t{n}", one),
            origin=f"{entry.origin}#{n}",
            meta={SHEET: entry.data},
        )
        for n, one in enumerate(tiles, 1)
    ]


def told(sheets: Mapping[str, Sequence[Box]]) -> str:
    """What was done with the sheets, if there are any."""
    dropped = sum(not boxes for boxes in sheets.values())
    done = [f"split {len(sheets) - dropped:,} sheets into their samples"] * (dropped < len(sheets))
    done += [f"left out {dropped:,} overviews of the samples beside them"] * bool(dropped)
    return ", and ".join(done)


def with_tiles(entries: Iterable[Entry], sheets: Mapping[str, Sequence[Box]]) -> Iterator[Entry]:
    for entry in entries:
        yield from split(entry, sheets[entry.id]) if entry.id in sheets else [entry]


def _found(image: Image.Image, side: int) -> list[Box]:
    for grid in find_grids(image):
        left, top, right, bottom = grid[0]
        if right - left == bottom - top == side or _shows_faces(_filled(image, grid)):
            return grid
    return []


def _shows_faces(tiles: list[Image.Image]) -> bool:
    count = min(len(tiles), JUDGED)
    judged = (tiles[n * len(tiles) // count] for n in range(count))
    needed = count / (4 if count >= MANY else 2)
    return count >= MIN_TILES and sum(face_in_crop(one) is not None for one in judged) >= needed


def _stated(entry: Entry, image: Image.Image, width: int, height: int) -> list[Box]:
    if image.size == (width, height):
        return []
    if not (boxes := stated_grid(image, width, height)):
        raise InputError(
            f"{entry.origin or entry.id}: its {image.width}×{image.height} pixels are no grid of "
            f"{width}×{height} tiles. Correct `--tile` (in a study, `tile`), or move the file away."
        )
    return boxes


def _filled(image: Image.Image, boxes: Sequence[Box]) -> list[Image.Image]:
    """The last row's empty places are no samples."""
    tiles = [image.crop(box) for box in boxes]
    in_last_row = sum(box[1] == boxes[-1][1] for box in boxes)
    while len(boxes) - len(tiles) < in_last_row - 1 and max(ImageStat.Stat(tiles[-1]).stddev) < 3:
        tiles.pop()
    return tiles


def samples_in(source: Path, side: int) -> Iterator[Entry]:
    if sheets := sheets_in(source, AUTO, side):
        logging.getLogger(__name__).warning("%s: %s.", source, told(sheets))
    return with_tiles(read_images(source), sheets)
