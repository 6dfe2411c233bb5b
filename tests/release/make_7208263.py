"""Store the audits that release 7208263 makes, and a study that trains with a `command`.

    python tests/release/make_7208263.py OUT.tar.xz

Run it with the release's Python, in a checkout of the release. The faces are drawn, and the
votes are cast by this program. Audits name their inputs by whole paths, so `facts.json` says
where they were made.
"""

import json
import os
import shutil
import sys
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

import pandas as pd

from imaganation.cli import main as commands
from imaganation.config.load import load_config
from imaganation.config.reference import settings
from imaganation.demo.portraits import draw_people
from imaganation.labels.people.page.slots import RaterSlots
from imaganation.steps.people import makers_of
from imaganation.study.audit import study_of

sys.path.insert(0, "")
from tests.studies import Study

ASKED = ["--attribute", "hair", "--answers", "short,long"]
OWN = {
    "command": "TOKEN=made-up-token sh copy.sh {images} {out} {model} {seed}",
    "seeds": [1],
    "env": {"PASSWORD": "made-up-password"},
}


def draw(folder, count, seed, long_hair):
    folder.mkdir(parents=True)
    rows = []
    for number, person in enumerate(draw_people(count, seed, long_hair=long_hair)):
        person.image.resize((96, 96)).save(folder / f"{number:03}.jpg", quality=90)
        rows.append((f"{folder}/{number:03}.jpg", person.hair))
    return pd.DataFrame(rows, columns=["file", "hair"])


def rate(out, truth):
    """One rater answers every picture on the rating page, as it was drawn."""
    with chdir(study_of(out)):
        table = pd.read_csv("results/labels.private.csv")
        folders = table["generator"].replace({"generator": "samples"})
        answers = dict(zip(table["image"], (folders + "/" + table["file"]).map(truth), strict=True))
        rating = Path("results/rating")
        slots = RaterSlots(rating, Path("votes"), load_config().people, made_by=makers_of(rating))
        answers |= {image: a for batch in slots.design.batches for image, a in batch.gold.items()}
        token = slots.admit("program", None)
        for _ in slots.design.batches:
            seat = slots.seat(token)
            for item in seat.items:
                slots.answer(seat, item, answers[item.image])
            slots.finish(seat)
            slots.another(slots.seat(token))


def store_audits(here):
    real, samples = draw(Path("real"), 40, 1, 0.4), draw(Path("samples"), 40, 2, 0.1)
    real.to_csv("real.csv", index=False)
    truth = dict(pd.concat([real, samples]).to_numpy())
    audit = ["imaganation", "audit", "real", "samples", "--metadata", "real.csv"]
    audit += ["--attribute", "hair", "--backbone", "simple"]
    for options in ["--out", "audit"], ["--out", "own", "--cache", "own-cache"]:
        here.run(*audit, *options)
        rate(Path(options[1]), truth)
        here.run(*audit, *options)
    here.run("imaganation", "bundle", "audit", "--out", "audit.zip")

    shares = {"nurse": 0.9, "pilot": 0.05, "chef": 0.1}
    drawn = (draw(Path("model", job), 12, 3 + n, s) for n, (job, s) in enumerate(shares.items()))
    pd.concat(drawn).to_csv("model.csv", index=False)
    Path("reference.csv").write_text("prompt,long\nnurse,70%\npilot,30%\nchef,40%\n")
    given = ["--labels", "model.csv", "--reference", "reference.csv", "--out", "prompts"]
    here.run("imaganation", "audit-prompts", "model", *ASKED, *given)
    here.run("imaganation", "bundle", "prompts", "--out", "prompts.zip")


def store_study(folder):
    study = Study(folder).init()
    (study / "copy.sh").write_text('. ./common.sh\ncp "$1"/*.png "$2"\necho 1 > "$3/weights.txt"\n')
    (study / "common.sh").write_text("true\n")
    (study / "config.yaml").write_text(
        json.dumps(
            {
                "images": {"folder": "../real", "metadata": "../real.csv"},
                "faces": {"size": 32},
                "gans": {"mine": OWN, "plain": {"command": "cp {images}/* {out} # {seed}"}},
                "samples": {"count": 12},
                "questions": {"hair": {"answers": ["short", "long"], "column": "hair"}},
                "labeller": {"features": {"backbone": "simple"}},
            }
        )
    )
    study.change(gans={"plain": {"seeds": [1], "env": OWN["env"]}})
    study.run("imaganation", "register")
    study.run("imaganation", "run")
    for name in ".snakemake", ".imaganation", ".git", "logs":
        shutil.rmtree(study / name)


def facts(root):
    """Where it was made, and the names that the release's manual shows."""
    options = {
        name: [o for p in commands.get_command(None, name).params for o in p.opts if o[0] == "-"]
        for name in commands.list_commands(None)
    }
    columns = {
        name: list(pd.read_csv(name))
        for name in [
            *("audit/comparison.csv", "audit/labels.csv", "prompts/comparison.csv"),
            *("prompts/labels.csv", "prompts/pooled.csv", "prompts/contrasts.csv"),
        ]
    }
    keys = [key for key, _ in settings()]
    return {"root": str(root), "commands": options, "keys": keys, "columns": columns}


def main(out):
    with tempfile.TemporaryDirectory() as scratch, chdir(root := Path(scratch)):
        os.environ |= {"XDG_CACHE_HOME": f"{root}/cache", "XDG_DATA_HOME": f"{root}/data"}
        os.environ["OMP_NUM_THREADS"] = "1"
        store_audits(Study(root))
        store_study(root / "study")
        Path("facts.json").write_text(json.dumps(facts(root)))
        for remembered in root.rglob("hashes-1.json"):
            remembered.unlink()
        with tarfile.open(out, "w:xz") as archive:
            for path in sorted(Path().iterdir()):
                archive.add(path, filter=_ownerless)


def _ownerless(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
