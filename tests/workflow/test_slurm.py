"""`snakemake --profile slurm`, against a real SLURM."""

import json
import os
import re
import signal
import subprocess
import time

import psutil
import pytest
import yaml

from imaganation.config.load import overlay
from imaganation.engine.plan import Step
from tests.conftest import ROOT
from tests.slurm_cluster import GPU, cluster, missing_programs
from tests.studies import Study, require_programs, wait_until

PROFILE = ["snakemake", "--profile", "slurm"]


@pytest.fixture
def slurm():
    require_programs(*missing_programs())
    with cluster() as variables:
        yield variables


@pytest.fixture
def slurm_with_accounting():
    require_programs(*missing_programs(accounting=True))
    with cluster(accounting=True) as variables:
        yield variables


def ask(slurm, *command):
    return subprocess.check_output(command, env=os.environ | slurm, text=True).strip()


def preempt_every_job(slurm):
    ask(slurm, "sbatch", "--partition=urgent", "--exclusive", "--output=/dev/null", "--wrap=true")


def records(study):
    return [json.loads(path.read_text()) for path in (study / "results").rglob("provenance.json")]


def test_a_study_runs_through_the_profile_and_gives_the_local_results(slurm, finished, tmp_path):
    study = Study(tmp_path / "study").init()
    profile = yaml.safe_load((study / "slurm/config.yaml").read_text())
    profile["set-resources"] = {"train": {"slurm_partition": "gpu", "gpu_model": GPU}}
    profile["resources"]["runtime"] = 240
    (study / "slurm/config.yaml").write_text(yaml.safe_dump(profile))

    study.run(*PROFILE, env=slurm)

    assert not list(study.folder.glob(".imaganation/runs/*/kept"))
    for name in "comparison.csv", "labels.csv":
        assert (study / "results" / name).read_text() == (finished / "results" / name).read_text()
    jobs = {}
    for record in records(study):
        jobs.setdefault(record["slurm_job_id"], []).append(record["step"]["rule"])
    assert set(jobs.pop(None)) == {"crawl"}
    training = [id for id, rules in jobs.items() if rules == ["train"]]
    assert len(training) == 2
    for group in {"crop", "gather"}, {"sample", "features", "degrade"}, {"probe", "report_page"}:
        assert any(group <= set(rules) for rules in jobs.values()), "short jobs go in groups"
    # The real set's features and tones need no training, and so do not wait for it in a group.
    assert len(jobs) == len(training) + 3 + 2
    shown = [ask(slurm, "scontrol", "show", "job", id) for id in training]
    sent, ended = (re.findall(rf"{name}Time=(\S+)", " ".join(shown)) for name in ("Submit", "End"))
    assert max(sent) < min(ended), "the seeds train side by side"
    for job in shown:
        for asked in "Partition=gpu", f"gpu:{GPU}:1", "TimeLimit=04:00:00", "MinMemoryNode=16000M":
            assert asked in job
    for id in jobs.keys() - training:
        assert "gres:gpu" not in ask(slurm, "scontrol", "show", "job", id)


