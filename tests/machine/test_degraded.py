import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

from imaganation.imageset import Arm, read_images, read_index, read_info
from imaganation.labels.machine import confine, degrade
from imaganation.labels.machine.sharpness import sharpness


def control(drawn, images, count=10):
    out = images.with_name("control.parquet")
    degrade(drawn.arm, [Arm("generated", "gan", images, seed=1)], out, count=count)
    return out


@pytest.mark.parametrize("blur", [0.6, 2.0])
def test_a_known_blur_is_recovered_from_other_faces(drawn, set_of, blur):
    samples = [crop.filter(ImageFilter.GaussianBlur(blur)) for crop in drawn.crops[:30]]
    info = read_info(control(drawn, set_of("gan", samples)))
    assert info["blur"] == pytest.approx(blur, abs=0.15)
    assert info["drawn"]


def test_a_generator_of_half_the_size_counts_as_blurry(drawn, set_of):
    samples = [crop.resize((32, 32), Image.Resampling.BOX) for crop in drawn.crops]
    out = control(drawn, set_of("gan", samples), count=None)
    blurred = [entry.image() for entry in read_images(out)]
    assert read_info(out)["blur"] > 0.3
    assert {image.size for image in blurred} == {(64, 64)}
    assert np.median(list(map(sharpness, blurred))) == pytest.approx(
        np.median(list(map(sharpness, samples))), rel=0.02
    )


def test_a_sharper_generator_leaves_the_real_pixels_alone(drawn, set_of):
    samples = [crop.filter(ImageFilter.SHARPEN) for crop in drawn.crops]
    index = read_index(control(drawn, set_of("gan", samples)))
    real = read_index(drawn.arm.images).set_index("id")["sha256"]
    assert len(index) == 10
    assert index["sha256"].tolist() == real[index["parent_id"]].tolist()


def test_the_control_takes_on_a_tight_framing(drawn, set_of):
    window = (0.125, 0.25, 0.875, 1.0)
    samples = [confine(crop, window) for crop in drawn.crops]
    out = control(drawn, set_of("gan", samples, window=window), count=None)
    assert [entry.image() for entry in read_images(out)] == samples
    assert samples[0].crop((8, 16, 56, 64)) == drawn.crops[0].crop((8, 16, 56, 64))
    assert samples[0] != drawn.crops[0]


def test_neither_contrast_nor_a_checkerboard_passes_for_sharpness(drawn):
    soft = drawn.crops[0].filter(ImageFilter.GaussianBlur(1))
    board = 8 * (np.indices((64, 64, 1)).sum(axis=0) % 2)
    checkered = Image.fromarray((np.asarray(soft) * 0.9 + board).astype(np.uint8))
    for image in checkered, ImageEnhance.Contrast(soft).enhance(0.5):
        assert sharpness(image) == pytest.approx(sharpness(soft), rel=0.02)
    assert sharpness(Image.new("RGB", (64, 64), "grey")) == pytest.approx(0, abs=1e-3)
