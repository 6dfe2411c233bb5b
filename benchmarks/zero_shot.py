"""A prompt audit of whole FairFace pictures: its recall, and its speed beside a plain loop.

    python benchmarks/zero_shot.py DATA/fairface WORK [--count 200]

The plain loop is the model card's: the processor and the whole model, one picture at a time, in
single precision. It gets a quarter of the pictures. The audit's time covers all that it does.
"""

import argparse
import shutil
import time
from pathlib import Path

import pandas as pd
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

import imaganation
from imaganation.config.labeller import PINNED, SIGLIP
from imaganation.config.questions import Question


def default_words(*, whole: bool) -> dict[str, str]:
    question = Question(answers=["man", "woman"])
    prompts = question.zero_shot_words("gender", whole=whole)
    return {answer: prompts[answer][0] for answer in question.answers}


WORDS, CROP_WORDS = default_words(whole=True), default_words(whole=False)


def plain(files: list[Path]) -> tuple[list[str], dict[str, float]]:
    """Also the time of the same loop with the words embedded once, which is the fairer peer."""
    where = {"pretrained_model_name_or_path": SIGLIP, "revision": PINNED[SIGLIP]}
    model, processor = (
        AutoModel.from_pretrained(**where),
        AutoImageProcessor.from_pretrained(**where),
    )
    words = AutoTokenizer.from_pretrained(**where)(
        list(WORDS.values()), padding="max_length", max_length=64, return_tensors="pt"
    )
    labels, seconds = [], {"the whole model": 0.0, "the image tower alone": 0.0}
    with torch.inference_mode():
        for file in files:
            start = time.process_time()
            pixels = processor(Image.open(file).convert("RGB"), return_tensors="pt")
            image = model.get_image_features(**pixels).pooler_output
            seconds["the image tower alone"] += time.process_time() - start
            texts = model.get_text_features(input_ids=words["input_ids"]).pooler_output
            labels.append(list(WORDS)[int(torch.cosine_similarity(image, texts).argmax())])
            seconds["the whole model"] += time.process_time() - start
    return labels, {name: total / len(files) for name, total in seconds.items()}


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
    times = []
    for wording in None, CROP_WORDS, None:
        start = time.process_time()
        found = imaganation.audit_prompts(
            folder.parent,
            attribute="gender",
            answers=list(WORDS),
            wording=wording,
            cache=work / "cache",
        )
        times.append(time.process_time() - start)
        labels = found.labels.set_index(found.labels["file"].map(lambda name: Path(name).name))
        faces["label"] = faces["file"].map(labels["gender"])
        print(wording or WORDS, pd.crosstab(faces["truth"], faces["label"]), sep="\n")
    some = faces.iloc[::4]
    theirs, seconds = plain([folder / file for file in some["file"]])
    answered = some["label"].isin(list(WORDS))
    print(f"The same label as the loop: {(some['label'] == theirs).sum()} of {answered.sum()}")
    ours = times[0] / len(faces)
    print(f"The audit: {ours:.2f} s of CPU a picture")
    print(f"In all, {times[1]:.1f} s to run it with other words, and {times[2]:.1f} s to repeat it")
    for name, each in seconds.items():
        print(f"A loop over {name}: {each:.2f} s a picture, or {each / ours:.2f} times as long")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fairface", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--count", type=int, default=200, help="pictures of each gender")
    main(**vars(parser.parse_args()))
