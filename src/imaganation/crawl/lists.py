"""Walks the pages of a directory's list, and gives each person on them once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from imaganation.crawl.addresses import below, page_key, page_path
from imaganation.crawl.net.fetch import EXCLUDED
from imaganation.crawl.net.reply import Refused
from imaganation.crawl.pages.document import Document
from imaganation.crawl.pages.listing import Listing, read_listing
from imaganation.crawl.pages.pager import Onward
from imaganation.crawl.pages.person import FEW, Person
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
    """How many links lie between the start and this page."""
    levels: int = MAX_LEVELS
    """How many more index pages, such as a list of departments, may follow."""
    barren: int = 0
    is_first: bool = True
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

    async def _visit(self, visit: Visit) -> Listing | Person | None:
        try:
            views = await self.reader.open(visit.url, steps=self.max_lists)
        except Refused as fault:
            if visit.entry is not None and visit.entry.photos and fault.reason != EXCLUDED:
                return visit.entry
            self.reader.dropped[fault.reason if visit.entry else f"list page: {fault.reason}"] += 1
            if visit.entry is None and fault.reason not in (PAGE_LIMIT, EXCLUDED):
                self.reader.warnings.add(f"Part of the list could not be read: {fault.reason}.")
            return None
        listing = await self._listing(views)
        if visit.entry is None:
            return listing
        inside = below(visit.url, self.reader.site.url)
        listed = sum(person.certain or inside for person in listing.people)
        if listed < FEW or is_about_one_person(views[0]):
            return visit.entry
        return listing if visit.levels >= 0 else None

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
            listings[-1].has_hidden_pages,
        )

    def _absorb(self, visits: list[Visit], found: Sequence[Listing | Person | None]) -> list[Visit]:
        fruitful = [
            isinstance(one, Listing) and any(map(self._is_news, one.people)) for one in found
        ]
        following = []
        for visit, listing, is_fruitful in zip(visits, found, fruitful, strict=True):
            if isinstance(listing, Person):
                self.roster.add(listing)
            elif listing is not None:
                self.read += 1
                self.other_images |= listing.other_images
                following += self._enrol(visit, listing) + self._onward(
                    visit, listing.onward, is_fruitful
                )
                if listing.has_hidden_pages and not self.reader.site.browser:
                    self.reader.warnings.add("More of its list loads by JavaScript: set `browser`.")
        return following

    def _is_news(self, person: Person) -> bool:
        if person.certain or person.profile is None:
            return self.roster.place(person) is None
        # Links that sort or filter a page are new on every page, and list no one.
        is_variant = page_path(person.profile) == page_path(person.page) and not person.photos
        return not is_variant and page_key(person.profile) not in self._seen

    def _enrol(self, visit: Visit, listing: Listing) -> list[Visit]:
        """Add the page's people, and return the links that must be opened to tell what they are."""
        # A list with pages is no index of other lists: its tabs lead out of what was asked for.
        is_index = visit.is_first and not listing.onward
        levels = visit.levels - 1 if is_index else -1
        unsure = []
        for person in listing.people:
            if person.certain or person.profile is None:
                self.roster.add(person)
            elif self._is_new(person.profile):
                unsure.append(Visit(person.profile, visit.depth + 1, levels, entry=person))
        return unsure if visit.depth < self.reader.settings.max_depth else []

    def _onward(self, visit: Visit, links: list[Onward], is_fruitful: bool) -> list[Visit]:
        links = [link for link in links if page_key(link.url) not in self._seen]
        barren = 0 if is_fruitful else visit.barren + 1
        # A first page may be nothing but the letters from A to Z.
        if barren and not visit.is_first:
            links = links[:1] if barren < MAX_BARREN else []
        limit = self.reader.settings.max_depth
        if links and visit.depth >= limit:
            self.reader.warnings.add(f"Its list is deeper than `crawl.max_depth` ({limit}).")
            return []
        return [
            Visit(link.url, visit.depth + 1, visit.levels, barren, is_first=False)
            for link in links
            if self._is_new(link.url)
        ]

    def _is_new(self, url: str) -> bool:
        key = page_key(url)
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new
