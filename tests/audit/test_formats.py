"""The same faces, saved in two ways, must reach the labeller looking the same."""

import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from imaganation.config.faces import FaceSettings
from imaganation.config.labeller import NORMALISE_VERSION
from imaganation.external.compression import Compression, compression_of
from imaganation.external.formats import FolderFormat, Treatment, format_of, treatments
from imaganation.external.normalise import normalise_set, write_crops
from imaganation.external.survey import survey
from imaganation.faces import crop_face, find_face
from imaganation.imageset import read_array, read_index, read_info
from imaganation.labels.machine.sharpness import sharpness

FACES = FaceSettings()


def tight(image):
    return image.crop((42, 42, 118, 124))


def small(image):
    return image.resize((40, 40), Image.Resampling.LANCZOS)


def border(crops):
    """How much there is to see around the face, where a tight photograph has only fill."""
    steps = np.abs(np.diff(crops.astype(float), axis=1))
    return (steps[:, :6].mean() + np.abs(np.diff(crops[:, :, :6].astype(float), axis=2)).mean()) / 2


def sharp(crops):
    return np.median([sharpness(Image.fromarray(crop)) for crop in crops])


def colour_detail(crops):
    """Lossy formats give up the detail of colour first."""
    chroma = np.array([Image.fromarray(crop).convert("YCbCr") for crop in crops], float)[..., 1:]
    return np.square(np.diff(chroma, axis=2)).mean()


@pytest.fixture(scope="module")
def originals(people, save, tmp_path_factory):
    folder = save(tmp_path_factory.mktemp("real"), [person.image for person in people[:10]])
    return folder, survey(folder, FACES)


def crops_of(sets, plans, out):
    for (folder, found), plan in zip(sets, plans, strict=True):
        write_crops(folder, found, plan, out, FACES)
        yield read_array(out, 64)


@pytest.mark.parametrize(
    ("change", "options", "measure"),
    [
        (small, {}, sharp),
        (tight, {}, border),
        (Image.Image.copy, {"suffix": "jpg", "quality": 12}, colour_detail),
        (Image.Image.copy, {"suffix": "webp", "quality": 10}, colour_detail),
    ],
    ids=["size", "framing", "jpeg", "webp"],
)
def test_a_difference_that_plain_crops_show_is_gone(
    people, save, originals, tmp_path, change, options, measure
):
    other = save(tmp_path / "other", [change(person.image) for person in people[:10]], **options)
    sets = [originals, (other, survey(other, FACES))]
    plans = treatments([format_of(found) for _, found in sets], 64)
    plain, treated = (
        abs(np.log(np.divide(*map(measure, crops_of(sets, each, tmp_path / "crops")))))
        for each in ([Treatment()] * 2, plans)
    )
    assert plain > 0.2
    assert treated < plain / 3


def test_a_loose_large_turned_folder_gives_the_crops_of_a_study(people, save, tmp_path):
    turned = Image.Exif()
    turned[0x0112] = 6
    images = [person.image for person in people[:4]]
    loose = [
        ImageOps.expand(image, (40, 20, 70, 90), "grey").resize((540, 540)) for image in images
    ]
    folder = save(tmp_path / "in", [image.rotate(90) for image in loose], "tif", exif=turned)
    normalise_set(folder, tmp_path / "set", FACES)
    expected = np.array([crop_face(image, find_face(image)) for image in images], float)
    assert np.abs(read_array(tmp_path / "set", 64) - expected).mean() < 8


@pytest.mark.parametrize("crop", ["aligned", "paper"])
def test_repeats_and_non_faces_stay_and_other_files_do_not(people, save, tmp_path, crop, caplog):
    images = [people[0].image] * 3 + [Image.new("RGB", (1, 1)), Image.new("L", (300, 7), 200)]
    folder = save(tmp_path / "in", images)
    (folder / "model.ckpt").write_bytes(b"weights")
    normalise_set(folder, tmp_path / "set", FaceSettings(crop=crop))
    index = read_index(tmp_path / "set")
    assert index["id"].is_unique
    assert index["sha256"].value_counts().tolist() == [3, 1, 1]
    assert "model.ckpt" in caplog.text


def test_a_tight_folder_passes_its_framing_to_the_control(people, save, tmp_path):
    """The recorded numbers also catch a change that needs another version."""
    folder = save(tmp_path / "in", [tight(person.image) for person in people[:5]])
    normalise_set(folder, tmp_path / "set", FACES)
    found = read_info(tmp_path / "set")["window"], read_array(tmp_path / "set", 64).mean()
    window = [0.1875, 0.1875, 0.8125, 0.875]
    assert (NORMALISE_VERSION, *found) == (2, window, pytest.approx(131.09, abs=0.1))


@pytest.mark.parametrize(("format", "within"), [("JPEG", 0), ("WEBP", 15)])
@pytest.mark.parametrize("quality", [20, 75])
def test_quality_is_read_from_the_file(people, format, within, quality):
    saved = io.BytesIO()
    people[0].image.save(saved, format, quality=quality, xmp=b"x" * 5001, optimize=True)
    found = compression_of(saved.getvalue(), Image.open(saved))
    assert (found.format, found.quality) == (format, pytest.approx(quality, abs=within))


@pytest.mark.parametrize("format", ["PNG", "WEBP"])
def test_lossless_files_have_no_compression(people, format):
    saved = io.BytesIO()
    people[0].image.save(saved, format, lossless=True)
    assert compression_of(saved.getvalue(), people[0].image) is None


def test_only_sets_that_lost_less_are_compressed():
    rough, fine = Compression("JPEG", 40), Compression("JPEG", 95)
    formats = [
        FolderFormat(detail=64, compression=rough),
        FolderFormat(detail=72, compression=rough),
    ]
    formats += [FolderFormat(detail=64, compression=fine), FolderFormat(detail=800), FolderFormat()]
    assert [plan.compression for plan in treatments(formats, 64)] == [None, None] + [rough] * 3
    assert (
        treatments([FolderFormat(detail=200, compression=fine), FolderFormat(detail=900)], 64)
        == [Treatment()] * 2
    )
