"""A table of votes may name pictures by their files, and later a name may be another picture's.

So each name is tied to its picture when it is first read, and stays so.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from imaganation.errors import InputError, require_format
from imaganation.files import digest, write_json
from imaganation.labels.people.folder import ARCHIVE, MADE_BY, TIES

VERSION = 1


class Ties:
    def __init__(self, files: Iterable[Path], sources: Mapping[str, str]) -> None:
        """`sources` has, by pixel hash, the file that each of the study's pictures was cut from."""
        self._sources, self._now = sources, {file: image for image, file in sources.items()}
        self._known: dict[str, list[str | None]] = {}
        self._new: dict[str, list[str | None]] = {}
        for file in (file for file in files if file.name.endswith(TIES)):
            try:
                stored = json.loads(file.read_bytes())
                require_format(file, "list of rated files", stored["format"], VERSION)
                self._known |= stored["pictures"]
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{file}: not a list of rated files. Restore it.") from None

    def picture(self, table: str, name: str) -> str | None:
        """The pixel hash of what `table` meant by this name, as it is cropped now."""
        image, source = self._known.get(digest(table, name)[:16], [None, None])
        return self._now.get(source or "", image)

    def add(self, table: str, name: str, image: str) -> None:
        self._new[digest(table, name)[:16]] = [image, self._sources.get(image)]

    def save(self, votes: Path, design_key: str) -> None:
        """Under that design the names mean the same without the file, so it is then in no key."""
        if self._new:
            content = {"format": VERSION, MADE_BY: [design_key], "pictures": self._new}
            write_json(votes / ARCHIVE / f"{digest(content)[:12]}{TIES}", content)
