"""Images as data sets ship them: in NumPy files, zip and tar archives, and Parquet tables.

Each is read one image at a time, and nothing is unpacked.
"""

import json
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

import pyarrow as pa
import pyarrow.parquet as pq

from imaganation.errors import InputError
from imaganation.folders import NOT_IMAGES, NOTES, TABLES, image_columns, is_hidden
from imaganation.imageset.archives import Member, members_of
from imaganation.imageset.arrays import array_images, is_array
from imaganation.imageset.entry import Entry, content_id
from imaganation.imageset.pixels import CANNOT_OPEN, MAX_BYTES, TOO_MANY_BYTES, encode_png

ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
NOT_PICTURES = {*NOT_IMAGES, *TABLES, *NOTES, ".npy", ".pt"}
MAX_MEMBERS = 5_000_000
# Pictures are compressed already, so a large column that shrinks this much holds none.
MAX_SHRINKING = 50
DAMAGE = (
    *(OSError, EOFError, RuntimeError, pa.ArrowInvalid),
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
)


def is_archive(path: Path) -> bool:
    """A zip or tar file, or a Parquet file of pictures that is not one of our own."""
    if path.suffix.lower() == ".parquet":
        return bool(image_columns(path))
    return path.name.lower().endswith(ARCHIVES) and path.is_file()


def is_packed(path: Path) -> bool:
    return is_array(path) or is_archive(path)


def read_packed(path: Path, name: str, lead: str = "") -> Iterator[Entry]:
    """An image's origin is `lead` and its path in an archive, or else `name` and its row's number.

    The other columns of a Parquet file are its `meta`.
    """
    if is_array(path):
        for number, image in enumerate(array_images(path)):
            yield Entry(content_id(image.tobytes()), encode_png(image), origin=f"{name}#{number}")
        return
    with _whole(path):
        if path.suffix.lower() == ".parquet":
            yield from _rows(path, name, lead)
            return
        for member in _visible(path, lead):
            if PurePosixPath(member.name).suffix.lower() not in NOT_PICTURES:
                data, fault = _content(member)
                id = content_id(member.name.encode(errors="replace") if fault else data)
                yield Entry(id, data, origin=member.name, fault=fault)


def packed_notes(path: Path, lead: str = "") -> Iterator[tuple[str, bytes]]:
    """The tables and captions in a zip or tar file, named as its pictures' origins are."""
    with _whole(path):
        for member in _visible(path, lead) if path.name.lower().endswith(ARCHIVES) else ():
            if PurePosixPath(member.name).suffix.lower() in NOTES:
                data, fault = _content(member)
                if fault:
                    raise InputError(f"{path}: {member.name}: {fault}.")
                yield member.name, data


@contextmanager
def _whole(path: Path) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path}: cannot be read to its end ({cause}).") from None


def _visible(path: Path, lead: str) -> Iterator[Member]:
    for number, member in enumerate(members_of(path)):
        if number >= MAX_MEMBERS:
            raise InputError(f"{path}: holds over {MAX_MEMBERS:,} files.")
        name = PurePosixPath(member.name.encode(errors="replace").decode())
        if not any(map(is_hidden, name.parts)):
            yield member._replace(name=_after(lead, str(name)))


def _after(lead: str, name: str) -> str:
    """`nurse.zip` often holds a folder `nurse`."""
    last = PurePosixPath(lead).name
    return f"{lead}/{name.removeprefix(f'{last}/')}" if lead else name


def _content(member: Member) -> tuple[bytes, str | None]:
    if member.size > MAX_BYTES:
        return b"", TOO_MANY_BYTES
    file = member.opened() if member.opened else None
    return (file.read(MAX_BYTES), None) if file else (b"", CANNOT_OPEN)


def _rows(path: Path, name: str, lead: str) -> Iterator[Entry]:
    file = pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20)
    if not (images := image_columns(path)):
        raise InputError(f"{path}: has no column of pictures, with their `bytes`.")
    if len(images) > 1 and "image" not in images:
        raise InputError(f"{path}: {', '.join(images)} all hold images. Name one of them `image`.")
    _check_size(path, file.metadata)
    column, classes = "image" if "image" in images else images[0], _class_names(file.schema_arrow)
    plain = (pa.types.is_primitive, pa.types.is_string, pa.types.is_large_string)
    kinds = {f.name: getattr(f.type, "value_type", f.type) for f in file.schema_arrow}
    others = [
        f.name
        for f in file.schema_arrow
        if not pa.types.is_nested(f.type) and any(fits(kinds[f.name]) for fits in plain)
    ]
    # Row by row: a value that is stored once may fill every row of a batch.
    for number, batch in enumerate(file.iter_batches(1, None, [column, *others], False)):
        [row] = batch.to_pylist()
        image = row.pop(column) or {}
        if not image.get("bytes"):
            raise InputError(
                f"{path}, row {number + 1}: this row has no image data, only a reference to an "
                "image. Give the folder of the image files instead."
            )
        meta = {key: classes.get((key, value), value) for key, value in row.items()}
        origin = _after(lead, image["path"]) if image.get("path") else f"{name}#{number}"
        yield Entry(content_id(image["bytes"]), image["bytes"], meta=meta, origin=origin)


def _check_size(path: Path, about: pq.FileMetaData) -> None:
    if about.num_rows > MAX_MEMBERS:
        raise InputError(f"{path}: holds over {MAX_MEMBERS:,} rows.")
    for group in map(about.row_group, range(about.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            allowed = max(MAX_BYTES // 8, MAX_SHRINKING * chunk.total_compressed_size)
            if chunk.total_uncompressed_size > allowed:
                raise InputError(
                    f"{path}: the column '{chunk.path_in_schema}' unpacks to over {MAX_SHRINKING} "
                    "times its size, which pictures do not."
                )


def _class_names(schema: pa.Schema) -> dict[tuple[str, object], str]:
    """Hugging Face `datasets` stores a class as a number, and its name in the schema."""
    about = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    return {
        (column, number): name
        for column, kind in about.get("info", {}).get("features", {}).items()
        for number, name in enumerate(kind.get("names", []) if isinstance(kind, dict) else [])
        if kind.get("_type") == "ClassLabel"
    }
