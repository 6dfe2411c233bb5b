"""The files in a zip or tar archive: all of them, or an error."""

import posixpath
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

MAX_LINKS = 8


class Member(NamedTuple):
    """`opened` works until the next member is taken. A link to nothing in the archive has none."""

    name: str
    size: int
    opened: Callable[[], IO[bytes] | None] | None


def members_of(path: Path) -> Iterator[Member]:
    if path.suffix.lower() != ".zip":
        yield from _tar_members(path)
        return
    with zipfile.ZipFile(path) as archive:
        for one in sorted(archive.infolist(), key=lambda one: one.filename):
            if not one.is_dir():
                yield Member(one.filename, one.file_size, partial(archive.open, one))


def _tar_members(path: Path) -> Iterator[Member]:
    """Links come last, in the order of their files, since a compressed tar is slow to rewind."""
    files, links = {}, {}
    with tarfile.open(path, tarinfo=_Header, ignore_zeros=True) as archive:
        for one in archive:
            name = posixpath.normpath(one.name)
            if one.isfile():
                files[name] = one
                yield Member(name, one.size, partial(archive.extractfile, one))
            elif one.islnk() or one.issym():
                start = posixpath.dirname(name) if one.issym() else ""
                links[name] = posixpath.normpath(posixpath.join(start, one.linkname))
        linked = defaultdict(list)
        for name, target in links.items():
            for _ in range(MAX_LINKS):
                target = links.get(target, target)
            linked[target].append(name)
        for target, one in files.items():
            for name in linked.pop(target, []):
                yield Member(name, one.size, partial(archive.extractfile, one))
        yield from (Member(name, 0, None) for names in linked.values() for name in names)


class _Header(tarfile.TarInfo):
    """`tarfile` takes a damaged or missing header for the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: Any) -> Self:
        ended, archive.ended = getattr(archive, "ended", False), False
        try:
            start, header = archive.offset, super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            # A sound tar ends in blocks of zeros.
            kind = type(error).__name__
            archive.ended = kind == "EOFHeaderError"
            if archive.ended or (ended and kind == "EmptyHeaderError"):
                raise
            raise tarfile.ReadError(f"{error} at byte {archive.offset:,}") from None
        # Tars that were joined begin at whole records. Elsewhere, zeros have replaced a file.
        if ended and start % tarfile.RECORDSIZE:
            raise tarfile.ReadError(f"a stretch of zeros ends at byte {start:,}")
        return header
