"""A made-up university on loopback, and any folder of images served as a directory."""

import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pandas as pd
from PIL import Image, ImageDraw

from imaganation.demo.portraits import draw_people, draw_portrait
from imaganation.demo.server import serve
from imaganation.demo.site_pages import DESIGNS, PLACEHOLDER, START, Member, cards, page
from imaganation.errors import InputError
from imaganation.imageset.entry import content_id

DEFAULT_PEOPLE, MAX_PEOPLE = 200, 20_000
WITHOUT_PHOTO = 3
ROBOTS = "User-agent: *\nDisallow: /intranet/\n"


@dataclass(frozen=True)
class DemoSite:
    url: str
    """The address of the directory's first page."""

    truth: pd.DataFrame
    """A row per portrait: `id`, `hair`, `skin`."""


@contextmanager
def serve_demo(url: str) -> Iterator[DemoSite]:
    """Serve `demo:<school>?people=N`: N drawn portraits, and a few members who have none."""
    school, people = _parse(url)
    seed = zlib.crc32(school.encode())
    title = f"School of {school.capitalize()}"
    content = _furniture(title)
    members, truth = [], []
    for number, person in enumerate(draw_people(people, seed), 1):
        # Content systems often give every photograph the same file name.
        photo, thumbnail = f"/media/{number}/image.jpg", f"/media/{number}/small/image.jpg"
        content[photo] = data = _encode(person.image)
        content[thumbnail] = _encode(person.image.reduce(3))
        members.append(Member(number, photo, thumbnail))
        truth.append((content_id(data), person.hair, person.skin))
    members += [Member(people + extra + 1) for extra in range(WITHOUT_PHOTO)]
    design = DESIGNS.get(school, list(DESIGNS.values())[seed % len(DESIGNS)])
    content.update(design(title, members))
    table = pd.DataFrame(sorted(truth), columns=["id", "hair", "skin"])
    with serve(content) as origin:
        yield DemoSite(origin + START, table)


@contextmanager
def serve_folder(files: Sequence[Path], port: int = 0) -> Iterator[str]:
    """Serve image files as a paginated directory, and yield its address.

    Each image's URL ends in its file's name, so a metadata CSV can be matched to the crawl.
    """
    title = "School of Examples"
    content = _furniture(title)
    members = []
    for number, file in enumerate(files, 1):
        path = f"/media/{number}/{file.name}"
        content[path] = file
        members.append(Member(number, quote(path, errors="surrogateescape")))
    content.update(cards(title, members))
    with serve(content, port) as origin:
        yield origin + START


def _parse(url: str) -> tuple[str, int]:
    found = re.fullmatch(r"demo:([\w-]+)(?:\?people=([0-9]{1,9}))?", url)
    people = int(found[2] or DEFAULT_PEOPLE) if found else 0
    if found is None or not 1 <= people <= MAX_PEOPLE:
        raise InputError(
            f"'{url}' is not a demo site. Write it as demo:engineering?people=200, "
            f"with 1 to {MAX_PEOPLE} people."
        )
    return found[1].lower(), people


def _furniture(school: str) -> dict[str, str | bytes | Path]:
    """All that a crawl should leave alone, including a face that is not a member's."""
    crest = Image.new("RGB", (160, 160), "#1f3a5f")
    ImageDraw.Draw(crest).regular_polygon((80, 80, 70), 6, fill="#e0b341")
    outline = Image.new("RGB", (160, 160), "#dddddd")
    ImageDraw.Draw(outline).ellipse((50, 25, 110, 95), fill="#999999")
    ImageDraw.Draw(outline).ellipse((20, 100, 140, 220), fill="#999999")
    story = '<img src="/assets/visitor.jpg" alt=""><p>A visitor gave this year\'s lecture.</p>'
    return {
        "/robots.txt": ROBOTS,
        "/assets/crest.png": _encode(crest, "PNG"),
        PLACEHOLDER: _encode(outline, "PNG"),
        "/assets/visitor.jpg": _encode(draw_portrait(0, hair="long", skin="lighter")),
        "/news/": page(school, "News", story),
        "/calendar/?month=1": page(school, "Calendar", "<p>Nothing is planned.</p>"),
        "/intranet/": page(school, "Intranet", "<p>Closed to robots.</p>"),
    }


def _encode(image: Image.Image, format: str = "JPEG") -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, format, quality=92)
    return buffer.getvalue()
