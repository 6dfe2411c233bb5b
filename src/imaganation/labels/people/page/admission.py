"""Who may open the rating page's first page, from which faces can be seen.

Other users of the machine can reach a port on loopback, and a proxy lets in the world. So only the
page's owner needs no invitation.
"""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from imaganation.files import owner_only, write_text
from imaganation.labels.people.folder import ARCHIVE, INVITATION

CONNECTIONS = [Path("/proc/net/tcp"), Path("/proc/net/tcp6")]
LOOPBACK = {"127.0.0.1": "0100007F", "::1": "00000000000000000000000001000000"}
LOCAL_NAMES = ["localhost", *LOOPBACK]


@owner_only()
def kept_secret(votes: Path, name: str = INVITATION) -> str:
    """That of the raters' link, or the owner's. It stays the same, so links outlast a restart."""
    if not (file := votes / ARCHIVE / name).exists():
        write_text(file, secrets.token_urlsafe(16))
    return file.read_text().strip()


def is_owner(environ: Mapping[str, Any]) -> bool:
    """Whether this user's own browser or SSH tunnel made the request, and no proxy passed it on."""
    address, port = LOOPBACK.get(environ.get("REMOTE_ADDR", "")), environ.get("REMOTE_PORT")
    host = environ.get("HTTP_HOST", "").rsplit(":", 1)[0]
    forwarded = any(name.startswith(("HTTP_X_FORWARDED", "HTTP_FORWARDED")) for name in environ)
    if not (address and port) or forwarded or host.strip("[]") not in LOCAL_NAMES:
        return False
    ends = [f"{address}:{int(port):04X}", f"{address}:{int(environ['SERVER_PORT']):04X}"]
    lines = (
        line for table in CONNECTIONS if table.exists() for line in table.read_text().split("\n")
    )
    # The kernel lists each socket's own end, its other end and, in the eighth field, its user.
    return any(row[1:3] == ends and row[7] == str(os.getuid()) for row in map(str.split, lines))
