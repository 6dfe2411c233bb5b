import unicodedata

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image, ImageOps

from benchmarks.tone import moved
from imaganation.cli.tone import command
from imaganation.config.tone import LensSettings, ToneSettings
from imaganation.demo.portraits_studies import draw_lens
from imaganation.errors import InputError
from imaganation.exclusions import Exclusions
from imaganation.imageset import decode
from imaganation.imageset.entry import content_id
from imaganation.report import Finding, Picture
from imaganation.report.lens import lens_section
from imaganation.tone import PAIRS, compare_pairs, measure_lens, measure_pair, read_summary
from imaganation.tone.matching import match_files
from tests.imageset.photos import P3, in_display_p3, rgb_profile, saved, turned
from tests.tone.drawn import mixed, portrait


def folders(root, before, after):
    """Each side maps file names to images or bytes."""
    for side, files in (("before", before), ("after", after)):
        for name, content in files.items():
            path = root / side / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else saved(content, "PNG"))
    return root / "before", root / "after"


def named(root, before, after):
    return folders(root, dict.fromkeys(before, b""), dict.fromkeys(after, b""))


def measured(root, exclusions=Exclusions(), **settings):  # noqa: B008
    lens = LensSettings(before=str(root / "before"), after=str(root / "after"), **settings)
    names, _ = measure_lens(lens, root / "out", exclusions=exclusions)
    pairs = compare_pairs(root / "out" / PAIRS, root / "out", ToneSettings())
    return names.merge(pairs, on="pair").set_index("file")


PHONES = {
    "on its side": lambda image: turned(image, "JPEG", 6),
    "upside down": lambda image: turned(image, "JPEG", 3),
    "HEIC on its side": lambda image: turned(image, "HEIF", 8),
    "HEIC in Display P3": lambda i: saved(in_display_p3(i), "HEIF", icc_profile=rgb_profile(P3)),
    "JPEG in Display P3": lambda i: saved(in_display_p3(i), "JPEG", icc_profile=rgb_profile(P3)),
    "larger": lambda image: saved(ImageOps.scale(image, 6), "JPEG"),
    "smaller": lambda image: saved(ImageOps.scale(image, 0.6), "JPEG"),
    "cropped": lambda image: saved(image.crop((20, 0, 150, 160)), "JPEG"),
    "mirrored": lambda image: saved(ImageOps.mirror(image), "JPEG"),
    "moved": lambda image: saved(moved(image), "JPEG"),
}


@pytest.mark.parametrize("form", PHONES)
def test_a_phones_photograph_gives_the_same_change(form):
    for subject in mixed(2):
        after = decode(PHONES[form](subject.lightened(-4)))
        row = measure_pair(subject.image, after).row
        assert row["delta_lightness"] == pytest.approx(-4, abs=0.5)
        # Ignoring a P3 profile would cost skin a fifth of its redness.
        assert row["after_a"] == pytest.approx(row["before_a"], abs=0.8)


def test_a_face_that_moved_is_found_to_a_fraction_of_a_pixel():
    for subject in mixed(4):
        after = ImageOps.expand(subject.image, (37, 11, 0, 0), "grey")
        _, first, second = measure_pair(subject.image, after).places
        assert np.abs(first.locate(80 + 80j) - second.locate(117 + 91j)) < 0.05


def test_files_pair_up_whatever_their_extension_case_or_accents(tmp_path):
    pairs = [
        ("IMG_1.HEIC", "img_1.jpg"),
        ("b.jpeg", "b.JPG.png"),
        ("day 2/dr.smith.png", "day 2/dr.smith.webp"),
        ("zoë.png", unicodedata.normalize("NFD", "Zoë.png")),
    ]
    before, after = map(list, zip(*pairs, strict=True))
    before += ["IMG_1.MOV", "IMG_1.AAE", ".DS_Store", "alone.png", "twin.png", "twin.jpg"]
    matching = match_files(*named(tmp_path, before, [*after, "day 2/dr.jones.png", "twin.heic"]))
    assert sorted(matching.pairs) == pairs
    assert {row["file"]: row["reason"].split()[0] for row in matching.unmatched} == {
        **dict.fromkeys(["alone.png", "day 2/dr.jones.png"], "no"),
        **dict.fromkeys(["twin.png", "twin.jpg", "twin.heic"], "several"),
    }


def test_the_after_folder_may_lie_inside_the_before_folder(tmp_path):
    before, _ = named(tmp_path, ["a.png", "edited/a.png"], [])
    matching = match_files(before, before / "edited")
    assert (matching.pairs, matching.unmatched) == ([("a.png", "a.png")], [])


def test_folders_without_a_name_in_common(tmp_path):
    with pytest.raises(InputError, match=r"first has 'a\.png' and the second 'a_filtered\.png'"):
        match_files(*named(tmp_path, ["a.png"], ["a_filtered.png"]))


