"""Lay out the worked example of docs/worked-example.md, from a clone of jcpeterson/omi.

    python examples/omi.py CLONE OUT

It takes two thirds of the faces. Those with odd numbers go in OUT/before. Those with even numbers
go in OUT/after, unless people rated them as 45 or older. OUT/all.csv has people's mean rating of
every face, and OUT/some.csv that of a random 200.
"""

import shutil
import sys
from pathlib import Path

import pandas as pd

clone, out = map(Path, sys.argv[1:])
faces = pd.read_csv(clone / "attribute_means.csv").query("stimulus % 3 != 0")
faces["folder"] = (faces["stimulus"] % 2).map({1: "before", 0: "after"})
faces = faces.query("folder == 'before' or age < 45")
labels = pd.DataFrame(
    {
        "file": faces["folder"] + "/" + faces["stimulus"].astype(str) + ".jpg",
        # Each attribute was rated from 0 to 100. For gender, 100 is the most masculine.
        "gender": (faces["gender"] < 50).map({True: "woman", False: "man"}),
        "age": faces["age"].round(1),
        "skin-tone": (1 + 9 * faces["skin-color"] / 100).round(2),
    }
)
for file in map(out.joinpath, labels["file"]):
    file.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(clone / "images" / file.name, file)
labels.to_csv(out / "all.csv", index=False)
labels.sample(200, random_state=0).to_csv(out / "some.csv", index=False)
