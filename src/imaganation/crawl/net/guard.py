"""Keeps a crawled page from sending us to a local file or into a private network."""

import asyncio
import socket
from collections.abc import Sequence
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from twisted.internet.address import IPv4Address as TwistedIPv4
from twisted.internet.address import IPv6Address as TwistedIPv6
from twisted.internet.interfaces import IHostnameResolver
from zope.interface import implementer

from imaganation.crawl.addresses import origin
from imaganation.crawl.net.reply import Refused

PRIVATE = "private address"
NO_CONTACT = "on another site, which needs a contact address"
UNKNOWN_HOST = "host name not found"
NAT64 = ip_network("64:ff9b::/96")
LOCAL_NAMES = (".localhost", ".local", ".internal", ".home.arpa")

# One answer per name for the life of the process, so that a name cannot pass the guard with a
# public address and then connect to a private one.
_answers: dict[str, list[str]] = {}


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        translated = ip_address(int(ip) & 0xFFFF_FFFF) if ip in NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    site_local = isinstance(ip, IPv6Address) and ip.is_site_local
    return ip.is_global and not (ip.is_multicast or ip.is_reserved or site_local)


def is_loopback(url: str) -> bool:
    name = urlsplit(url).hostname or ""
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def is_proxied(url: str) -> bool:
    """A proxy's loopback is not ours, so loopback is always reached directly."""
    parts = urlsplit(url)
    return parts.scheme in getproxies() and not (is_loopback(url) or proxy_bypass(parts.netloc))


async def look_up(name: str) -> list[str]:
    if name not in _answers:
        try:
            found = await asyncio.get_running_loop().getaddrinfo(name, 0, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            return []
        _answers.setdefault(name, list(dict.fromkeys(str(entry[4][0]) for entry in found)))
    return _answers[name]


async def check(url: str, start: str, *, live: bool) -> None:
    """Refuse `url` unless it has the start's origin, or the crawl is live and it is public."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise Refused("not a web address")
    if origin(url) == origin(start):
        return
    if is_loopback(url) or parts.hostname.rstrip(".").endswith(LOCAL_NAMES):
        raise Refused(PRIVATE)
    if not live:
        raise Refused(NO_CONTACT)
    addresses = await look_up(parts.hostname)
    if not all(map(is_public, addresses)):
        raise Refused(PRIVATE)
    # Behind a proxy, often the proxy alone can look up outside names.
    if not addresses and not (is_proxied(url) and "." in parts.hostname.rstrip(".")):
        raise Refused(UNKNOWN_HOST, passing=True)


@implementer(IHostnameResolver)
class PinnedResolver:
    """Gives Scrapy's connections the very addresses that the guard saw."""

    def resolveHostName(
        self,
        resolutionReceiver: Any,
        hostName: str,
        portNumber: int = 0,
        addressTypes: Sequence[type] | None = None,
        transportSemantics: str = "TCP",
    ) -> Any:
        def deliver(lookup: asyncio.Task[list[str]]) -> None:
            for address in [] if lookup.cancelled() else lookup.result():
                kind = TwistedIPv6 if ":" in address else TwistedIPv4
                if addressTypes is None or kind in addressTypes:
                    resolutionReceiver.addressResolved(kind("TCP", address, portNumber))
            resolutionReceiver.resolutionComplete()

        task = asyncio.get_running_loop().create_task(look_up(hostName))
        resolutionReceiver.resolutionBegan(task)
        task.add_done_callback(deliver)
        return task
