"""Read one model's pictures, whole, with the prompt of each and how many faces it shows."""

import io
import logging
from collections import Counter
from pathlib import Path, PurePosixPath

from PIL import Image
from tqdm import tqdm

from imaganation.config.faces import FaceSettings
from imaganation.errors import InputError
from imaganation.exclusions import Exclusions
from imaganation.faces import find_faces
from imaganation.files import write_json
from imaganation.imageset import Entry, Unreadable, read_images, write_private, write_set
from imaganation.imageset.mend import bare_png
from imaganation.imageset.pixels import encode_png, extension, pixel_hash
from imaganation.labels.metadata import match_table, read_metadata
from imaganation.prompts.reference import prompt_key

log = logging.getLogger(__name__)
SIDE, SEARCHED = 224, FaceSettings(fallback="none", search_side=512)
MAX_PROMPTS = 10_000


def write_prompted(
    source: Path, table: Path | None, out: Path, exclusions: Exclusions, *, count_faces: bool
) -> None:
    """Write `images.parquet`, and in `left-out.json` the files that could not be used."""
    listed, origins = _listed(source, table) if table else {}, []
    left_out: dict[str, list[str]] = {"unreadable": [], "without a prompt": []}
    with write_set(out / "images.parquet", {"prompt": str, "faces": int}) as pictures:
        for entry in tqdm(read_images(source), f"Reading {source.name}", disable=None):
            if exclusions.has_id(entry.id):
                continue
            origin = entry.origin or entry.id
            folder = "/".join(PurePosixPath(origin).parts[:-1])
            prompt = listed.get(entry.id) if table else entry.meta.get("prompt") or folder
            try:
                image = entry.image() if prompt else None
            except Unreadable:
                left_out["unreadable"].append(origin)
                continue
            if image is None:
                left_out["without a prompt"].append(origin)
                continue
            faces = len(find_faces(image, SEARCHED)) if count_faces else 1
            pictures.add(_small(entry, image, prompt=prompt, faces=faces))
            origins.append({"id": entry.id, "origin": origin, "page": prompt})
        counts = Counter(prompt_key(str(one["page"])) for one in origins)
        if not 0 < len(counts) <= MAX_PROMPTS:
            raise InputError(
                f"{source}: holds readable pictures for {len(counts):,} prompts, and needs from 1 "
                f"to {MAX_PROMPTS:,}. Give it a subfolder for each prompt, or name each picture's "
                "prompt in a table with --prompts."
            )
    folders = source.glob("[!._]*/") if source.is_dir() and not table else []
    used = {PurePosixPath(str(one["origin"])).parts[0] for one in origins}
    left_out["empty prompts"] = sorted(one.name for one in folders if one.name not in used)
    write_private(out / "images.parquet", [one | {"page": ""} for one in origins])
    write_json(out / "left-out.json", left_out)


def _listed(source: Path, path: Path) -> dict[str, str]:
    table = read_metadata(path, ["prompt"])
    origins = [(entry.id, entry.origin or "") for entry in read_images(source)]
    matched = match_table(table, origins, folder=source)
    log.warning("%s", matched)
    return {id: table.rows[row]["prompt"] for row, id in matched.pairs}


def _small(entry: Entry, image: Image.Image, **meta: object) -> Entry:
    """No larger than the labeller sees it. At that size, PNG would take four times the room."""
    if max(image.size) < SIDE // 2:
        plain = extension(entry.data) == ".png" and bare_png(entry.data)[0] == entry.data
        return Entry(
            entry.id, entry.data if plain else encode_png(image), pixel_hash(image), entry.id, meta
        )
    small = image.resize((SIDE, SIDE), Image.Resampling.BICUBIC, reducing_gap=3.0)
    small.save(data := io.BytesIO(), "JPEG", quality=95, subsampling=0)
    return Entry(entry.id, data.getvalue(), parent_id=entry.id, meta=meta)
