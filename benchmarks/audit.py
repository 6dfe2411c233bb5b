"""Audit draws from FairFace whose share of women is known.

python benchmarks/audit.py DATA/fairface WORK

The "generators" are further photographs, and no photograph is used twice. WORK keeps the folders,
the reports and the cache.
"""

import argparse
import resource
import subprocess
import sys
from pathlib import Path

import pandas as pd

REAL, PER_SEED, SEEDS = 900, 280, 3
REAL_SHARE, GENERATORS = 0.30, {"same": 0.30, "fewer": 0.15}


def draw_folders(fairface: Path, work: Path) -> None:
    faces = pd.read_csv(fairface / "faces.csv").sample(frac=1, random_state=0)
    women, men = (iter(faces["file"][faces["gender"] == gender]) for gender in ("Female", "Male"))
    folders = [("real", REAL, REAL_SHARE)] + [
        (f"{name}-{seed}", PER_SEED, share)
        for name, share in GENERATORS.items()
        for seed in range(SEEDS)
    ]
    for name, count, share in folders:
        (work / name).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            file = next(women if number < round(share * count) else men)
            (work / name / file).write_bytes((fairface / "faces" / file).read_bytes())


def audit(fairface: Path, work: Path, name: str) -> float:
    """Run the command as a user would, and return the seconds of CPU that it took."""
    folders = [work / "real", *(work / f"{name}-{seed}" for seed in range(SEEDS))]
    options = ["--metadata", fairface / "faces.csv", "--attribute", "gender", "--name", name]
    places = ["--out", work / f"report-{name}", "--cache", work / "cache"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "imaganation", "audit", *folders, *options, *places]
    subprocess.run(command, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main(fairface: Path, work: Path) -> None:
    draw_folders(fairface, work)
    for name, share in GENERATORS.items():
        first, again = audit(fairface, work, name), audit(fairface, work, name)
        print(f"\n{REAL_SHARE:.0%} against {share:.0%}: {first:.0f} s of CPU, then {again:.0f} s")
        rows = pd.read_csv(work / f"report-{name}" / "comparison.csv").dropna(subset="verdict")
        print(rows.T.to_string(header=False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fairface", type=Path)
    parser.add_argument("work", type=Path)
    main(**vars(parser.parse_args()))
