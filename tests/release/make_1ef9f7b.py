"""Store what a release makes, for the tests that hold later releases to it.

    python tests/release/make_1ef9f7b.py OUT.tar.xz

Run it with the release's Python, in a checkout of the release. The faces are drawn, the raters
are a program, and the service is the tests' fake.
"""

import json
import os
import shutil
import signal
import sys
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

import yaml
from imaganation.study.plan import make_plan

from imaganation.labels.people.page.desk import Desk
from imaganation.study import load_config

sys.path.insert(0, "")
from tests.services import fakes
from tests.studies import Study, wait_until

LONGER = {"gans": {"dcgan": {"seeds": [3], "images_shown": 2400, "checkpoint_seconds": 0}}}
CONFIGS = {
    "experiments": (Path("config.yaml"), [Path("examples/experiments.yaml")]),
    "paper": (Path("config.yaml"), []),
}


def rate(study):
    """Two raters finish a batch each on the rating page."""
    with chdir(study.folder):
        desk = Desk(Path("results/rating"), Path("votes"), load_config().people)
        gold = {image: a for batch in desk.design.batches for image, a in batch.gold.items()}
        for rater in "simulated-1", "simulated-2":
            seat = desk.seat(desk.admit(rater, None))
            for item in seat.items:
                desk.answer(seat, item, gold.get(item.image, "short"))
            desk.finish(seat)


def stop_half_way(study):
    (study / "longer.yaml").write_text(yaml.safe_dump(LONGER))
    command = ["imaganation", "run", "all_gans", "--configfile", "longer.yaml"]
    run = study.start(*command, start_new_session=True)
    wait_until(lambda: list(study.folder.glob("results/gans/dcgan/seed-3/*/checkpoint.pt")))
    os.killpg(run.pid, signal.SIGKILL)
    run.communicate()


def costly_keys():
    """The folders of the steps that are keyed by a version, for the release's own configs."""
    keys = {}
    for name, (config, overrides) in CONFIGS.items():
        with chdir("presets/paper" if name == "paper" else "."):
            steps = make_plan(load_config(config, overrides)).steps.values()
            texts = [yaml.safe_load(path.read_text()) for path in [config, *overrides]]
            keys[name] = {
                "configs": texts,
                "sites": Path("sites.tsv").read_text(),
                "folders": sorted(s.folder for s in steps if s.version != s.code),
            }
    return keys


def main(out):
    os.environ |= {"AZURE_FACE_KEY": fakes.AZURE_KEY, "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as scratch, fakes.serve(fakes.FakeAzure()) as azure:
        study = Study(Path(scratch, "study")).init()
        service = {"endpoint": azure.url, "calls_per_minute": 60_000, "images_per_set": 4}
        small = {"resolution": 32, "snapshot_spacing": 1}
        study.change(services={"azure": service}, gans={"dcgan": small}, faces={"size": 48})
        study.run("imaganation", "run")
        rate(study)
        study.run("imaganation", "run")
        study.run("imaganation", "clean", "--delete")
        study.run("imaganation", "bundle", "--out", "../bundle.zip")
        stop_half_way(study)
        for name in ".snakemake", ".imaganation", ".git", "logs":
            shutil.rmtree(study / name)
        Path(scratch, "keys.json").write_text(json.dumps(costly_keys()))
        with tarfile.open(out, "w:xz") as archive:
            for name in "study", "bundle.zip", "keys.json":
                archive.add(Path(scratch, name), name, filter=_ownerless)


def _ownerless(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
