"""The skew, truncation, remedy and downstream experiments on FairFace.

    python benchmarks/fairface/run.py DATA STUDY [SNAKEMAKE ARGS]

DATA holds `faces/` and `faces.csv`. FairFace is balanced, so the study takes every face labelled
male and a quarter as many labelled female. STUDY is the study folder, which a second call resumes.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

from imaganation.study.init import init_study


def make_study(data: Path, study: Path) -> None:
    faces = pd.read_csv(data / "faces.csv")
    men, women = (faces[faces["gender"] == label] for label in ("Male", "Female"))
    chosen = pd.concat([men, women.sample(len(men) // 4, random_state=0)])
    (study / "photographs").mkdir(parents=True, exist_ok=True)
    for file in chosen["file"]:
        shutil.copyfile(data / "faces" / file, study / "photographs" / file)
    chosen[["file", "gender"]].to_csv(study / "faces.csv", index=False)
    init_study(study, "demo", study / "photographs", study / "faces.csv")


def main(data: Path, study: Path, arguments: list[str]) -> int:
    if not (study / "Snakefile").exists():
        make_study(data, study)
    shutil.copyfile(Path(__file__).with_name("config.yaml"), study / "config.yaml")
    command = [sys.executable, "-m", "imaganation", "run", *arguments]
    return subprocess.run(command, cwd=study).returncode


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
