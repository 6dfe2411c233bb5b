"""Check the SLURM profile against the cluster, and send one tiny job where training would go."""

import json
import logging
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from imaganation.config.gans import CommandResources
from imaganation.config.load import read_yaml
from imaganation.engine.layout import STATE
from imaganation.errors import InputError
from imaganation.files import write_json
from imaganation.study.doctor import FAILED, NO_GPU, NOTE, OK, Check, check_machine
from imaganation.study.gpus import gpu_options, like_training
from imaganation.study.requests import LIMIT

WAIT_SECONDS, LEAST_JOB_AGE = 40, 200
FLAGS = {
    "slurm_partition": "--partition",
    "slurm_account": "--account",
    "qos": "--qos",
    "constraint": "--constraint",
    "mem_mb": "--mem",
    "threads": "--cpus-per-task",
}


def _slurm(*command: str) -> tuple[bool, str]:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=10)
    except subprocess.TimeoutExpired:
        return False, f"{command[0]} does not answer"
    return not done.returncode, (done.stderr if done.returncode else done.stdout).strip()


def check_cluster(profile: Path, trains: bool, own: dict[str, CommandResources]) -> Iterator[Check]:
    """Where no SLURM answers, this machine is checked in its place.

    `own` has what each of the user's own generators needs, by its name.
    """
    up, config = _slurm("scontrol", "show", "config") if shutil.which("scontrol") else (False, "")
    if not up:
        yield from check_machine()
        why = f" ({config.splitlines()[-1]})" if config else ""
        yield Check(NOTE, "cluster", f"No SLURM answers here{why}, so use `imaganation run`.")
        return
    settings = read_yaml(profile)
    usual = _resources(profile, settings.get("default-resources"))
    train, train_own = (_stated(profile, settings, rule) for rule in ("train", "train_own"))
    training = usual | {"mem_mb": 16000} | like_training(train, train)
    limit = int(_mapping(profile, settings.get("resources")).get("runtime", LIMIT))
    kinds = {"short jobs": usual} | ({"training": training} if trains else {})
    for name, needs in own.items():
        sized = usual | needs.model_dump(include={"mem_mb", "threads"})
        kinds[f"gans.{name}"] = sized | like_training(train, train_own, needs.gpu)
    accounting = "accounting_storage/none" not in config
    checks = [
        check
        for name, asked in kinds.items()
        for check in _refusals(profile, name, asked, accounting)
        or _request(profile, name, asked, limit)
    ]
    yield from checks
    if settings.get("slurm-status-command") == "squeue":
        age = re.search(r"MinJobAge\s*= (\d+)", config)
        if age and 0 < int(age[1]) < LEAST_JOB_AGE:
            cure = f"Set `slurm-status-command: sacct` in {profile}."
            yield Check(
                FAILED, "job states", f"squeue forgets a job after {age[1]} seconds. {cure}"
            )
    if all(check.state != FAILED for check in checks):
        yield from _tiny_job(training if trains else usual)


def _mapping(profile: Path, value: Any) -> dict[str, Any]:
    """A profile may also give a list of `name=value`."""
    if isinstance(value, list):
        return dict(str(item).partition("=")[::2] for item in value)
    if not isinstance(value, dict | None):
        raise InputError(f"{profile}: expected names and values, and found '{value}'.")
    return value or {}


def _resources(profile: Path, value: Any) -> dict[str, Any]:
    texts = {name: str(one).strip("'\"") for name, one in _mapping(profile, value).items()}
    return {name: int(text) if text.isdecimal() else text for name, text in texts.items()}


def _stated(profile: Path, settings: dict[str, Any], rule: str) -> dict[str, Any]:
    """What `set-resources` gives this rule. In a list, each item is `rule:name=value`."""
    overrides, start = _mapping(profile, settings.get("set-resources")), f"{rule}:"
    listed = {key.removeprefix(start): v for key, v in overrides.items() if key.startswith(start)}
    return _resources(profile, overrides.get(rule) or listed)


def _options(asked: dict[str, Any]) -> list[str]:
    options = [f"{flag}={asked[name]}" for name, flag in FLAGS.items() if name in asked]
    return options + gpu_options(asked) + shlex.split(asked.get("slurm_extra", ""))


