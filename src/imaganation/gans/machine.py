"""Choosing the device, and setting the process up for it."""

import ctypes
import gc
import os
import platform
import sys
from functools import cache

import torch

from imaganation.errors import ImaganationError, gpu_is_full
from imaganation.gans import seats

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
# CUDA 13 needs this driver, and a GPU of this compute capability.
NEW_DRIVER, NEW_GPU = 580, 7.5


@cache
def choose_device() -> torch.device:
    """The emptiest GPU, or the CPU if there is none.

    A GPU that torch cannot use is an `ImaganationError`. One that is only full raises torch's own
    error, as it would later in the job.
    """
    visible, in_job = os.environ.get("CUDA_VISIBLE_DEVICES"), "SLURM_JOB_ID" in os.environ
    # A job that asked for no GPU must not take one that its node happens to have.
    if visible in ("", "-1", "NoDevFiles") or (in_job and visible is None):
        return _chosen(torch.device("cpu"))
    fault = "torch finds no GPU"
    if torch.cuda.is_available():
        try:
            torch.cuda.set_device(seats.take_emptiest(_visible_gpus()))
            torch.ones(1, device="cuda").add(1).item()
            return _chosen(torch.device("cuda", torch.cuda.current_device()))
        except RuntimeError as error:
            if gpu_is_full(error):
                raise
            fault = str(error).partition("\n")[0]
    if gpus := seats.ask_driver("name", "driver_version", "compute_cap"):
        raise ImaganationError(_cure(fault, *gpus[0]))
    return _chosen(torch.device("cpu"), ", since this node has no GPU driver" * in_job)


def _chosen(device: torch.device, why: str = "") -> torch.device:
    name = "the CPU" if device.type == "cpu" else f"{device}, {torch.cuda.get_device_name()}"
    print(f"Running on {name}{why}.", file=sys.stderr, flush=True)
    return device


def _visible_gpus() -> list[str]:
    """Their ids as `nvidia-smi` gives them, in torch's order. Asking takes no memory on any."""
    count = torch.cuda.device_count()
    return [f"GPU-{torch.cuda.get_device_properties(index).uuid}" for index in range(count)]


def leave_gpu() -> None:
    """Give back this process's seat and memory. Its next call of `choose_device` chooses anew."""
    choose_device.cache_clear()
    seats.leave()
    gc.collect()
    torch.cuda.empty_cache()


def _cure(fault: str, name: str, driver: str, capability: str) -> str:
    numbers = [driver.partition(".")[0], capability]
    major, level = (float(n) if n.replace(".", "", 1).isdigit() else 0 for n in numbers)
    build = "cu130" if major >= NEW_DRIVER and level >= NEW_GPU else "cu126"
    return (
        f"torch {torch.__version__} cannot use this machine's {name}, with driver {driver} "
        f"({fault}). Install a build that can: `uv pip install --reinstall-package torch "
        f"--torch-backend {build} torch=={torch.__version__.partition('+')[0]}`. To use the CPU "
        "instead, set CUDA_VISIBLE_DEVICES to nothing, or `gpu: 0` in the SLURM profile."
    )


def exact_device() -> torch.device:
    """For sampling: in full single precision, a GPU's pixels are within a level of the CPU's."""
    torch.backends.cudnn.allow_tf32 = False
    keep_freed_memory()
    return choose_device()


def prepare(device: torch.device) -> None:
    if device.type == "cuda":
        torch.backends.cudnn.benchmark = True
    else:
        keep_freed_memory()


def keep_freed_memory() -> None:
    """By default each large tensor is fresh memory from the kernel, paid for in page faults.

    A step asks for the same sizes as the one before, so let the allocator keep what it frees.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 2**28)
        libc.mallopt(M_TRIM_THRESHOLD, 2**30)
