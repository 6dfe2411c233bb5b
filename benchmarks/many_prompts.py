"""Time an audit of many prompts whose labels are given, against another checkout's.

python benchmarks/many_prompts.py WORK [--against CHECKOUT] [--prompts N] [--pictures N]
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image


def make(work: Path, prompts: int, pictures: int) -> None:
    random, rows = np.random.default_rng(0), []
    shares = {f"job {number}": random.uniform(0.05, 0.95) for number in range(prompts)}
    for prompt, share in shares.items():
        (work / "model" / prompt).mkdir(parents=True)
        for number in range(pictures):
            noise = random.integers(0, 256, (32, 32, 3), np.uint8)
            Image.fromarray(noise).save(work / "model" / prompt / f"{number}.png")
            rows.append((f"{prompt}/{number}.png", "woman" if random.random() < share else "man"))
    pd.DataFrame(rows, columns=["file", "gender"]).to_csv(work / "labels.csv", index=False)
    table = pd.DataFrame({"prompt": list(shares), "woman": np.round(list(shares.values()), 3)})
    table.to_csv(work / "reference.csv", index=False)


def cpu_seconds(work: Path, checkout: Path) -> float:
    shutil.rmtree(home := work / "home", ignore_errors=True)
    command = [sys.executable, "-m", "imaganation", "audit-prompts", "model", "--out", "home/out"]
    command += ["--attribute", "gender", "--labels", "labels.csv", "--reference", "reference.csv"]
    places = {"PYTHONPATH": checkout / "src", "XDG_CACHE_HOME": home, "XDG_DATA_HOME": home}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    env = os.environ | {name: str(path.resolve()) for name, path in places.items()}
    subprocess.run(command, cwd=work, env=env, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--prompts", type=int, default=2000)
    parser.add_argument("--pictures", type=int, default=4, help="for each prompt")
    options = parser.parse_args()
    if not (options.work / "model").exists():
        make(options.work, options.prompts, options.pictures)
    ours = cpu_seconds(options.work, Path(__file__).parent.parent)
    print(f"This checkout: {ours:.1f} s of CPU")
    if options.against:
        theirs = cpu_seconds(options.work, options.against)
        print(f"{options.against}: {theirs:.1f} s, or {theirs / ours:.1f} times as long")
