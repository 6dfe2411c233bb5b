"""Sets as they are shipped give the pictures that their folder would."""

import io
import tarfile
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from imaganation.errors import InputError
from imaganation.imageset import encode_png, read_images
from imaganation.imageset.pixels import CANNOT_OPEN

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 16, 16, 3), np.uint8)
FILES = {f"00000/img{n}.png": encode_png(Image.fromarray(one)) for n, one in enumerate(PIXELS)}


def as_zip(folder):
    with zipfile.ZipFile(folder / "set.zip", "w") as archive:
        for name, data in (FILES | {"dataset.json": b'{"labels": null}'}).items():
            archive.writestr(name, data)
    return folder / "set.zip"


def as_shards(folder):
    for first in 0, 3:
        with tarfile.open(folder / f"shard-{first}.tar", "w") as archive:
            for name, data in list(FILES.items())[first : first + 3]:
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    return folder


def as_parquet(folder):
    images = [{"bytes": data, "path": name} for name, data in FILES.items()]
    pq.write_table(pa.table({"image": images}), folder / "train-00000-of-00001.parquet")
    return folder


def as_converted_parquet(folder):
    (folder / "default/train").mkdir(parents=True)
    as_parquet(folder)
    (folder / "train-00000-of-00001.parquet").rename(folder / "default/train/0000.parquet")
    pq.write_table(pa.table({"file": list(FILES)}), folder / "labels.parquet")
    return folder


def with_company(folder):
    (folder / "LICENSE").write_text("Made up.")
    (folder / "_SUCCESS").touch()
    Image.new("RGB", (9, 9)).save(folder / "preview.png")
    return as_shards(folder)


def beside_their_copies(folder):
    (folder / "00000").mkdir()
    for name, data in FILES.items():
        (folder / name).write_bytes(data)
    return as_zip(folder).parent


def as_npz(folder):
    np.savez(folder / "samples.npz", PIXELS)
    return folder / "samples.npz"


@pytest.mark.parametrize(
    "pack", [as_zip, as_shards, as_parquet, as_converted_parquet, with_company, as_npz]
)
def test_every_picture_is_read_in_order(pack, tmp_path):
    assert np.array_equal([entry.image() for entry in read_images(pack(tmp_path))], PIXELS)


def test_loose_pictures_are_read_once_beside_a_copy_and_refused_beside_others(tmp_path):
    names = [entry.origin for entry in read_images(beside_their_copies(tmp_path))]
    assert names == [*FILES, "set.zip"]
    for name in list(FILES)[:3]:
        Image.effect_noise((9, 9), 50).save(tmp_path / name)
    with pytest.raises(InputError, match=r"others in archives, such as set.zip"):
        read_images(tmp_path)


def test_a_tar_that_is_cut_or_damaged_anywhere_gives_all_or_an_error(tmp_path):
    shard = as_shards(tmp_path) / "shard-0.tar"
    whole, names = shard.read_bytes(), list(FILES)[:3]
    with tarfile.open(shard) as archive:
        headers = [member.offset for member in archive]
    cut = [whole[:end] for end in range(0, len(whole), 128)]
    damaged = [
        whole[:at] + byte * 512 + whole[at + 512 :] for at in headers for byte in (b"\0", b"x")
    ]
    damaged.append(whole[: headers[1]].ljust(headers[2], b"\0") + whole[headers[2] :])
    outcomes = set()
    for data in cut + damaged:
        shard.write_bytes(data)
        try:
            outcomes.add(tuple(entry.origin for entry in read_images(shard)))
        except InputError as error:
            outcomes.add("shard-0.tar" in str(error))
    assert outcomes == {True, tuple(names)}


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_links_in_a_tar_are_pictures(mode, tmp_path):
    (data,), path = list(FILES.values())[:1], tmp_path / "a.tar"
    with tarfile.open(path, mode) as archive:
        member = tarfile.TarInfo("a/0.png")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
        links = [(tarfile.LNKTYPE, "a/0.png"), (tarfile.SYMTYPE, "1.png"), (tarfile.SYMTYPE, "/x")]
        for number, (kind, target) in enumerate(links, 1):
            member = tarfile.TarInfo(f"b/{number}.png")
            member.type, member.linkname = kind, target
            archive.addfile(member)
    found = {entry.origin: entry.fault or entry.data for entry in read_images(path)}
    assert found == {"a/0.png": data, "b/1.png": data, "b/2.png": data, "b/3.png": CANNOT_OPEN}


def test_a_parquet_file_is_refused_if_it_is_cut_or_unpacks_to_too_much(tmp_path):
    images = pa.array([{"bytes": bytes(40 * 2**20), "path": "a.png"}])
    pq.write_table(pa.table({"image": images}), path := tmp_path / "0.parquet", compression="zstd")
    with pytest.raises(InputError, match="unpacks to over"):
        next(read_images(tmp_path))
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"0\.parquet: cannot be read to its end"):
        next(read_images(tmp_path))


def test_a_value_that_fills_every_row_of_a_parquet_file_is_unpacked_once_at_a_time(tmp_path):
    images = pa.array([{"bytes": bytes(2**20), "path": "a.png"}] * 64)
    pq.write_table(
        pa.table({"image": images}), tmp_path / "0.parquet", dictionary_pagesize_limit=2**22
    )
    del images
    before = pa.total_allocated_bytes()
    assert max(pa.total_allocated_bytes() for _ in read_images(tmp_path)) - before < 2**24


def test_a_cut_archive_is_named(tmp_path):
    path = as_zip(tmp_path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match=r"set\.zip"):
        list(read_images(path))
