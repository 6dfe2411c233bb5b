"""A sheet of samples gives its tiles, and no other picture is split."""

from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw

from imaganation.cli import main
from imaganation.config.faces import FaceSettings
from imaganation.demo.portraits import draw_people
from imaganation.errors import InputError
from imaganation.exclusions import Exclusions
from imaganation.external.normalise import normalise_set
from imaganation.external.survey import survey
from imaganation.faces.tiles import samples_in, split, tiles_of
from imaganation.imageset import Entry, pixel_hash, read_images, read_index, read_private
from tests.faces.scenes import scene, sheet
from tests.imageset.photos import saved

FACES = [person.image for person in draw_people(16, 7, long_hair=0.4)]
GROUP = scene((900, 300), *[(n, 170 + 9 * n, 10 + 220 * n, 20 * n) for n in range(4)])


def tiles(image, tile="auto", format="PNG"):
    entry = Entry("a", saved(image, format), origin="a.png")
    return [one.image() for one in split(entry, boxes)] if (boxes := tiles_of(entry, tile)) else []


def hashes(images, size=None):
    return [pixel_hash(image.resize(size) if size else image) for image in images]


@pytest.mark.parametrize(
    ("count", "columns", "size", "layout"),
    [
        (16, 4, (96, 96), {}),
        (16, 8, (64, 64), {"padding": 2}),
        (13, 8, (64, 64), {"padding": 2}),
        (14, 4, (64, 64), {}),
        (4, 2, (128, 128), {"padding": 5, "margin": 0, "colour": "white"}),
        (8, 8, (64, 64), {"padding": 2}),
        (12, 4, (89, 109), {"padding": 1}),
        (9, 3, (100, 100), {"padding": 20, "margin": 45, "colour": "white"}),
    ],
)
@pytest.mark.parametrize("stated", [False, True])
def test_a_sheet_gives_its_samples_pixel_for_pixel(count, columns, size, layout, stated):
    page = sheet(FACES[:count], columns, size, **layout)
    tile = "{}x{}".format(*size) if stated else "auto"
    assert hashes(tiles(page, tile)) == hashes(FACES[:count], size)
    assert len(tiles(page, tile, "JPEG")) == count


