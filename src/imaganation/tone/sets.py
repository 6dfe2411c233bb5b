"""The tone of every face of a set, as a table without faces and as votes."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np
import pandas as pd

from imaganation.faces import face_in_crop
from imaganation.imageset import read_images, read_info
from imaganation.parquet import open_stamped, read_frame, write_frame
from imaganation.study.config.questions import Question
from imaganation.study.config.tone import ToneSettings
from imaganation.tone.measure import MEASURED, NO_FACE, Tone, measure_tone
from imaganation.tone.palette import Palette, read_palette
from imaganation.votes import CANT_TELL, TONE, make_votes, write_votes

KIND, VERSION = "tone table", 1
TYPES = {field.name: float if field.type is float else "str" for field in fields(Tone)}


def measure_set(images: Path, out: Path, settings: ToneSettings) -> None:
    """Write a row for each crop of a set, in order: its pixel hash `image` and its `Tone`."""
    palette = read_palette(settings.palette)
    rows = []
    for entry in read_images(images):
        crop = entry.image()
        face = face_in_crop(crop)
        tone = measure_tone(crop, face, palette) if face else Tone(NO_FACE)
        rows.append({"image": entry.sha256, **asdict(tone)})
    table = pd.DataFrame(rows, columns=["image", *TYPES]).astype({"image": "str", **TYPES})
    info = {"drawn": bool(read_info(images).get("drawn")), "palette": asdict(palette)}
    write_frame(out, table, KIND, VERSION, info)


def read_tones(path: Path) -> pd.DataFrame:
    return read_frame(path, KIND, VERSION)


def read_about(path: Path) -> tuple[bool, Palette]:
    """Whether a tone table's faces are drawn, and the palette that its shades are from."""
    info = open_stamped(path, KIND, VERSION)[1]
    return info["drawn"], Palette(**{name: tuple(v) for name, v in info["palette"].items()})


def tone_votes(
    tables: Sequence[Path], questions: Mapping[str, Question], settings: ToneSettings, out: Path
) -> None:
    """Vote on each question of `settings.votes`. A face with no tone gets "can't tell"."""
    tones = pd.concat(map(read_tones, tables)).drop_duplicates("image")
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
