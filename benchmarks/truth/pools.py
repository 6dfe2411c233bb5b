"""Sets of faces whose class is known. Trials draw both their sides from these."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from distortions import backdrop, blotch, blur, cast, jpeg, noise, warp
from PIL import Image

from imaganation.config.faces import FaceSettings
from imaganation.config.gans import GanSettings
from imaganation.config.labeller import AGES, DINOV2, SIGLIP, FeatureSettings
from imaganation.config.questions import Question
from imaganation.exclusions import Exclusions
from imaganation.external.formats import Treatment, format_of, treatments
from imaganation.external.normalise import write_crops
from imaganation.external.survey import read_survey, write_survey
from imaganation.files import digest
from imaganation.imageset import Entry, choose, read_images, read_index, write_set
from imaganation.labels.machine import extract_features, fetch_backbone
from imaganation.labels.machine.zero_shot import embed_words

FOLDERS = {"congress": ("portraits", "portraits.csv"), "fairface": ("faces", "faces.csv")}
OLD = ["50-59", "60-69", "more than 70"]
# A pool of photographs: its data set, how it is cropped, which rows, and the most women and men.
PHOTOGRAPHS = {
    "congress": ("congress", "study", "colour == 'yes'", 300, 600),
    "congress-all": ("congress", "study", "colour == 'yes'", 5000, 5000),
    "congress-grey": ("congress", "study", "colour == 'no'", 150, 300),
    "congress-tight": ("congress", "audit", "colour == 'yes'", 200, 450),
    "fairface": ("fairface", "audit", "index == index", 250, 550),
    "fairface-20s": ("fairface", "audit", "age == '20-29'", 150, 300),
    "fairface-old": ("fairface", "audit", f"age in {OLD}", 150, 300),
    "fairface-32": ("fairface", "small", "index == index", 250, 550),
    "fairface-32-all": ("fairface", "small", "index == index", 5000, 5000),
}
# Sizes are in pixels of a 64-pixel crop, and in levels of 255.
DISTORTIONS = {
    "blur-2": [(blur, 2)],
    "noise-25": [(noise, 25)],
    "green": [(cast, (0.7, 1.1, 0.7))],
    "jpeg-8": [(jpeg, 8)],
    "warp-mild": [(warp, 1), (blotch, 8)],
    "warp-mild-soft": [(warp, 0.9), (blotch, 9), (blur, 0.5)],
    "warp-medium": [(warp, 1.4), (blotch, 12)],
    "warp-strong": [(warp, 2), (blotch, 16)],
    "wrecked": [(warp, 1.3), (blur, 1.2), (noise, 8), (jpeg, 30)],
    "dim": [(cast, (0.7, 0.7, 0.7))],
    "bright": [(cast, (1.25, 1.25, 1.25))],
    "warm": [(cast, (1.06, 1, 0.88))],
    "cool": [(cast, (0.93, 1, 1.1))],
    "brown": [(backdrop, (92, 58, 36))],
    "white": [(backdrop, (250, 250, 250))],
}
# The generators of the project's own two studies, by the pool that they learn from.
COMMON = {"model": "dcgan", "variant": "pytorch", "images_shown": 100_000, "flips": True}
COMMON |= {"snapshots": 1, "snapshot_spacing": 0.5}
GENERATORS = {
    "congress-all": COMMON | {"width": 32, "batch": 32},
    "fairface-32-all": COMMON | {"width": 16, "batch": 16, "learning_rate": 0.001, "average": 0.99},
}
BACKBONES = {"siglip": SIGLIP, "dinov2": DINOV2}
SAMPLES = {"women": 150, "men": 350}


def survey(data: Path, name: str, out: Path) -> None:
    write_survey(data / name / FOLDERS.get(name, ["faces"])[0], out, FaceSettings(), Exclusions())


def photographs(name: str, data: Path, surveys: dict[str, str], out: Path) -> None:
    """Crop as a study does, as an audit of both data sets does, or as the FairFace study does."""
    source, style, query, women, men = PHOTOGRAPHS[name]
    folder, table = (data / source / part for part in FOLDERS[source])
    found = {key: read_survey(Path(path)) for key, path in surveys.items()}
    faces, settings, treatment = found[source], FaceSettings(), Treatment()
    if style == "audit":
        plans = treatments([format_of(one) for one in found.values()], settings.size)
        treatment = plans[list(found).index(source)]
    elif style == "small":
        settings = FaceSettings(size=32)
        faces = faces.assign(across_x=faces["across_x"] / 1.3, across_y=faces["across_y"] / 1.3)
    rows = pd.read_csv(table).query(query).set_index("file")
    by_file = rows.filter(like="gender").squeeze().str.lower() == "female"
    woman = {e.id: by_file[e.origin] for e in read_images(folder) if e.origin in by_file.index}
    faces = faces[faces["found"] & faces["id"].isin(list(woman))]
    kept = _some({id: woman[id] for id in faces["id"]}, women, men)
    with TemporaryDirectory() as scratch:
        crops = Path(scratch, "crops.parquet")
        write_crops(folder, faces[faces["id"].isin(kept)], treatment, crops, settings)
        _write(out, ((e.id, e.image(), bool(woman[e.id])) for e in read_images(crops)))


def rated(data: Path, found: Path, out: Path) -> None:
    """`omi`, cropped as a study does. A rating under 50 of `masculine` calls a face a woman."""
    ratings = pd.read_csv(data / "omi/ratings.csv.gz").query("question == 'masculine'")
    called = (ratings["rating"] < 50).groupby(ratings["file"]).mean()
    files = {entry.id: entry.origin for entry in read_images(data / "omi/faces")}
    with TemporaryDirectory() as scratch, write_set(out, {"woman": bool, "called": float}) as pool:
        crops = Path(scratch, "crops.parquet")
        write_crops(data / "omi/faces", read_survey(found), Treatment(), crops, FaceSettings())
        for entry in read_images(crops):
            part = float(called[files[entry.id]])
            pool.add(Entry.of(entry.id, entry.image(), woman=part > 0.5, called=part))


def scaled(data: Path, pool: Path, out: Path) -> None:
    """Those faces of `omi` that look old or darker, and some others, with the raters' mean numbers.

    Darkness was rated from 0 to 100, which is taken as the first to the last Monk step.
    """
    rated = pd.read_csv(data / "omi/faces.csv").set_index("file")
    files = {entry.id: entry.origin for entry in read_images(data / "omi/faces")}
    rare = rated.index[(rated["age"] >= 55) | (rated["darkness"] >= 50)]
    kept = {*rare, *choose(rated.index.difference(rare), 170, "pool")}
    with write_set(out, {"woman": bool, "age": float, "skin-tone": float}) as written:
        for entry in (one for one in read_images(pool) if files[one.id] in kept):
            age, darkness = rated.loc[files[entry.id], ["age", "darkness"]]
            numbers = {"age": age, "skin-tone": 1 + 9 * darkness / 100}
            written.add(Entry.of(entry.id, entry.image(), woman=entry.meta["woman"], **numbers))


def distorted(pool: Path, name: str, out: Path) -> None:
    def changed(entry: Entry) -> Image.Image:
        image, random = entry.image(), np.random.default_rng(int(digest(name, entry.id)[:8], 16))
        for distort, amount in DISTORTIONS[name]:
            image = distort(image, random, amount)
        return image

    kept = _some(read_index(pool).set_index("id")["woman"].to_dict(), 210, 300)
    _write(out, ((e.id, changed(e), e.meta["woman"]) for e in read_images(pool) if e.id in kept))


def train(pool: Path, name: str, who: str, seed: int, out: Path) -> None:
    from imaganation.gans.stage import train_generator

    own = (e for e in read_images(pool) if e.meta["woman"] == (who == "women"))
    _write(out / "training.parquet", ((e.id, e.image(), e.meta["woman"]) for e in own))
    train_generator(out / "training.parquet", out, GanSettings(**GENERATORS[name]), seed)


def generated(weights: dict[str, str], early: bool, out: Path) -> None:
    """Samples of a generator of women and one of men. `early` takes them half-way in training."""
    from imaganation.gans.sampling import sample
    from imaganation.gans.weights import read_weights

    rows = []
    for who, count in SAMPLES.items():
        trained = read_weights(Path(weights[who]))
        aim = max(trained.images_shown) / (2 if early else 1)
        shown = min(trained.images_shown, key=lambda one: abs(one - aim))
        for at, pixels in enumerate(sample(trained.generator(shown), trained.seed, count)):
            rows.append((f"{who}-{at}", Image.fromarray(pixels), who == "women"))
    _write(out, rows)


def fetch(models: Path, prompts: Path) -> None:
    for backbone in BACKBONES.values():
        fetch_backbone(FeatureSettings(backbone=backbone), models)
    words = Question(answers=["man", "woman"]).zero_shot_words("gender")
    embed_words(words, prompts, FeatureSettings(), cache=models)


def age_words(models: Path, out: Path) -> None:
    embed_words(AGES, out, FeatureSettings(), cache=models)


def describe(pool: Path, backbone: str, models: Path, out: Path) -> None:
    settings = FeatureSettings(backbone=BACKBONES[backbone])
    extract_features(pool, out, settings, cache=models)


def _some(woman: dict[str, bool], women: int, men: int) -> set[str]:
    sides = {True: women, False: men}
    return {
        id
        for side, most in sides.items()
        for id in choose([id for id in woman if woman[id] == side], most, "pool")
    }


def _write(out: Path, rows: Iterable[tuple[str, Image.Image, bool]]) -> None:
    with write_set(out, {"woman": bool}) as pool:
        for id, image, woman in rows:
            pool.add(Entry.of(id, image, woman=woman))
