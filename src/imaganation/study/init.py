"""Make a study folder. It holds settings only; the workflow stays in the installed package."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from imaganation.config.load import CONFIG
from imaganation.config.messages import validate
from imaganation.config.questions import shipped
from imaganation.engine.layout import WORKFLOW
from imaganation.errors import InputError
from imaganation.files import copy_file, write_text
from imaganation.folders import image_files
from imaganation.gitignore import keep_from_git
from imaganation.imageset.sources import count_images
from imaganation.labels.metadata import metadata_in, read_metadata
from imaganation.report.formats import listed
from imaganation.study.choices import NO_CHOICES, Choices
from imaganation.study.infer import question_name, questions_in
from imaganation.study.versioning import set_up_dvc
from imaganation.tables import column_name

PRESETS = {"demo": WORKFLOW, "paper": WORKFLOW / "presets" / "paper"}
SMALL = WORKFLOW / "presets" / "small.yaml"
PROFILES = ["slurm/config.yaml", "profiles/default/config.yaml"]
FEW, MANY = 500, 10_000
SNAKEFILE = """\
# Runs the workflow of the installed imaganation, so that an upgrade reaches this study too.

from imaganation.study.layout import WORKFLOW


include: str(WORKFLOW / "Snakefile")


rule study:
    default_target: True
    input:
        rules.all.input,
"""
OWN_HEADING = (
    "# A study of your own photographs. After any change, `imaganation status` says what would "
    "rerun."
)


def init_study(
    folder: Path,
    preset: str | None,
    images: Path | None,
    metadata: Path | None,
    attributes: Sequence[str] = (),
    choices: Choices = NO_CHOICES,
    models: Sequence[str] = (),
) -> list[str]:
    """Write the study's files, and return what the user should know about them."""
    source = PRESETS[preset or "demo"]
    config = (source / CONFIG).read_text("utf-8")
    notes: list[str] = []
    copies = {name: WORKFLOW / name for name in ["dvc.yaml", *PROFILES]}
    if images:
        config, notes = _own_config(folder, images, metadata, attributes, choices, models)
    else:
        copies["sites.tsv"] = source / "sites.tsv"
    texts = {"Snakefile": SNAKEFILE, str(CONFIG): config}
    # The checkout is a study too, and may have versioned results of its own.
    versioned = (WORKFLOW / "results.dvc").read_text()
    texts["results.dvc"] = re.sub(r"(?m)^  (md5|size|nfiles): .*\n", "", versioned)
    if taken := [name for name in [*texts, *copies] if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]} exists already. Choose a new folder.")
    for name, original in copies.items():
        copy_file(original, folder / name)
    for name, text in texts.items():
        write_text(folder / name, text)
    set_up_dvc(folder)
    keep_from_git(folder, filter(None, [images, metadata]))
    return notes


def _own_config(
    folder: Path,
    images: Path,
    metadata: Path | None,
    attributes: Sequence[str],
    choices: Choices,
    models: Sequence[str],
) -> tuple[str, list[str]]:
    """The user's photographs and questions, with a generator that suits them."""
    if images.is_dir() and not image_files(images):
        raise InputError(f"{images}: no images in this folder.")
    if folder.resolve().is_relative_to(images.resolve()):
        raise InputError(f"{folder} lies inside {images}, so its results would count as images.")
    paths = {"folder": images} | ({"metadata": metadata} if metadata else {})
    section = {key: _from(folder, path) for key, path in paths.items()} | choices.config(images)
    blocks = [OWN_HEADING, _dump(images=section)]
    count = count_images(images)
    small = yaml.safe_load(SMALL.read_bytes())["gans"]
    gans = {name: {"seeds": [1, 2, 3], **small[name]} for name in models}
    gans = gans or {"dcgan": _generator_for(count)}
    blocks += [_dump(gans=gans), _dump(samples={"count": 500, "snapshot_count": 100})]
    if metadata or attributes:
        questions, notes = _questions(metadata, images, attributes, choices)
        blocks += [_dump(questions=questions), _dump(stats={"alpha": 0.05})]
        notes.append("To mark a comparison as planned in advance, list it under `stats.primary`.")
    else:
        notes = ["With no metadata, labels come from people: run it, then `imaganation annotate`."]
        if (own := metadata_in(images)) != images or any(map(Path.is_dir, images.glob("[!.]*"))):
            notes.append(f"If {own} holds labels, make the study with `--metadata {own}` instead.")
        blocks += _blocks((PRESETS["paper"] / CONFIG).read_text("utf-8"), "questions")
        calibration = {"real_images": 500, "images_per_seed": 50}
        blocks += [_dump(people={"design": {"calibration": calibration}}, stats={"alpha": 0.05})]
    blocks += [_dump(report={"title": "Does the generator make the skew worse?"})]
    config = "\n\n".join(blocks) + "\n"
    checked = validate(yaml.safe_load(config), f"The config made from {metadata or images}")
    for name, gan in checked.gans.items():
        hours = gan.paces(checked.faces.size)[0] * gan.budget(count) / 3600
        notes.append(
            f"For {count:,} photographs, it trains {len(gan.seeds)} {name.upper()}s of width "
            f"{gan.width}. Each takes about {hours:.1f} hours of one slow core, and far less on "
            "a GPU."
        )
    notes.append("`imaganation doctor` estimates the whole study.")
    if count < FEW:
        notes.append(f"With under {FEW} photographs, a GAN mostly copies them or draws no faces.")
    if outside := [name for name in map(section.get, paths) if str(name).startswith("..")]:
        notes.append(
            f"To move the study, take {listed(outside)} along, in the same place beside it."
        )
    return config, notes


def _questions(
    metadata: Path | None, images: Path, attributes: Sequence[str], choices: Choices
) -> tuple[dict[str, dict[str, Any]], list[str]]:
    """A shipped question needs no column of the metadata."""
    columns = read_metadata(metadata, [], choices.settings).columns if metadata else []
    unrecorded = [name for name in attributes if shipped(name) and column_name(name) not in columns]
    recorded = [name for name in attributes if name not in unrecorded]
    if recorded and not metadata:
        raise InputError(
            f"--attribute {recorded[0]} must be a column of --metadata: give that too."
        )
    questions: dict[str, dict[str, Any]] = {question_name(name): {} for name in unrecorded}
    notes = [f"Question {name}: labelled by machine until people rate it." for name in questions]
    if metadata and (recorded or not attributes):
        found, said = questions_in(metadata, images, recorded, choices)
        return found | questions, said + notes
    return questions, notes


def _generator_for(count: int) -> dict[str, object]:
    """The smallest DCGAN that is known to draw faces, or the paper's for a set like the paper's."""
    gan: dict[str, object] = {"seeds": [1, 2, 3], "variant": "pytorch", "flips": True}
    if count >= MANY:
        return gan | {"width": 64, "batch": 64, "images_shown": min(50 * count, 10**6)}
    batch = min(32, max(count // 4, 2))
    return gan | {"width": 32, "batch": batch, "images_shown": max(100_000, 50 * count)}


def _from(folder: Path, path: Path) -> str:
    """Relative, so that it still holds where both have been copied to a cluster."""
    return os.path.relpath(path.resolve(), folder.resolve())


def _blocks(config: str, *keys: str) -> list[str]:
    """The paragraphs of a preset that hold these top-level keys, with their comments."""
    wanted = re.compile(rf"^({'|'.join(keys)}):", re.MULTILINE)
    return [block.strip() for block in config.split("\n\n") if wanted.search(block)]


def _dump(**sections: object) -> str:
    return yaml.safe_dump(sections, sort_keys=False, allow_unicode=True).strip()
