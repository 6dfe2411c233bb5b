"""The recall of a prompt audit of whole FairFace pictures, with two wordings.

python benchmarks/zero_shot.py DATA/fairface WORK [--count 200]
"""

import argparse
import shutil
from pathlib import Path

import pandas as pd

import imaganation
from imaganation.config.questions import Question


def default_words(*, whole: bool) -> dict[str, str]:
    question = Question(answers=["man", "woman"])
    prompts = question.zero_shot_words("gender", whole=whole)
    return {answer: prompts[answer][0] for answer in question.answers}


WORDS, CROP_WORDS = default_words(whole=True), default_words(whole=False)


def main(fairface: Path, work: Path, count: int) -> None:
    faces = pd.read_csv(fairface / "faces.csv")
    # The words were chosen on these.
    faces = faces.drop(faces.groupby("gender").sample(400, random_state=0).index)
    faces = faces.groupby("gender").sample(count, random_state=0)
    faces = faces.assign(truth=faces["gender"].map({"Male": "man", "Female": "woman"}))
    shutil.rmtree(work, ignore_errors=True)
    (folder := work / "model" / "a person").mkdir(parents=True)
    for file in faces["file"]:
        shutil.copyfile(fairface / "faces" / file, folder / file)
    for wording in None, CROP_WORDS:
        found = imaganation.audit_prompts(
            folder.parent,
            attribute="gender",
            answers=list(WORDS),
            wording=wording,
            cache=work / "cache",
        )
        labels = found.labels.set_index(found.labels["file"].map(lambda name: Path(name).name))
        faces["label"] = faces["file"].map(labels["gender"])
        print(wording or WORDS, pd.crosstab(faces["truth"], faces["label"]), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fairface", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--count", type=int, default=200, help="pictures of each gender")
    main(**vars(parser.parse_args()))
