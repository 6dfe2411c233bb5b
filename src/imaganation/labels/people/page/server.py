"""Serve the rating page with waitress."""

import logging
import secrets
import signal
import socket
import sys
from collections.abc import Callable
from urllib.parse import urlencode

from waitress import create_server

from imaganation.errors import ImaganationError
from imaganation.labels.people.page.admission import CONNECTIONS, LOCAL_NAMES, invitation
from imaganation.labels.people.page.app import admitting, create_app
from imaganation.labels.people.page.slots import RaterSlots
from imaganation.labels.people.page.watch import Widths, watch_routes

# Under the usual limit of 1,024 open files.
MAX_CONNECTIONS = 900
MAX_REQUEST_BYTES = 2**16


def serve(
    slots: RaterSlots, widths: Widths, host: str, port: int, ready: Callable[[str, str, str], None]
) -> None:
    """Serve until Ctrl-C or SIGTERM.

    `ready` gets the page's address, that of the researcher's view, and the link for other raters.
    """
    invited = invitation(slots.census.votes)
    app, secret = create_app(slots, invited), secrets.token_urlsafe(16)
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
    ready(url if local else link, f"{url}watch/{secret}/", link)
    server.run()