def _refusals(profile: Path, name: str, asked: dict[str, Any], accounting: bool) -> list[Check]:
    """The executor makes these checks before it asks SLURM, and is stricter than SLURM is."""
    from snakemake_executor_plugin_slurm.accounts import validate_account
    from snakemake_executor_plugin_slurm.validation import validate_slurm_extra
    from snakemake_interface_common.exceptions import WorkflowError

    accounts = str(asked.get("slurm_account", "")).replace(",", " ").split()
    if accounts and not accounting:
        why = "The executor checks an account against a database, and this cluster has none."
        return [Check(FAILED, name, f"{why} Leave `slurm_account` out of {profile}.")]
    try:
        validate_slurm_extra(SimpleNamespace(resources=SimpleNamespace(**asked)))
        for account in accounts:
            validate_account(account, logging.getLogger(__name__))
    except WorkflowError as error:
        why = " ".join(str(error).split())
        return [Check(FAILED, name, f"The executor refuses what {profile} asks for. {why}")]
    return []


def _request(profile: Path, name: str, asked: dict[str, Any], limit: int) -> Iterator[Check]:
    rows = [line.split() for line in _slurm("sinfo", "-h", "-o", "%P %l")[1].splitlines()]
    times = {row[0].rstrip("*"): row[1] for row in rows if len(row) == 2}
    default = next((row[0].rstrip("*") for row in rows if row[0].endswith("*")), "")
    for partition in str(asked.get("slurm_partition", default)).strip("'\"").split(","):
        if partition not in times:
            cure = f"Set `slurm_partition` in {profile} to one of: {', '.join(times)}."
            yield Check(FAILED, name, f"There is no partition '{partition}'. {cure}")
            return
        if (most := _minutes(times[partition])) < limit:
            cure = f"Set `runtime: {most:.0f}` under `resources` in {profile}."
            yield Check(FAILED, name, f"{partition} allows {most:.0f} minutes, not {limit}. {cure}")
            return
    options = _options(asked)
    taken, why = _slurm("sbatch", "--test-only", f"--time={limit}", *options, "--wrap=true")
    if taken:
        yield Check(OK, name, f"SLURM accepts {' '.join(options)} for {limit} minutes.")
        return
    cure = f"In {profile}, check the account, the QOS and the memory"
    cure += (
        ", and name a partition with such GPUs for `train`, or give it `gpu: 0`."
        if gpu_options(asked)
        else "."
    )
    yield Check(FAILED, name, f"SLURM refuses {' '.join(options)}: {' '.join(why.split())}. {cure}")


def _minutes(limit: str) -> float:
    if not (found := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", limit)):
        return float("inf")
    days, hours, minutes = (int(part or 0) for part in found.groups())
    return 60 * (24 * days + hours) + minutes


def _tiny_job(asked: dict[str, Any]) -> Iterator[Check]:
    STATE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=STATE.resolve()) as folder:
        answer, log = Path(folder, "answer.json"), Path(folder, "log")
        command = shlex.join([sys.executable, "-m", __name__, str(answer)])
        options = ["--parsable", "--time=2", f"--output={log}", *_options(asked)]
        sent, id = _slurm("sbatch", *options, f"--wrap={command}")
        if not sent:
            yield Check(FAILED, "tiny job", f"{id}. Mend what it names in the profile.")
            return
        id, state, end = id.partition(";")[0], "PENDING", time.monotonic() + WAIT_SECONDS
        try:
            while state and not answer.exists() and time.monotonic() < end:
                time.sleep(0.5)
                state = _slurm("squeue", "-h", "-o", "%T", "-j", id)[1]
        finally:
            _slurm("scancel", id)
        if answer.exists():
            yield Check(OK, "tiny job", "A node sees this folder, and runs this Python.")
            for state, topic, text in json.loads(answer.read_bytes()):
                lacking = text == NO_GPU and bool(gpu_options(asked))
                more = " SLURM gave it one, but the node has no driver for it." * lacking
                yield Check(state, f"node: {topic}", text + more)
        elif state:
            text = f"It was still {state.lower()} after {WAIT_SECONDS} seconds, and was cancelled."
            yield Check(NOTE, "tiny job", f"{text} No node was checked: try again later.")
        else:
            said = (
                log.read_text(errors="replace").strip()[-300:] if log.exists() else "it left no log"
            )
            cure = "Put the study and the Python environment on a file system that the nodes share."
            yield Check(FAILED, "tiny job", f"It failed ({said}). {cure}")


if __name__ == "__main__":
    write_json(Path(sys.argv[1]), list(check_machine()))
