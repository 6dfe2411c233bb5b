"""What release 1ef9f7b stored opens whole, and what its manual shows still works.

`make_1ef9f7b.py` made the archive, with that release.
`surface.json` lists the names in its manual.
"""

import io
import json
import re
import tarfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import yaml
from PIL import ExifTags, Image

import imaganation
from imaganation.cli import main
from imaganation.config.load import load_config
from imaganation.config.reference import settings
from imaganation.engine.record import save_record
from imaganation.engine.status import to_make
from imaganation.engine.stored import intact_records
from imaganation.engine.upgrade import upgrade
from imaganation.files import atomic, file_sha256
from imaganation.imageset import pixel_hash, read_images
from imaganation.imageset.store import rewrite_set
from imaganation.steps import make_plan
from tests.provenance.support import cli, hashes_in, holding, rerecord
from tests.studies import Study

SURFACE = json.loads(Path(__file__).with_name("surface.json").read_text())
NAME = "A Made-Up Name"
COSTLY = {"crawl", "crop", "gather", "train", "sample"}


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("1ef9f7b.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_a_study_opens_whole_redoes_nothing_costly_and_verifies_after_one_run(stored):
    study = Study(stored / "study")
    kept = hashes_in(study.folder, "results/crawls", "results/gans", "votes", "cache")
    labels = pd.read_csv(study / "results/labels.csv", index_col="image")
    assert not study.would_run().keys() & COSTLY

    # The service's fake is gone and there is no key, so its votes can only come from the cache.
    study.run("imaganation", "run", env={"AZURE_FACE_KEY": ""})

    study.run("imaganation", "verify")
    assert kept.items() <= hashes_in(study.folder, "results", "votes", "cache").items()
    now = pd.read_csv(study / "results/labels.csv", index_col="image")
    paid = labels["face found.azure"].dropna()
    assert len(paid) == 12 and paid.equals(now.loc[paid.index, "face found.azure"])
    assert [name for name in SURFACE["results"] if not (study / "results" / name).exists()] == []
    assert set(SURFACE["comparison"]) <= set(pd.read_csv(study / "results/comparison.csv"))
    assert set(SURFACE["rules"]) <= set(
        re.findall(r"(?m)^\w+", study.run("snakemake", "--list-rules"))
    )
    with chdir(study.folder):
        assert cli("annotate", "--raters").count("valid") == 2
        assert "2 valid raters" in cli("votes", "votes/page.sqlite", "--out", "v.csv")


def with_exif(entry):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = NAME
    if entry.data.startswith(b"\xff\xd8"):
        block = exif.tobytes()
        data = b"\xff\xd8\xff\xe1" + (len(block) + 2).to_bytes(2) + block + entry.data[2:]
        return replace(entry, data=data)
    entry.image().save(file := io.BytesIO(), "PNG", exif=exif)
    return replace(entry, data=file.getvalue())


@pytest.mark.parametrize("killed", [False, True])
def test_a_crawl_loses_its_exif_with_no_crawl_crop_or_training(stored, monkeypatch, killed):
    monkeypatch.chdir(stored / "study")
    crawl = next(Path("results/crawls").glob("*/*/images.parquet"))
    pixels = {entry.id: entry.sha256 for entry in read_images(crawl)}
    with atomic(crawl) as draft:
        rewrite_set(crawl, draft, with_exif)
    rerecord(crawl)
    for folder, record in intact_records().items():
        if str(crawl) in record["inputs"]:
            record["inputs"][str(crawl)] = file_sha256(crawl)
            save_record(folder, record)
    assert holding("results", [NAME]) == [crawl]
    plan = make_plan(load_config())
    if killed:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            move = Path.replace
            patch.setattr(Path, "replace", lambda a, b: 1 / 0 if b == crawl else move(a, b))
            upgrade(plan)

    upgrade(plan)

    assert holding("results", [NAME]) == []
    assert {entry.id: pixel_hash(entry.image()) for entry in read_images(crawl)} == pixels
    assert not {plan.steps[key].rule for key in to_make(plan)} & COSTLY
    checked = cli("verify", status=1)
    assert "to drop the metadata of" in checked and f"version of {crawl}" not in checked
    assert "changed since it was made" not in checked


def test_a_half_way_checkpoint_is_resumed(stored):
    study = Study(stored / "study")
    output = study.run("imaganation", "run", "all_gans", "--configfile", "longer.yaml")
    assert "Resuming from the checkpoint" in output and study.one("gans/dcgan/seed-3/*/weights.pt")


def test_a_bundle_verifies(stored):
    assert "Verified" in cli("verify", stored / "bundle.zip")


@pytest.mark.parametrize("name", ["experiments", "paper"])
def test_no_costly_step_has_a_new_key(stored, name, monkeypatch):
    then = json.loads((stored / "keys.json").read_text())[name]
    monkeypatch.chdir(stored)
    Path("sites.tsv").write_text(then["sites"])
    Path("config.yaml").write_text(yaml.safe_dump(then["configs"][0]))
    now = {
        step.folder for step in make_plan(load_config(overrides=then["configs"][1:])).steps.values()
    }
    # CHANGELOG.md says why these are made again.
    remade = r"results/(labels/(tone|features|backbone)|images/snapshots/progan)/"
    assert [one for one in then["folders"] if one not in now and not re.match(remade, one)] == []


def test_commands_options_config_keys_and_python_names_are_all_still_there():
    for name, options in SURFACE["commands"].items():
        parameters = main.get_command(None, name).params
        assert set(options) <= {o for p in parameters for o in [*p.opts, *p.secondary_opts]}, name
    assert set(SURFACE["keys"]) <= {key for key, _ in settings()}
    assert all(getattr(imaganation, name) for name in SURFACE["python"])
