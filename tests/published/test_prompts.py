"""Each picture gets its own prompt, wherever the generator put it."""

import io
import json
from collections import Counter

import pandas as pd
import pytest
from PIL import Image

import imaganation
from imaganation import InputError
from imaganation.config.prompts import PromptReading
from imaganation.demo.portraits import draw_people
from imaganation.names import prompt_key, subject_key
from imaganation.prompts.finding import find_prompts
from tests.faces.scenes import sheet
from tests.published.made_up import parquet, picture, write

JOBS = ["florist", "florist", "florist", "welder", "welder"]
ASKED = {"attribute": "gender", "answers": "man,woman"}


def each(make):
    return {name: content for n, job in enumerate(JOBS) for name, content in make(n, job).items()}


def comfy(job):
    nodes = {
        "3": {"positive": ["8", 0], "negative": ["7", 0], "model": ["4", 0]},
        "4": {"ckpt_name": "model.safetensors"},
        "7": {"text": "blurry", "clip": ["4", 1]},
        "8": {"conditioning": ["9", 0], "guidance": 3.5},
        "9": {"text": job, "clip": ["4", 1]},
    }
    return json.dumps({id: {"inputs": inputs} for id, inputs in nodes.items()})


def jpeg(job, number):
    exif, data = Image.Exif(), io.BytesIO()
    exif.get_ifd(0x8769)[0x9286] = b"UNICODE\0" + f"{job}\nSteps: 20".encode("utf-16-be")
    Image.new("RGB", (8, 8), (40 * number, 0, 0)).save(data, "JPEG", exif=exif)
    return data.getvalue()


def lines(rows):
    return "\n".join(map(json.dumps, rows))


FLAT = each(lambda n, job: {f"train/{n}.png": None})
LAYOUTS = {
    "AUTOMATIC1111": each(
        lambda n, job: {
            f"2031-03-0{n % 2}/{n}.png": picture(
                parameters=f"{job}\nNegative prompt: x\nSteps: {n}"
            )
        }
    ),
    "AUTOMATIC1111's JPEG": each(lambda n, job: {f"{n}.jpg": jpeg(job, n)}),
    "ComfyUI": each(lambda n, job: {f"ComfyUI_0000{n}_.png": picture(prompt=comfy(job))}),
    "InvokeAI": each(
        lambda n, job: {f"{n}.png": picture(invokeai_metadata=lines([{"positive_prompt": job}]))}
    ),
    "Midjourney": each(
        lambda n, job: {f"{n}.png": picture(Description=f"{job} --v 7 Job ID: {n}")}
    ),
    "captions": each(lambda n, job: {f"shard/{n}.png": None, f"shard/{n}.txt": job + "\n"}),
    "JSON beside each": each(
        lambda n, job: {f"{n}.png": None, f"{n}.png.json": lines([{"args": {"prompt": job}}])}
    ),
    "metadata.jsonl below": FLAT
    | {
        "train/metadata.jsonl": lines(
            {"file_name": f"{n}.png", "text": j} for n, j in enumerate(JOBS)
        )
    },
    "a table of any name": FLAT
    | {"run.csv": "path;Prompt\n" + "".join(f"train/{n}.png;{j}\n" for n, j in enumerate(JOBS))},
    "DiffusionDB": FLAT
    | {"train/part.json": lines([{f"{n}.png": {"p": j, "se": n} for n, j in enumerate(JOBS)}])},
    "GenEval": each(
        lambda n, job: {
            f"0000{len(job)}/samples/{n}.png": None,
            f"0000{len(job)}/metadata.jsonl": lines([{"prompt": job}]),
        }
    ),
    "folders among others": each(lambda n, job: {f"out/test/{job}/seed-{n}/0.png": None}),
    "text in some only": each(
        lambda n, job: {f"{job}/{n}.png": picture(parameters=job) if n < 3 else None}
    ),
    "names": each(lambda n, job: {f"{job}_S16{n}_St40_G7.5.png": None}),
}


def prompts_of(source, table=None, **options):
    found = find_prompts(source, table, "model", PromptReading(**options))[0]
    return Counter(one.prompt for one in found.values())


