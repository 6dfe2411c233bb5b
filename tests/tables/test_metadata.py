"""Labels as data sets ship them reach the right images, or the message names the way on."""

import json
import shlex

import pytest
from click.testing import CliRunner

from imaganation.cli import main
from imaganation.config.load import load_config
from imaganation.config.metadata import MetadataSettings
from imaganation.errors import InputError
from imaganation.folders import picture_names
from imaganation.labels.metadata import match_table, read_metadata
from imaganation.labels.records import recorded_answers
from imaganation.study.infer import Choices, question_from
from tests.tables.workbooks import write_workbook

TWO = ["1.jpg", "2.jpg"]
HAIR = ["long", "short"]
USER = "30601258@N03"
ADIENCE = (
    "user_id\toriginal_image\tface_id\tage\tgender\tx\n"
    f"{USER}\t10_a_o.jpg\t1\t(25, 32)\tf\t0\n{USER}\t10_a_o.jpg\t2\t(4, 6)\tm\t1\n"
    f"{USER}\t11_b_o.jpg\t2\tNone\tu\t2\n"
)
CLASSIFIER = (
    "face_name_align,race,race4,gender,age,race_scores_fair\n"
    'detected_faces/a_face0.jpg,White,White,Female,3-9,"[0.1 0.2\n 0.7]"\n'
    "detected_faces/b_face0.jpg,Black,Black,Male,70+,[0.5]\n"
    "detected_faces/c_face0.jpg,Black,Black,Male,70+,[0.5]\n"
    "detected_faces/c_face1.jpg,White,White,Female,70+,[0.5]\n"
)
UTKFACE = ["26_1_2_20170116171045112.jpg.chip.jpg", "7_0_0_20161219140623097.jpg.chip.jpg"]
# The table, or None where the folder holds the labels; the files; the attribute; each one's label.
SHIPPED = {
    "both splits": (
        "file,hair\ntrain/1.jpg,short\nval/1.jpg,long\nval/2.jpg,short\ntrain/3.jpg,long",
        [*TWO, "3.jpg"],
        "hair",
        [*HAIR, None],
    ),
    "two editions": (
        "file,hair\nold/val/3.jpg,long\ndata/val/1.jpg,long\ndata/val/2.jpg,short",
        [*TWO, "3.jpg"],
        "hair",
        [*HAIR, None],
    ),
    "unnamed": (",hair\n1.jpg,long\n2.jpg,short", TWO, "hair", HAIR),
    "another name": (
        "Our faces\nowner\tpic\thair\nu\t1.jpg\tlong\nu\t2.jpg\tshort",
        TWO,
        "hair",
        HAIR,
    ),
    "id": ("id,age,hair\n1,2,long\n2,1,short", TWO, "hair", HAIR),
    "beside a counter": (",image_id,pic,hair\n0,2,1.jpg,long\n1,1,2.jpg,short", TWO, "hair", HAIR),
    "by hash": (
        "md5,url,hair\nab,http://a.example/x.jpg,long\ncd,,short",
        ["ab.jpg", "cd.jpg"],
        "hair",
        HAIR,
    ),
    "downloads": ("id,url,hair\n1,http://a.example/x.jpg,long\n2,,short", TWO, "hair", HAIR),
    "no grade": (
        "file,type\n1.jpg,1\n2.jpg,2\n3.jpg,6\n4.jpg,-1",
        [*TWO, "3.jpg", "4.jpg"],
        "type",
        ["1", "2", "6", "can't tell"],
    ),
    "no header": ("1.jpg long\n2.jpg  short\n", TWO, "hair", HAIR),
    "Hugging Face": (
        '{"file_name": "1.jpg", "hair": "long"}\r\n\n{"hair": "short", "file_name": "2.jpg"}',
        TWO,
        "hair",
        HAIR,
    ),
    "records": (
        json.dumps([{"file": f, "hair": h} for f, h in zip(TWO, HAIR, strict=True)], indent=1),
        TWO,
        "hair",
        HAIR,
    ),
    "StyleGAN": (
        '{"labels": [["00000/img00000000.png", 0], ["00000/img00000001.png", 1]]}',
        ["00000/img00000000.png", "00000/img00000001.png"],
        "hair",
        ["0", "1"],
    ),
    "a folder a class": (None, ["all/train/long/1.jpg", "all/val/short/x/1.jpg"], "hair", HAIR),
    "UTKFace": (None, [*UTKFACE, "39_1_20170116174525125.jpg"], "gender", ["female", "male", None]),
    "CelebA": (
        "2\rYoung Male \r1.jpg  1 -1\r2.jpg -1  1\r",
        TWO,
        "Male",
        ["not Male", "Male"],
    ),
    "CelebA as CSV": (
        "image_id,Young,Male\n1.jpg,1,-1\n2.jpg,-1,1",
        TWO,
        "Male",
        ["not Male", "Male"],
    ),
    "FairFace from Excel": (
        "file,age,service_test\nval/1.jpg,9-Mar,TRUE\nval/2.jpg,Oct-19,TRUE\nval/3.jpg,20-29,FALSE",
        [*TWO, "3.jpg"],
        "age",
        ["3-9", "10-19", "20-29"],
    ),
    "FairFace's classifier": (
        CLASSIFIER,
        ["a_face0.jpg", "b_face0.jpg"],
        "gender",
        ["Female", "Male"],
    ),
    "its originals": (CLASSIFIER, ["a.jpg", "b.jpg", "c.jpg"], "gender", ["Female", "Male", None]),
    "FFHQ-Aging": (
        "image_number,gender,gender_confidence\n0,male,1\n1,female,0",
        ["00000/00000.png", "00000/00001.png"],
        "gender",
        ["male", "female"],
    ),
    "Adience": (
        ADIENCE,
        [f"{USER}/coarse_tilt_aligned_face.{n}_o.jpg" for n in ("1.10_a", "2.10_a", "2.11_b")],
        "gender",
        ["f", "m", "can't tell"],
    ),
    "Adience, aligned": (
        ADIENCE,
        [f"{USER}/landmark_aligned_face.{n}.10_a_o.jpg" for n in (1, 2)],
        "gender",
        ["f", "m"],
    ),
    "blanks": (
        "File;Male\n1.jpg;No\n2.jpg; yes\n;\n3.jpg;N/A",
        [*TWO, "3.jpg"],
        "Male",
        ["No", "yes", None],
    ),
}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data" / "val"


