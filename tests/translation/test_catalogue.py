"""A source's files and tables, as their users have them."""

import zipfile

import pytest

from imaganation.config.translation import SourceSettings
from imaganation.errors import InputError
from imaganation.translation.catalogue import open_source, read_catalogue

NAMES = ["000001.jpg", "000002.jpg", "000003.jpg"]
TEXT = (
    "3\r\n5_o_Clock_Shadow Male Young \r\n"
    "000001.jpg -1  1  1\r\n000002.jpg -1 -1  1\r\n000003.jpg  1  1 -1\r\n"
)
CSV = (
    "image_id,5_o_Clock_Shadow,Male,Young\n"
    "000001.jpg,-1,1,1\n000002.jpg,-1,-1,1\n000003.jpg,1,1,-1\n"
)
SPREADSHEET = CSV.replace(",", ";").replace("-", "−").upper()


def catalogue(folder, names=NAMES, **settings):
    for key in {"attributes", "identities"} & settings.keys():
        (folder / key).write_text(settings[key], newline="")
        settings[key] = str(folder / key)
    return read_catalogue(SourceSettings(images="faces", **settings), names)


@pytest.mark.parametrize(
    "table",
    [TEXT, TEXT.replace("\r", "") + "\n", "\ufeff" + TEXT, CSV, SPREADSHEET],
    ids=["text", "unix text", "text with a mark", "Kaggle's CSV", "from a spreadsheet"],
)
@pytest.mark.parametrize("form", ["{}.jpg", "img_align_celeba/img_align_celeba/{}.jpg", "{}.png"])
def test_celebas_attributes(table, form, tmp_path):
    names = [form.format(f"{n:06}") for n in range(1, 5)]
    found = catalogue(tmp_path, names, attributes=table, groups=["Male"])
    assert found.names == names[:3]
    assert found.groups == {"group:Male": dict(zip(names, ["yes", "no", "yes"], strict=False))}


@pytest.mark.parametrize(
    "table",
    [
        "000001.jpg 2880\r\n000002.jpg 2937\r\n\r\n000003.jpg 2880\r\n",
        "file,identity\n000001.jpg,2880\n000002.jpg,2937\n000003.jpg,2880\n",
    ],
)
def test_identities(table, tmp_path):
    assert list(catalogue(tmp_path, identities=table).identities.values()) == [
        "2880",
        "2937",
        "2880",
    ]


def test_a_face_of_unknown_identity_is_not_used(tmp_path):
    assert catalogue(tmp_path, identities="000001.jpg 7\n000003.jpg 8\n").names == NAMES[::2]


@pytest.mark.parametrize("names", [["train/1.jpg", "train/2.jpg", "val/1.jpg"], ["1.jpg", "2.jpg"]])
def test_fairfaces_labels_after_excel(names, tmp_path):
    table = "file,age,gender,race\ntrain/1.jpg,03-Sep,Male,Black\ntrain/2.jpg,20-29,Female,White\n"
    skin = {"column": "race", "darker": ["Black"]}
    found = catalogue(tmp_path, names, attributes=table, groups=["age"], skin=skin)
    assert found.names == names[:2]
    assert [list(values.values()) for values in found.groups.values()] == [
        ["3-9", "20-29"],
        ["darker", "lighter"],
    ]


def test_skin_votes_in_a_file_of_their_own_may_cover_some_faces(tmp_path):
    (tmp_path / "votes.csv").write_text("image,label\n000001.jpg,white\n000003.jpg,non-white\n")
    skin = {"file": str(tmp_path / "votes.csv"), "column": "label", "darker": ["non-white"]}
    found = catalogue(tmp_path, attributes=TEXT, skin=skin)
    assert found.names == NAMES
    assert found.groups == {"skin": {"000001.jpg": "lighter", "000003.jpg": "darker"}}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"attributes": TEXT, "groups": ["Skin"]}, "no column named Skin"),
        (
            {"attributes": TEXT[:-5], "groups": ["Male"]},
            "line 5: this line does not have exactly one value for each",
        ),
        ({"attributes": CSV.replace("00000", "x")}, "names an image. The first is 'x1"),
        ({"attributes": CSV + "000001.jpg,1,-1,1\n", "groups": ["Male"]}, "an earlier line gives"),
        ({"identities": "000001.jpg 7\n000002.jpg\n"}, "line 2: not a file name and a number"),
        ({"identities": "file,identity\n000001.jpg,\n"}, "gives no image an identity"),
    ],
)
def test_a_bad_table_is_named_with_its_fault(settings, message, tmp_path):
    with pytest.raises(InputError, match=f"{tmp_path}.*{message}"):
        catalogue(tmp_path, **settings)


def test_a_zip_is_read_in_place_without_its_litter(tmp_path):
    path = tmp_path / "archive.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name in ["faces/", "faces/1.jpg", "__MACOSX/faces/._1.jpg", "list_attr_celeba.csv"]:
            archive.writestr(name, "" if name.endswith("/") else name)
    with open_source(path) as (names, read):
        assert [read(name) for name in names] == [b"faces/1.jpg"]
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="not a zip file, or not all of one"), open_source(path):
        pass
