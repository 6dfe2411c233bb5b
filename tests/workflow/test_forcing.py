"""Snakemake's own habits: forcing, partial runs, deleted files and paths that no rule makes."""

import json
import shutil

import pytest

from imaganation.engine.record import read_record
from tests.provenance.support import hashes_in, rerecord
from tests.slurm_cluster import cluster, missing_programs
from tests.studies import require_programs

AFTER_DESIGN = {"simulate_raters", "collect_votes", "merge", "quality", "compare", "report_page"}
AFTER_DESIGN |= {"members", "label_table"}


def test_a_forced_rule_reruns_with_all_that_follows_it(study):
    rules = study.would_run("-R", "train")
    assert (rules["train"], rules["sample"], rules["features"], rules["publish"]) == (2, 2, 3, 1)
    assert not rules.keys() & {"crawl", "crop", "gather"}
    assert set(study.would_run("-R", "design")) == {"design", *AFTER_DESIGN, "publish"}


@pytest.mark.parametrize("where", ["here", pytest.param("slurm", marks=pytest.mark.slow)])
def test_a_study_verifies_after_a_forced_run(study, where):
    before = read_record(study.one("stats/comparison/*"))
    if where == "here":
        study.run("imaganation", "run", "-R", "design")
    else:
        require_programs(*missing_programs())
        with cluster() as slurm:
            study.run("snakemake", "--profile", "slurm", "-R", "train", env=slurm)
    after = read_record(study.one("stats/comparison/*"))
    assert after["started"] > before["started"] and after["outputs"] == before["outputs"]
    study.run("imaganation", "verify")
    assert study.would_run() == {}


@pytest.mark.slow
def test_forcing_everything_trains_afresh_and_keeps_the_crawls(study):
    crawls, model = hashes_in(study.folder, "results/crawls"), study.one("gans/dcgan/seed-1/*")
    study.change(gans={"dcgan": {"checkpoint_seconds": 0}})
    study.run("imaganation", "run", "--force", (model / "weights.pt").relative_to(study.folder))
    assert (model / "checkpoint.pt").exists()
    output = study.run(
        "imaganation",
        "run",
        "--show-jobs",
        "--forceall",
        (model / "weights.pt").relative_to(study.folder),
    )
    assert "rule train:" in output and "resum" not in output.lower()
    assert hashes_in(study.folder, "results/crawls") == crawls
    # The same bytes came out, so nothing that read them is stale.
    assert study.would_run() == {"publish": 1}
    assert "only publish" in study.run("imaganation", "status")


def test_a_step_that_a_partial_run_remade_otherwise_leaves_its_readers_to_be_run(
    study, monkeypatch
):
    monkeypatch.chdir(study.folder)
    design = study.one("labels/design/*/design.json").relative_to(study.folder)
    design.write_text(json.dumps(json.loads(design.read_text())))
    rerecord(design)
    assert set(study.would_run()) == {*AFTER_DESIGN, "publish"}
    assert f"{design} was remade" in study.run("imaganation", "status")


@pytest.mark.parametrize("lost", ["tables/verdicts.csv", "figures", "labels.csv"])
def test_a_deleted_copy_comes_back(study, lost):
    path = study / "results" / lost
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert study.would_run() == {"publish": 1}
    study.run("imaganation", "run")
    assert path.exists()


def test_a_path_that_no_rule_makes_is_refused_in_words(study):
    key = study.one("gans/dcgan/seed-1/*").name
    for folder in "seed-1/0123456789ab", f"seed-9/{key}":
        output = study.run("snakemake", "-n", f"results/gans/dcgan/{folder}/weights.pt", status=1)
        assert "no rule" in output.lower() and "KeyError" not in output