@pytest.fixture
def write(tmp_path, folder):
    def run(text, files):
        for number, name in enumerate(files):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(b"x" * number)
        if isinstance(text, str):
            (tmp_path / "labels").write_bytes(text.encode())
            return tmp_path / "labels"
        return text or folder

    return run


def labels(metadata, folder, question, settings):
    ids = {name: f"id{number}" for number, name in enumerate(picture_names(folder))}
    table = read_metadata(metadata, [question.column], settings)
    matched = match_table(
        table, zip(ids.values(), ids, strict=True), folder=folder, settings=settings
    )
    found = recorded_answers([matched], {"q": question}).set_index("id")["answer"]
    return {name: found.get(id) for name, id in ids.items()}


@pytest.fixture
def audited(write, folder):
    def run(text, files=TWO, attribute="hair", mapping=None, **settings):
        choices, metadata = Choices(MetadataSettings(**settings), mapping or {}), write(text, files)
        question = question_from(metadata, attribute, folder, choices)
        return list(map(labels(metadata, folder, question, choices.settings).get, files))

    return run


@pytest.fixture
def init(tmp_path, folder, monkeypatch):
    monkeypatch.setattr("imaganation.study.init.set_up_dvc", lambda folder: None)

    def run(metadata, *options):
        arguments = ["init", tmp_path / "study", "--images", folder, "--metadata", metadata]
        done = CliRunner().invoke(main, [*map(str, arguments), *options], catch_exceptions=False)
        return done.output if done.exit_code else load_config(tmp_path / "study/config.yaml")

    return run


@pytest.mark.parametrize(("text", "files", "attribute", "right"), SHIPPED.values(), ids=SHIPPED)
def test_an_audit_reads_labels_as_they_are_shipped(audited, text, files, attribute, right):
    assert audited(text, files, attribute) == right


@pytest.mark.parametrize(("text", "files", "attribute", "right"), SHIPPED.values(), ids=SHIPPED)
def test_init_finds_the_same_unasked(init, write, folder, text, files, attribute, right):
    config = init(metadata := write(text, files))
    question = config.questions.get(attribute.lower()) or config.questions["label"]
    found = labels(metadata, folder, question, config.images)
    assert [found[name] for name in files] == [word and word.lower() for word in right]
    assert "service_test" not in config.questions


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "file,hair\ntrain/1.jpg,long",
            "line 2: 'train/1.jpg' names another folder.*--folder-name train",
        ),
        ("id,file,hair\n1,train/1.jpg,long\n2,train/2.jpg,short", "names another folder"),
        ("file,path,hair\n1.jpg,train/1.jpg,long\n2.jpg,train/2.jpg,short", "names another folder"),
        ("id,pic,hair\n1,train/1.jpg,long\n2,train/2.jpg,short", "names another folder"),
        ("id,file,hair\n1,ann.jpg,long\n2,bo.jpg,short", "no value of the column 'file'"),
        ("id,pic,hair\n1,ann.jpg,long\n2,bo.jpg,short", "--file-column"),
        (",age,hair\n1,2,long\n2,1,short", "no other column names an image.*--file-column"),
        ("left,right,hair\n1.jpg,2.jpg,long\n2.jpg,1.jpg,short", "different images.*--file-column"),
        ("file,hair\na/val/1.jpg,long\nb/val/1.jpg,long", "both fit one image.*--folder-name"),
        ("file,hair\n1.jpg,long\n2.jpg,Long", r"holds 1: long \(2\)"),
        ('file,hair\n1.jpg,long\n2.jpg,""""', "ditto mark"),
        ('{"file_name": "1.jpg"}\n{"file_name": ', "line 2: not valid JSON"),
        ('{"labels": null}', "made without any"),
        (None, "no folder for each class.*--name-pattern"),
    ],
)
def test_what_is_unclear_is_refused(audited, text, message):
    with pytest.raises(InputError, match=message):
        audited(text)