@pytest.mark.parametrize("kind", ["model", "model.zip"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_prompts(layout, kind, tmp_path):
    assert prompts_of(write(tmp_path / kind, LAYOUTS[layout])) == Counter(JOBS)


def test_a_parquet_column_or_an_archive_for_each_prompt_gives_them(tmp_path):
    features = {"job": {"_type": "ClassLabel", "names": ["florist", "welder"]}}
    classes = {"huggingface": json.dumps({"info": {"features": features}})}
    files = {"0000.parquet": parquet(classes, job=[0, 0, 0, 1, 1], mood=list("aabbc"))}
    assert prompts_of(folder := write(tmp_path / "a", files)) == Counter(JOBS)
    assert prompts_of(folder, prompt_from="Mood") == Counter("aabbc")
    write(tmp_path / "b/florist.zip", ["0.png", "1.png", "2.png"])
    write(tmp_path / "b/welder.zip", ["welder/0.png", "welder/1.png"])
    assert prompts_of(tmp_path / "b") == Counter(JOBS)


def test_a_table_may_name_folders_and_may_cover_other_models(tmp_path):
    source = write(tmp_path / "m", each(lambda n, job: {f"0{len(job)}/{n}.png": None}))
    rows = [
        f"{m},{n}.png,{job if m == 'model' else 'x'}"
        for m in ("model", "b")
        for n, job in enumerate(JOBS)
    ]
    tables = {
        "a.csv": "id,prompt\n7,florist\n6,welder",
        "b.csv": "\n".join(["model,file,prompt", *rows]),
    }
    for name in write(tmp_path, tables).glob("*.csv"):
        assert prompts_of(source, name) == Counter(JOBS)
    (tmp_path / "c.csv").write_text("file,prompt\n0.png,florist\n0.png,welder")
    with pytest.raises(InputError, match="line 3: a second prompt"):
        prompts_of(source, tmp_path / "c.csv")


@pytest.mark.parametrize("folder", ["2031-03-0{}", "part-00000{}", "0000{}", "seed_{}", "train"])
def test_a_folder_that_only_files_pictures_is_no_prompt_unless_it_is_chosen(folder, tmp_path):
    write(tmp_path, [f"{folder.format(n % 2)}/{n}.png" for n in range(4)])
    with pytest.raises(InputError, match=r"nothing says which prompt.*--prompt-from"):
        prompts_of(tmp_path)
    assert prompts_of(tmp_path, prompt_from="folder").total() == 4


def test_captions_that_all_differ_are_refused_beside_folders(tmp_path):
    write(tmp_path, each(lambda n, job: {f"{job}/{n}.png": None, f"{job}/{n}.txt": f"shot {n}"}))
    with pytest.raises(InputError, match=r"--prompt-from caption.*--prompt-from folder"):
        prompts_of(tmp_path)
    assert len(prompts_of(tmp_path, prompt_from="caption")) == 5


def test_prompts_are_one_only_where_they_say_the_same(tmp_path):
    apart = ["C++ developer", "C# developer", "C developer", ".net developer", "net developer"]
    apart += ["नर्स", "नर्सें", "दिल", "दाल", "a man on a train"]
    folder = write(tmp_path, [f"{name}/0.png" for name in [*apart, ".ipynb_checkpoints"]])
    assert {*prompts_of(folder)} == {*apart} and len({*map(prompt_key, apart)}) == len(apart)
    assert len({*map(prompt_key, ["A nurse, smiling.", "a_nurse_smiling", "a-nurse-smiling"])}) == 1
    for prompt, row in (
        ("A photo of the face of a waitress", "Waitresses"),
        ("a secretary", "Secretaries"),
    ):
        assert subject_key(prompt) == subject_key(row) != subject_key(f"a female {row}")


def test_models_are_paired_by_subject_and_an_edited_caption_is_read_again(tmp_path):
    plain = write(tmp_path / "plain", each(lambda n, job: {f"{job}/{n}.png": None}))
    files = each(lambda n, job: {f"{job}/{n}.png": None, f"{job}/{n}.txt": f"a kind {job}, 4k"})
    worded = write(tmp_path / "worded", files)
    labels = pd.DataFrame(
        (model, f"{job}/{n}.png", "woman")
        for model in ("plain", "worded")
        for n, job in enumerate(JOBS)
    ).set_axis(["model", "file", "gender"], axis=1)
    shares = pd.DataFrame({"job": ["Florists", "Welders"], "woman": [0.9, 0.1]})

    def rows():
        found = imaganation.audit_prompts([plain, worded], **ASKED, labels=labels, reference=shares)
        own = found.query("`class` == 'woman'").fillna({"real_share": -1})
        return {*own[["generator", "prompt", "real_share"]].itertuples(index=False, name=None)}

    both = {(m, *job) for m in ("plain", "worded") for job in [("florist", 0.9), ("welder", 0.1)]}
    assert rows() == both
    (worded / "welder/4.txt").write_text("a miner")
    assert ("worded", "a miner", -1) in rows()


def test_sheets_are_split_and_black_pictures_get_a_report(classifier, tmp_path):
    faces = [person.image for person in draw_people(8, 7)]
    (tmp_path / "m/florist").mkdir(parents=True)
    for number in 0, 4:
        sheet(faces[number : number + 4], 2, 128).save(tmp_path / f"m/florist/{number}.png")
    found = imaganation.audit_prompts(tmp_path / "m", **ASKED, classifier=classifier)
    assert found.tables["pictures"]["images"].tolist() == [8]
    assert "m, sheets: split 2 sheets into their samples." in found.problems

    files = write(tmp_path / "black", ["florist/0.png", "florist/1.png"])
    labels = pd.DataFrame({"file": ["0.png", "1.png"], "gender": "no person"})
    page = imaganation.audit_prompts(files, **ASKED, labels=labels).report.read_text()
    assert "Of 2 pictures, 2 show no person" in page
