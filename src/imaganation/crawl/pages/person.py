"""An entry of a directory."""

from dataclasses import dataclass

from imaganation.crawl.addresses import page_key, photo_key

# This many alike make a pattern.
FEW = 3


@dataclass(frozen=True)
class Person:
    """`photos` are one picture's addresses, largest first, and `mark` a checksum of the name.

    An entry that is not `certain` may lead to a further list instead of a person.
    """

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
