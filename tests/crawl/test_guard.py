"""A page cannot send the crawl to a file or a private address. Only our own servers are named."""

import asyncio

import pytest

from imaganation.crawl import SiteFailed
from imaganation.crawl.net import guard
from imaganation.crawl.net.reply import Refused
from tests.crawl.web import card, cards, ids, page, photo, redirect

CONTACT = "study@example.edu"


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.2", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
        *("0.0.0.0", "224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1", "fc00::1", "fec0::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "2002:a00:1::", "64:ff9b::a00:1"),
    ],
)
def test_private_addresses(address):
    assert not guard.is_public(address)


@pytest.mark.parametrize("address", ["18.0.0.1", "2620::1", "::ffff:18.0.0.1", "64:ff9b::1200:1"])
def test_public_addresses(address):
    assert guard.is_public(address)


def test_a_name_keeps_its_first_answer(names):
    names["cdn.example"] = "18.0.0.1"
    asyncio.run(guard.check("http://cdn.example/a", "http://school.example/", live=True))
    names["cdn.example"] = "127.0.0.1"
    assert asyncio.run(guard.look_up("cdn.example")) == ["18.0.0.1"]


def test_without_a_contact_no_other_host_is_asked():
    with pytest.raises(Refused, match="contact"):
        asyncio.run(guard.check("http://cdn.example/a", "http://127.0.0.1:1/", live=False))


def test_no_way_leads_to_another_origin_or_a_file(web, other, crawl, names, tmp_path):
    file = tmp_path / "local.png"
    file.write_bytes(photo(50))
    port = other.origin.rpartition(":")[2]
    hosts = ["127.0.0.1", "localhost", "inside.example", "2130706433", "0x7f.1"]
    names.update({"inside.example": "127.0.0.1", "2130706433": "2130706433", "0x7f.1": "0x7f.1"})
    targets = [f"http://{host}:{port}/img/{n}.png" for n, host in enumerate(hosts, 51)]
    targets += [file.as_uri(), f"{web.origin}@127.0.0.1:{port}/img/50.png"]
    sources = list(targets)
    for n, target in enumerate(targets):
        web[f"/to/{n}"] = redirect(target)
        sources.append(f"/to/{n}")
    lures = "".join(card(n, f'<img src="{src}">') for n, src in enumerate(sources, 10))
    web["/people/"] = page(card(1) + lures)
    found = crawl(contact=CONTACT)
    assert found.ids == ids([1])
    assert found.summary["dropped"]["private address"] == 2 * len(hosts)
    assert other.hits == []


@pytest.mark.parametrize("path", ["/people/", "/robots.txt"])
def test_the_start_cannot_redirect_to_another_private_origin(web, other, crawl, path):
    web["/people/"] = other["/people/"] = page(cards([1, 2, 3]))
    web[path] = redirect(other.origin + path)
    with pytest.raises(SiteFailed, match="private address"):
        crawl(contact=CONTACT)
    assert other.hits == []
