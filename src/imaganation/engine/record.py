"""The record beside each step's outputs. It holds the times and machines, so that they need not."""

import json
import os
import platform
import re
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from imaganation import __version__
from imaganation.engine.layout import RECORD
from imaganation.engine.plan import Step
from imaganation.engine.private import keep_private_tables
from imaganation.errors import InputError, require_format
from imaganation.files import available_cores, digest, file_sha256, write_json
from imaganation.folders import visible_files

VERSION = 2
# Names the file in which a shard leaves its device, for the record.
SHARD_DEVICE = "checkpoint-device"
# Likewise for the set-ups of the jobs whose work was taken over.
REUSED = "checkpoint-reused"
INSTRUCTIONS = r"\b(?:avx|amx|fma|sse4|asimd|sve)\w*"


def is_resumable(name: Path) -> bool:
    """Whether this path, inside a step's folder, only serves to carry on after an interruption."""
    return name.parts[0] == "work" or name.parts[0].startswith("checkpoint")


def is_private(name: Path) -> bool:
    return any(".private" in part for part in name.parts)


def outputs_in(folder: Path, *, private: bool = False) -> dict[str, str]:
    """The hash of each file that travels with the study, or of each private one, by its path."""
    names = (file.relative_to(folder) for file in visible_files(folder))
    return {
        name.as_posix(): file_sha256(folder / name)
        for name in names
        if name != Path(RECORD) and not is_resumable(name) and is_private(name) == private
    }


class Clock(NamedTuple):
    """The time of day, and the processor time that this process and its children have used."""

    wall: float
    cpu: float

    @classmethod
    def now(cls) -> "Clock":
        usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return cls(time.time(), sum(part.ru_utime + part.ru_stime for part in usage))


def write_record(step: Step, out: Path, started: Clock) -> None:
    ended = Clock.now()
    shards = sorted(out.glob(f"{SHARD_DEVICE}-*.json"))
    devices = [json.loads(file.read_bytes()) for file in shards]
    reused = sorted(out.glob(f"{REUSED}-*.json"))
    record = {
        "format": VERSION,
        **step_fields(step),
        "seed": next(_seeds(step.settings), None),
        "inputs": input_hashes(step),
        "outputs": outputs_in(out),
        "private": outputs_in(out, private=True),
        "imaganation": __version__,
        "git": git_state(),
        "python": platform.python_version(),
        "packages": package_versions(),
        "device": next(iter(devices), None) or device(),
        **({"shards": devices} if devices else {}),
        **({"reused": [json.loads(file.read_bytes()) for file in reused]} if reused else {}),
        "slurm_job_id": os.environ.get("SLURM_JOB_ID"),
        "started": datetime.fromtimestamp(started.wall, UTC).isoformat(timespec="seconds"),
        "seconds": round(ended.wall - started.wall, 1),
        "cpu_seconds": round(ended.cpu - started.cpu, 1),
    }
    if out == Path(step.folder):
        keep_private_tables(out)
    save_record(out, record)
    for file in [*shards, *reused]:
        file.unlink()


def note_reuse(out: Path, record: dict[str, Any]) -> None:
    """The job in `out` takes work over from this one, and its record will say on what set-up."""
    for one in setups(record):
        write_json(out / f"{REUSED}-{digest(one)[:16]}.json", one)


def setups(record: dict[str, Any]) -> list[dict[str, Any]]:
    """Each device, with its libraries, that did a part of the job's work."""
    packages = {name: v for name, v in record["packages"].items() if name != "imaganation"}
    libraries = digest(record["python"], packages)[:16]
    devices = record.get("shards") or [record["device"]]
    return [
        *({"device": one, "libraries": libraries} for one in devices),
        *record.get("reused", []),
    ]


def step_fields(step: Step) -> dict[str, Any]:
    """`withheld` says that the recorded settings lack something that went into the key."""
    fields = step.recorded()
    return {"step": fields} | ({"withheld": True} if fields["keyed"] != step.keyed else {})


def git_state() -> dict[str, Any] | None:
    """The study's commit, and whether a tracked file differs from it. None without one."""
    command = ["git", "--no-optional-locks", "describe", "--always", "--dirty", "--abbrev=64"]
    try:
        done = subprocess.run([*command, "--exclude=*"], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    commit, _, dirty = done.stdout.strip().partition("-")
    return {"commit": commit, "edited": bool(dirty)}


def _seeds(settings: dict[str, Any]) -> Iterator[int]:
    if isinstance(settings.get("seed"), int):
        yield settings["seed"]
    # The report is given the whole config, and draws nothing from its seeds.
    for name, value in settings.items():
        if isinstance(value, dict) and name != "config":
            yield from _seeds(value)


def sealed(text: str) -> str:
    """A manifest with its checksum. Sealing changes it again only if it was edited."""
    content = json.loads(text)
    return json.dumps(content | {"checksum": checksum(content)})


def save_record(folder: Path, record: dict[str, Any]) -> None:
    write_json(folder / RECORD, record | {"checksum": checksum(record)})


def checksum(record: dict[str, Any]) -> str:
    """Shows an edit even after a later run has listed the edited record in its manifest."""
    return digest({name: value for name, value in record.items() if name != "checksum"})


def read_record(folder: Path) -> dict[str, Any]:
    path = folder / RECORD
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
        found = int(record["format"])
    except FileNotFoundError:
        raise InputError(f"{path}: missing.") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}: not a provenance record.") from None
    require_format(path, "provenance record", found, VERSION)
    return record


def input_hashes(step: Step) -> dict[str, str]:
    hashes: dict[str, str] = {}
    for path in map(Path, step.needs()):
        if path.is_dir():
            hashes |= {f"{path}/{name}": sha for name, sha in outputs_in(path).items()}
        else:
            hashes[str(path)] = file_sha256(path)
    return hashes


def package_versions() -> dict[str, str]:
    """Every installed distribution: a result can depend on any that a library loads."""
    # Read from the folders' names, since parsing 300 metadata files would slow every job.
    folders = (found for entry in reversed(sys.path) for found in Path(entry).glob("*.dist-info"))
    pairs = (folder.stem.partition("-") for folder in folders)
    versions = {name.lower().replace("_", "-"): version for name, _, version in pairs}
    return dict(sorted(versions.items()))


def threads() -> int:
    """Snakemake sets the variable to a job's share. Without it, libraries take every core."""
    return int(os.environ.get("OMP_NUM_THREADS") or available_cores())


def device() -> dict[str, Any]:
    """What decides whether a rerun gives the same bits: processor, threads and GPU."""
    cpu_info = Path("/proc/cpuinfo")
    text = cpu_info.read_text().partition("\n\n")[0] if cpu_info.exists() else ""
    model = re.search(r"model name\s*: (.*)", text)
    torch = sys.modules.get("torch")
    on_gpu = torch is not None and torch.cuda.is_initialized()
    return {
        "cpu": model[1] if model else platform.machine(),
        # Virtual machines give one name to several generations, and libraries choose by these.
        "instructions": " ".join(sorted(set(re.findall(INSTRUCTIONS, text)))),
        "threads": threads(),
        "gpu": torch.cuda.get_device_name() if torch and on_gpu else None,
    }
