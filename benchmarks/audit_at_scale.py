"""A whole prompt audit on SLURM with a tiny model, at a tenth of a size and at that size.

    python tests/slurm_cluster.py python -m benchmarks.audit_at_scale WORK [--count 50000]

The larger one is killed once, with its jobs, when its shards have done some of their parts.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from PIL import Image

from tests.tiny_siglip import save_tiny_siglip

PROMPTS = 100


def draw(folder: Path, count: int) -> None:
    random = np.random.default_rng(count)
    for number in range(count):
        (own := folder / f"job {number % PROMPTS}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 256, (8, 8, 3), np.uint8)).save(own / f"{number}.png")


def audit(work: Path, count: int, kill: bool) -> pd.DataFrame:
    """Each rule's CPU seconds and peak memory, from its processes."""
    draw(pictures := work / f"pictures-{count}", count)
    command = [sys.executable, "-m", "imaganation", "audit-prompts", str(pictures)]
    command += ["--attribute", "gender", "--backbone", str(work / "model"), "--profile", "slurm"]
    command += ["--configfile", str(work / "int8.yaml"), "--out", str(work / f"out-{count}")]
    command += ["--cache", str(cache := work / f"cache-{count}")]
    env, seen = os.environ | {"XDG_DATA_HOME": str(work / "data")}, {}
    run = subprocess.Popen(command, env=env, start_new_session=True)
    while run.poll() is None:
        for job in psutil.process_iter(["cmdline", "cpu_times", "memory_info"]):
            words = job.info["cmdline"] or []
            if len(words) > 2 and words[1].endswith("step.py") and _runs_in(job, cache):
                peak = max(job.info["memory_info"].rss / 1e9, seen.get(job.pid, [0] * 3)[2])
                seen[job.pid] = words[2], sum(job.info["cpu_times"][:2]), peak
        parts = list(cache.glob("audits/*/results/labels/features/**/work/*/[!.]*.parquet"))
        if kill and len(parts) > count // 512 // 3:
            os.killpg(run.pid, signal.SIGKILL)
            subprocess.run(["scancel", "--me", "--signal=KILL", "--full"], check=True)
            print(f"Killed with {len(parts)} parts done", flush=True)
            run, kill = subprocess.Popen(command, env=env, start_new_session=True), False
        time.sleep(1)
    assert not run.returncode and not kill
    assert len(pd.read_csv(work / f"out-{count}/labels.csv")) == count
    subprocess.run([*command[:3], "verify", str(work / f"out-{count}")], env=env, check=True)
    [record] = cache.glob("audits/*/results/labels/features/**/provenance.json")
    print(f"{count} pictures in {len(json.loads(record.read_bytes())['shards'])} shards")
    table = pd.DataFrame(seen.values(), columns=["rule", "seconds", "GB"])
    return table.groupby("rule").agg({"seconds": "sum", "GB": "max"})


def _runs_in(job: psutil.Process, cache: Path) -> bool:
    try:
        return Path(job.cwd()).is_relative_to(cache)
    except psutil.Error:
        return False


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=lambda text: Path(text).resolve())
    parser.add_argument("--count", type=int, default=50_000)
    given = parser.parse_args()
    save_tiny_siglip(given.work / "model")
    (given.work / "int8.yaml").write_text("labeller: {features: {precision: int8}}")
    sizes = {given.count // 10: False, given.count: True}
    found = pd.concat({n: audit(given.work, n, kill) for n, kill in sizes.items()}, axis=1)
    print(found.round(2).to_string(), found.sum().round().to_string(), sep="\n")
