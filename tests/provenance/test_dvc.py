import json
import os
import random
from contextlib import chdir

import pandas as pd
import pytest
import yaml

from imaganation.engine.layout import STAGE_FOLDERS, WORKFLOW
from tests.provenance.s3 import BUCKET, s3_server
from tests.provenance.support import (
    cast_votes,
    cli,
    copy_of,
    files_in,
    flip_a_byte,
    holding,
    private_rows,
)
from tests.provenance.versions import clone, commit, data_of, isolated

pytestmark = pytest.mark.xdist_group("dvc")


@pytest.fixture(scope="module")
def origin(finished, tmp_path_factory):
    """The finished study, committed and pushed to a directory."""
    home = tmp_path_factory.mktemp("dvc")
    with isolated(home):
        study = copy_of(finished, home / "origin")
        study.run("dvc", "remote", "add", "--default", "shelf", home / "remote")
        assert "Nothing to be done" in study.run("dvc", "repro")
        commit(study, "Run the study")
        study.run("dvc", "push")
        yield study


def test_every_result_is_versioned_and_the_dag_is_left_to_snakemake(finished):
    # One stage, since DVC runs stages that do not depend on each other in any order.
    [run] = yaml.safe_load((WORKFLOW / "dvc.yaml").read_text())["stages"].values()
    assert "deps" not in run
    made = {path.name for path in (finished / "results").iterdir()} | set(STAGE_FOLDERS)
    made.remove("labels.private.csv")
    outputs = {
        out["path"] for out in yaml.safe_load((finished / "results.dvc").read_text())["outs"]
    }
    outputs |= {name for out in run["outs"] + run["metrics"] for name in out}
    assert {"votes", "cache", *(f"results/{name}" for name in made)} == outputs


def test_neither_git_nor_the_remote_holds_a_persons_address(origin):
    assert origin.run("git", "status", "--porcelain") == ""
    tracked = origin.run("git", "ls-files").split()
    assert "dvc.lock" in tracked
    assert not [
        name for name in tracked if name.startswith(("results/", "private", "votes", "logs"))
    ]
    addresses = set(private_rows(origin.folder)[["origin", "profile"]].to_numpy().flat) - {""}
    assert holding(origin / "results", addresses)
    assert holding(origin / "../remote", addresses) == []


def test_a_clone_is_up_to_date_changes_cheaply_and_goes_back(origin, tmp_path):
    study, first = clone(origin, tmp_path / "clone"), data_of(origin)
    study.run("dvc", "pull")
    assert data_of(study) == first
    rng = random.Random(0)
    for path in files_in(study / "results"):
        os.utime(path, (when := rng.uniform(1e9, 1.7e9), when))
    assert not study.would_run()

    study.change(stats={"alpha": 0.01})
    assert set(study.would_run()) == {
        "compare",
        "compare_tones",
        "label_table",
        "report_page",
        "publish",
    }
    cast_votes(study.folder, ["ada", "ben", "cy"])
    output = study.run("dvc", "repro")
    assert "made stats/comparison" in output and "rule compare:" not in output
    assert "made gans/" not in output and "made crawls/" not in output
    assert pd.read_csv(study / "results/labels.csv")["hair.people"].count() == 4
    params = json.loads(study.run("dvc", "params", "diff", "--json"))["config.yaml"]
    assert {name: (p["old"], p["new"]) for name, p in params.items()} == {
        "stats.alpha": (0.05, 0.01)
    }
    metrics = json.loads(study.run("dvc", "metrics", "diff", "--json"))["results/metrics.json"]
    low = metrics["dcgan/hair/long/simulated raters/low"]
    assert low["new"] < low["old"]
    commit(study, "Be stricter, and add votes")

    second = data_of(study)
    for revision, data in ("HEAD~1", first), ("main", second):
        study.run("git", "checkout", revision)
        study.run("dvc", "checkout")
        assert data_of(study) == data
        with chdir(study.folder):
            cli("verify")
        if data is first:
            assert not study.would_run()


def test_merge_joins_two_branches_votes_and_results_and_diff_names_the_changes(origin, tmp_path):
    study = origin.copy(tmp_path / "study")
    study.run("git", "switch", "--create", "theirs")
    study.change(stats={"alpha": 0.01})
    cast_votes(study.folder, ["ada", "ben", "cy"])
    study.run("dvc", "repro")
    commit(study, "Be stricter, and add votes")
    theirs = set(files_in(study / "results/stats"))

    study.run("git", "switch", "main")
    study.run("dvc", "checkout", "--force")
    assert not theirs <= set(files_in(study / "results/stats"))
    cast_votes(study.folder, ["dee"])
    study.run("dvc", "commit", "--force", "results.dvc")
    commit(study, "Add other votes")
    assert "CONFLICT" in study.run("git", "merge", "theirs", status=1)

    with chdir(study.folder):
        assert "Took votes/ada.csv" in cli("merge")
        moved = cli("diff", "main", "theirs")
    assert {path.name for path in (study / "votes").glob("*.csv")} == {"ada.csv", "dee.csv"}
    assert theirs <= set(files_in(study / "results/stats"))
    for line in "dcgan, hair, long", "stats.alpha: 0.05 → 0.01", "hair, people: 12 added, 0 gone":
        assert line in moved


def test_an_s3_remote_carries_the_study(origin, tmp_path):
    study = clone(origin, tmp_path / "clone")
    with s3_server() as (address, client):
        remote = f"['remote \"s3\"']\nurl = s3://{BUCKET}/dvc\nendpointurl = {address}\n"
        for one in origin, study:
            (one / ".dvc/config.local").write_text(remote)
        origin.run("dvc", "push", "--remote", "s3")
        stored = client.list_objects_v2(Bucket=BUCKET)["KeyCount"]
        assert stored == len(files_in(origin / "../remote/files"))
        study.run("dvc", "pull", "--remote", "s3")
    assert data_of(study) == data_of(origin)
    with chdir(study.folder):
        cli("verify")


@pytest.mark.slow
def test_damage_is_never_locked_and_checkout_mends_it(origin, tmp_path):
    study = origin.copy(tmp_path / "study")
    locked = {name: (study / name).read_text() for name in ("dvc.lock", "results.dvc")}
    flip_a_byte(weights := study.one("gans/dcgan/seed-1/*/weights.pt"))
    assert "weights.pt: changed since" in study.run("dvc", "repro", status=255)
    assert {name: (study / name).read_text() for name in locked} == locked
    study.run("dvc", "checkout", "--force")
    assert weights.read_bytes() == origin.one("gans/dcgan/seed-1/*/weights.pt").read_bytes()
    assert len(list(study.folder.glob("results/crawls/*/*/images.private.parquet"))) == 2
    study.run("imaganation", "verify")
