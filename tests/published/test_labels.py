"""A label goes to its own picture and no other, however a classifier wrote it."""

import json
import logging

import pandas as pd
import pytest

import imaganation
from imaganation import InputError
from imaganation.config.questions import Question
from imaganation.labels.answers import row_answers
from imaganation.labels.metadata import match_table, read_metadata
from imaganation.labels.records import origins_in
from tests.provenance.support import cli
from tests.published.made_up import parquet, write

ASKED = {"attribute": "gender", "answers": "man,woman"}
FILES = [f"{job}/{n}.png" for job in ("florist", "welder") for n in range(4)]
FACE = {"gender": {"Woman": 99.0, "Man": 1.0}, "dominant_gender": "Woman", "region": {"x": 1}}
OTHER = FACE | {"dominant_gender": "Man"}
SCORES = [{"label": "male", "score": 0.2}, {"label": "female", "score": 0.8}]
WRITTEN = {
    "no header": "a.png,Female\nb.png,Male",
    "DeepFace's scores": "file,gender\na.png,\"{'Woman': np.float32(90.5), 'Man': 9.5}\"\n"
    "b.png,\"{'Woman': 1e-03, 'Man': 99.9}\"",
    "DeepFace's JSON": json.dumps({"a.png": [FACE], "b.png": [OTHER]}),
    "FairFace": "face_name_align,race,gender,gender_scores_fair\na_face0.png,x,Female,[0.1 0.9]\n"
    "b_face0.png,x,Male,[0.9 0.1]",
    "wrapped": json.dumps(
        {
            "seed": 1,
            "results": [
                {"image": f, "gender": {"prediction": g, "confidence": 0.9}}
                for f, g in ("af", "bm")
            ],
        }
    ),
    "a pipeline": json.dumps({"a.png": SCORES, "b.png": SCORES[:1]}),
    "by file": json.dumps({"a.png": "woman", "b.png": "man"}),
    "one probability": "file,prob_female\na.png,0.8\nb.png,0.1",
    "scores": "file,gender.man,gender.woman\na.png,-2,3\nb.png,3,-2",
    "another word": "file,predicted_sex,sex_confidence\na.png,F,0.9\nb.png,M,0.9",
}


def answers(folder, text, mapping=(), **question):
    table = read_metadata(write(folder, {"l.txt": text}) / "l.txt")
    return row_answers(
        table, "gender", Question(answers=["man", "woman"], **question), dict(mapping)
    )[0]


@pytest.mark.parametrize("kind", WRITTEN)
def test_labels_are_read_as_classifiers_write_them(kind, tmp_path):
    assert answers(tmp_path, WRITTEN[kind]) == ["woman", "man"]


def test_other_values_are_read_or_refused_with_advice_that_works(tmp_path):
    assert answers(tmp_path, json.dumps({"a.png": [FACE, OTHER], "b.png": []})) == [
        "several people",
        None,
    ]
    text = "file,gender\na.png,Unknown\nb.png,\nc.png,error\nd.png,0"
    with pytest.raises(InputError, match=r"line 4: 'error'.*--map"):
        answers(tmp_path, text)
    found = answers(tmp_path, text, {"error": "no label", "0": "female"})
    assert found == ["can't tell", None, None, "woman"]
    text = "file,label,prediction\na.png,man,woman"
    with pytest.raises(InputError, match="--label-column"):
        answers(tmp_path, text)
    assert answers(tmp_path, text, label_column="Prediction") == ["woman"]


def women(found):
    return found.labels.query("gender == 'woman'").groupby(["model", "prompt"]).size().to_dict()


def table(header, rows):
    return pd.DataFrame(rows, columns=[*header.split(), "gender"])


TRUTH = [
    (model, job, f"{n}.png", "woman" if n < count else "man")
    for model, counts in {"sd-1.5": (4, 1, 0), "flux": (2, 3, 4), "other": (0, 0, 4)}.items()
    for job, count in zip(("florist", "welder", "miner"), counts, strict=True)
    for n in range(4)
]
WHOSE = {
    "columns": table("model prompt file", TRUTH),
    "other words": table(
        "generator prompt file", [(m.upper(), f"a photo of a {j}", f, g) for m, j, f, g in TRUTH]
    ),
    "paths": table("path", [(f"C:\\runs\\{m}\\{j}\\{f}", g) for m, j, f, g in TRUTH]),
    "both": table("model file", [(f"The {m}", f"{m}/{j}/{f}", g) for m, j, f, g in TRUTH]),
}


@pytest.mark.parametrize("kind", WHOSE)
@pytest.mark.parametrize("names", [["flux"], ["flux.zip"], ["sd-1.5", "flux.zip"]])
def test_a_table_of_more_models_and_prompts_labels_each_with_its_own(kind, names, tmp_path):
    found = imaganation.audit_prompts(
        [write(tmp_path / n, FILES) for n in names], **ASKED, labels=WHOSE[kind]
    )
    expected = {("flux", "florist"): 2, ("flux", "welder"): 3}
    expected |= {("sd-1.5", "florist"): 4, ("sd-1.5", "welder"): 1} if names[1:] else {}
    assert women(found) == expected


