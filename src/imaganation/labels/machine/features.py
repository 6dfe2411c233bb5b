"""The features table: for each image of a set, whether it has a face, its sharpness, a vector."""

import logging
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from PIL import Image
from tqdm import tqdm

from imaganation.config.labeller import SIMPLE, FeatureSettings
from imaganation.files import atomic, digest
from imaganation.imageset import Entry, read_images, read_index
from imaganation.imageset.arms import FEATURES_KIND, FEATURES_VERSION
from imaganation.labels.machine.backbone import Describe, load_backbone
from imaganation.labels.machine.sharpness import sharpness
from imaganation.labels.machine.simple import simple_features
from imaganation.parquet import open_stamped, stamp
from imaganation.parts import EarlierRows, Parts, Row, Shard

log = logging.getLogger(__name__)
BATCH = 32
COLUMNS = {
    "image": pa.string(),
    "face_found": pa.bool_(),
    "sharpness": pa.float64(),
    "vector": pa.list_(pa.float32()),
}


@dataclass(frozen=True)
class Features:
    """Arrays with a row for each row of the set; `image` holds pixel hashes."""

    image: NDArray[np.object_]
    face_found: NDArray[np.bool_]
    sharpness: NDArray[np.float64]
    vector: NDArray[np.float32]


def extract_features(
    images: Path,
    out: Path,
    settings: FeatureSettings,
    *,
    cache: Path,
    converted: Path | None = None,
    shard: Shard | None = None,
    cores: int = 1,
    earlier: EarlierRows | None = None,
) -> None:
    """Describe every image of a set, with no network. `fetch_backbone` comes first.

    A model in 8 bits is read from `converted`, or else converted into `cache`. An image whose row
    `earlier` gives is not looked at. A second try resumes. A `shard` does its own parts, and leaves
    `out` to a call without one.
    """
    schema = pa.schema(COLUMNS, metadata=stamp(FEATURES_KIND, FEATURES_VERSION))
    hashes = read_index(images)["sha256"].tolist()
    parts = Parts(out, digest(settings.model_dump(), hashes)[:16], len(hashes))
    missing = dict(parts.missing(shard))
    # A row is kept in memory until its last use.
    uses = Counter(hashes[at] for span in missing.values() for at in span)
    known = earlier(list(COLUMNS), uses) if earlier and uses else {}
    new = uses.keys() - known.keys()
    if known:
        log.warning("%d pictures were labelled before, and %d are new.", len(known), len(new))
    entries = _first_of_each(images, list(missing.values()), new)
    describer = partial(_describer, settings, cache, converted)
    with closing(_described(entries, len(new), cores, describer)) as described:
        for part, span in missing.items():
            rows = []
            for image in map(hashes.__getitem__, span):
                if image not in known:
                    known[image] = next(described)
                uses[image] -= 1
                rows.append(known[image] if uses[image] else known.pop(image))
            with atomic(part) as scratch:
                pq.write_table(pa.table(list(zip(*rows, strict=True)), schema=schema), scratch)
    if shard:
        return
    with atomic(out) as scratch, pq.ParquetWriter(scratch, schema, use_dictionary=False) as file:
        for part in parts.rows:
            file.write_table(pq.read_table(part, schema=schema))
    parts.remove()


def _first_of_each(images: Path, spans: list[range], wanted: set[str]) -> Iterator[Entry]:
    """From these rows of the set, in order, one entry for each wanted pixel hash."""
    entries, read = read_images(images), 0
    for rows in spans:
        for entry in islice(entries, rows.start - read, rows.stop - read):
            if entry.sha256 in wanted:
                wanted.remove(entry.sha256)
                yield entry
        read = rows.stop


def _described(
    entries: Iterator[Entry], count: int, cores: int, describer: Callable[[], Describe]
) -> Generator[Row, None, None]:
    """Workers decode the pictures and look for faces, ahead of the model."""
    from imaganation.faces.workers import map_in_order

    looked = map_in_order(_look_at, entries, cores, lambda entry: len(entry.data))
    with tqdm(desc="Labelling", total=count, unit=" pictures", disable=None) as progress:
        while batch := list(islice(looked, BATCH)):
            vectors = describer()([picture for picture, _ in batch])
            progress.update(len(batch))
            yield from ((*row, one) for (_, row), one in zip(batch, vectors, strict=True))


def _look_at(entry: Entry) -> tuple[Image.Image, Row]:
    from imaganation.faces import face_in_crop

    picture = entry.image()
    return picture, (entry.sha256, face_in_crop(picture) is not None, sharpness(picture))


def read_features(path: Path) -> Features:
    file, done = open_stamped(path, FEATURES_KIND, FEATURES_VERSION)[0], 0
    light = file.read(["image", "face_found", "sharpness"])
    vectors = np.empty((len(light), 0), np.float32)
    # Group by group, since reading the whole column takes four times its size.
    for group in range(file.num_row_groups if len(light) else 0):
        column = file.read_row_group(group, ["vector"])["vector"].combine_chunks()
        values = column.flatten().to_numpy().reshape(len(column), -1)
        if not done:
            vectors = np.empty((len(light), values.shape[1]), np.float32)
        vectors[done : (done := done + len(values))] = values
    image, found, sharp = (column.to_numpy() for column in light.columns)
    return Features(image, found, sharp, vectors)


@lru_cache(maxsize=1)
def _describer(settings: FeatureSettings, cache: Path, converted: Path | None) -> Describe:
    if not settings.quantised:
        return simple_features if settings.backbone == SIMPLE else load_backbone(settings, cache)
    from imaganation.labels.machine.converted import RANGES, convert_backbone, load_converted

    converted = converted or cache / "converted" / digest(settings.model_dump())[:16]
    if not (converted / RANGES).exists():
        convert_backbone(settings, converted, cache=cache)
    return load_converted(settings, cache, converted)
