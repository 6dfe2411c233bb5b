"""The people on one page of a directory."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from imaganation.crawl.addresses import PEOPLE_PATH, below, page_key, photo_key
from imaganation.crawl.pages.cards import Card, make_cards, may_be_profile, portrait_cards
from imaganation.crawl.pages.document import Document, Element, outline, text_of
from imaganation.crawl.pages.pager import Onward, find_onward
from imaganation.crawl.pages.pictures import Picture, Stylesheet, find_pictures, is_placeholder
from imaganation.crawl.pages.structured import declared_people
from imaganation.crawl.pages.wording import PROFILE_LINK, mark, name_words
from imaganation.study.config.sites import Site

FEW = 3


@dataclass(frozen=True)
class Person:
    """An entry of a list. One that is not `certain` may lead to a further list instead."""

    page: str
    photos: tuple[str, ...] = ()
    profile: str | None = None
    mark: int | None = None
    certain: bool = True

    @property
    def keys(self) -> list[str]:
        """Two entries that share one of these are one person."""
        shown = f"{self.mark} {photo_key(self.photos[0]) if self.photos else ''}"
        if self.profile is None:
            return [shown]
        # Without a name, two entries with one picture may be two people with a placeholder.
        return [page_key(self.profile), *[shown] * bool(self.mark and self.photos)]


@dataclass(frozen=True)
class Listing:
    people: list[Person]
    onward: list[Onward]
    other_images: frozenset[str]
    """The keys of the page's pictures that are the site's furniture."""
    is_list: bool = True


def read_listing(page: Document, site: Site, stylesheets: Sequence[Stylesheet] = ()) -> Listing:
    onward = find_onward(page, site)
    pictures = find_pictures(page, stylesheets, everything=site.photos is not None)
    if site.photos:
        cards = make_cards(page, selected_pictures(page, pictures, site.photos), site.url)
    else:
        content = [picture for picture in pictures if page.is_content(picture.element)]
        cards = portrait_cards(make_cards(page, content, site.url))
    if site.profiles:
        people = _with_selected_links(page, cards, site.profiles)
    else:
        _drop_shared_links(page, cards)
        paging = {page_key(link.url) for link in onward}
        people = [_person(page, card) for card in cards]
        people += _linked_people(page, cards, site.url, paging)
    if not (site.photos or site.profiles):
        people = _with_declared(page, people, site.url)
    shown = {photo_key(url) for person in people for url in person.photos}
    others = {p.key for p in pictures if p.key and page.regions.get(p.element) == "furniture"}
    return Listing(people, onward, frozenset(others - shown))


def selected_pictures(page: Document, pictures: Sequence[Picture], selector: str) -> list[Picture]:
    """The first picture in or at each element that `selector` matches."""
    waiting = set(page.select(selector))
    found = []
    for picture in pictures:
        if holders := waiting.intersection([picture.element, *picture.element.iterancestors()]):
            found.append(picture)
            waiting -= holders
    return found


def _person(page: Document, card: Card) -> Person:
    profile = page.link(card.link) if card.link is not None else None
    certain = bool(card.name) or card.has_role or profile is None
    return Person(page.url, tuple(card.picture.urls), profile, mark(card.name), certain)


def _drop_shared_links(page: Document, cards: Sequence[Card]) -> None:
    """A page that different people link to is their laboratory's, not a profile."""
    owners = defaultdict(list)
    for card in cards:
        if card.link is not None:
            owners[page_key(page.link(card.link) or "")].append(card)
    for sharing in owners.values():
        photos = {card.picture.key for card in sharing} - {None}
        if len({card.name or card.picture.key for card in sharing}) > 1 and len(photos) != 1:
            for card in sharing:
                card.link = None


def _with_selected_links(page: Document, cards: Sequence[Card], selector: str) -> list[Person]:
    boxes = {card.box: card for card in cards}
    for card in cards:
        card.link = None
    loose = []
    for anchor in page.selected_links(selector):
        owner = _card_around(anchor, boxes)
        if owner is not None and owner.link is None:
            owner.link = anchor
        elif url := page.link(anchor):
            loose.append(Person(page.url, profile=url))
    return [replace(_person(page, card), certain=True) for card in cards] + loose


