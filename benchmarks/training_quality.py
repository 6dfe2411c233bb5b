"""Whether each model learns faces, and whether colour augmentation tints them.

    python benchmarks/training_quality.py models CROPS.parquet --work DIR
    python benchmarks/training_quality.py colour drawn --work DIR

CROPS is a set of 64×64 crops, or `drawn` for 600 drawn faces. The models are those of
presets/small.yaml.
DIR keeps the runs, with their grids, and a second call carries on from them.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
import yaml
from PIL import Image
from scipy import stats

from imaganation.config.faces import FaceSettings
from imaganation.config.gans import GanSettings
from imaganation.config.labeller import DINOV2, FeatureSettings
from imaganation.demo.portraits import draw_people
from imaganation.faces import crop_face, find_face
from imaganation.gans.augment import augment
from imaganation.gans.feed import to_bytes, to_floats
from imaganation.gans.sampling import sample
from imaganation.gans.stage import train_generator
from imaganation.gans.weights import read_weights
from imaganation.imageset import Entry, read_array, write_set
from imaganation.labels.machine import extract_features, fetch_backbone, read_features
from imaganation.stats.distances import kernel_distance
from imaganation.study.layout import WORKFLOW
from imaganation.tone.colour import to_lab

SIZE, SAMPLES = 32, 300
SHARED = {"resolution": SIZE, "width": 16, "batch": 16, "flips": True, "average": 0.99}
DCGAN = {"model": "dcgan", "variant": "pytorch", "learning_rate": 1e-3, "images_shown": 16_000}
SMALL = yaml.safe_load((WORKFLOW / "presets/small.yaml").read_bytes())["gans"]
MODELS = {name: {"model": name, **settings} for name, settings in SMALL.items()}


def drawn_faces(path):
    if not path.exists():
        with write_set(path, info={"drawn": True}) as writer:
            for n, person in enumerate(draw_people(600, 1)):
                crop = crop_face(person.image, find_face(person.image), FaceSettings())
                writer.add(Entry.of(str(n), crop))
    return path


def trained(crops, out, settings, seed=1):
    if not (out / "weights.pt").exists():
        train_generator(crops, out, GanSettings(**SHARED | settings), seed)
    return read_weights(out / "weights.pt")


def enlarged(pixels):
    return Image.fromarray(pixels).resize((64, 64), Image.Resampling.LANCZOS)


def features(images, out, cache):
    if not out.exists():
        with write_set(out.with_suffix(".set")) as writer:
            for n, pixels in enumerate(images):
                writer.add(Entry.of(str(n), enlarged(pixels)))
        fetch_backbone(FeatureSettings(backbone=DINOV2), cache)
        extract_features(
            out.with_suffix(".set"), out, FeatureSettings(backbone=DINOV2), cache=cache
        )
    return read_features(out)


def compare_models(crops, work, cache):
    runs = {name: trained(crops, work / name, settings) for name, settings in MODELS.items()}
    real = np.random.default_rng(0).permutation(read_array(crops, SIZE))
    reference = features(real[:SAMPLES], work / "real.features", cache).vector
    centre = reference.mean(0)
    scale = np.sqrt(np.square(reference - centre).mean())

    def row(name, images):
        seen = features(images, work / f"{name.replace(' ', '-')}.features", cache)
        distance = kernel_distance((reference - centre) / scale, (seen.vector - centre) / scale)
        print(f"{name:<18} face found {seen.face_found.mean():4.0%}  distance {distance:7.2f}")

    row("other real", real[SAMPLES : 2 * SAMPLES])
    # WGAN and AdaGAN start from DCGAN's generator.
    for name in ("dcgan", "progan"):
        torch.manual_seed(0)
        untrained = runs[name].model(runs[name].options, len(real), torch.device("cpu"))
        row(f"untrained {name}", sample(untrained.publish(), 1, SAMPLES))
    for name, run in runs.items():
        row(name, sample(run.generator(), 1, SAMPLES))


def cheeks(images):
    """L*, a* and b* of a fixed patch on each cheek: no detector decides who is measured."""
    patches = np.asarray(list(images))[:, 17:20][:, :, [11, 12, 19, 20]]
    return to_lab(patches.mean((1, 2)))


def measure_leak(crops, work, seeds):
    real = read_array(crops, SIZE)
    torch.manual_seed(0)
    leaked = to_bytes(augment(to_floats(torch.from_numpy(real)), ["colour"]))
    columns = "mean L*", "mean a*", "mean b*", "sd of L*", "sd of a*", "sd of b*"
    print(f"{'':<22}", *(f"{name:>12}" for name in columns))
    # The second row is what a generator would show that had learnt the augmentation.
    for name, tones in {"real": cheeks(real), "real, augmented": cheeks(leaked)}.items():
        print(f"{name:<22}", *(f"{value:12.2f}" for value in [*tones.mean(0), *tones.std(0)]))
    found = {}
    for name, kinds in {"plain": [], "colour": ["colour"]}.items():
        rows = []
        for seed in range(1, seeds + 1):
            run = trained(crops, work / f"{name}-{seed}", DCGAN | {"augment": kinds}, seed)
            tones = cheeks(sample(run.generator(), seed, 1000))
            rows.append([*tones.mean(0), *tones.std(0)])
            print(f"{f'{name}, seed {seed}':<22}", *(f"{value:12.2f}" for value in rows[-1]))
        found[name] = np.array(rows)
    low, high = stats.ttest_rel(found["colour"], found["plain"]).confidence_interval()
    cells = (f"{(a + b) / 2:+.2f} ± {(b - a) / 2:.2f}" for a, b in zip(low, high, strict=True))
    print(f"{'colour − plain (95%)':<22}", *(f"{cell:>12}" for cell in cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("measure", choices=["models", "colour"])
    parser.add_argument("crops")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--cache", type=Path, help="where the backbone is kept; DIR by default")
    parser.add_argument("--seeds", type=int, default=4, help="for `colour`")
    arguments = parser.parse_args()
    work, crops = arguments.work, Path(arguments.crops)
    if arguments.crops == "drawn":
        print("These faces are drawn.")
        crops = drawn_faces(work / "drawn.parquet")
    if arguments.measure == "models":
        compare_models(crops, work, arguments.cache or work)
    else:
        measure_leak(crops, work, arguments.seeds)


if __name__ == "__main__":
    main()
