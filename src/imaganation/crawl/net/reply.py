"""What comes of a request."""

from dataclasses import dataclass, field

from w3lib.encoding import html_to_unicode

from imaganation.errors import ImaganationError


class Refused(Exception):
    """One address gave nothing. `reason` can be counted, and holds no address.

    A `passing` fault may be gone on a later run.
    """

    def __init__(self, reason: str, *, passing: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        self.passing = passing


class Stopped(ImaganationError):
    """The whole crawl cannot go on."""


@dataclass(frozen=True)
class Reply:
    """`key` names it in the store. Header names are in lower case."""

    key: str
    url: str
    status: int
    headers: dict[str, str]
    fetched_at: str
    body: bytes = field(repr=False)

    @property
    def text(self) -> str:
        return html_to_unicode(self.headers.get("content-type"), self.body)[1]
