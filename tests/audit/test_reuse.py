"""No picture is labelled twice, and nothing is taken over that could differ."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import imaganation
from imaganation.engine import record as records
from imaganation.labels.machine import features, read_features
from imaganation.prompts import pictures
from tests.provenance.support import cli


def draw(folder, count, seed):
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    for number in range(count):
        pixels = random.integers(0, 256, (4, 4, 3), np.uint8)
        Image.fromarray(pixels).resize((32, 32)).save(folder / f"{seed}-{number}.png")


class Audits:
    def __init__(self, root, model):
        self.root, self.model, self.labelled, self.searched = root, model, 0, 0
        draw(root / "a/nurse", 6, 1)
        draw(root / "a/pilot", 6, 2)

    def run(self, *models, out="out", **options):
        """How many pictures the model saw."""
        self.labelled = self.searched = 0
        self.found = imaganation.audit_prompts(
            [self.root / one for one in models or ["a"]],
            attribute="gender",
            answers="man,woman",
            out=self.root / out,
            **{"backbone": self.model} | options,
        )
        return self.labelled

    def features(self):
        return sorted(self.found.study.glob("results/labels/features/**/features.parquet"))


@pytest.fixture
def audits(tmp_path, tiny_siglip, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    made, describer, find = Audits(tmp_path, tiny_siglip), features._describer, pictures.find_faces

    def counting(*arguments):
        def describe(images):
            made.labelled += len(images)
            return describer(*arguments)(images)

        return describe

    def searching(*arguments):
        made.searched += 1
        return find(*arguments)

    monkeypatch.setattr(features, "_describer", counting)
    monkeypatch.setattr(pictures, "find_faces", searching)
    return made


def test_only_new_pictures_are_labelled(audits, tmp_path):
    assert audits.run() == 12
    draw(tmp_path / "a/nurse", 1, 3)
    assert (audits.run(), audits.searched) == (1, 1)
    draw(tmp_path / "a/a woman", 4, 4)
    shutil.copy(tmp_path / "a/a woman/4-0.png", tmp_path / "a/pilot")
    assert audits.run(controls={"woman": "a woman"}) == 4
    draw(tmp_path / "b/nurse", 5, 5)
    assert audits.run("a", "b") == 5
    assert audits.run("a", "b", wording="a {answer} face") == 0
    shutil.rmtree(tmp_path / "a/a woman")
    assert audits.run("b", "a", out="another") == 0
    assert "Verified" in cli("verify", tmp_path / "another")

    taken = audits.found.labels
    assert audits.run("b", "a", out="afresh", cache=tmp_path / "empty") == 19
    assert audits.found.labels.equals(taken)


def test_features_of_another_arithmetic_or_model_are_not_taken(audits, tiny_siglip, tmp_path):
    audits.model = shutil.copytree(tiny_siglip, tmp_path / "model")
    audits.run()
    (tmp_path / "int8.yaml").write_text("labeller: {features: {precision: int8}}")
    assert audits.run(out="fast", configfile=tmp_path / "int8.yaml") == 12
    [own] = audits.features()
    assert records.read_record(own.parent)["step"]["settings"]["arithmetic"] == "int8"
    draw(tmp_path / "a/nurse", 1, 3)
    assert audits.run(out="fast too", configfile=tmp_path / "int8.yaml") == 1
    scaling = {"image_mean": [0.1] * 3, "image_std": [0.5] * 3}
    (audits.model / "preprocessor_config.json").write_text(json.dumps(scaling))
    assert audits.run() == 13


def test_a_changed_file_is_not_trusted_and_recomputing_trusts_nothing(
    audits, tmp_path, monkeypatch
):
    usual = features._describer
    with monkeypatch.context() as patch:
        patch.setattr(features, "_describer", lambda *a: lambda images: -usual(*a)(images))
        audits.run()
    [poisoned] = audits.features()
    draw(tmp_path / "a/nurse", 1, 3)
    assert audits.run(out="second") == 1
    said = cli("verify", tmp_path / "second", "--recompute", "features", status=1)
    assert "features.parquet: differs when recomputed" in said

    for file in [poisoned, *audits.features()]:
        file.write_bytes(file.read_bytes().replace(b"parquet-cpp", b"parquet-CPP"))
    draw(tmp_path / "a/nurse", 1, 4)
    assert audits.run(out="third") == 14


def test_the_record_names_the_processor_that_filled_the_cache(audits, tmp_path, monkeypatch):
    elsewhere = records.device() | {"cpu": "another make"}
    with monkeypatch.context() as patch:
        patch.setattr(records, "device", lambda: elsewhere)
        audits.run()
    draw(tmp_path / "a/nurse", 1, 3)
    audits.run(out="second")
    [own] = audits.features()
    assert [one["device"] for one in records.read_record(own.parent)["reused"]] == [elsewhere]
    assert "FAILED" not in cli("verify", tmp_path / "second", "--recompute", "features")


def test_forgetting_removes_a_pictures_features_from_every_audit_and_clean_frees_them(
    audits, tmp_path
):
    audits.run()
    draw(tmp_path / "a/nurse", 1, 3)
    audits.run(), audits.run(out="second")
    gone = audits.found.labels.set_index("file")["image"]["nurse/1-0.png"]

    def holders():
        files = (tmp_path / "cache").glob("*/audits/*/results/labels/features/**/features.parquet")
        return sum(gone in read_features(file).image for file in files)

    assert holders() == 3
    cli("clean", tmp_path / "out", "--delete")
    assert holders() == 2
    cli("forget", tmp_path / "a/nurse/1-0.png", tmp_path / "out")
    assert holders() == 0


def test_two_audits_run_at_once(audits, tmp_path):
    audits.run()
    draw(tmp_path / "a/nurse", 3, 3)
    command = [sys.executable, "-m", "imaganation", "audit-prompts", tmp_path / "a"]
    command += ["--attribute", "gender", "--answers", "man,woman", "--backbone", audits.model]
    runs = [subprocess.Popen([*command, "--out", tmp_path / name]) for name in "xy"]
    assert [run.wait() for run in runs] == [0, 0]
    assert (tmp_path / "x/labels.csv").read_text() == (tmp_path / "y/labels.csv").read_text()
