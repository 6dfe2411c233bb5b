"""What release 7208263 stored opens whole, and what its manual shows still works."""

import json
import os
import shutil
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest

from imaganation.cli import main
from imaganation.config.load import load_config
from imaganation.config.reference import settings
from imaganation.engine.record import read_record
from imaganation.engine.status import to_make
from imaganation.engine.upgrade import upgrade
from imaganation.imageset import read_images
from imaganation.steps import make_plan
from tests.provenance.support import cli, holding
from tests.release.stored import name_after_its_path, unpack
from tests.studies import Study

AUDIT = ["audit", "real", "samples", "--metadata", "real.csv", "--attribute", "hair"]
AUDIT += ["--backbone", "simple"]
PROMPTS = ["audit-prompts", "model", "--attribute", "hair", "--answers", "short,long"]
PROMPTS += ["--labels", "model.csv", "--reference", "reference.csv", "--out", "prompts"]
NUMBERS = ["real_share", "generated_share", "difference", "low", "high", "p"]


@pytest.fixture
def facts(tmp_path, monkeypatch):
    return unpack(tmp_path, monkeypatch)


def finding(folder):
    return pd.read_csv(Path(folder, "comparison.csv")).query("headline and minority")


def trainings():
    plan = make_plan(load_config())
    return sorted(plan.steps[key].place for key in to_make(plan) if "train" in plan.steps[key].rule)


@pytest.mark.parametrize("name", ["audit", "own"])
def test_a_renamed_audit_keeps_its_votes_and_its_finding(facts, name):
    then = finding(name)
    Path(name).rename("renamed")
    assert then["row"].item() in cli("trace", then["row"].item(), "renamed")
    assert ",valid," in cli("annotate", "renamed", "--raters")

    cli(*AUDIT, "--out", "renamed")

    now = finding("renamed")
    assert (now["rests_on"].item(), now["verdict"].item()) == ("people", then["verdict"].item())
    assert now[NUMBERS].to_numpy() == pytest.approx(then[NUMBERS].to_numpy())
    assert "Verified" in cli("verify", "renamed")
    for table in "comparison.csv", "labels.csv":
        assert set(facts["columns"][f"audit/{table}"]) <= set(pd.read_csv(f"renamed/{table}"))
    designs = Path("data").rglob("*.design.parquet")
    assert {entry.data for design in designs for entry in read_images(design)} == {b""}
    assert name == "audit" or not list(Path("own-cache").rglob("page.sqlite"))


def test_votes_outlive_both_the_cache_and_the_audits_folder(facts):
    name_after_its_path(Path("audit").resolve())
    shutil.rmtree("cache")
    shutil.rmtree("audit")
    cli(*AUDIT, "--out", "audit")
    assert finding("audit")["rests_on"].item() == "people"


def test_a_copy_whose_study_that_release_overwrote_is_refused(facts):
    shutil.copytree("audit", "copy")
    ledger = next(Path("copy/.imaganation/outputs").glob("*.json"))
    listed = json.loads(ledger.read_text())
    listed["files"]["report.html"] = ["0" * 64]
    ledger.write_text(json.dumps(listed))
    for command in ["findings", "copy"], ["bundle", "copy"], ["diff", "copy", "audit"]:
        assert "Give the audit's command again" in cli(*command, status=1)
    assert "rests on people" in cli("findings", "audit")


def test_a_prompt_audit_opens_and_runs_again(facts):
    then = finding("prompts").set_index("prompt")
    assert "pilot" in cli("findings", "prompts")
    shutil.copytree("prompts", "before")
    cli(*PROMPTS)
    now = finding("prompts").set_index("prompt").loc[then.index]
    assert now[NUMBERS].to_numpy() == pytest.approx(then[NUMBERS].to_numpy())
    assert "Verified" in cli("verify", "prompts") and "pilot" in cli("diff", "before", "prompts")
    for name in (name for name in facts["columns"] if name.startswith("prompts/")):
        assert set(facts["columns"][name]) <= set(pd.read_csv(name)), name


@pytest.mark.parametrize("name", ["audit.zip", "prompts.zip"])
def test_a_bundle_verifies(facts, name):
    assert "Verified" in cli("verify", name)


def test_a_study_loses_its_tokens_and_keeps_its_trainings(facts, tmp_path):
    study, tokens = Study(tmp_path / "study"), ["made-up-token", "made-up-password"]
    began = {
        read_record(model.parent)["started"] for model in study.folder.glob("results/gans/*/*/*/p*")
    }
    assert len(holding(study / "results", tokens)) == 4

    study.run("imaganation", "run")

    models = study.folder.glob("results/gans/*/*/*/provenance.json")
    assert {read_record(model.parent)["started"] for model in models} == began
    with chdir(study.folder):
        cli("bundle", "--out", "bundle")
        assert holding("results", tokens) == holding("bundle", tokens) == []
        assert "No setting changed since" in Path("results/report.html").read_text()
        assert "identical" in cli("verify", "--recompute", "gans/plain")


def test_a_training_whose_script_was_edited_since_is_not_kept(facts):
    os.chdir("study")
    Path("common.sh").write_text("true # edited\n")
    upgrade(make_plan(load_config()))
    assert trainings() == ["gans/mine/seed-1"]


def test_commands_options_and_config_keys_are_all_still_there(facts):
    for name, options in facts["commands"].items():
        parameters = main.get_command(None, name).params
        assert set(options) <= {o for p in parameters for o in p.opts}, name
    assert set(facts["keys"]) <= {key for key, _ in settings()}
