"""Remove the excluded photographs from DVC's cache and remotes, object by object.

A remote may serve other projects, and identical files of two projects are one object. So an
object goes only if this study versioned it, and it holds the person or was made from their face.
"""

import json
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc_data.hashfile.db import get_index

from imaganation.engine.layout import RECORD, VOTES
from imaganation.engine.stored import KEY, intact_records
from imaganation.engine.upgrade import PHOTOGRAPHS, SCRUBBED
from imaganation.errors import ImaganationError
from imaganation.exclusions import Exclusions
from imaganation.forgetting.history import History, Stored
from imaganation.forgetting.likeness import Forgotten
from imaganation.imageset import Entry
from imaganation.imageset.entry import content_id
from imaganation.imageset.pixels import MAX_BYTES
from imaganation.labels.people.archive import read_forgotten
from imaganation.parquet import STAMP

NAMING_COLUMNS = {"id", "parent_id", "pair", "real_id", "sha256", "image"}
Columns = dict[str, list[str | None]]


def purge(exclusions: Exclusions, dry_run: bool = False) -> dict[str, int]:
    """Return how many objects went from the cache and from each remote."""
    try:
        with Repo() as repo:
            stores = {"the cache": repo.cache.local}
            stores |= {
                f"the remote {n}": repo.cloud.get_remote_odb(n) for n in repo.config["remote"]
            }
            history = History(repo, list(stores.values()))
            about = _About(history, exclusions)
            if held := sorted(map(about.describe, history.now & (about.held | about.derived))):
                raise ImaganationError(
                    f"the version that DVC has locked still holds the person, in {held[0]}. "
                    "Nothing was purged. Delete your own copies, and run `imaganation clean "
                    "--delete`, `dvc repro` and `dvc push` first."
                )
            # What the present version has too is not theirs, or is a rater's answer under a hash.
            doomed = about.held | about.derived | about.mentions | set(_with_metadata(history))
            going = {one.md5 for one in doomed} - {one.md5 for one in history.now}
            found = {name: list(filter(store.exists, going)) for name, store in stores.items()}
            for name, store in stores.items():
                if found[name] and not all(store.exists(o.md5) for o in history.irreplaceable):
                    raise ImaganationError(
                        f"{name} lacks the present crawls or votes, so purging would leave it "
                        "without everyone else's. Nothing was purged. Run `dvc push` for it first."
                    )
            # Sets go last, since a second try finds by them what was made from them.
            sets = {one.md5 for one in about.tables}
            for md5 in [] if dry_run else sorted(going, key=sets.__contains__):
                for name, store in stores.items():
                    if md5 in found[name]:
                        store.delete(md5)
            for store in [] if dry_run else list(stores.values())[1:]:
                get_index(store).clear()
    except DvcException as error:
        raise ImaganationError(f"DVC: {error}") from None
    return {name: len(objects) for name, objects in found.items()}


def _with_metadata(history: History) -> Iterator[Stored]:
    """Every version of a crawl whose photographs have since lost their EXIF."""
    keys = {
        folder.name
        for folder, record in intact_records().items()
        if any(SCRUBBED in amendment for amendment in record.get("amendments", []))
    }
    return (one for one in history.all if one.key in keys and one.name.name == PHOTOGRAPHS)


class _About:
    """The objects that hold the person's face, that were derived from it, or that only name it."""

    def __init__(self, history: History, exclusions: Exclusions) -> None:
        self._history, self._inside = history, dict[Stored, str]()
        columns = ((one, self._columns(one)) for one in history.all)
        self.tables = {one: found for one, found in columns if found is not None}
        pixels, tainted = set(read_forgotten(VOTES)), set()
        present = {o.key for o in history.now if o.name.name == "crops.parquet"}
        present |= {o.key for o in history.irreplaceable}
        sets = {one: rows for one, rows in self.tables.items() if "sha256" in rows}
        for one, rows in sets.items():
            named = zip(rows["id"], rows["parent_id"], rows["sha256"], strict=True)
            if theirs := {sha for *ids, sha in named if any(map(exclusions.has_id, map(str, ids)))}:
                pixels.update(map(str, theirs))
                # Crawls and crops are amended under the keys that they had.
                tainted.add(None if one.key in present else one.key)
        self._forgotten = Forgotten(exclusions, pixels)
        self._tainted = self._downstream(tainted - {None})
        self.held = {one for one, rows in sets.items() if pixels.intersection(rows["sha256"])}
        self.derived = {one for one in sets if one.key in self._tainted}
        self._names = {*pixels, *exclusions.ids}
        self.mentions = {
            one
            for one, rows in self.tables.items()
            if any(
                (cell or "").partition("-")[0] in self._names for c in rows.values() for cell in c
            )
        }
        for one in history.all - self.tables.keys():
            self._sort(one)
        shown = {one.name.with_suffix(".pdf") for one in self.derived if one.name.name}
        self.derived |= {one for one in history.all if one.name in shown}

    def describe(self, one: Stored) -> str:
        return f"{one.name} (as {self._inside[one]})" if one in self._inside else str(one.name)

    def _sort(self, one: Stored) -> None:
        """Of any file but a table of the study's own."""
        tainted = one.key in self._tainted
        if tainted and (one.name.suffix in (".pt", ".png") or "model" in one.name.parts[:-1]):
            self.derived.add(one)
        elif one.name.suffix == ".pt":
            return
        elif endings := self._history.endings(one.md5):
            for ending in endings:
                with self._history.as_file(one.md5, ending) as file:
                    if name := next(self._forgotten.names_in(file), None):
                        self.held.add(one)
                        self._inside[one] = name
        else:
            data = self._history.read(one.md5, MAX_BYTES)
            if self._forgotten.is_shown_by(Entry(content_id(data), data)):
                self.held.add(one)
            elif tainted and b"data:image" in data:
                self.derived.add(one)
            elif (one.key or one.name.match("services/*")) and any(
                name.encode() in data for name in self._names if one.name.name != RECORD
            ):
                self.mentions.add(one)

    def _downstream(self, keys: set[str | None]) -> set[str | None]:
        reads = [
            (one.key, set(KEY.findall(" ".join(json.loads(data)["inputs"]))))
            for one in self._history.all
            if one.name.name == RECORD and (data := self._history.read(one.md5))
        ]
        while more := {key for key, read in reads if read & keys} - keys:
            keys = keys | more
        return keys

    def _columns(self, one: Stored) -> Columns | None:
        """Those that can name an image, if this is a table of ours. No picture is fetched."""
        if one.name.suffix not in (".parquet", "") or (file := self._history.open(one.md5)) is None:
            return None
        with file, suppress(pa.ArrowInvalid, OSError):
            schema = (opened := pq.ParquetFile(file)).schema_arrow
            if STAMP in (schema.metadata or {}):
                texts = (f.name for f in schema if str(f.type).endswith("string"))
                return dict(opened.read([n for n in texts if n in NAMING_COLUMNS]).to_pydict())
        return None
