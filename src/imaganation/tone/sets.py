"""The tone of every face of a set, as a table without faces and as votes."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imaganation.config.faces import FaceSettings
from imaganation.config.questions import Question
from imaganation.config.tone import ToneSettings
from imaganation.faces import Face, face_in_crop, find_face
from imaganation.imageset import not_faces, read_images, read_index, read_info
from imaganation.parquet import open_stamped, read_frame, write_frame
from imaganation.tone.measure import MEASURED, NO_FACE, Tone, measure_tone
from imaganation.tone.palette import Palette, read_palette
from imaganation.votes import CANT_TELL, TONE, make_votes, write_votes

KIND, VERSION = "tone table", 1
# The quicker detectors miss darker faces more often.
THOROUGH = FaceSettings(fallback="cnn")
TYPES = {field.name: float if field.type is float else "str" for field in fields(Tone)}


def measure_set(images: Path, out: Path, settings: ToneSettings) -> None:
    """Write a row for each crop of a set, in order: its pixel hash `image` and its `Tone`.

    A crop in which no face is `found` is measured where the set's other faces lie. In a set of
    whole pictures a face may lie anywhere, so such a picture has no tone.
    """
    palette, index = read_palette(settings.palette), read_index(images)
    whole = "faces" in index or bool(read_info(images).get("whole"))
    find = partial(find_face, settings=THOROUGH) if whole else face_in_crop
    faces = (find(entry.image()) for entry in read_images(images))
    places = [(face.box, face.detector) if face else None for face in faces]
    boxes = [box for box, _ in filter(None, places)]
    usual: Any = (tuple(np.median(boxes, axis=0)), "hog") if boxes and not whole else None
    rows = []
    for entry, found in zip(read_images(images), places, strict=True):
        crop, tone = entry.image(), Tone(NO_FACE)
        if place := found or usual:
            tone = measure_tone(crop, Face(crop, place[0], 0, place[1]), palette)
        rows.append({"image": entry.sha256, "found": bool(found), **asdict(tone)})
    table = pd.DataFrame(rows, columns=["image", "found", *TYPES]).astype({"image": "str", **TYPES})
    info = {"drawn": bool(read_info(images).get("drawn")), "palette": asdict(palette)}
    write_frame(out, table, KIND, VERSION, info)


def read_tones(path: Path, real: Path | None = None) -> pd.DataFrame:
    """With the real set's table as the yardstick, samples that show no face have no tone."""
    table, yardstick = (read_frame(one, KIND, VERSION) for one in (path, real or path))
    faceless = not_faces(table.get("found", True), yardstick.get("found", True))
    if faceless.any():
        table.loc[faceless, table.columns.intersection(TYPES)] = None
        table.loc[faceless, "status"] = NO_FACE
    return table


def read_about(path: Path) -> tuple[bool, Palette]:
    """Whether a tone table's faces are drawn, and the palette that its shades are from."""
    info = open_stamped(path, KIND, VERSION)[1]
    return info["drawn"], Palette(**{name: tuple(v) for name, v in info["palette"].items()})


def tone_votes(
    tables: Sequence[Path], questions: Mapping[str, Question], settings: ToneSettings, out: Path
) -> None:
    """Vote on each question of `settings.votes`. The real set's table comes first.

    A face with no tone gets "can't tell".
    """
    tones = pd.concat(read_tones(path, tables[0]) for path in tables).drop_duplicates("image")
    rows = []
    for name, split in settings.votes.items():
        darker, lighter = (
            questions[name].answer_for(w) or w for w in (split.darker, split.lighter)
        )
        answers = np.where(tones["lightness"] < split.at, darker, lighter)
        answers = np.where(tones["status"] == MEASURED, answers, CANT_TELL)
        rows += [
            (image, name, TONE, TONE, str(answer))
            for image, answer in zip(tones["image"], answers, strict=True)
        ]
    write_votes(out, make_votes(rows))


def monk_steps(tables: Sequence[Path]) -> dict[str, float]:
    """Each measured face's place on the Monk scale, by its pixel hash."""
    tones = pd.concat(read_frame(path, KIND, VERSION, ["image", "monk"]) for path in tables)
    return dict(tones.dropna().drop_duplicates("image").to_numpy().tolist())
