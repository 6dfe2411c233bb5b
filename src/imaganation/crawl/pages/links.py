"""The people whom a list shows no picture of, but links to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from urllib.parse import urlsplit

from imaganation.crawl.addresses import PEOPLE_PATH, below, page_key
from imaganation.crawl.pages.cards import Card, may_be_profile
from imaganation.crawl.pages.document import Document, Element, is_link, names_in, outline, text_of
from imaganation.crawl.pages.person import FEW, Person
from imaganation.crawl.pages.wording import PROFILE_LINK, mark, name_words


@dataclass
class Column:
    """The links in one place of a template, by page."""

    people: dict[str, Person] = field(default_factory=dict)
    links: int = 0
    labelled: int = 0
    """How many say something like "View profile"."""

    def named(self) -> list[Person]:
        """If most read as names: those, and the odd ones whose addresses are like theirs."""
        named = [person for person in self.people.values() if person.mark is not None]
        if len(named) * 2 < len(self.people):
            return named
        shapes = set(map(_shape, named))
        return [person for person in self.people.values() if _shape(person) in shapes]


def linked_people(
    page: Document, cards: Sequence[Card], start: str, paging: set[str]
) -> list[Person]:
    columns = _columns(page, cards, start, paging)
    named = list(_named_people(columns, cards, start))
    # Pictures and names in separate boxes are the same people, who must not be fetched twice.
    bare = sum(card.link is None and not card.name and bool(card.picture.urls) for card in cards)
    if named and bare * 2 >= len(named) and bare >= min(FEW, len(named) + 1):
        return []
    if len(named) + len(cards) >= FEW:
        return named
    return named + [
        replace(person, certain=False)
        for column in columns
        for person in column.people.values()
        if person not in named and (column.labelled >= FEW or _in_directory(person, start))
    ]


def card_around(element: Element, boxes: dict[Element, Card]) -> Card | None:
    return next((boxes[box] for box in (element, *element.iterancestors()) if box in boxes), None)


def _columns(page: Document, cards: Sequence[Card], start: str, paging: set[str]) -> list[Column]:
    taken = paging | {page_key(page.link(c.link) or "") for c in cards if c.link is not None}
    boxes = {card.box: card for card in cards}
    pictured = {card.name for card in cards if card.name and card.link is None}
    columns: dict[object, Column] = defaultdict(Column)
    for anchor in filter(is_link, page.root.iter("*")):
        url = page.link(anchor) if page.is_content(anchor) and not anchor.get("hreflang") else None
        if url is None or page_key(url) in taken or not may_be_profile(page, url, start):
            continue
        text = text_of(anchor, 4)
        name = _name_of(anchor, text)
        owner = card_around(anchor, boxes)
        if name in pictured or (owner is not None and _is_owners(anchor, name, owner)):
            continue
        column = columns[outline(anchor), _cell(anchor), bool(PROFILE_LINK.search(text))]
        known = column.people.get(page_key(url))
        if known is None or (name and known.mark is None):
            column.people[page_key(url)] = Person(page.url, (), url, mark(name))
        column.links += 1
        column.labelled += bool(PROFILE_LINK.search(text))
    return list(columns.values())


def _named_people(columns: list[Column], cards: Sequence[Card], start: str) -> Iterator[Person]:
    """Fields and buildings have names too, so links that point into the directory come first."""
    found = [(column, column.named()) for column in columns]
    inside = [sum(_in_directory(person, start) for person in named) for _, named in found]
    most = max([sum(card.link is not None for card in cards), *inside])
    seen: set[int | None] = set()
    # A name's own link comes before a "Home page" beside it.
    for (column, named), count in sorted(
        zip(found, inside, strict=True), key=lambda pair: (-pair[1], pair[0][0].labelled)
    ):
        is_roll = (
            len(named) * 2 >= len(column.people)
            and len(column.people) * 3 > column.links
            and (len(named) >= FEW or len(columns) == 1)
        )
        if not (is_roll and (count or len(named) > 2 * most)):
            named = [person for person in named if _in_directory(person, start)]
        yield from (person for person in named if person.mark not in seen)
        seen |= {person.mark for person in named} - {None}


def _name_of(anchor: Element, text: str) -> frozenset[str]:
    if name := name_words(text) or name_words(text_of(anchor, 1)):
        return name
    cell = next(anchor.iterancestors("td"), None)
    if cell is not None and len(text.split()) == 1 and not PROFILE_LINK.search(text):
        # Surname and given name may have a cell each.
        for beside in cell.getnext(), cell.getprevious():
            other = "" if beside is None else text_of(beside, 1)
            if len(other.split()) == 1 and (name := name_words(f"{text} {other}")):
                return name
    if PROFILE_LINK.search(text):
        for box in islice(anchor.iterancestors(), 3):
            alike = [a for a in islice(box.iter("a"), 10) if text_of(a, 4) == text]
            if len(alike) == 1 and (names := names_in(box)):
                return names[0]
    return frozenset()


def _shape(person: Person) -> tuple[str, str]:
    parts = urlsplit(person.profile or "")
    return parts.netloc, parts.path if parts.query else parts.path.rstrip("/").rpartition("/")[0]


def _in_directory(person: Person, start: str) -> bool:
    parts = urlsplit(person.profile or "")
    return below(person.profile or "", start) or bool(
        PEOPLE_PATH.search(f"{parts.netloc.partition('.')[0]} {parts.path}")
    )


def _is_owners(anchor: Element, name: frozenset[str], card: Card) -> bool:
    """A box also holds its neighbours if they have no picture. Their links lie outside its core."""
    return not name or name == card.name or card.core in (anchor, *anchor.iterancestors())


def _cell(anchor: Element) -> int:
    cell = next(anchor.iterancestors("td"), None)
    return 0 if cell is None else len(list(islice(cell.itersiblings(preceding=True), 30)))
