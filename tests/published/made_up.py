"""Small pictures, and the files that generators keep with them."""

import io
import itertools
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image, PngImagePlugin

SEEDS = itertools.count()


def picture(**texts):
    info, data = PngImagePlugin.PngInfo(), io.BytesIO()
    for key, text in texts.items():
        info.add_text(key, text)
    pixels = np.random.default_rng(next(SEEDS)).integers(0, 256, (8, 8, 3), np.uint8)
    Image.fromarray(pixels).save(data, "PNG", pnginfo=info)
    return data.getvalue()


def write(place, files):
    """A folder or a zip file. A name with no content is a picture."""
    files = dict.fromkeys(files) if isinstance(files, list) else files
    data = {name: picture() if content is None else content for name, content in files.items()}
    if place.suffix == ".zip":
        place.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(place, "w") as archive:
            for name, content in data.items():
                archive.writestr(name, content)
        return place
    for name, content in data.items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        (place / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return place


def parquet(metadata=None, **columns):
    rows = range(len(next(iter(columns.values()))))
    images = [{"bytes": picture(), "path": f"{number}.png"} for number in rows]
    table = pa.table({"image": images, **columns}).replace_schema_metadata(metadata)
    pq.write_table(table, data := io.BytesIO())
    return data.getvalue()
