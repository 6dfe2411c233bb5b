"""The pages of the made-up university: three designs of directory in one site template."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import count
from string import ascii_uppercase

RANKS = ["Professor", "Associate Professor", "Assistant Professor", "Lecturer"]
PLACEHOLDER = "/assets/member.png"
BLANK = "data:image/gif;base64,R0lGODlhAQABAAAAACwAAAAAAQABAAA="
START = "/people/"
STYLE = """
body { font: 16px/1.4 sans-serif; margin: 0; color: #222 }
body > * { padding: 1rem 2rem }
header, footer { background: #1f3a5f; color: white } header a, footer a { color: white }
header { display: flex; gap: 2rem; align-items: center }
.cards { display: grid; grid-template-columns: repeat(auto-fill, 190px); list-style: none }
.cards { padding: 0; gap: 1rem } .cards h3, .cards p { margin: 0; font-size: 1rem }
.photo { width: 160px; height: 160px; background-size: cover; float: left; margin-right: 1rem }
.biography { display: flow-root; margin: 1rem 0 } th, td { padding: .2rem 1rem; text-align: left }
"""

Pages = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Member:
    """`photo` and `thumbnail` are addresses, or None for one who has sent in no photograph."""

    number: int
    photo: str | None = None
    thumbnail: str | None = None

    @property
    def label(self) -> str:
        return f"Faculty member {self.number}"

    @property
    def rank(self) -> str:
        return RANKS[self.number % len(RANKS)]

    @property
    def profile(self) -> str:
        return f"/people/member-{self.number}/"


def page(school: str, title: str, body: str) -> str:
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{title} | {escape(school)}</title>
<meta property="og:image" content="/assets/crest.png"><style>{STYLE}</style></head>
<body><header><img src="/assets/crest.png" alt="" width="64" height="64">
<strong>{escape(school)}, Made-Up University</strong>
<nav><a href="{START}">People</a> <a href="/news/">News</a>
<a href="/calendar/?month=1">Calendar</a> <a href="/intranet/">Intranet</a></nav></header>
<main><h1>{title}</h1>{body}</main>
<aside><h2>Latest news</h2><a href="/news/"><img src="/assets/visitor.jpg" alt="" width="96">
A visitor gave this year's lecture</a></aside>
<footer>This university does not exist.</footer></body></html>"""


def cards(school: str, members: Sequence[Member]) -> Pages:
    """A grid of lazily loaded photographs, with a link to the next page."""
    chunks = _chunks(members, 24)
    for number, chunk in enumerate(chunks, 1):
        items = "".join(
            f'<li>{_lazy_image(member)}<h3><a href="{member.profile}">{member.label}</a></h3>'
            f"<p>{member.rank}</p></li>"
            for member in chunk
        )
        onward = f'<a rel="next" href="?page={number + 1}">Next</a>' * (number < len(chunks))
        address = START if number == 1 else f"{START}?page={number}"
        yield address, page(school, "Faculty", f'<ul class="cards">{items}</ul>{onward}')
    yield from _profiles(school, members)


def table(school: str, members: Sequence[Member]) -> Pages:
    """A table with no photographs, split from A to Z; each is on its owner's page."""
    index = " ".join(f'<a href="?letter={letter}">{letter}</a>' for letter in ascii_uppercase)
    for offset, letter in enumerate(ascii_uppercase):
        rows = "".join(
            f'<tr><td><a href="{member.profile}">{member.label}</a></td>'
            f"<td>{member.rank}</td><td>{letter}{member.number}</td></tr>"
            for member in members[offset :: len(ascii_uppercase)]
        )
        body = f"<p>{index}</p><table><tr><th>Name<th>Rank<th>Office</tr>{rows}</table>"
        for address in [f"{START}?letter={letter}", *[START] * (offset == 0)]:
            yield address, page(school, "Directory", body)
    yield from _profiles(school, members)


def biographies(school: str, members: Sequence[Member]) -> Pages:
    """Biographies on numbered pages, with the photographs as CSS backgrounds."""
    chunks = _chunks(members, 20)
    addresses = [START, *(f"{START}page/{n}/" for n in range(2, len(chunks) + 1))]
    pager = " ".join(f'<a href="{address}">{n}</a>' for n, address in zip(count(1), addresses))
    for address, chunk in zip(addresses, chunks, strict=True):
        items = "".join(
            '<section class="biography"><div class="photo" '
            f'style="background-image: url({member.photo or PLACEHOLDER})"></div>'
            f"<h2>{member.label}</h2><p>{member.rank}. Teaches and does research.</p></section>"
            for member in chunk
        )
        yield address, page(school, "Our faculty", f'{items}<nav class="pager">{pager}</nav>')


DESIGNS: dict[str, Callable[[str, Sequence[Member]], Pages]] = {
    "engineering": cards,
    "computing": table,
    "sciences": biographies,
}


def _chunks(members: Sequence[Member], size: int) -> list[Sequence[Member]]:
    return [members[start : start + size] for start in range(0, len(members), size)] or [[]]


def _lazy_image(member: Member) -> str:
    if member.photo is None:
        return f'<img src="{PLACEHOLDER}" alt="" width="160">'
    small = member.thumbnail or member.photo
    return (
        f'<img src="{BLANK}" data-src="{small}" data-srcset="{small} 1x, {member.photo} 2x" alt=""'
        ' width="160" onload="this.onload = null; this.src = this.dataset.src"'
        ' onerror="this.onerror = null; this.src = this.dataset.src">'
    )


def _profiles(school: str, members: Sequence[Member]) -> Pages:
    for member in members:
        body = f'<img src="{member.photo or PLACEHOLDER}" alt=""><p>{member.rank}</p>'
        yield member.profile, page(school, member.label, body)
