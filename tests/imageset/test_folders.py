import os

import pytest

from imaganation.errors import InputError
from imaganation.folders import image_files
from imaganation.imageset import Unreadable, read_images
from imaganation.imageset.pixels import MAX_BYTES


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(os.fsencode(name))


def test_litter_is_ignored_and_any_other_name_is_tried(tmp_path):
    wanted = ["B.JPG", "a/z.jpeg", "a b/é.png", "a.jpg", "no-extension", "photo.php"]
    fill(tmp_path, *wanted, ".DS_Store", "__MACOSX/a/._z.jpeg", "._a.jpg", "Thumbs.db")
    fill(tmp_path, "labels.CSV", "~$labels.xlsx", ".git/x.png", "c.parquet", "c.private.html")
    assert [entry.origin for entry in read_images(tmp_path)] == wanted
    assert image_files(tmp_path) == sorted(tmp_path / name for name in wanted)


def test_an_id_follows_the_content_and_copies_are_numbered(tmp_path):
    for name in "abc":
        (tmp_path / name).write_bytes(b"abc")
    id = "ba7816bf8f01cfea"  # SHA-256's own test vector
    assert [entry.id for entry in read_images(tmp_path)] == [id, f"{id}-2", f"{id}-3"]


def test_linked_folders_are_read_once(tmp_path):
    fill(tmp_path, "in/a.jpg", "elsewhere/b.jpg")
    (tmp_path / "in/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    assert [entry.origin for entry in read_images(tmp_path / "in")] == ["a.jpg", "link/b.jpg"]


def test_a_file_that_cannot_be_read_has_a_reason(tmp_path):
    (tmp_path / "dangling.jpg").symlink_to(tmp_path / "gone")
    os.mkfifo(tmp_path / "pipe.jpg")
    with (tmp_path / "video.mov").open("wb") as sparse:
        sparse.truncate(MAX_BYTES + 1)
    reasons = {}
    for entry in read_images(tmp_path):
        with pytest.raises(Unreadable) as caught:
            entry.image()
        reasons[entry.id] = caught.value.reason
    assert list(reasons.values()) == ["cannot be opened", "cannot be opened", "too many bytes"]


def test_a_name_in_an_old_encoding_is_still_text(tmp_path):
    try:
        fill(tmp_path, os.fsdecode(b"caf\xe9.jpg"))
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert [entry.origin for entry in read_images(tmp_path)] == ["caf\ufffd.jpg"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="absent: no such folder"):
        image_files(tmp_path / "absent")
