"""The lens study: what a filter does to skin, from photographs with and without it."""

import os
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

from imaganation.config.faces import FaceSettings
from imaganation.config.tone import LensSettings
from imaganation.errors import InputError
from imaganation.exclusions import Exclusions
from imaganation.faces import crop_face
from imaganation.files import digest
from imaganation.imageset import Entry, Unreadable, write_set
from imaganation.imageset.entry import content_id
from imaganation.imageset.pixels import CANNOT_OPEN, MAX_BYTES
from imaganation.labels.metadata import read_metadata
from imaganation.tables import write_csv
from imaganation.tone.groups import read_groups, rows_by_name, skin_groups
from imaganation.tone.matching import match_files
from imaganation.tone.measure import MEASURED
from imaganation.tone.paired import GROUP
from imaganation.tone.pairs import Pair, measure_pair, unmeasured
from imaganation.tone.palette import MONK, Palette
from imaganation.tone.results import CROPS, FACES, PAIRS, write_pairs
from imaganation.tone.sheet import write_sheet

NAMES, UNMATCHED = "names.private.csv", "unmatched.private.csv"
SIDES = ("before", "after")
SHOWN = 12


def measure_lens(
    lens: LensSettings,
    out: Path,
    *,
    name: str = "lens",
    palette: Palette = MONK,
    crops: FaceSettings | None = None,
    exclusions: Exclusions = Exclusions(),  # noqa: B008
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Measure each pair into the folder `out`; return the pairs' names and the unmatched files.

    File names often name people, so they go into private files alone. With `crops`, each face is
    also cropped into a set, for a labeller to judge.
    """
    folders = [Path(str(folder)).expanduser() for folder in (lens.before, lens.after)]
    matching = match_files(*folders)
    groups = _groups(lens, [first for first, _ in matching.pairs])
    rows, names = [], []
    shown: list[tuple[float, list[Image.Image], str]] = []
    copies: Counter[str] = Counter()
    info = {"drawn": bool(lens.drawn)}
    with write_set(out / CROPS, info=info) if crops else nullcontext() as writer:
        # In an order that says nothing of the names, so the first few are a random few.
        for files in sorted(matching.pairs, key=digest):
            entries = [_read(folder / file) for folder, file in zip(folders, files, strict=True)]
            if any(exclusions.has_id(entry.id) for entry in entries):
                continue
            id = entries[0].id
            copies[id] += 1
            id += f"-{copies[id]}" if copies[id] > 1 else ""
            pair, images = _measure(entries, palette)
            row: dict[str, Any] = {"pair": id, "seed": 0, **pair.row}
            row |= {column: values.get(files[0]) for column, values in groups.items()}
            if writer and crops:
                row |= dict.fromkeys(f"{side}_image" for side in SIDES)
                for side, face in zip(SIDES, pair.faces or (), strict=False):
                    crop = Entry.of(f"{id}-{side}", crop_face(face.image, face, crops), id)
                    writer.add(crop)
                    row[f"{side}_image"] = crop.sha256
            if row["status"] == MEASURED and len(shown) < SHOWN:
                shown.append((row["before_lightness"], pair.outlined(*images), _caption(row)))
            rows.append(row)
            names.append({"file": _text(files[0]), "after_file": _text(files[1]), "pair": id})
    if not rows:
        raise InputError(f"{folders[0]}: every pair is listed in the study's exclusions.")
    about: dict[str, Any] = {"name": name, "translation": False, "filter": lens.drawn}
    about["skin_from"] = lens.group if lens.darker else None
    write_pairs(out / PAIRS, rows, info | about | {"unmatched": len(matching.unmatched)})
    if shown:
        write_sheet(out / FACES, [column[1:] for column in sorted(shown, key=lambda c: c[0])])
    named = pd.DataFrame(names).sort_values("file")
    unmatched = pd.DataFrame(matching.unmatched, columns=["folder", "file", "reason"], dtype=object)
    unmatched["file"] = unmatched["file"].map(_text)
    write_csv(out / NAMES, named)
    write_csv(out / UNMATCHED, unmatched)
    return named, unmatched


def _groups(lens: LensSettings, files: list[str]) -> dict[str, dict[str, str]]:
    if not (lens.metadata and lens.group):
        return {}
    table = read_metadata(Path(lens.metadata).expanduser(), [lens.group])
    values = read_groups(table, rows_by_name(table, files), lens.group)
    skin = {"skin": skin_groups(table, values, lens.darker)} if lens.darker else {}
    return {GROUP + lens.group: values} | skin


def _read(file: Path) -> Entry:
    try:
        with file.open("rb") as opened:
            # One byte more than the limit is enough for decoding to refuse it.
            data = opened.read(min(file.stat().st_size, MAX_BYTES + 1))
    except OSError:
        return Entry(content_id(b""), b"", fault=CANNOT_OPEN)
    return Entry(content_id(data), data)


def _measure(entries: list[Entry], palette: Palette) -> tuple[Pair, list[Image.Image]]:
    images = []
    for side, entry in zip(SIDES, entries, strict=True):
        try:
            images.append(entry.image())
        except Unreadable as error:
            return unmeasured(f"{side}: {error.reason}"), []
    return measure_pair(images[0], images[1], palette), images


def _caption(row: dict[str, Any]) -> str:
    return f"L* {row['before_lightness']:.1f} to {row['after_lightness']:.1f}"


def _text(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def file_names(folder: Path) -> pd.DataFrame | None:
    """Both files of each pair, which has the id of its photograph without the filter."""
    if not (folder / NAMES).exists():
        return None
    names = pd.read_csv(folder / NAMES, dtype="str", keep_default_na=False)
    files = names.rename(columns={"pair": "id", "after_file": "after"})
    return files.melt("id", ["file", "after"], "supplied", "origin")
