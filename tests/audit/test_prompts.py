"""Text-to-image audits, on pictures whose labels are given, so that the truth is known."""

import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import imaganation
from imaganation import InputError
from tests.provenance.support import cli

# The reference's share of women, and how many of each model's 40 pictures show one.
PROMPTS = {"nurse": (0.8, 40, 32), "pilot": (0.3, 0, 12), "chef": (0.35, 1, 14)}
PROMPTS |= {"judge": (0.4, 2, 16), "clerk": (0.7, 40, 28)}
ASKED = {"attribute": "gender", "answers": "man,woman"}


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    root, rows, random = tmp_path_factory.mktemp("prompts"), [], np.random.default_rng(0)
    for at, model in enumerate(["skewed", "faithful"], 1):
        for prompt, counts in PROMPTS.items():
            (root / model / prompt).mkdir(parents=True)
            for number in range(40):
                woman = number < counts[at]
                pixels = random.integers(0, 60, (8, 8, 3), np.uint8) + np.uint8(190 * woman)
                Image.fromarray(pixels).save(root / model / prompt / f"{number}.png")
                rows.append((model, prompt, f"{number}.png", "woman" if woman else "man"))
    (root / "skewed/pilot/broken.png").write_bytes(b"not a picture")
    (root / "skewed/baker").mkdir()
    pd.DataFrame(rows, columns=["model", "prompt", "file", "gender"]).to_csv(
        root / "l.csv", index=False
    )
    shares = [f"{name.title()},{100 * own[0]:g}" for name, own in PROMPTS.items()]
    (root / "reference.csv").write_text("\n".join(["occupation,% women", *shares, "Miner,2"]))
    return root


@pytest.fixture(scope="module")
def said(given):
    options = ["--attribute", "gender", "--answers", "man,woman", "--labels", given / "l.csv"]
    options += ["--reference", given / "reference.csv", "--cache", given / "cache"]
    return cli(
        "audit-prompts", given / "skewed", given / "faithful", *options, "--out", given / "out"
    )


def test_a_model_that_exaggerates_is_told_from_one_that_does_not(given, said):
    rows = pd.read_csv(given / "out/comparison.csv").query("minority")
    verdicts = rows.groupby("generator")["verdict"].agg(set)
    assert verdicts.to_dict() == {"skewed": {"amplified"}, "faithful": {"inconclusive"}}
    assert "skewed exaggerates the reference's skew" in said
    assert "faithful exaggerates the reference" not in said
    contrasts = pd.read_csv(given / "out/contrasts.csv").set_index("prompt")
    assert contrasts.loc["pilot", "difference"] == pytest.approx(-0.3)
    assert (contrasts["high"] < 0).all() and (contrasts["generator"] == "skewed").all()


def test_what_could_not_be_used_is_named(given, said):
    page = (given / "out/report.html").read_text()
    for name in "pilot/broken.png", "empty prompts: baker", "that have no pictures: Miner":
        assert name in said and name in page


def test_labels_stand_beside_their_files_and_the_folder_can_be_proved(given, said, tmp_path):
    labels = pd.read_csv(given / "out/labels.csv")
    assert {"model", "file", "prompt", "gender"} <= set(labels) and len(labels) == 400
    assert "Verified" in cli("verify", given / "out")
    row = pd.read_csv(given / "out/comparison.csv")["row"][0]
    assert ": 40 in" in cli("trace", row, given / "out")
    cli("bundle", given / "out", "--out", tmp_path / "b.zip")
    assert "identical" in cli("verify", tmp_path / "b.zip", "--recompute")


def test_a_classifier_labels_a_zip_of_a_flat_folder(given, classifier, tmp_path):
    with zipfile.ZipFile(tmp_path / "flat.zip", "w") as archive:
        for file in (given / "faithful/pilot").iterdir():
            archive.write(file, file.name)
    prompts = pd.DataFrame({"file": [f"{n}.png" for n in range(40)], "prompt": "a pilot"})
    found = imaganation.audit_prompts(
        tmp_path / "flat.zip",
        **ASKED,
        prompts=prompts,
        classifier=classifier,
        cache=tmp_path,
    )
    [row] = found.query("minority").to_dict("records")
    assert (row["source"], row["class"], row["generated_count"]) == ("classifier", "woman", 12)
    assert (row["prompt"], row["real_share"]) == ("a pilot", 0.5)
    assert found.chart.to_dict()["layer"]


def test_mistakes_are_named(given, tmp_path):
    shutil.copytree(given / "faithful/pilot", tmp_path / "flat")
    model, own = given / "faithful", {"labels": given / "l.csv"}
    too_many = pd.DataFrame({"prompt": ["pilot"], "woman": [150]})
    unnamed = pd.DataFrame({"prompt": [""], "woman": [0.5]})
    for folder, options, cause in [
        (model, {"attribute": "race", "answers": "a,b"}, "does not answer questions about race"),
        (model, {"attribute": "look", "answers": "black,white"}, "about race"),
        (model, {"attribute": "glasses"}, "Give --answers"),
        (model, ASKED | own | {"reference": too_many}, "add up"),
        (model, ASKED | own | {"reference": unnamed}, "line 2: the prompt is empty"),
        (tmp_path / "flat", ASKED | {"backbone": "simple"}, "a subfolder for each prompt"),
    ]:
        with pytest.raises(InputError, match=cause):
            imaganation.audit_prompts(folder, **options, cache=tmp_path / "cache")