def test_a_plotted_figure_has_uneven_margins_and_steps():
    figure = Image.new("RGB", (640, 480), "white")
    places = [(94 + round(129.4 * (n % 4)), 58 + round(96.4 * (n // 4))) for n in range(16)]
    for face, place in zip(FACES, places, strict=True):
        figure.paste(face.resize((80, 80)), place)
    boxes = tiles_of(Entry.of("a", figure))
    assert np.abs(np.subtract(boxes, [(x, y, x + 80, y + 80) for x, y in places])).max() <= 1


def test_a_collapsed_generators_sheet():
    assert hashes(tiles(sheet(FACES[:1] * 16, 4, 64))) == hashes(FACES[:1] * 16, (64, 64))


def test_a_group_or_a_face_before_a_tiled_wall_is_not_split():
    wall = Image.new("RGB", (512, 512), "tan")
    for at in range(0, 512, 64):
        ImageDraw.Draw(wall).rectangle((at, 0, at + 1, 512), "white")
        ImageDraw.Draw(wall).rectangle((0, at, 512, at + 1), "white")
    wall.paste(FACES[0], (170, 300))
    in_a_row = scene((880, 300), *[(n, 170, 25 + 220 * n, 60) for n in range(4)])
    assert [tiles(image) for image in (GROUP, wall, FACES[0])] == [[], [], []]
    assert tiles(in_a_row) == []


def test_no_real_photograph_is_split(real_data):
    for name in "congress", "fairface":
        files = sorted((real_data / name).rglob("*.jpg"))[::20]
        assert files and not any(tiles_of(Entry("a", file.read_bytes())) for file in files)


def test_a_stated_size_needs_no_face_and_must_fit():
    noise = [Image.effect_noise((32, 32), 40 + n).convert("RGB") for n in range(6)]
    assert hashes(tiles(sheet(noise, 3, 32), "32")) == hashes(noise)
    assert tiles(noise[0], "32") == tiles(sheet(FACES, 4, 64), "none") == []
    with pytest.raises(InputError, match=r"a\.png: its 96×64 pixels are no grid of 50×50.*--tile"):
        tiles(sheet(noise, 3, 32), "50")


def folder_of(folder, **images):
    folder.mkdir(exist_ok=True)
    for name, image in images.items():
        image.save(folder / f"{name}.png")
    return folder


def samples(folder, side=0):
    return Counter(entry.origin.partition(".")[0] for entry in samples_in(folder, side))


def test_files_of_one_size_are_judged_together(tmp_path):
    collage, faceless = sheet(FACES[:4], 2, 80), sheet([GROUP] * 4, 2, 80)
    most = folder_of(tmp_path / "most", a=collage, b=sheet(FACES[4:8], 2, 80), c=faceless)
    assert samples(most) == {"a": 4, "b": 4, "c": 4}
    few = folder_of(tmp_path / "few", a=collage, b=FACES[4], c=FACES[5], d=sheet(FACES[7:], 3, 64))
    assert samples(few) == {"a": 1, "b": 1, "c": 1, "d": 9}


def test_a_strip_of_three_is_split():
    assert hashes(tiles(sheet(FACES[:3], 3, 96))) == hashes(tiles(sheet(FACES[:3], 3, 96), "96"))


def test_an_overview_of_the_samples_beside_it_is_not_counted_twice(tmp_path):
    singles = {f"s{n}": face for n, face in enumerate(FACES[:4])}
    overviews = {"all": sheet(FACES[:4], 2, 96), "grid-0001": sheet([GROUP] * 2, 2, 50)}
    assert samples(folder_of(tmp_path, **singles, **overviews)) == dict.fromkeys(singles, 1)
    assert samples(folder_of(tmp_path / "own", grid=sheet(FACES[:4], 2, 96))) == {"grid": 4}


def test_tiles_of_the_size_that_was_trained_on_need_no_face(tmp_path):
    blots = [Image.new("RGB", (32, 32), (40 * n, 255 - 40 * n, 200 * (n % 2))) for n in range(6)]
    blots = [Image.blend(one, FACES[0].rotate(90).resize((32, 32)), 0.2) for one in blots]
    folder_of(tmp_path, epoch=sheet(blots, 3, 32))
    assert (samples(tmp_path), samples(tmp_path, 32)) == ({"epoch": 1}, {"epoch": 6})


def test_the_faces_command_crops_each_tile(tmp_path):
    (tmp_path / "in").mkdir()
    sheet(FACES, 4, 96, 2).save(tmp_path / "in/sheet.png")
    GROUP.save(tmp_path / "in/group.png")
    out = tmp_path / "faces.parquet"
    done = CliRunner().invoke(
        main, ["faces", str(tmp_path / "in"), "--out", str(out), "--cores", "1"]
    )
    assert "Split 1 sheets" in done.output and "Cropped 16 of 17" in done.output
    assert "sheet.png#16" in set(read_private(out)["origin"])
    whole = [entry.id for entry in read_images(tmp_path / "in")][1]
    assert all(map(Exclusions(frozenset([whole])).has_id, read_index(out)["id"]))


def test_a_generators_crowds_get_no_verdict_until_the_user_says_what_they_are(tmp_path):
    GROUP.save(tmp_path / "0.png")
    with pytest.raises(InputError, match=r"4 faces or more.*--tile"):
        survey(tmp_path, FaceSettings(), "auto")
    assert (
        len(survey(tmp_path, FaceSettings(), "none")) == len(survey(tmp_path, FaceSettings())) == 1
    )


def test_a_sheets_tiles_are_cropped_as_single_files_are_and_its_compression_is_seen(tmp_path):
    for name in "single", "sheets", "jpeg":
        (tmp_path / name).mkdir()
    for n, face in enumerate(FACES[:4] * 2):
        face.resize((96, 96)).save(tmp_path / f"single/{n}.png")
    for n in range(2):
        sheet(FACES[:4], 2, 96, 2).save(tmp_path / f"sheets/{n}.png")
    sheet(FACES[:4], 2, 96, 2).save(tmp_path / "jpeg/0.jpg", quality=80)
    for name in "single", "sheets":
        normalise_set(tmp_path / name, tmp_path / f"{name}.parquet", FaceSettings())
    single, tiled = (read_index(tmp_path / f"{name}.parquet") for name in ("single", "sheets"))
    assert list(tiled["sha256"]) == list(single["sha256"]) and tiled["id"].nunique() == 8
    assert set(survey(tmp_path / "jpeg", FaceSettings())["quality"]) == {80}


@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 3, 1, 2)], ids=["NHWC", "NCHW"])
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed, np.save])
def test_samples_in_a_numpy_file(tmp_path, save, axes):
    samples = np.ascontiguousarray(np.stack(FACES[:2] * 2).transpose(axes))
    save(tmp_path / "samples", samples, *[np.arange(4)] * (save is not np.save))
    for source in tmp_path, next(tmp_path.iterdir()):
        found = list(read_images(source))
        assert hashes(entry.image() for entry in found) == hashes(FACES[:2] * 2)
        assert len({entry.id for entry in found}) == 4


def test_a_numpy_file_that_holds_no_clear_images(tmp_path):
    np.savez(tmp_path / "stats.npz", mu=np.zeros(9))
    assert [entry.origin for entry in read_images(tmp_path)] == ["stats.npz"]
    np.save(tmp_path / "floats.npy", np.zeros((2, 32, 32, 3), "f4"))
    np.save(tmp_path / "cut.npy", np.zeros((2, 32, 32, 3), "u1"))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "cut.npy").read_bytes()[:-9])
    for name, cause in [("stats.npz", "no array"), ("floats.npy", "uint8"), ("cut.npy", "not all")]:
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            list(read_images(tmp_path / name))