@pytest.mark.parametrize(
    ("text", "files", "settings"),
    [
        ("file,hair\nold/1.jpg,long\nold/2.jpg,short", TWO, {"folder_name": "old"}),
        (
            "file,hair\nold/1.jpg,long\nold/2.jpg,short\nval/1.jpg,short",
            TWO,
            {"folder_name": "old"},
        ),
        (",age,hair\n1,2,long\n2,1,short", TWO, {"file_column": "column_1"}),
        (
            "Split,n,hair\nval,1,long\nval,2,short\ntrain,1,short",
            TWO,
            {"file_column": "{Split}/{n}"},
        ),
        (None, ["7_long.a.jpg", "x/8_short.a.jpg"], {"name_pattern": "*_{hair}.a"}),
    ],
)
def test_each_option_that_a_message_names_settles_it(audited, text, files, settings):
    assert audited(text, files, **settings) == HAIR


def test_a_workbook(audited, tmp_path):
    rows = [["image_number", "hair"], [1, "long"], [2, "short"]]
    book = write_workbook(tmp_path / "a.xlsx", train=rows[:2], val=rows)
    assert audited(book, ["01.jpg", "02.jpg"], worksheet="val") == HAIR


def test_a_table_among_one_splits_pictures_labels_no_others(audited, folder, write, init):
    write(None, ["../train/1.jpg", "train/1.jpg", "train/2.jpg"])
    for home in folder.with_name("train"), folder / "train":
        (home / "metadata.csv").write_text("file_name,hair\n1.jpg,long\n2.jpg,short")
    assert audited(folder / "train/metadata.csv", ["train/1.jpg", *TWO]) == ["long", None, None]
    (folder / "train").rename(folder.with_name("gone"))
    assert "names another folder" in init(folder.with_name("train"))


def test_the_counts_are_always_said(audited, caplog):
    audited(
        "file,hair\n1.jpg,long\n2.jpg,short\n8.jpg,long\n9.jpg,long", [*TWO, "3.jpg", "a.jsonl"]
    )
    said = "2 of 3 images matched a row, by 'file'. 2 rows name no image, and 1 images have no row."
    assert said in caplog.text


def test_spellings_are_listed_and_the_suggested_mapping_joins_them(init, write, folder):
    words = ["F", "female", "Woman", "female", "M", "Male"]
    files = [f"{n}.jpg" for n in range(6)]
    metadata = write("file,sex\n" + "\n".join(map("{},{}".format, files, words)), files)
    message = init(metadata)
    assert "female (2), F (1), Woman (1); M (1), Male (1)" in message
    config = init(metadata, *shlex.split(message.partition("Join them with")[2].partition(",")[0]))
    found = labels(metadata, folder, config.questions["sex"], config.images)
    assert list(found.values()) == ["female"] * 4 + ["male"] * 2


def test_a_mapping_groups_numbers_sets_values_aside_or_keeps_them_apart(audited):
    files = [f"{n}.jpg" for n in range(30)]
    text = "file,age\n" + "\n".join(f"{n}.jpg,{n}" for n in range(30))
    with pytest.raises(InputError, match=r"holds 30.*--map"):
        audited(text.replace("age", "tenure"), files, "tenure")
    assert audited(text, files, "age") == [str(n) for n in range(30)]
    mapping = {"0..9": "child", "18..99": "adult", "*": "can't tell"}
    assert (
        audited(text, files, "age", mapping) == ["child"] * 10 + ["can't tell"] * 8 + ["adult"] * 12
    )
    apart = {"L": "L", "long": "long"}
    assert audited("file,hair\n1.jpg,L\n2.jpg,long", mapping=apart) == ["L", "long"]
