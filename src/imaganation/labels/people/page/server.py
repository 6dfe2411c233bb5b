"""Serve the rating page with waitress."""

import logging
import signal
import socket
import sys
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import urlencode

from waitress import create_server

from imaganation.errors import ImaganationError
from imaganation.labels.people.folder import OWNER
from imaganation.labels.people.page.admission import CONNECTIONS, LOCAL_NAMES, kept_secret
from imaganation.labels.people.page.app import admitting, create_app
from imaganation.labels.people.page.desk import Desk
from imaganation.labels.people.page.sitting import Remade, joining, sitting_routes
from imaganation.labels.people.page.slots import RaterSlots
from imaganation.labels.people.page.watch import Widths, watch_routes

# Under the usual limit of 1,024 open files.
MAX_CONNECTIONS = 900
MAX_REQUEST_BYTES = 2**16


class Addresses(NamedTuple):
    page: str
    """The owner's: that of the sitting if there is one, and otherwise the panel's."""
    view: str
    panel: str
    colleagues: str


def serve(
    slots: RaterSlots,
    widths: Widths,
    host: str,
    port: int,
    ready: Callable[[Addresses], None],
    sitting: tuple[Desk, Callable[[], Remade]] | None = None,
) -> None:
    """Serve until Ctrl-C or SIGTERM. A `sitting` comes with what remakes the findings."""
    invited, secret = kept_secret(slots.census.votes), kept_secret(slots.census.votes, OWNER)
    app = create_app(slots, invited, f"/rate/{secret}/" if sitting else "")
    if sitting:
        app.register_blueprint(sitting_routes(sitting[0], secret, sitting[1]))
    app.register_blueprint(watch_routes(slots.census, secret, widths))
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise ImaganationError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    server = create_server(
        app,
        sockets=[listener],
        connection_limit=MAX_CONNECTIONS,
        max_request_body_size=MAX_REQUEST_BYTES,
        max_request_header_size=MAX_REQUEST_BYTES,
        # Lets an HTTPS proxy on this machine say so, which marks the cookie Secure.
        trusted_proxy="127.0.0.1",
        trusted_proxy_headers={"x-forwarded-proto"},
        # The others are not believed, but they show that a proxy passed the request on.
        clear_untrusted_proxy_headers=False,
    )
    # It would warn whenever a request waits for a thread, which is normal here.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    # On SystemExit waitress lets running requests end, so no transaction is left half done.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
    link = f"{url}?{urlencode(admitting(slots, invited))}"
    local = host in LOCAL_NAMES and CONNECTIONS[0].exists() and not slots.settings.page.study_id
    page = f"{url}rate/{secret}/" if sitting else url if local else link
    ready(Addresses(page, f"{url}watch/{secret}/", link, f"{url}join/{joining(secret)}/"))
    server.run()
