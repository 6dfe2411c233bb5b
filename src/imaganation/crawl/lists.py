"""Walks the pages of a directory's list, and gives each person on them once."""

from dataclasses import dataclass, replace

from imaganation.crawl.addresses import below, page_key
from imaganation.crawl.net.fetch import EXCLUDED
from imaganation.crawl.net.reply import Refused
from imaganation.crawl.pages.document import Document
from imaganation.crawl.pages.listing import FEW, Listing, Person, read_listing
from imaganation.crawl.pages.pager import Onward
from imaganation.crawl.pages.profile import is_about_one_person
from imaganation.crawl.reader import PAGE_LIMIT, Reader, in_order

# An endless run of pages shows itself by listing nobody new. A few such pages are normal: not
# every letter has a surname.
MAX_BARREN = 5
MAX_LEVELS = 2


@dataclass(frozen=True)
class Visit:
    url: str
    depth: int = 0
    barren: int = 0
    level: int = 0
    """How many index pages, such as a list of departments, led here."""
    entry: Person | None = None
    """Set where the page may turn out to be this person's, and no list."""


class Roster:
    """People in the order they were found. One who is listed again is merged into the first."""

    def __init__(self) -> None:
        self.people: list[Person] = []
        self._places: dict[str, int] = {}

    def place(self, person: Person) -> int | None:
        return next((self._places[key] for key in person.keys if key in self._places), None)

    def add(self, person: Person) -> None:
        place = self.place(person)
        if place is None:
            place = len(self.people)
            self.people.append(person)
        first = self.people[place]
        if person.photos and not first.photos:
            first = replace(first, photos=person.photos, page=person.page)
        self.people[place] = replace(first, profile=first.profile or person.profile)
        for key in person.keys:
            self._places.setdefault(key, place)


class Lists:
    def __init__(self, reader: Reader, max_lists: int) -> None:
        self.reader, self.max_lists = reader, max_lists
        self.roster = Roster()
        self.other_images: set[str] = set()
        self.read = self.unread = 0
        self._seen: set[str] = set()

    async def walk(self, first: list[Document]) -> None:
        """Round by round, so that the result does not depend on which reply comes first."""
        self._seen.add(page_key(first[0].url))
        visits = self._absorb([Visit(first[0].url)], [await self._listing(first)])
        asked = 1
        while visits:
            self.unread += len(visits[self.max_lists - asked :])
            visits = visits[: self.max_lists - asked]
            asked += len(visits)
            visits = self._absorb(visits, await in_order(self._visit, visits))

    async def _visit(self, visit: Visit) -> Listing | None:
        try:
            views = await self.reader.open(visit.url, steps=self.max_lists)
        except Refused as fault:
            self.reader.dropped[fault.reason if visit.entry else f"list page: {fault.reason}"] += 1
            if visit.entry is None and fault.reason not in (PAGE_LIMIT, EXCLUDED):
                self.reader.warnings.add(f"Part of the list could not be read: {fault.reason}.")
            return None
        listing = await self._listing(views)
        if visit.entry is None:
            return listing
        is_list = (
            sum(person.certain for person in listing.people) >= FEW
            or (below(visit.url, self.reader.site.url) and len(listing.people) >= FEW)
        ) and not is_about_one_person(views[0])
        if is_list:
            return listing
        self.reader.reopen()
        return Listing([replace(visit.entry, certain=True)], [], frozenset(), is_list=False)

    async def _listing(self, views: list[Document]) -> Listing:
        site = self.reader.site
        listings = [read_listing(view, site) for view in views]
        if not any(person.photos for person in listings[-1].people) and (
            sheets := await self.reader.stylesheets(views[-1])
        ):
            listings = [read_listing(view, site, sheets) for view in views]
        return Listing(
            [person for listing in listings for person in listing.people],
            [link for listing in listings for link in listing.onward],
            listings[0].other_images,
        )

    def _absorb(self, visits: list[Visit], listings: list[Listing | None]) -> list[Visit]:
        read = [(v, listing) for v, listing in zip(visits, listings, strict=True) if listing]
        fruitful = [
            any(person.certain and self.roster.place(person) is None for person in listing.people)
            for _, listing in read
        ]
        following = []
        for (visit, listing), is_fruitful in zip(read, fruitful, strict=True):
            self.read += listing.is_list
            self.other_images |= listing.other_images
            for person in listing.people:
                if person.certain or person.profile is None:
                    self.roster.add(person)
                elif visit.level < MAX_LEVELS and self._is_new(person.profile):
                    following.append(Visit(person.profile, visit.depth, 0, visit.level + 1, person))
            following += self._onward(visit, listing.onward, is_fruitful)
        return following

    def _onward(self, visit: Visit, links: list[Onward], is_fruitful: bool) -> list[Visit]:
        links = [link for link in links if page_key(link.url) not in self._seen]
        barren = 0 if is_fruitful else visit.barren + 1
        # A first page may be nothing but the letters from A to Z.
        if barren and (visit.depth or visit.barren):
            links = links[:1] if barren < MAX_BARREN else []
        limit = self.reader.settings.max_depth
        if links and visit.depth >= limit:
            self.reader.warnings.add(f"Its list is deeper than `crawl.max_depth` ({limit}).")
            return []
        return [
            Visit(link.url, visit.depth + 1, barren, visit.level)
            for link in links
            if self._is_new(link.url)
        ]

    def _is_new(self, url: str) -> bool:
        key = page_key(url)
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new
