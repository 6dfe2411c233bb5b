"""Replies kept on disk, a file each, so that a crawl that was killed fetches nothing twice.

Scrapy's own cache is not used, as a kill can leave half an entry in it.
"""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

from imaganation.crawl.net.reply import Reply
from imaganation.errors import require_format
from imaganation.files import write_bytes

VERSION = 1


class Store:
    def __init__(self, work: Path) -> None:
        self.folder = work / "replies.private.d"

    def get(self, key: str) -> Reply | None:
        path = self.folder / key
        if not path.exists():
            return None
        line, _, body = path.read_bytes().partition(b"\n")
        fields = json.loads(line)
        require_format(path, "stored reply", fields.pop("version"), VERSION)
        return Reply(**fields, body=body)

    def put(self, reply: Reply) -> None:
        fields = asdict(reply) | {"version": VERSION}
        del fields["body"]
        write_bytes(self.folder / reply.key, json.dumps(fields).encode() + b"\n" + reply.body)

    def discard(self, key: str) -> None:
        (self.folder / key).unlink(missing_ok=True)

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