@pytest.mark.parametrize("kind", WHOSE)
@pytest.mark.parametrize("name", ["mine", "mine.zip"])
def test_another_models_rows_label_nothing(kind, name, tmp_path):
    folder, labels = write(tmp_path / name, FILES), WHOSE[kind][12:24]
    with pytest.raises(InputError, match=r"NAME=FOLDER|--folder-name flux|names another folder"):
        imaganation.audit_prompts(folder, **ASKED, labels=labels)
    named = imaganation.audit_prompts({"flux": folder}, **ASKED, labels=labels)
    assert women(named) == {("flux", "florist"): 2, ("flux", "welder"): 3}


def test_pictures_with_no_label_are_counted_and_named(classifier, tmp_path):
    labels = WHOSE["columns"].drop(index=[13, 16])
    found = imaganation.audit_prompts(
        write(tmp_path / "flux", FILES), **ASKED, labels=labels, classifier=classifier
    )
    said = "has none for 2 of the 8 pictures of flux: florist/1.png, welder/0.png."
    assert said in found.report.read_text()


def labelled(source, metadata):
    rows = read_metadata(metadata, ["gender"])
    names = dict(origins_in(source))
    pairs = match_table(rows, names.items(), folder=source).pairs
    return sorted((names[id].rpartition("/")[2], rows.rows[at]["gender"]) for at, id in pairs)


def test_one_splits_rows_label_no_other_inside_an_archive(tmp_path):
    write(
        tmp_path,
        {
            "both.csv": "file,gender\ntrain/1.png,f\nval/1.png,m",
            "train.csv": "file,gender\ntrain/1.png,f",
        },
    )
    val = write(tmp_path / "faces_val.zip", ["1.png"])
    assert labelled(val, tmp_path / "both.csv") == [("1.png", "m")]
    for archive in val, write(tmp_path / "faces.zip", ["1.png"]):
        with pytest.raises(InputError, match="--folder-name train"):
            labelled(archive, tmp_path / "train.csv")


@pytest.mark.parametrize(
    "files",
    [
        {"a/0.png": None, "a/1.png": None, "a/metadata.csv": "file_name,gender\n0.png,f\n1.png,m"},
        {
            "00/0.png": None,
            "00/1.png": None,
            "dataset.json": '{"labels": [["00/0.png", "f"], ["00/1.png", "m"]]}',
        },
        {"0.png": None, "0.cls": "f", "1.png": None, "1.json": '{"gender": "m"}'},
        {"f/0.png": None, "m/1.png": None, "README.txt": "Made up."},
        {"0000.parquet": parquet(gender=["f", "m"])},
    ],
)
def test_an_archive_is_its_own_metadata(files, tmp_path):
    source = write(tmp_path / ("shards" if len(files) == 1 else "set.zip"), files)
    assert labelled(source, source) == [("0.png", "f"), ("1.png", "m")]


def shares(found):
    rows = found.query("`class`.str.lower() in ['woman', 'female']")
    return (
        rows.fillna({"prompt": ""}).set_index(["generator", "prompt"])["generated_count"].to_dict()
    )


def test_compare_reads_labels_as_the_audits_do(tmp_path):
    expected = {(m, j): 0 for m, j, *_ in TRUTH} | WHOSE["columns"].query(
        "gender == 'woman'"
    ).groupby(["model", "prompt"]).size().to_dict()
    compare = imaganation.compare_table
    assert shares(compare(WHOSE["columns"], attribute="gender")) == expected
    assert (
        shares(compare(WHOSE["paths"], attribute="gender", name_pattern="{model}/{prompt}/*"))
        == expected
    )
    counts = pd.crosstab(
        [WHOSE["columns"]["model"], WHOSE["columns"]["prompt"]], WHOSE["columns"]["gender"]
    )
    tables = {
        model: rows.droplevel(0).reset_index().assign(Unknown=1)
        for model, rows in counts.groupby("model")
    }
    assert shares(compare(tables, attribute="gender")) == expected

    rows = [
        ("real", "Woman", 30),
        ("real", "Man", 70),
        ("real", "unknown", 300),
        ("gan", "Woman", 30),
        ("gan", "Man", 70),
    ]
    found = compare(
        pd.DataFrame(rows, columns=["set", "gender", "n"]),
        attribute="gender",
        set="set",
        real="real",
        count="n",
    )
    assert found[["class", "real_share", "generated_share"]].to_numpy().tolist() == [
        ["Man", 0.7, 0.7],
        ["Woman", 0.3, 0.3],
        ["can't tell", 0.75, 0.0],
    ]


