import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageFile

from imaganation.demo.portraits import draw_portrait
from imaganation.imageset import Unreadable, decode, encode_png, pixel_hash, pixels
from tests.imageset import photos
from tests.imageset.photos import difference, saved

CLEAN = draw_portrait(3, hair="long", skin="darker").crop((20, 0, 148, 160))
GREY = CLEAN.convert("L")
FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "TIFF", "BMP"]
FILES = {format: saved(CLEAN, format) for format in FORMATS}


def reason(data):
    with pytest.raises(Unreadable) as caught:
        decode(data)
    return caught.value.reason


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_gives_the_picture(format):
    image = decode(FILES[format])
    lossless = format in ("PNG", "WEBP", "TIFF", "BMP")
    assert image.mode == "RGB"
    assert difference(image, CLEAN) <= (0 if lossless else 2)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_orientation_is_applied_once(format, orientation):
    assert difference(decode(photos.turned(CLEAN, format, orientation)), CLEAN) < 2


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
def test_display_p3_is_converted(format):
    stored = photos.in_display_p3(CLEAN)
    image = decode(saved(stored, format, icc_profile=photos.rgb_profile(photos.P3)))
    assert difference(image, CLEAN) < 1.5 < 2.5 < difference(stored, CLEAN)


@pytest.mark.parametrize(
    "profile",
    [
        ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
        photos.rgb_profile(photos.SRGB),
        photos.press_profile(),
        b"not a profile",
    ],
    ids=["sRGB", "another sRGB", "for another mode", "broken"],
)
def test_a_profile_that_says_nothing_changes_no_pixel(profile):
    assert pixel_hash(decode(saved(CLEAN, "PNG", icc_profile=profile))) == pixel_hash(CLEAN)


def test_a_grey_profile_is_applied():
    stored = Image.fromarray((photos.linear(GREY) * 255).round().astype(np.uint8))
    image = decode(saved(stored, "PNG", icc_profile=photos.linear_grey_profile()))
    assert difference(image, GREY.convert("RGB")) < 1.5


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk_with_and_without_a_profile(format):
    assert difference(decode(saved(CLEAN.convert("CMYK"), format)), CLEAN) < 1
    ink = Image.new("CMYK", (8, 8), (200, 0, 0, 128))
    printed = decode(saved(ink, format, icc_profile=photos.press_profile()))
    assert printed.getpixel((4, 4)) == pytest.approx((119, 119, 119), abs=2)  # L* 50


@pytest.mark.parametrize(
    ("format", "dtype", "factor"),
    [
        ("PNG", "<u2", 257),
        ("TIFF", "<u2", 256),
        ("TIFF", ">u2", 257),
        ("TIFF", "<i4", 257),
        ("TIFF", "<f4", 1 / 255),
        ("TIFF", "<f4", 1),
    ],
)
def test_deep_grey_is_scaled_and_not_clipped(format, dtype, factor):
    deep = Image.fromarray((np.asarray(GREY, float) * factor).astype(dtype))
    assert difference(decode(saved(deep, format)), GREY.convert("RGB")) == 0


def png(width, height, depth, rows):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, 0)
    parts = (header, b"IDAT" + zlib.compress(rows), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


def test_sixteen_bit_colour():
    rows = b"".join(b"\0" + (row * 257).astype(">u2").tobytes() for row in np.asarray(CLEAN, int))
    assert difference(decode(png(*CLEAN.size, 16, rows)), CLEAN) == 0


def test_lab():
    assert difference(decode(saved(CLEAN.convert("LAB"), "TIFF")), CLEAN) < 1.5


@pytest.mark.parametrize(
    ("mode", "clear", "format", "options"),
    [
        ("RGBA", (255, 0, 0, 0), "PNG", {}),
        ("RGBA", (255, 0, 0, 0), "WEBP", {"exact": True}),
        ("RGBA", (255, 0, 0, 0), "TIFF", {}),
        ("LA", (90, 0), "PNG", {}),
        ("RGB", (255, 0, 0), "PNG", {"transparency": (255, 0, 0)}),
        ("I;16", 900, "PNG", {"transparency": 900}),
        ("P", 1, "PNG", {"transparency": 1}),
        ("P", 1, "GIF", {"transparency": 1}),
    ],
)
def test_what_lies_under_transparency_does_not_show(mode, clear, format, options):
    image = Image.new("RGB", (4, 4)).convert(mode)
    if mode == "P":
        image.putpalette([0, 0, 0, 255, 0, 0])
    image.putpixel((0, 0), clear)
    seen = decode(saved(image, format, **options))
    assert (seen.getpixel((0, 0)), seen.getpixel((3, 3))) == ((255, 255, 255), (0, 0, 0))


@pytest.mark.parametrize("format", ["GIF", "WEBP", "TIFF", "MPO"])
def test_the_first_of_several_frames(format):
    data = saved(CLEAN, format, save_all=True, append_images=[Image.new("RGB", CLEAN.size)])
    assert difference(decode(data), CLEAN) < 4


def test_no_metadata_reaches_a_crop():
    exif = Image.Exif()
    exif[0x013B] = "Some Name"
    image = decode(saved(CLEAN, "JPEG", exif=exif, comment="Some Name"))
    assert not image.info
    assert not image.getexif()


def test_broken_exif_does_not_lose_the_photograph(recwarn):
    data = saved(CLEAN, "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0\xff\xffrubbish")
    assert difference(decode(data), CLEAN) < 2
    assert not recwarn


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"", "empty file"),
        (b"\xef\xbb\xbf\n<!DOCTYPE html><html><svg/>404</html>", "web page"),
        (b'<?xml version="1.0"?><svg xmlns="x"/>', "unsupported format"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "unsupported format"),
        (b"Not Found", "not an image"),
        (png(11_000, 11_000, 8, b""), "too many pixels"),
        (png(60_000, 60_000, 8, b""), "too many pixels"),
    ],
)
def test_what_is_no_picture_has_a_reason(data, expected, recwarn):
    assert reason(data) == expected
    assert not recwarn


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
def test_a_truncated_file_is_refused_even_if_pillow_was_told_otherwise(format, share, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    data = FILES[format]
    assert reason(data[: max(16, int(len(data) * share))]) == "truncated or damaged"
    assert ImageFile.LOAD_TRUNCATED_IMAGES


def test_too_many_bytes(monkeypatch):
    monkeypatch.setattr(pixels, "MAX_BYTES", len(FILES["PNG"]) - 1)
    assert reason(FILES["PNG"]) == "too many bytes"


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(FORMATS), st.dictionaries(st.integers(0, 400), st.integers(0, 255)))
def test_damage_gives_a_picture_or_a_reason(format, changes):
    data = bytearray(FILES[format])
    for at, value in changes.items():
        data[at] = value
    try:
        assert decode(bytes(data)).mode == "RGB"
    except Unreadable as error:
        assert error.reason in {"truncated or damaged", "not an image", "too many pixels"}


def test_the_pixel_hash_is_of_pixels_and_shape_alone():
    assert pixel_hash(decode(encode_png(CLEAN))) == pixel_hash(decode(FILES["TIFF"]))
    assert pixel_hash(Image.new("RGB", (2, 3))) != pixel_hash(Image.new("RGB", (3, 2)))
    # Votes are filed under this hash, so it can never change.
    assert pixel_hash(Image.new("RGB", (1, 1), (1, 2, 3))).startswith("a5a995b4deed12ed")
