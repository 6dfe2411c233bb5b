"""How fast pictures are labelled, and how many labels 8-bit arithmetic changes.

    python benchmarks/labelling.py speed DATA WORK [--count 1000] [--side 1024] [--two]
    python benchmarks/labelling.py labels DATA WORK [--count 1400]
    python benchmarks/labelling.py device

`speed` times whole audits, each in a process of its own, beside the best plain loop. Its figures
are CPU seconds of one core, except for the ratio of two cores to one, which needs an idle machine.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel, SiglipConfig, SiglipModel

from imaganation.config.labeller import PINNED, SIGLIP, FeatureSettings
from imaganation.config.questions import Question
from imaganation.gans.machine import exact_device
from imaganation.labels.machine.backbone import embed_texts, fetch_backbone, load_backbone
from imaganation.labels.machine.converted import convert_backbone, load_converted

# The operations that one picture takes in the default model's linear layers.
OPERATIONS = 2 * 196 * 12 * 12 * 768**2
# A score further than this from the threshold cannot cross it: 8 bits move one by about 0.002.
NEAR = 0.015


def cpu_seconds(work: Callable[[], object]) -> float:
    def used() -> float:
        usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(one.ru_utime + one.ru_stime for one in usage)

    before = used()
    work()
    return used() - before


def plain_loop(files: list[Path]) -> float:
    """Seconds a picture: batched, in bfloat16 where the processor has it, and with no start-up."""
    kind = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    where = {"pretrained_model_name_or_path": SIGLIP, "revision": PINNED[SIGLIP]}
    model = AutoModel.from_pretrained(**where, dtype=kind)
    processor = AutoImageProcessor.from_pretrained(**where)

    @torch.inference_mode()
    def loop() -> None:
        for at in range(0, len(files), 16):
            images = [Image.open(file).convert("RGB") for file in files[at : at + 16]]
            model.get_image_features(**processor(images, return_tensors="pt").to(kind))

    return cpu_seconds(loop) / len(files)


def speed(data: Path, work: Path, count: int, side: int | None, loop: int, two: bool) -> None:
    torch.set_num_threads(1)
    shutil.rmtree(work, ignore_errors=True)
    sources = [*sorted(data.glob("omi/faces/*")), *sorted(data.glob("fairface/faces/*"))]

    def add(model: str, number: int) -> list[Path]:
        (folder := work / model / "a person").mkdir(parents=True, exist_ok=True)
        for file in (sources.pop(0) for _ in range(number)):
            if side:
                large = Image.open(file).resize((side, side), Image.Resampling.LANCZOS)
                large.save(folder / f"{len(sources)}.png", compress_level=1)
            else:
                shutil.copyfile(file, folder / f"{len(sources)}.jpg")
        return sorted(folder.iterdir())

    def audit(model: str, *options: str, cores: int = 1) -> None:
        homes = dict.fromkeys(["XDG_CACHE_HOME", "XDG_DATA_HOME"], str(work.resolve() / "home"))
        hub = os.environ.get("HF_HOME", str(Path("~/.cache/huggingface").expanduser()))
        command = [sys.executable, "-m", "imaganation", "audit-prompts", str(work / model)]
        command += ["--attribute", "gender", "--answers", "man,woman", *options]
        env = os.environ | homes | {"OMP_NUM_THREADS": str(cores), "HF_HOME": hub}
        subprocess.run([*command, "--out", work / f"{model}.out"], env=env, check=True)

    add("start", 2)
    once = cpu_seconds(lambda: audit("start"))
    files = add("model", count)
    first = cpu_seconds(lambda: audit("model"))
    each = plain_loop(files[:: max(count // loop, 1)])
    add("model", count // 100)
    more = cpu_seconds(lambda: audit("model"))
    words = cpu_seconds(lambda: audit("model", "--wording", "a portrait of a {answer}"))
    print(f"The first audit on a machine, of 2 pictures, converts the model: {once:.0f} s")
    print(f"A whole audit of {count} pictures: {first:.0f} s. The loop: {each:.3f} s a picture")
    print(f"The audit is {each * count / first:.2f} times as fast as the loop")
    print(
        f"Its linear layers do {OPERATIONS * count / first / 1e9:.0f} billion operations a second"
    )
    print(
        f"1% more pictures: {more / first:.1%} of the first run. Other words: {words / first:.1%}"
    )
    if two:
        add("other", count)
        start = time.monotonic()
        audit("other", cores=2)
        print(f"Two cores are {first / (time.monotonic() - start):.2f} times as fast as one")


def labels(data: Path, work: Path, count: int, **_: object) -> None:
    """Zero-shot gender of whole pictures. FairFace is drawn evenly from its groups."""
    fetch_backbone(settings := FeatureSettings(), work)
    convert_backbone(settings, work / "int8", cache=work)
    paths = {"float32": load_backbone(settings, work)}
    paths["int8"] = load_converted(settings, work, work / "int8")
    words = Question(answers=["man", "woman"]).zero_shot_words("gender", whole=True)
    man, woman = embed_texts([*words["man"], *words["woman"]], settings, work)
    for name, folder in ("omi", "faces"), ("congress", "portraits"), ("fairface", "faces"):
        table = pd.read_csv(data / name / f"{folder}.csv").sample(frac=1, random_state=0)
        table = table.groupby("race").head(count // 7) if "race" in table else table[: count // 4]
        scores = []
        for file in table["file"]:
            images = [Image.open(data / name / folder / file).convert("RGB")]
            fast = paths["int8"](images)[0] @ (woman - man)
            exact = paths["float32"](images)[0] @ (woman - man) if abs(fast) < NEAR else fast
            scores.append((exact, fast))
        table[list(paths)], errors = np.array(scores) > 0, abs(np.diff(scores))
        same = table["int8"] == table["float32"]
        print(f"{name}: {same.sum()} of {len(same)} labels are the same.", end=" ")
        print(f"The largest of {np.count_nonzero(errors)} errors is {errors.max():.4f}", flush=True)
    right = table[list(paths)].eq(table["gender"] == "Female", axis=0)
    for group in "race", "gender":
        print((100 * right.groupby(table[group]).mean()).round(1).to_string())


def device(**_: object) -> None:
    """The default model's sizes with random weights, so that no network is needed."""
    with tempfile.TemporaryDirectory() as scratch:
        SiglipModel(SiglipConfig()).save_pretrained(folder := Path(scratch))
        (folder / "preprocessor_config.json").write_text('{"image_mean": 0.5, "image_std": 0.5}')
        settings = FeatureSettings(folder=scratch, precision="int8")
        convert_backbone(settings, folder / "int8", cache=folder)
        noise = np.random.default_rng(0).integers(0, 256, (32, 64, 64, 3), np.uint8)
        paths = {"float32": load_backbone(settings, folder)}
        paths["int8"] = load_converted(settings, folder, folder / "int8")
        for name, describe in paths.items():
            describe(images := list(map(Image.fromarray, noise)))
            start = time.monotonic()
            describe(images)
            rate = len(images) / (time.monotonic() - start)
            print(f"{name} on {exact_device()}: {rate:.1f} pictures a second")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "labels", "device"])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("work", type=Path, nargs="?")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--side", type=int, help="enlarge the pictures to PNGs of this side")
    parser.add_argument("--loop", type=int, default=100, help="pictures for the plain loop")
    parser.add_argument("--two", action="store_true", help="also time an audit on two cores")
    options = vars(parser.parse_args())
    globals()[options.pop("what")](**options)