def _card_around(element: Element, boxes: dict[Element, Card]) -> Card | None:
    return next((boxes[box] for box in (element, *element.iterancestors()) if box in boxes), None)


def _linked_people(
    page: Document, cards: Sequence[Card], start: str, paging: set[str]
) -> list[Person]:
    """Those whom the page shows no picture of, but links to."""
    taken = paging | {page_key(page.link(c.link) or "") for c in cards if c.link is not None}
    boxes = {card.box: card for card in cards}
    pictured = {card.name for card in cards if card.name}
    groups: dict[object, dict[str, Person]] = defaultdict(dict)
    worded: Counter[object] = Counter()
    for anchor in page.root.xpath("//a[@href] | //*[@data-href]"):
        url = page.link(anchor) if page.is_content(anchor) else None
        if url is None or page_key(url) in taken or not may_be_profile(page, url, start):
            continue
        text = text_of(anchor, 4)
        name = name_words(text) or name_words(text_of(anchor, 1))
        owner = _card_around(anchor, boxes)
        # Other links of a card are its owner's too, unless they repeat the place of the name.
        if owner is not None and not (name and _repeats(anchor, owner)):
            continue
        if name not in pictured:
            place = (outline(anchor), _column(anchor))
            known = groups[place].get(page_key(url))
            if known is None or (name and known.mark is None):
                groups[place][page_key(url)] = Person(page.url, (), url, mark(name))
            worded[place] += bool(PROFILE_LINK.search(text))
    named = [
        person
        for group in groups.values()
        for person in _named(list(group.values()), start, alone=len(groups) == 1)
    ]
    # Pictures and names in separate boxes are the same people, who must not be fetched twice.
    unlinked = sum(
        card.link is None and not card.name and bool(card.picture.urls) for card in cards
    )
    if named and unlinked * 2 >= len(named):
        return []
    if len(named) + len(cards) >= FEW:
        return named
    return named + [
        replace(person, certain=False)
        for place, group in groups.items()
        for person in group.values()
        if person not in named and (worded[place] >= FEW or _in_directory(person, start))
    ]


def _named(group: list[Person], start: str, *, alone: bool) -> list[Person]:
    """A group of links that mostly read as names, with the odd ones whose addresses are alike."""
    named = [person for person in group if person.mark is not None]
    if len(named) * 2 < len(group) or (len(named) < FEW and not alone):
        return [person for person in named if _in_directory(person, start)]
    shapes = Counter(_shape(person) for person in named)
    return [person for person in group if person.mark is not None or shapes[_shape(person)] >= FEW]


def _shape(person: Person) -> tuple[str, str]:
    parts = urlsplit(person.profile or "")
    return parts.netloc, parts.path if parts.query else parts.path.rstrip("/").rpartition("/")[0]


def _in_directory(person: Person, start: str) -> bool:
    url = person.profile or ""
    return below(url, start) or bool(PEOPLE_PATH.search(urlsplit(url).path))


def _repeats(anchor: Element, card: Card) -> bool:
    if card.link is None or anchor.getparent() is card.link.getparent():
        return False
    return outline(anchor) == outline(card.link) and _column(anchor) == _column(card.link)


def _column(anchor: Element) -> int:
    cell = next(anchor.iterancestors("td"), None)
    return (
        0
        if cell is None
        else sum(1 for _ in zip(cell.itersiblings(preceding=True), range(30), strict=False))
    )


def _with_declared(page: Document, people: list[Person], start: str) -> list[Person]:
    """Fill in from JSON-LD, which adds people only where the page shows none."""
    declared = [
        Person(
            page.url,
            (entry.photo,) if entry.photo and not is_placeholder(entry.photo) else (),
            entry.profile if may_be_profile(page, entry.profile, start) else None,
            mark(entry.name),
        )
        for entry in declared_people(page)
    ]
    declared = [person for person in declared if person.photos or person.profile]
    if len(declared) > sum(person.certain for person in people) < FEW:
        return declared
    photos = {page_key(person.profile): person.photos for person in declared if person.profile}
    return [
        replace(person, photos=photos.get(page_key(person.profile), ()))
        if person.profile and not person.photos
        else person
        for person in people
    ]
