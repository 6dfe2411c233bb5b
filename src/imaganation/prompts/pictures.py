"""Read one model's pictures, whole, with the prompt of each and how many faces it shows."""

import io
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from PIL import Image
from tqdm import tqdm

from imaganation.config.faces import FaceSettings
from imaganation.errors import InputError
from imaganation.exclusions import Exclusions
from imaganation.faces import find_faces
from imaganation.faces.tiles import sheets_in, told, with_tiles
from imaganation.faces.workers import map_in_order
from imaganation.files import write_json
from imaganation.imageset import Entry, Unreadable, read_images, write_private, write_set
from imaganation.imageset.mend import bare_png
from imaganation.imageset.pixels import encode_png, extension, pixel_hash
from imaganation.names import prompt_key
from imaganation.parts import EarlierRows
from imaganation.prompts.finding import Prompt

log = logging.getLogger(__name__)
SEARCHED = FaceSettings(fallback="none", search_side=512)
MAX_PROMPTS, TINY = 10_000, 112
COLUMNS = dict.fromkeys(Prompt._fields, str) | {"faces": int}


def write_prompted(
    source: Path,
    prompts: Mapping[str, Prompt],
    taken: list[str],
    out: Path,
    exclusions: Exclusions,
    *,
    count_faces: bool,
    side: int,
    tile: str,
    cores: int = 1,
    earlier: EarlierRows | None = None,
) -> None:
    """Write `images.parquet`, and in `left-out.json` how they were read and what was not used."""
    if (count := len({prompt_key(one.prompt) for one in {*prompts.values()}})) > MAX_PROMPTS:
        raise InputError(f"{source}: holds {count:,} prompts, over the limit of {MAX_PROMPTS:,}.")
    sheets, origins, faults = sheets_in(source, tile), [], []
    left_out: dict[str, list[str]] = {"unreadable": [], "without a prompt": []}
    counted = earlier(["id", "faces"], prompts) if count_faces and earlier else {}

    def work() -> Iterator[_Work]:
        for entry in with_tiles(read_images(source), sheets):
            if not exclusions.has_id(entry.id):
                prompt = prompts.get(entry.id) or prompts.get(entry.id.rpartition("-t")[0])
                faces = counted.get(entry.id, [None])[-1] if count_faces else 1
                yield _Work(entry, prompt, side, faces)

    # With no faces to find, passing a picture to a worker costs more than reading it.
    done = map_in_order(_read, work(), cores if count_faces else 1, lambda one: len(one.entry.data))
    with write_set(out / "images.parquet", COLUMNS) as pictures:
        for origin, found in tqdm(done, f"Reading {source.name}", len(prompts), disable=None):
            if isinstance(found, Entry):
                pictures.add(found)
                origins.append({"id": found.id, "origin": origin})
            elif found is None:
                left_out["without a prompt"].append(origin)
            else:
                left_out["unreadable"].append(origin)
                faults.append(f"{origin}: {found}")
        if not origins:
            raise InputError(f"{source}: holds no picture that can be read. {''.join(faults[:1])}")
    used = {PurePosixPath(one["origin"]).parts[0] for one in origins}
    folders = source.glob("[!._]*/") if source.is_dir() and "folder" in "".join(taken) else []
    left_out["empty prompts"] = sorted(one.name for one in folders if one.name not in used)
    how = {"prompts taken from": taken, "sheets": [told(sheets)] * bool(sheets)}
    write_private(out / "images.parquet", origins)
    write_json(out / "left-out.json", how | left_out)


class _Work(NamedTuple):
    entry: Entry
    prompt: Prompt | None
    side: int
    faces: int | None
    """None if they are yet to be counted."""


def _read(work: _Work) -> tuple[str, Entry | str | None]:
    """The file's name, and its picture, or why it cannot be read, or None if it has no prompt."""
    entry, prompt, side, faces = work
    origin = entry.origin or entry.id
    try:
        image = entry.image()
    except Unreadable as error:
        return origin, error.reason
    if not prompt:
        return origin, None
    faces = len(find_faces(image, SEARCHED)) if faces is None else int(faces)
    return origin, _small(entry, image, side, prompt._asdict() | {"faces": faces})


def _small(entry: Entry, image: Image.Image, side: int, meta: Mapping[str, object]) -> Entry:
    """No larger than the labeller needs. At that size, PNG would take four times the room."""
    if max(image.size) < TINY:
        plain = extension(entry.data) == ".png" and bare_png(entry.data)[0] == entry.data
        return Entry(
            entry.id, entry.data if plain else encode_png(image), pixel_hash(image), entry.id, meta
        )
    scale = min(1, side / min(image.size))
    width, height = (round(scale * length) for length in image.size)
    small = image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3.0)
    small.save(data := io.BytesIO(), "JPEG", quality=95, subsampling=0)
    return Entry(entry.id, data.getvalue(), parent_id=entry.id, meta=meta)
