"""CycleGAN from FairFace to the colour portraits of the US Congress, at a size for one core.

    python benchmarks/translation_run.py DATA OUT

DATA holds `fairface/` and `congress/`, as docs/development.md describes. Started again, it carries
on. OUT/report.html shows real people: do not publish it.
"""

import argparse
from pathlib import Path

import pandas as pd
import yaml

from imaganation import faces, tone
from imaganation.config.faces import FaceSettings
from imaganation.config.tone import ToneSettings
from imaganation.config.translation import TranslationSettings
from imaganation.study.layout import WORKFLOW
from imaganation.translation.source import prepare_source
from imaganation.translation.stage import train_translator, translate_held_out

# FairFace is cropped tightly, so both domains are.
CROP = FaceSettings(size=32, zoom=1.4)
SMALL = yaml.safe_load((WORKFLOW / "presets/small.yaml").read_bytes())["translation"]


def make_target(data: Path, out: Path) -> None:
    listed = pd.read_csv(data / "portraits.csv")
    listed = listed[listed["colour"] == "yes"]
    (out / "portraits").mkdir(parents=True, exist_ok=True)
    for name in listed["file"]:
        if not (link := out / "portraits" / name).exists():
            link.symlink_to((data / "portraits" / name).resolve())
    part = (out / "crops.parquet", out / "cropped.parquet")
    real = out / "images.parquet"
    faces.crop_all(out / "portraits", part[0], CROP, outcomes=part[1])
    faces.gather({"congress": part}, real, CROP, outcomes=out / "outcomes.parquet")
    tone.measure_set(real, out / "tones.parquet", ToneSettings())


def main(data: Path, out: Path, images_shown: int) -> None:
    given = {
        "images": str(data / "fairface" / "faces"),
        "attributes": str(data / "fairface" / "faces.csv"),
        "groups": ["gender"],
    }
    settings = TranslationSettings(source=given, **SMALL | {"images_shown": images_shown})
    target, source, run = out / "target", out / "source", out / str(images_shown)
    if not (target / "tones.parquet").exists():
        make_target(data / "congress", target)
    if not (source / "source.json").exists():
        count = len(tone.read_tones(target / "tones.parquet"))
        prepare_source(settings.source, source, CROP, count=count)
    trained = {seed: run / f"seed-{seed}" for seed in settings.seeds}
    for seed, folder in trained.items():
        if not (folder / "weights.pt").exists():
            train_translator(source, target / "images.parquet", folder, settings, seed)
    if not (run / tone.PAIRS).exists():
        translate_held_out(source, trained, target / "tones.parquet", run)
    tone.compare_pairs(run / tone.PAIRS, run, ToneSettings())
    pairs = pd.read_parquet(run / tone.PAIRS)
    lost = (pairs["status"] != tone.MEASURED).groupby([pairs["skin"], pairs["pair"]]).any()
    print("Not measured after some seed's translation:", lost.groupby("skin").agg(["sum", "size"]))

    from imaganation.report import write_page
    from imaganation.report.translation import translation_section

    section = translation_section(run, run, real_faces=True)
    print(write_page("FairFace to Congress", [section], out))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--images-shown", type=int, default=SMALL["images_shown"])
    main(**vars(parser.parse_args()))
