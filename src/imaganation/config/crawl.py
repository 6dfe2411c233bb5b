"""How directories are crawled. Only `snapshot` and a site's own row start a new crawl."""

from typing import Annotated

from pydantic import Field

from imaganation.config.base import Name, Settings, Unkeyed

# It goes into a header, so it is one line of ASCII: an e-mail address or a web page.
CONTACT = r"^([A-Za-z0-9._%+'-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+|https?://[!-'*-~]+)$"


class CrawlSettings(Settings):
    snapshot: str = Field("1", min_length=1, max_length=64, coerce_numbers_to_str=True)
    """A name for this round of crawling. Change it to fetch every site again."""

    contact: Annotated[str | None, Unkeyed] = Field(None, pattern=CONTACT, max_length=200)
    """Your e-mail address or web page, sent in the user agent. A live crawl needs one."""

    skip: Annotated[list[Name], Unkeyed] = []
    """Names of sites to go on without, such as a dead one. The report lists them."""

    delay: Annotated[float, Unkeyed] = Field(1.0, ge=0.1, le=600)
    """Seconds between two requests to one host. A longer `Crawl-delay` in robots.txt wins."""

    timeout: Annotated[float, Unkeyed] = Field(60.0, gt=0, le=3600)
    """Seconds that one download may take."""

    retries: Annotated[int, Unkeyed] = Field(3, ge=0, le=10)
    """Further tries after a timeout, a lost connection, or HTTP 408, 429 or 5xx."""

    max_wait: Annotated[float, Unkeyed] = Field(600.0, gt=0, le=86_400)
    """The longest wait, in seconds, that a site may ask for with `Retry-After` or `Crawl-delay`. A
    longer wait stops the crawl, which can be resumed."""

    max_pages: Annotated[int, Unkeyed] = Field(10_000, ge=1, le=1_000_000)
    """The most pages to read on one site, lists and profiles together."""

    max_images: Annotated[int, Unkeyed] = Field(20_000, ge=1, le=1_000_000)
    """The most portraits to fetch from one site."""

    max_depth: Annotated[int, Unkeyed] = Field(1000, ge=0, le=100_000)
    """The most links between the start page and a list. Each `next` link counts as one."""

    max_page_mb: Annotated[float, Unkeyed] = Field(16.0, gt=0, le=256)
    """The largest page to read, in megabytes after decompression."""

    max_image_mb: Annotated[float, Unkeyed] = Field(64.0, gt=0, le=256)
    """The largest image file to keep, in megabytes."""

    max_site_mb: Annotated[float, Unkeyed] = Field(20_000.0, gt=0, le=10_000_000)
    """The most to download from one site, in megabytes."""

    chromium: Annotated[str, Unkeyed] = Field("chromium", min_length=1)
    """The browser for sites marked `browser`: a program on PATH, or the path of one."""
