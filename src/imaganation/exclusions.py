"""Images that a study must never hold: `exclusions.tsv`, which `imaganation forget` appends to.

The file is tracked in git, so it names an image by id and an address by its hash.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from imaganation.files import write_text
from imaganation.tables import read_table

FILE = Path("exclusions.tsv")


def address_hash(url: str) -> str:
    """The same for `http` and `https`, with or without a fragment."""
    return hashlib.sha256(url.partition("#")[0].split("://", 1)[-1].encode()).hexdigest()


@dataclass(frozen=True)
class Exclusions:
    ids: frozenset[str] = frozenset()
    addresses: frozenset[str] = frozenset()

    @classmethod
    def read(cls, path: Path = FILE) -> Self:
        rows = read_table(path, ["id"]).rows if path.exists() else []
        return cls(
            frozenset(row["id"].lower() for row in rows) - {""},
            frozenset(row.get("address_sha256", "").lower() for row in rows) - {""},
        )

    def write(self, path: Path = FILE) -> None:
        rows = [f"{id}\t" for id in sorted(self.ids)] + [f"\t{a}" for a in sorted(self.addresses)]
        write_text(path, "\n".join(["id\taddress_sha256", *rows, ""]))

    def has_id(self, id: str) -> bool:
        """Copies of one file in a folder have the ids `<id>-2`, `<id>-3` and so on."""
        return id.partition("-")[0] in self.ids

    def has_url(self, url: str) -> bool:
        return address_hash(url) in self.addresses
