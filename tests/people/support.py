"""A small study of noise pictures, and raters who use the page as a browser would."""

import base64
import csv
import html
import io
import json
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from imaganation.config.people import PeopleSettings
from imaganation.config.questions import Question
from imaganation.imageset import Arm, Entry, pixel_hash, write_set
from imaganation.labels.people.batching import design_study
from imaganation.labels.people.census import Census
from imaganation.labels.people.collect import collect_votes
from imaganation.labels.people.design import read_design
from imaganation.labels.people.folder import vote_files
from imaganation.labels.people.page.app import create_app
from imaganation.labels.people.page.slots import RaterSlots
from imaganation.labels.people.progress import progress_of
from imaganation.votes import read_labels, read_votes

HAIR = Question(text="How long is the hair?", answers=["short", "long"], aliases={"bob": "short"})
SKIN = Question(answers=["non-white", "white"], unsure="Not sure")


def make_set(path, seed, count=30, size=16):
    chance = np.random.default_rng(seed)
    with write_set(path) as images:
        for number in range(count):
            pixels = chance.integers(0, 256, (size, size, 3), dtype=np.uint8)
            images.add(Entry.of(f"id{number}", Image.fromarray(pixels)))
    return path


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@dataclass
class Rating:
    """A study folder with a real set and two seeds, in which only the rating is run."""

    folder: Path

    def __post_init__(self):
        self.votes, self.rating = self.folder / "votes", self.folder / "results" / "rating"
        self.questions = {"hair": HAIR}
        self.arms = [Arm("real", "real", make_set(self.folder / "real.parquet", 0))]
        self.train(1)

    def train(self, state):
        self.arms[1:] = [
            Arm("generated", "dcgan", make_set(self.folder / f"{n}.parquet", [state, n]), seed=n)
            for n in (1, 2)
        ]

    def plan(self, page=None, merge=None, **design):
        small = {
            "real_images": 4,
            "images_per_seed": 4,
            "raters": 2,
            "real_raters": 2,
            "mix": False,
        }
        people = {"design": small | design, "page": page or {}, "merge": merge or {}}
        config = {
            "images": {"folder": "photos"},
            "gans": {"dcgan": {}},
            "questions": {name: q.model_dump() for name, q in self.questions.items()},
            "people": people,
        }
        (self.folder / "config.yaml").write_text(json.dumps(config))
        self.settings = PeopleSettings.model_validate(people)
        design_study(self.arms, self.questions, self.settings, self.rating)
        self.design = read_design(self.rating)
        return self.design

    def collect(self, simulated=()):
        self.out = out = self.folder / "results" / "people"
        files = vote_files(self.votes)
        collect_votes(files, simulated, self.rating, self.questions, self.settings, out)
        self.summary = json.loads((out / "summary.json").read_text())
        self.labels = read_labels(out / "labels.parquet").set_index("image")["label"].to_dict()
        return read_votes(out / "votes.parquet")

    def progress(self, clock=time.time):
        return progress_of(Census(self.rating, self.votes, self.settings, self.questions, clock))

    @contextmanager
    def serving(self, port=0):
        """Yields the process of `imaganation annotate`, with `url` and `watch` as addresses."""
        command = [sys.executable, "-m", "imaganation", "annotate", "--port", str(port)]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True) as run:
            try:
                run.url = run.stdout.readline().split()[-1]
                run.watch = run.stdout.readline().split()[-1]
                yield run
            finally:
                run.send_signal(signal.SIGTERM)


def picture_in(page):
    data = base64.b64decode(re.search(r'base64,([^"]+)"', html.unescape(page))[1])
    return Image.open(io.BytesIO(data))


def true_answer(picture):
    return "long" if picture.getpixel((0, 0))[0] < 128 else "short"


def answer_to(page, attentive=True):
    """Obey a gold card, or not; otherwise read the answer off the picture."""
    if card := re.search(r'alt="Attention check: choose answer \d+, ([^"]+)"', page):
        return card[1] if attentive else "can't tell"
    return true_answer(picture_in(page))


ONE_SLOT = {"images_per_seed": 0, "real_raters": 1}


class Visitor:
    def __init__(self, app, link):
        self.client, self.link = app.test_client(), link
        self.open(link)

    def open(self, address, data=None):
        method = "GET" if data is None else "POST"
        self.reply = self.client.open(address, method=method, data=data, follow_redirects=True)
        self.text, self.at = self.reply.text, self.reply.request.full_path
        return self

    def send(self, **data):
        return self.open(self.at, data)

    def rate(self, attentive=True):
        self.seen = []
        while "<img" in self.text:
            self.seen.append(pixel_hash(picture_in(self.text)))
            self.send(answer=answer_to(self.text, attentive))
        return self.send()


class Site:
    def __init__(self, rating, **design):
        rating.plan(**design)
        self.rating, self.now = rating, 0
        self.slots = RaterSlots(rating.rating, rating.votes, rating.settings, lambda: self.now)
        self.app = create_app(self.slots)

    def visit(self, link="/"):
        return Visitor(self.app, link)

    def join(self, id):
        return self.visit(f"/?PROLIFIC_PID={id}&STUDY_ID=s&SESSION_ID=x{id}").send(consent="on")

    def standings(self):
        return self.rating.progress(lambda: self.now).standings


def task(id, image, *notes, key="annotations"):
    """A Label Studio task. A note is an annotation's id, user, minute and answer."""
    return {
        "id": id,
        "data": {"image": image},
        key: [
            {
                "id": number,
                "created_at": f"2026-01-05T10:{minute:02}:00Z",
                "result": [{"from_name": "c", "type": "choices", "value": {"choices": [answer]}}],
            }
            | ({"completed_by": user} if user else {})
            for number, user, minute, answer in notes
        ],
    }
