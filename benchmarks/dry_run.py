"""How long `snakemake --dry-run` takes on the paper preset, and on a study ten times as large.

    python benchmarks/dry_run.py

Nothing is crawled or trained. Times are CPU seconds, so other work on the machine matters little.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from imaganation.study.init import init_study


def make_study(folder: Path, scale: int) -> None:
    """47 sites and 3 seeds of 5 models, each times `scale`."""
    init_study(folder, "paper", None, None)
    config = yaml.safe_load((folder / "config.yaml").read_text())
    seeds = list(range(1, 3 * scale + 1))
    for gan in config["gans"].values():
        gan["seeds"] = seeds
    config["translation"] = {"seeds": seeds, "source": {"drawn": 1000}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    rows = [f"school-{n}\thttps://school-{n}.invalid/people\n" for n in range(47 * scale)]
    (folder / "sites.tsv").write_text("".join(["name\turl\n", *rows]))


def measure(scale: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        make_study(Path(folder), scale)
        before = os.times()
        command = [sys.executable, "-m", "snakemake", "--dry-run"]
        output = subprocess.check_output(command, cwd=folder, text=True, stderr=subprocess.STDOUT)
        after = os.times()
    seconds = sum(after[2:4]) - sum(before[2:4])
    return {"jobs": int(re.findall(r"total +(\d+)", output)[0]), "seconds": round(seconds, 1)}


if __name__ == "__main__":
    paper, larger = measure(1), measure(10)
    ratio = round(larger["seconds"] / paper["seconds"], 1)
    print(json.dumps({"paper": paper, "ten times": larger, "ratio": ratio}, indent=2))
