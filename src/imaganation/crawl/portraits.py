"""Gets one portrait of each person: the list's where that will do, or else the profile's."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field, replace

from w3lib.url import parse_data_uri

from imaganation.crawl.addresses import photo_key
from imaganation.crawl.net.fetch import EXCLUDED, Ask
from imaganation.crawl.net.reply import Refused, Reply
from imaganation.crawl.pages.person import Person
from imaganation.crawl.pages.pictures import MIN_SIDE, is_placeholder
from imaganation.crawl.pages.profile import Choice, portrait_choices
from imaganation.crawl.reader import Reader, in_order
from imaganation.imageset.entry import content_id
from imaganation.imageset.pixels import Unreadable, decode, pixel_hash

PLACEHOLDER, NO_PHOTO, DUPLICATE = "placeholder", "no photograph", "duplicate"
# A picture that stands for this many people is none of them.
SHARED_BY = 3
# Below this side in pixels a face is smaller than a crop, so the profile is worth a request.
THUMBNAIL = 128
MAX_TRIES = 4
ACCEPT = "image/jpeg,image/png;q=0.9,image/*;q=0.8,*/*;q=0.5"


@dataclass(frozen=True)
class Portrait:
    """A decoded photograph, whose bytes lie in the store under `key`."""

    id: str
    sha256: str
    key: str
    url: str
    page: str
    fetched_at: str
    side: int
    profile: str | None = None


@dataclass
class Search:
    """How the search for one person's portrait stands."""

    person: Person
    portrait: Portrait | None = None
    reason: str = NO_PHOTO
    choices: list[Choice] = field(default_factory=list)
    profile_page: str = ""

    def offer(self, choices: list[Choice], shared: set[str]) -> None:
        """Take `choices`, less the addresses that many people have."""
        own = [tuple(url for url in urls if photo_key(url) not in shared) for urls in choices]
        self.choices = [left for left, urls in zip(own, choices, strict=True) if left or not urls]
        if choices and not self.choices:
            self.reason = PLACEHOLDER


class Portraits:
    def __init__(self, reader: Reader, other_images: set[str]) -> None:
        self.reader, self.fetcher = reader, reader.fetcher
        self.other_images = other_images
        self._placeholders: set[str] = set()
        # One at a time, since a large photograph takes hundreds of megabytes.
        self._decoding = asyncio.Lock()

    async def collect(self, people: list[Person], count: int) -> list[Portrait]:
        """The portraits of the first `count` people, sorted by id."""
        shared = _shared([[person.photos] for person in people])
        searches = [Search(person) for person in people[:count]]
        for search in searches:
            person = search.person
            if any(map(self.fetcher.exclusions.has_url, [person.profile or "", *person.photos])):
                search.reason = EXCLUDED
            else:
                search.offer([person.photos] if person.photos else [], shared)
        await self._fetch_all(searches)

        wanting = [search for search in searches if _wants_profile(search)]
        await in_order(self._read_profile, wanting)
        everywhere = _shared([search.choices for search in wanting]) | self.other_images | shared
        for search in wanting:
            search.offer(search.choices, everywhere)
        await self._fetch_all(wanting)

        found: dict[str, Portrait] = {}
        for search in searches:
            if search.portrait is None or search.portrait.sha256 in found:
                self.reader.dropped[DUPLICATE if search.portrait else search.reason] += 1
            else:
                found[search.portrait.sha256] = search.portrait
        return sorted(found.values(), key=lambda portrait: portrait.id)

    async def _fetch_all(self, searches: list[Search]) -> None:
        """Fetch each one's first choice, and keep it unless it turns out to be everyone's."""
        portraits = await in_order(self._fetch_first, searches)
        owners = {
            (portrait.sha256, search.person.mark or portrait.url)
            for search, portrait in zip(searches, portraits, strict=True)
            if portrait
        }
        uses = Counter(sha256 for sha256, _ in owners)
        self._placeholders |= {sha256 for sha256, count in uses.items() if count >= SHARED_BY}
        for search, portrait in zip(searches, portraits, strict=True):
            search.choices = []
            if search.reason == EXCLUDED:
                search.portrait = None
            elif portrait and portrait.sha256 in self._placeholders:
                search.reason = PLACEHOLDER
            elif portrait and (search.portrait is None or portrait.side > search.portrait.side):
                search.portrait = replace(portrait, profile=search.person.profile)

    async def _read_profile(self, search: Search) -> None:
        try:
            page, *_ = await self.reader.open(search.person.profile or "")
        except Refused as fault:
            search.reason = fault.reason
            return
        search.choices = portrait_choices(page, self.reader.site)
        search.profile_page = page.url

    async def _fetch_first(self, search: Search) -> Portrait | None:
        if not search.choices:
            return None
        urls, page = search.choices[0], search.profile_page or search.person.page
        if any(map(self.fetcher.exclusions.has_url, urls)):
            search.reason = EXCLUDED
            return None
        reasons = []
        # The last address is the one that the page shows, so it is the likeliest to work.
        for url in dict.fromkeys([*urls[: MAX_TRIES - 1], *urls[-1:]]):
            try:
                return await self._fetch(url, page)
            except (Refused, Unreadable) as fault:
                reasons.append(fault.reason)
                if fault.reason == EXCLUDED:
                    reasons = [EXCLUDED]
                    break
        search.reason = reasons[0] if reasons else PLACEHOLDER
        return None

    async def _fetch(self, url: str, page: str) -> Portrait:
        ask = Ask(url, self.reader.settings.max_image_mb, {"Accept": ACCEPT, "Referer": page})
        if url.startswith("data:"):
            reply, url = self._unpack(ask, page), page
        else:
            reply = await self.fetcher.get(ask)
        id = content_id(reply.body)
        if self.fetcher.exclusions.has_id(id):
            self.fetcher.store.discard(reply.key)
            raise Refused(EXCLUDED)
        if is_placeholder(reply.url):
            raise Refused(PLACEHOLDER)
        async with self._decoding:
            sha256, side = await asyncio.to_thread(_measure, reply.body)
        if side < MIN_SIDE:
            raise Refused("too small")
        return Portrait(id, sha256, reply.key, url, page, reply.fetched_at, side)

    def _unpack(self, ask: Ask, page: str) -> Reply:
        try:
            data = parse_data_uri(ask.url).data
        except ValueError:
            raise Refused("truncated or damaged") from None
        source = self.fetcher.store.get(Ask(page, 0).key)
        reply = Reply(ask.key, page, 200, {}, source.fetched_at if source else "", data)
        self.fetcher.store.put(reply)
        return reply


def _wants_profile(search: Search) -> bool:
    small = search.portrait is None or search.portrait.side < THUMBNAIL
    return small and search.person.profile is not None and search.reason != EXCLUDED


def _shared(choices: list[list[Choice]]) -> set[str]:
    uses = Counter(
        key for own in choices for key in {photo_key(url) for urls in own for url in urls}
    )
    return {key for key, count in uses.items() if count >= SHARED_BY}


def _measure(data: bytes) -> tuple[str, int]:
    image = decode(data)
    return pixel_hash(image), min(image.size)
