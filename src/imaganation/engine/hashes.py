"""Content hashes, remembered between runs so that planning need not read 100,000 images again."""

import json
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from imaganation.engine.layout import STATE
from imaganation.errors import InputError
from imaganation.files import digest, file_sha256, write_text
from imaganation.folders import below, image_files

FILE = STATE / "hashes-1.json"
# File systems round times, so a file this fresh could change again without its times changing.
SETTLED_SECONDS = 2


class Hashes:
    _changed = False

    @cached_property
    def _known(self) -> dict[str, list[str]]:
        return json.loads(FILE.read_text()) if FILE.exists() else {}

    def remembered(self, path: Path, kind: str, compute: Callable[[Path], str]) -> str:
        """`compute(path)`, unless the file has stayed as it was when that last ran."""
        stat = path.stat()
        name, state = f"{kind}:{path}", f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"
        known_state, value = self._known.get(name, ["", ""])
        if known_state != state:
            value = compute(path)
            if time.time() - stat.st_ctime > SETTLED_SECONDS:
                self._known[name], self._changed = [state, value], True
        return value

    def of(self, path: Path) -> str:
        """The hash of a file's bytes, or of the names and bytes of a folder's images."""
        if path.is_dir():
            return digest([(below(path, file), self._of_file(file)) for file in image_files(path)])
        return self._of_file(path)

    def _of_file(self, path: Path) -> str:
        try:
            return self.remembered(path, "bytes", file_sha256)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None

    def save(self) -> None:
        if self._changed:
            write_text(FILE, json.dumps(self._known))
        self._changed = False