@pytest.mark.slow
def test_training_survives_kill_scancel_preemption_and_a_time_limit(slurm, study, tmp_path):
    dcgan = {"seeds": [1], "images_shown": 40_000, "checkpoint_seconds": 1}
    study.change(gans={"dcgan": dcgan})
    unbroken = study.copy(tmp_path / "unbroken")
    unbroken.run("snakemake", "-c1", "all_gans")
    before = set((study / "results/gans").rglob("checkpoint*"))

    def checkpoint_time():
        found = set((study / "results/gans").rglob("checkpoint*")) - before
        return max((path.stat().st_mtime for path in found), default=0)

    def trainer():
        """The job's id and process, once it has saved progress of its own."""
        since = time.time()
        wait_until(lambda: checkpoint_time() > since)
        id = ask(slurm, "squeue", "--noheader", "--states=RUNNING", "--format=%i")
        pids = [line.split()[0] for line in ask(slurm, "scontrol", "listpids", id).splitlines()[1:]]
        processes = [psutil.Process(int(pid)) for pid in pids if int(pid) > 0]
        return id, next(p for p in processes if p.cmdline()[2:3] == ["train"])

    def ended(id):
        wait_until(lambda: not ask(slurm, "squeue", "--noheader", "--jobs", id))
        return ask(slurm, "squeue", "--noheader", "--states=all", "--format=%T", "--jobs", id)

    with (tmp_path / "log").open("w") as log:
        run = study.start(
            "timeout", "-k", 20, 1500, *PROFILE, "all_gans", "--retries", 2, env=slurm, stdout=log
        )
    try:
        id, process = trainer()
        process.kill()
        assert ended(id) == "FAILED"

        id, _ = trainer()
        ask(slurm, "scancel", id)
        assert ended(id) == "CANCELLED"

        id, _ = trainer()
        preempt_every_job(slurm)
        assert ended(id) == "PREEMPTED"

        id, process = trainer()
        # Held still, so that it cannot finish within the shortest limit that SLURM has.
        process.send_signal(signal.SIGSTOP)
        ask(slurm, "scontrol", "update", f"JobId={id}", "TimeLimit=1")
        assert ended(id) == "TIMEOUT"
        assert run.wait() == 0, (tmp_path / "log").read_text()
    finally:
        run.terminate()
        run.wait()

    [last] = [record for record in records(study) if record["slurm_job_id"]]
    [whole] = [record for record in records(unbroken) if record["step"] == last["step"]]
    assert last["outputs"] == whole["outputs"]
    [log] = (study / "logs/gans").rglob(f"{Step(**last['step']).key}.log")
    assert "Resuming from the checkpoint" in log.read_text()


def set_profile(study, **sections):
    file = study / "slurm/config.yaml"
    file.write_text(yaml.safe_dump(overlay(yaml.safe_load(file.read_text()), sections)))


def test_under_sacct_an_ended_job_is_sent_again_and_a_requeued_one_is_not(
    slurm_with_accounting, study, tmp_path
):
    slurm, go = slurm_with_accounting, tmp_path / "go"
    command = 'until test -e "$GO"; do sleep 0.2; done; cp {images}/*.png {out} # {seed}'
    waits = {"command": command, "env": {"GO": str(go)}}
    # The first needs no GPU, and so stays in the partition whose preempted jobs are cancelled.
    plain = waits | {"seeds": [1, 2], "resources": {"gpu": 0}}
    study.change(gans={"plain": plain, "large": waits | {"seeds": [1], "resources": {"gpu": 2}}})
    train = {"slurm_partition": "requeue", "gres": f"gpu:{GPU}:1"}
    set_profile(study, **{"slurm-status-command": "sacct", "set-resources": {"train": train}})

    def jobs(partition, states="all"):
        options = [f"--partition={partition}", f"--states={states}", "--format=%i"]
        return ask(slurm, "squeue", "--noheader", *options).split()

    def recorded(id):
        """As the executor asks. Its span of time leaves out a requeued job's next start."""
        span = ["--starttime=now-2days", "--endtime=now"]
        rows = ask(slurm, "sacct", "-X", "--parsable2", "--format=JobIdRaw,State", *span)
        return dict(row.split("|") for row in rows.splitlines()).get(id, "")

    with (tmp_path / "log").open("w") as log:
        run = study.start(*PROFILE, "all_gans", env=slurm, stdout=log)
    try:
        wait_until(lambda: run.poll() is not None or len(jobs("main,requeue", "RUNNING")) == 3)
        assert run.poll() is None, (tmp_path / "log").read_text()
        # The run is held still, so that its next look at the jobs finds all three faults.
        run.send_signal(signal.SIGSTOP)
        (cancelled, preempted), [requeued] = jobs("main"), jobs("requeue")
        ask(slurm, "scancel", cancelled)
        wait_until(lambda: recorded(cancelled).startswith("CANCELLED by"))
        preempt_every_job(slurm)
        wait_until(lambda: recorded(preempted) == recorded(requeued) == "PREEMPTED")
        wait_until(lambda: not jobs("main,requeue", "COMPLETING"))
        go.touch()
        run.send_signal(signal.SIGCONT)

        wait_until(lambda: len(jobs("main")) == 4)
        assert recorded(requeued) == "PREEMPTED"
        # SLURM would keep a requeued job waiting for two minutes.
        ask(slurm, "scontrol", "update", f"JobId={requeued}", "StartTime=now")
        assert run.wait(600) == 0, (tmp_path / "log").read_text()
    finally:
        run.kill()
        run.wait()

    assert jobs("requeue") == [requeued] and len(jobs("main")) == 4
    made_by = {record["slurm_job_id"] for record in records(study)} - {None}
    assert made_by == {requeued, *jobs("main")} - {cancelled, preempted}
    assert f"gpu:{GPU}:2" in ask(slurm, "scontrol", "show", "job", requeued)


