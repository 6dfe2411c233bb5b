"""The tone measurement, on real portraits to which a known change is applied.

    python benchmarks/tone.py DATA

DATA holds `congress/`, as docs/development.md describes. It prints three tables: the error of a
measured change, how far things on a face move its measured tone, and what the analysis finds.
"""

import argparse
import io
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from skimage.color import lab2rgb, rgb2lab

from imaganation.faces import find_face
from imaganation.imageset import decode
from imaganation.tone import MEASURED, measure_pair, measure_tone
from imaganation.tone.findings import find
from imaganation.tone.paired import PairedDesign, analyse_pairs

CHANGE = 5


class Portrait:
    def __init__(self, image):
        self.image, self.face = image, find_face(image)
        self.tone = measure_tone(image, self.face)

    @cached_property
    def lab(self):
        return rgb2lab(np.asarray(self.image, np.float32) / 255)

    @cached_property
    def unit(self):
        """The distance between the outer corners of the eyes."""
        return float(np.linalg.norm(self.face.landmarks[45] - self.face.landmarks[36]))

    @cached_property
    def skin(self):
        """A soft mask of the face, from the chin to the hairline."""
        marks, mask = self.face.landmarks, Image.new("L", self.image.size)
        outline = [*marks[:17], *(marks[[26, 24, 19, 17]] - (0, 0.5 * self.unit))]
        ImageDraw.Draw(mask).polygon([tuple(point) for point in outline], fill=255)
        return np.asarray(mask.filter(ImageFilter.GaussianBlur(0.02 * self.unit))) / 255

    def lightened(self, by):
        """`by` is a change in L*, for all pixels or for each. Colours past white are clipped."""
        lab = self.lab.copy()
        lab[..., 0] = (lab[..., 0] + by).clip(0, 100)
        return Image.fromarray((lab2rgb(lab) * 255).round().astype(np.uint8))

    def change_in(self, after):
        """The true change of the cheeks, pixel by pixel: clipping takes some from pale skin."""
        change = rgb2lab(np.asarray(after))[..., 0] - self.lab[..., 0]
        marks, reach = self.face.landmarks, round(0.1 * self.unit)
        centres = [(round(marks[eye][0]), round(marks[29][1])) for eye in (41, 46)]
        return np.mean([change[y - reach : y + reach, x - reach : x + reach] for x, y in centres])


def colour_portraits(data, count):
    """Random portraits whose tone can be measured."""
    listed = pd.read_csv(data / "congress" / "portraits.csv").query("colour == 'yes'")
    files = (
        data / "congress" / "portraits" / f for f in listed["file"].sample(frac=1, random_state=0)
    )
    portraits = (Portrait(decode(f.read_bytes())) for f in files)
    return list(islice((p for p in portraits if p.tone.status == MEASURED), count))


def as_jpeg(image):
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=85)
    return decode(buffer.getvalue())


def moved(image):
    frame = Image.new("RGB", (image.width + 60, image.height + 30), "grey")
    frame.paste(image, (45, 10))
    return frame.rotate(7, Image.Resampling.BICUBIC, fillcolor="grey")


FORMS = {
    "as it is": lambda image: image,
    "saved as JPEG": as_jpeg,
    "at 0.6 times the size": lambda image: ImageOps.scale(image, 0.6, Image.Resampling.LANCZOS),
    "moved and turned": moved,
}


def with_highlights(portrait):
    image, marks = portrait.image.copy(), portrait.face.landmarks
    for eye in (41, 46):
        centre = (marks[eye][0], (marks[eye][1] + 2 * marks[30][1]) / 3)
        ImageDraw.Draw(image).circle(centre, 0.06 * portrait.unit, "#fffaf5")
    return image


def with_glasses(portrait):
    image, marks = portrait.image.copy(), portrait.face.landmarks
    for eye in (marks[36:42], marks[42:48]):
        centre, width = tuple(eye.mean(axis=0)), round(0.04 * portrait.unit)
        ImageDraw.Draw(image).circle(centre, 0.27 * portrait.unit, None, "#201a18", width)
    return image


def with_beard(portrait):
    """It reaches up the cheeks to the ears."""
    image, marks = portrait.image.copy(), portrait.face.landmarks
    edge = [(marks[15] + 2 * marks[35]) / 3, marks[33], (marks[1] + 2 * marks[31]) / 3]
    ImageDraw.Draw(image).polygon([tuple(point) for point in [*marks[1:16], *edge]], "#2a201a")
    return image


ADDED = {"highlights": with_highlights, "glasses": with_glasses, "beard": with_beard}


def filters(portraits):
    """Each filter gives a portrait's change in L*, pixel by pixel."""
    tones = [portrait.tone.lightness for portrait in portraits]
    mean, median = np.mean(tones), np.median(tones)
    return {
        "does nothing": lambda p: 0,
        "brightens everything": lambda p: CHANGE,
        "lifts the shadows of everything": lambda p: 0.3 * (100 - p.lab[..., 0]),
        "pulls each face toward the mean": lambda p: 0.3 * (mean - p.tone.lightness) * p.skin,
        "lightens only darker faces": lambda p: CHANGE * (p.tone.lightness < median) * p.skin,
    }


def findings(portraits, change):
    rows = [measure_pair(p.image, p.lightened(change(p))).row for p in portraits]
    pairs = pd.DataFrame(rows).assign(pair=range(len(rows)), seed=0)
    split = np.median([portrait.tone.reference for portrait in portraits])
    return find(analyse_pairs(pairs, PairedDesign(split)).findings, margin=1)


def errors_of_change(portraits):
    for change in (CHANGE, -CHANGE):
        after = [portrait.lightened(change) for portrait in portraits]
        true = pd.Series(p.change_in(a) for p, a in zip(portraits, after, strict=True))
        for name, form in list(FORMS.items())[: None if change > 0 else 1]:
            pairs = (measure_pair(p.image, form(a)) for p, a in zip(portraits, after, strict=True))
            measured = pd.Series(pair.row["delta_lightness"] for pair in pairs)
            errors = (measured - true).dropna()
            yield {
                "applied": change,
                "second photograph": name,
                "pairs": len(errors),
                "true": true.mean(),
                "measured": measured.mean(),
                "within 0.5": (errors.abs() <= 0.5).sum(),
                "worst": errors.abs().max(),
            }


def band_lightness(tone):
    return rgb2lab(np.array([tone.red, tone.green, tone.blue]) / 255)[0]


def shifts_by_things(portraits):
    for name, add in ADDED.items():
        tones = [(p.tone, measure_tone(add(p), p.face)) for p in portraits]
        tones = [(plain, tone) for plain, tone in tones if tone.status == MEASURED]
        yield {
            "added": name,
            "measured": len(tones),
            "L*": np.mean([abs(b.lightness - a.lightness) for a, b in tones]),
            "L* of the band's mean": np.mean(
                [abs(band_lightness(b) - band_lightness(a)) for a, b in tones]
            ),
        }


def main(data, count):
    portraits = colour_portraits(data, count)
    found = [
        {"filter": name, "findings": "; ".join(findings(portraits, change)) or "none"}
        for name, change in filters(portraits).items()
    ]
    for rows in (errors_of_change(portraits), shifts_by_things(portraits), found):
        print(pd.DataFrame(rows).round(2).to_string(index=False), end="\n\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=100)
    main(**vars(parser.parse_args()))
