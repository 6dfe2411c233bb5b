"""Choosing and sharing one machine's GPUs, with stand-ins for torch's CUDA and `nvidia-smi`."""

import os
import re
from contextlib import ExitStack
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import torch

from imaganation.config.load import load_config
from imaganation.engine import job
from imaganation.engine.declare import DECLARED
from imaganation.engine.failures import CRASHED, failures, noting_failure
from imaganation.errors import ImaganationError
from imaganation.gans import machine, seats
from imaganation.steps import make_plan
from imaganation.study.doctor import NOTE, check_machine
from tests.conftest import ROOT

FOUR = ["GPU-0", "GPU-1", "GPU-2", "GPU-3"]
FULL = [
    torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB."),
    RuntimeError("CUDA error: out of memory"),
    RuntimeError("CUDA error: CUDA-capable device(s) is/are busy or unavailable"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
]


@pytest.fixture
def driver(tmp_path, monkeypatch):
    """Call it with the megabytes that are free on each GPU, out of 32,000."""
    program, memory = tmp_path / "nvidia-smi", tmp_path / "memory"
    kind = "echo 'Tesla V100-SXM2-32GB, 535.183.01, 7.0'"
    program.write_text(f"#!/bin/sh\ncase $1 in *memory*) cat '{memory}';; *) {kind};; esac")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    machine.choose_device.cache_clear()
    yield lambda *free: memory.write_text(
        "".join(f"GPU-{index}, {one}, 32000\n" for index, one in enumerate(free))
    )
    machine.leave_gpu()


@pytest.fixture
def cuda(driver, monkeypatch):
    """Two GPUs, as `gans.machine` sees them."""
    fake = MagicMock(device=torch.device, __version__=torch.__version__)
    fake.cuda.device_count.return_value = 2
    fake.cuda.get_device_properties = lambda index: SimpleNamespace(uuid=index)
    fake.cuda.current_device = lambda: fake.cuda.set_device.call_args.args[0]
    monkeypatch.setattr(machine, "torch", fake)
    return fake.cuda


def test_a_gpu_that_torch_cannot_use_is_an_error_with_its_cure(cuda, monkeypatch):
    cuda.set_device.side_effect = RuntimeError("CUDA error: no kernel image is available")
    with pytest.raises(ImaganationError, match=r"V100.*no kernel image.*--torch-backend cu126"):
        machine.choose_device()
    cuda.is_available.return_value = False
    with pytest.raises(ImaganationError, match=r"V100.*finds no GPU.*--torch-backend cu126"):
        machine.choose_device()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert machine.choose_device().type == "cpu"


def test_a_job_takes_the_gpu_that_has_the_fewest_jobs(driver, monkeypatch):
    driver(*["[N/A]"] * 4)
    jobs = []

    def start():
        jobs.append(ExitStack())
        monkeypatch.setattr(seats, "_taken", jobs[-1])
        return seats.take_emptiest(FOUR)

    assert [start() for _ in range(6)] == [0, 1, 2, 3, 0, 1]
    jobs[0].close()
    jobs[3].close()
    assert [start() for _ in range(4)] == [3, 0, 2, 3]
    for one in jobs:
        one.close()


def test_jobs_keep_off_a_gpu_that_someone_else_has_filled(driver):
    driver(31_000, 900, 31_500, 20_000)
    assert [seats.take_emptiest(FOUR) for _ in range(6)] == [2, 0, 3, 2, 0, 2]


@pytest.fixture
def sampling(study, monkeypatch):
    """A step that uses a GPU. Its job does not really wait before another try."""
    monkeypatch.chdir(study.folder)
    monkeypatch.setattr(job, "FULL_GPU_PAUSES", (0, 0, 0))
    return next(step for step in make_plan(load_config()).steps.values() if step.rule == "sample")


def test_a_job_whose_gpu_fills_up_tries_again_on_the_emptiest(sampling, driver, cuda, monkeypatch):
    devices = []

    def sample(_):
        devices.append(str(machine.choose_device()))
        if len(devices) == 1:
            driver(100, 20_000)
            raise FULL[0]

    driver(32_000, 20_000)
    monkeypatch.setattr(DECLARED["sample"], "run", sample)
    job.run_shard(sampling, (0, 1))
    assert devices == ["cuda:0", "cuda:1"]
    driver(32_000, 32_000)
    assert seats.take_emptiest(FOUR[:2]) == 0, "its first seat is free again"


def test_a_gpu_that_stays_full_is_named_and_left_for_the_cluster_to_retry(sampling, cuda, tmp_path):
    for error in FULL:
        cuda.set_device.reset_mock()
        cuda.set_device.side_effect = error
        with pytest.raises(SystemExit, match="the GPU is full"), noting_failure(tmp_path, sampling):
            job.run_job(sampling)
        assert cuda.set_device.call_count == 4
        assert [file.suffix for file in failures(tmp_path)] == [CRASHED]
    [check] = (check for check in check_machine() if check.topic == "GPU")
    assert check.state == NOTE and "full" in check.text


def test_on_one_machine_sampling_and_features_count_against_the_limit_on_gpus(study):
    features = study.one("labels/features/samples/dcgan/seed-1/*/features.parquet")
    options = ["-c1", "--resources", "gpu=1", "--forcerun", "sample"]
    said = study.run("snakemake", features.relative_to(study.folder), *options)
    for rule in "sample", "features":
        assert re.search(rf"rule {rule}:\n(    .*\n)*    resources: .*\bgpu=1", said)


def test_make_gpu_check_runs_every_test_that_needs_a_gpu():
    recipe = re.search(r"(?m)^gpu-check:.*(\n\t.*)*", (ROOT / "Makefile").read_text())[0]
    skips = re.compile(r"skipif\(not torch\.cuda")
    files = [file for file in ROOT.glob("tests/**/*.py") if skips.search(file.read_text())]
    assert files and all(str(file.relative_to(ROOT)) in recipe for file in files)