def test_doctor_sends_a_tiny_job_and_gives_each_fault_its_cure(slurm, study):
    set_profile(study, **{"set-resources": {"train": {"gres": f"gpu:{GPU}:1"}}})
    assert "ok     tiny job" in study.run("imaganation", "doctor", env=slurm)

    mine = {"command": "true {images} {seed} {out}", "resources": {"gpu": 4}}
    study.change(gans={"mine": mine})
    set_profile(study, **{"set-resources": {"train": {"slurm_extra": "'--gpus=1'"}}})
    said = study.run("imaganation", "doctor", env=slurm, status=1)
    assert "FAILED training: The executor refuses" in said
    assert re.search(f"FAILED gans.mine: SLURM refuses .*--gres=gpu:{GPU}:4", said)

    ask(slurm, "scontrol", "update", "PartitionName=main", "MaxTime=120")
    train = {"slurm_partition": "a100", "slurm_extra": ""}
    set_profile(study, **{"set-resources": {"train": train}})
    said = study.run("imaganation", "doctor", env=slurm, status=1)
    assert "Set `runtime: 120` under `resources`" in said and "no partition 'a100'" in said


def test_a_typo_in_the_metadata_is_named_before_anything_is_sent(slurm, study):
    (study / "sites.tsv").write_text("name\turl\nschool\thttps://school.invalid/people\n")
    (study / "people.csv").write_text("file,hair\na.jpg,long\nb.jpg,lnog\n")
    study.change(images={"metadata": "people.csv"})
    assert "people.csv, line 3: 'lnog'" in study.run(*PROFILE, env=slurm, status=1)
    assert not ask(slurm, "squeue", "--noheader", "--states=all")


@pytest.mark.slow
def test_a_failed_group_keeps_what_it_finished_and_a_killed_controller_is_replaced(
    slurm, study, tmp_path
):
    study.change(people={"design": {"seed": 4}})
    (study / "votes/bad.csv").write_text("image,rater,answer\nnothing.png,ada,long\n")
    said = study.run(*PROFILE, env=slurm, status=1)
    assert "votes/bad.csv, line 2: unknown image" in said[-1500:]
    assert len(ask(slurm, "squeue", "--noheader", "--states=all").splitlines()) == 1
    assert not {"design", "simulate_raters"} & study.would_run().keys()

    (study / "votes/bad.csv").unlink()
    before = len(records(study))
    with (tmp_path / "log").open("w") as log:
        run = study.start(*PROFILE, env=slurm, stdout=log)
    wait_until(lambda: len(list((study / "results").rglob("provenance.json"))) > before)
    run.kill()
    run.wait()
    assert "Waiting for a job of an interrupted run" in study.run(*PROFILE, env=slurm)
    study.run("imaganation", "verify")


RECIPES = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/cluster.md").read_text())


@pytest.mark.slow
@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.partition("\n")[0])
def test_every_recipe_of_the_docs_sends_what_it_says(slurm, study, recipe):
    set_profile(study, **yaml.safe_load(re.sub("v100-32|a100-80gb", GPU, recipe)))
    study.change(gans={"dcgan": {"seeds": [3, 4]}})
    study.run(*PROFILE, "all_gans", env=slurm)
    trained = [record for record in records(study) if record["slurm_job_id"]]
    jobs = {record["slurm_job_id"] for record in trained}
    shown = ask(slurm, "scontrol", "show", "job", min(jobs))
    assert len(trained) == 2 and len(jobs) == (1 if "groups" in recipe else 2)
    assert ("gres:gpu" in shown) != ("no GPUs" in recipe)
    assert trained[0]["device"]["threads"] == (8 if "set-threads" in recipe else 1)