def test_each_pair_that_cannot_be_measured_says_why(tmp_path):
    face, wall = portrait().image, Image.new("RGB", (160, 160), "tan")
    after = {"fine": face, "gone": wall, "grey": face.convert("L"), "cut": saved(face, "PNG")[:99]}
    folders(tmp_path, dict.fromkeys(after, face) | {"wall": wall}, after | {"wall": face})
    pairs = measured(tmp_path)
    assert pairs["status"].to_dict() == {
        "cut": "after: truncated or damaged",
        "fine": "measured",
        "gone": "after: no face",
        "grey": "after: monochrome",
        "wall": "before: no face",
    }
    assert pairs["delta_lightness"].dropna().to_dict() == {"fine": 0}
    lost, finding = findings_of(tmp_path / "out")
    assert lost.text.startswith("3 of 5 faces (60%) could not be measured")
    assert finding.verdict == "inconclusive"


def findings_of(out):
    return [b for b in lens_section(out, out, real_faces=True).blocks if isinstance(b, Finding)]


def same_on_both_sides(root, count):
    files = {f"person{n}.png": subject.image for n, subject in enumerate(mixed(count))}
    return folders(root, files, files)


def test_identical_pairs_give_no_finding_and_no_face_unless_asked(tmp_path):
    same_on_both_sides(tmp_path, 6)
    assert set(measured(tmp_path)["delta_lightness"]) == {0}
    out = tmp_path / "out"
    assert [(f.title, f.verdict) for f in findings_of(out)] == [("No finding", "preserved")]
    for shown in (True, False):
        blocks = lens_section(out, out, real_faces=shown).blocks
        assert any(isinstance(block, Picture) for block in blocks) == shown
    naming = {file.name for file in out.iterdir() if b"person0" in file.read_bytes()}
    assert naming == {"names.private.csv"}


def test_groups_come_from_the_users_table_and_an_excluded_photograph_is_left_out(tmp_path):
    before, _ = same_on_both_sides(tmp_path, 4)
    table = tmp_path / "people.csv"
    table.write_text("File;Type\nperson0.HEIC;I\nPERSON1.png;VI\nperson2;\nperson3.png;V\n")
    excluded = Exclusions(frozenset([content_id((before / "person3.png").read_bytes())]))
    pairs = measured(tmp_path, excluded, metadata=str(table), group="type", darker=["V", "VI"])
    assert list(pairs["skin"].fillna("")) == ["lighter", "darker", ""]
    with pytest.raises(InputError, match=r"in the group 'IV'\. The groups are: i, v, vi"):
        measured(tmp_path, metadata=str(table), group="type", darker=["IV"])


@pytest.mark.filterwarnings("ignore:Conversion from CIE-LAB")
@pytest.mark.parametrize(
    ("drawn", "first"),
    [("lightens-darker", "darker faces lightened more"), ("brightens", "picture brighter")],
)
def test_the_demos_filters_are_found_for_what_they_are(drawn, first, tmp_path):
    draw_lens(LensSettings(drawn=drawn, count=12), tmp_path)
    measured(tmp_path)
    assert read_summary(tmp_path / "out")["findings"][0] == first


def tone(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)))


def test_the_command(tmp_path):
    subjects = {f"={n}": subject for n, subject in enumerate(mixed(6))}
    before = {f"{name}.PNG": subject.image for name, subject in subjects.items()}
    after = {f"{name}.jpg": saved(s.lightened(-4), "JPEG") for name, s in subjects.items()}
    out = tmp_path / "out"
    result = tone(*folders(tmp_path, before | {"<i>.png": b""}, after), "--out", out, "--faces")
    assert result.exit_code == 0, result.output
    assert "Unmatched in before: '<i>.png'" in result.output
    assert "Findings: picture darker\n" in result.output
    pairs = pd.read_csv(out / "pairs.csv")
    assert list(pairs["file"]) == [f"'{name}" for name in before]
    assert list(pairs["delta_lightness"]) == pytest.approx([-4] * 6, abs=0.5)
    page = (out / "report.html").read_text()
    assert "&lt;i&gt;.png" in page and "<i>.png" not in page
    assert {"lens-faces", "lens-change-against-start"} < {f.stem for f in out.glob("figures/*")}


def test_the_command_fails_if_nothing_could_be_measured(tmp_path):
    result = tone(*named(tmp_path, ["a.png"], ["a.png"]), "--out", tmp_path / "out")
    assert "No pair could be measured: before: empty file (1)" in str(result.exception)
    assert "Nothing was measured" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize("options", [["--group", "type"], ["--darker", "V"], ["--split", "nan"]])
def test_options_that_make_no_sense(options, tmp_path):
    assert tone(tmp_path, tmp_path, "--out", tmp_path / "out", *options).exit_code == 2