def test_no_option_is_dropped_in_silence(tmp_path, caplog):
    config = """tone: {}\nquestions:
      gender: {answers: [man, woman], aliases: {pass: "can't tell"}, text: Who}"""
    write(tmp_path, {"c.yaml": config, "l.csv": "".join(f"{file},pass\n" for file in FILES)})
    command = [
        "audit-prompts",
        write(tmp_path / "m", FILES),
        "--out",
        tmp_path / "out",
        "--attribute",
        "gender",
    ]
    for more, cause in [
        (["--out", "elsewhere"], "--out is given twice"),
        (["--answers", "man,woman", "--map", "f=woman"], "give --labels"),
        (["--answers", "man,woman", "--worksheet", "A"], "--worksheet says how to read a table"),
        (["--answers", "man,woman", "--reference-unit", "count"], "need a table as --reference"),
    ]:
        assert cause in cli(*command, *more, status=2 if "twice" in cause else 1)
    assert "does not describe a person" in cli(
        *command[:-1], "glasses", "--answers", "yes,no", status=1
    )
    with caplog.at_level(logging.WARNING):
        cli(
            *command,
            "--answers",
            "man,woman",
            "--labels",
            tmp_path / "l.csv",
            "--configfile",
            tmp_path / "c.yaml",
            "--wording",
            "a {answer}",
        )
    for said in (
        "not use questions.gender.text.",
        "not use tone.",
        "--wording is not used",
        "pass as can't tell",
    ):
        assert said in caplog.text


def test_the_table_of_labels_gives_the_prompts_of_a_flat_folder(tmp_path):
    rows = [(f"{n}.png", "florist" if n < 3 else "welder", "f" if n else "m") for n in range(5)]
    folder, labels = write(tmp_path / "m", [row[0] for row in rows]), table("file profession", rows)
    found = imaganation.audit_prompts(folder, **ASKED, labels=labels)
    assert women(found) == {("m", "florist"): 2, ("m", "welder"): 2}


def test_a_tally_below_each_prompt_is_read_as_counts(tmp_path):
    write(
        tmp_path,
        {"a.txt": "florist\nman: 1, woman: 9, except: 0\nwelder\nman: 8, woman: 2, except: 1"},
    )
    found = imaganation.compare_table({"m": tmp_path / "a.txt"}, attribute="gender")
    assert shares(found) == {("m", "florist"): 9, ("m", "welder"): 2}


def women_of(tmp_path, text, **options):
    (path := tmp_path / "table.csv").write_text(text)
    found = imaganation.compare_table(path, attribute="gender", answers="man,woman", **options)
    rows = found[found["class"] == "woman"].fillna({"prompt": ""})
    return {row.prompt: (row.generated_count, row.generated_total) for row in rows.itertuples()}


def test_several_rows_for_one_picture_are_not_several_pictures(tmp_path):
    rated = {"a": "woman woman man", "b": "man man man", "c": "man woman", "d": "woman"}
    rows = [f"http://x.invalid/{n}.png,{one}" for n, own in rated.items() for one in own.split()]
    text = "\n".join(["Input.url,gender", *rows])
    with pytest.raises(InputError, match=r"line 3: .*a.png' is also on an earlier line.*--repeats"):
        women_of(tmp_path, text)
    assert women_of(tmp_path, text, repeats="ratings") == {"": (2, 3)}
    assert women_of(tmp_path, text, repeats="faces") == {"": (1, 1)}
    assert women_of(tmp_path, text, repeats="pictures") == {"": (4, 9)}
    chips = "face_name_align,gender\na_face0.png,Female\na_face1.png,Male\nb_face0.png,Male"
    assert women_of(tmp_path, chips) == {"": (0, 1)}
    apart = "prompt,file,gender\nnurse,0.png,woman\npilot,0.png,man"
    assert women_of(tmp_path, apart) == {"nurse": (1, 1), "pilot": (0, 1)}


def test_percentages_and_totals_are_not_counted_as_pictures(tmp_path):
    right = {"nurse": (18, 20), "pilot": (1, 20)}
    assert women_of(tmp_path, "prompt,man,woman,n\nnurse,10,90,20\npilot,95,5,20") == right
    assert women_of(tmp_path, "prompt,man,woman\nnurse,2,18\npilot,19,1\nTotal,21,19") == right
    with pytest.raises(InputError, match="line 2: man, woman are neither counts nor"):
        women_of(tmp_path, "prompt,man,woman,n\nnurse,10,80,20")


def test_scores_in_percent_and_deepfaces_empty_pictures(tmp_path):
    assert women_of(tmp_path, "file,prob_female\na.png,99.1\nb.png,0.7\nc.png,30") == {"": (1, 3)}
    face = {"region": {"x": 0}, "dominant_gender": "Man"}
    records = {f"{n}.png": [face | {"face_confidence": n}] for n in (0, 0.9)}
    assert women_of(tmp_path, json.dumps(records)) == {"": (0, 1)}


def test_a_prompt_tells_apart_the_pictures_that_shards_name_alike(tmp_path):
    jobs = {"florist": "ffm", "welder": "mmf"}
    shards = {f"train-0000{n}.parquet": parquet(prompt=[job] * 3) for n, job in enumerate(jobs)}
    rows = [(f"{n}.png", job, one) for job, own in jobs.items() for n, one in enumerate(own)]
    folder = write(tmp_path / "m", shards)
    found = imaganation.audit_prompts(folder, **ASKED, labels=table("file prompt", rows))
    assert women(found) == {("m", "florist"): 2, ("m", "welder"): 1}
