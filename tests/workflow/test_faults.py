"""After each fault: a clear message, no finished work lost, and a next run that finishes."""

import json
import os
import shutil
import signal
import subprocess

import psutil
import pytest

from tests.studies import wait_until

TRAIN = ["snakemake", "--cores", "1", "all_gans"]


def heed_ctrl_c():
    """A shell that starts the tests in the background has them ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def start_training(study, log):
    """A run with one job, held still just after its first checkpoint; and that job's process."""
    dcgan = {"seeds": [7], "images_shown": 480, "checkpoint_seconds": 0}
    study.change(gans={"dcgan": dcgan})
    with log.open("w") as file:
        run = study.start(*TRAIN, stdout=file, start_new_session=True, preexec_fn=heed_ctrl_c)
    wait_until(lambda: run.poll() is not None or any(seed(study).glob("*/checkpoint.pt")))
    children = psutil.Process(run.pid).children(recursive=True)
    [job] = [child for child in children if child.cmdline()[2:3] == ["train"]]
    job.suspend()
    return run, job


def seed(study):
    return study / "results/gans/dcgan/seed-7"


def test_a_second_run_is_refused_and_a_killed_runs_job_still_counts(study, tmp_path):
    run, job = start_training(study, tmp_path / "first.log")
    try:
        refusal = study.run(*TRAIN, status=1)
        assert f"another run is working in this folder (process {run.pid}" in refusal
        assert "another run is working" in study.run("imaganation", "clean", "--delete", status=1)

        run.kill()
        run.wait()
        log = tmp_path / "next.log"
        with log.open("w") as file:
            successor = study.start(*TRAIN, stdout=file)
        wait_until(lambda: f"train of gans/dcgan/seed-7 (process {job.pid}" in log.read_text())
    finally:
        job.resume()
    assert successor.wait() == 0
    assert "Nothing to be done" in log.read_text()
    assert any(seed(study).glob("*/provenance.json"))


@pytest.mark.parametrize(
    "stop",
    [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.slow)],
    ids=["kill", "ctrl-c"],
)
def test_a_run_stopped_with_its_jobs_carries_on_from_the_checkpoint(study, tmp_path, stop):
    run, job = start_training(study, tmp_path / "first.log")
    os.killpg(run.pid, stop)
    job.resume()
    run.wait()
    psutil.wait_procs([job], timeout=5)
    assert not any(seed(study).glob("*/provenance.json"))

    assert "Resuming from the checkpoint" in study.run(*TRAIN)
    [record] = seed(study).glob("*/provenance.json")
    assert "weights.pt" in json.loads(record.read_text())["outputs"]


def test_outputs_without_a_record_are_not_taken_as_done(study):
    weights = study.one("gans/dcgan/seed-1/*/weights.pt")
    weights.write_bytes(weights.read_bytes()[:100])
    weights.with_name("provenance.json").unlink()
    rules = study.would_run()
    assert (rules["train"], rules["sample"], rules["report_page"]) == (1, 1, 1)


def test_a_job_queued_by_an_earlier_run_stands_down(study):
    study.run("snakemake", "--cores", "1", "--forcerun", "publish")
    [plan] = study.folder.glob(".imaganation/runs/*/plan.json")
    weights = study.one("gans/dcgan/seed-1/*/weights.pt")
    earlier = {"IMAGANATION_PLAN": str(plan), "IMAGANATION_RUN": "process 1 on elsewhere"}
    target = weights.relative_to(study.folder)
    output = study.run("snakemake", "--mode", "remote", "-c1", "-f", target, env=earlier, status=1)
    assert "a newer run has taken over" in output
    assert weights.exists()


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_is_named_and_loses_nothing(finished, small_disk, tmp_path):
    study = finished.copy(small_disk / "study")
    report = (study / "results/report.html").read_bytes()
    run, job = start_training(study, tmp_path / "first.log")
    filler = small_disk / "filler"
    filler.write_bytes(bytes(shutil.disk_usage(small_disk).free))
    job.resume()
    assert run.wait() != 0
    assert "Error in gans/dcgan/seed-7: the disk is full" in (tmp_path / "first.log").read_text()
    assert "the disk is full" in study.run(*TRAIN, status=1)
    assert (study / "results/report.html").read_bytes() == report

    filler.unlink()
    assert "Resuming from the checkpoint" in study.run(*TRAIN)
    assert not list(small_disk.rglob("*.partial"))
