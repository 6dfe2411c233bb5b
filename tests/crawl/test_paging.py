"""The crawl reads the whole list, stays in it, and ends."""

import gzip
import re
from itertools import count
from string import ascii_uppercase

import pytest

from imaganation.crawl import SiteFailed
from tests.crawl.web import cards, ids, label, page, redirect

# The last page has one person, so nothing on it repeats.
PAGES = [[1, 2, 3], [4, 5, 6], [7, 8, 9], [10]]
EVERYONE = ids(range(1, 11))

NEXT_LINKS = {
    "rel": ('<a rel="next" href="{}">onward</a>', "/people/?page={}"),
    "rel in the head": ('<link rel="next" href="{}">', "/people/page/{}/"),
    "word": ('<nav><a href="{}">Next &raquo;</a></nav>', "/people/index{}.html"),
    "arrow": ('<a href="{}">&rsaquo;</a>', "/people-{}.html"),
    "icon": ('<li class="pager__item--next"><a href="{}"><i></i></a></li>', "/people/?start={}0"),
    "load more": ('<a href="{}">Load more</a>', "/people/?cursor=x{}y"),
}


@pytest.mark.parametrize(("link", "address"), NEXT_LINKS.values(), ids=NEXT_LINKS)
def test_next_links(web, crawl, link, address):
    for n, people in enumerate(PAGES, 1):
        onward = link.format(address.format(n + 1)) if n < len(PAGES) else ""
        web["/people/" if n == 1 else address.format(n)] = page(cards(people) + onward)
    found = crawl()
    assert found.ids == EVERYONE
    assert found.summary["pages"] == 4


def test_a_sliding_window_of_numbers(web, crawl):
    for n, people in enumerate(PAGES, 1):
        near = "".join(f'<a href="?p={m}">{m}</a>' for m in (n - 1, n + 1) if 1 <= m <= 4)
        web[f"/people/?p={n}"] = page(cards(people) + near)
    assert crawl("/people/?p=3").ids == EVERYONE


def test_letters_some_empty_and_one_with_pages(web, crawl):
    index = "".join(f'<a href="/people/{c.lower()}">{c}</a>' for c in ascii_uppercase)
    index += '<a href="/people/alumni">Alumni</a>'
    web.update({f"/people/{c.lower()}": page(index) for c in ascii_uppercase})
    web["/people/"] = page(index)
    web["/people/a"] = page(index + cards(PAGES[0]))
    web["/people/s"] = page(index + cards(PAGES[1]) + '<a href="?page=2">2</a>')
    web["/people/s?page=2"] = page(index + cards(PAGES[2]))
    web["/people/z"] = page(index + cards(PAGES[3]))
    web["/people/alumni"] = page(cards([20, 21, 22]))
    assert crawl().ids == EVERYONE


@pytest.mark.parametrize("tile", ["", '<img src="/img/8{n}.png">'], ids=["links", "tiles"])
def test_an_index_of_departments(web, crawl, tile):
    links = (f'<li><a href="d{n}/">{tile.format(n=n)}Department {n}</a></li>' for n in range(3))
    web["/people/"] = page(f"<ul>{''.join(links)}</ul>")
    web["/people/d0/"] = page(cards([1, 2, 3]))
    web["/people/d1/"] = page(cards([3, 4, 5, 6]))
    web["/people/d2/"] = page(cards([7, 8, 9]) + '<a href="?page=2">Next</a>')
    web["/people/d2/?page=2"] = page(cards([10]))
    assert crawl().ids == EVERYONE


def test_a_directory_that_has_moved(web, crawl):
    web["/old"] = redirect("/stub", 301)
    web["/stub"] = '<meta http-equiv="Refresh" content="0; URL=/new/list">'
    web["/new/list"] = page(cards([1, 2, 3]) + '<a href="?page=2">Next</a>')
    web["/new/list?page=2"] = page(cards([4]))
    assert crawl("/old").ids == ids([1, 2, 3, 4])


def test_a_redirect_to_the_home_page_is_no_directory(web, crawl):
    web["/people/"] = redirect("/")
    web["/"] = page(cards([1, 2, 3]))
    with pytest.raises(SiteFailed, match="home page"):
        crawl()


def test_news_calendars_and_filters_are_never_requested(web, crawl, other):
    lures = f"""<a href="/news/page/2/" rel="next">Next</a> <a href="/events/">{label(30)}</a>
    <table><tr><td><a href="?date=2020-01-05">5</a><td><a href="/calendar/6">6</a></table>
    <a href="?month=13">Next</a> <a href="?sort=name">Sort</a> <a href="?area=3">Robotics</a>
    <a href="/2021/04/a-prize/">{label(31)}</a> <a href="/people/cv.pdf">{label(32)}</a>
    <a href="/people/staff/">Staff</a> <a href="{other.origin}/people/?page=2">2</a>"""
    web["/people/"] = page(cards([1, 2, 3]) + lures)
    assert crawl().ids == ids([1, 2, 3])
    assert {path for path in web.paths if "/img/" not in path} == {"/robots.txt", "/people/"}
    assert other.hits == []


@pytest.mark.parametrize(
    "link", ["?page={}", "page/{}/", "?page=2&token={}", "/people/?page=1&PHPSESSID={}"]
)
def test_endless_pages_end(web, crawl, link):
    fresh = count(2)

    def same_people(hit):
        pager = "".join(
            f'<a href="{link.format(next(fresh))}">{text}</a>' for text in (1, 2, "Next")
        )
        return None if re.match("/img|/robots", hit.path) else page(cards([1, 2, 3]) + pager)

    web.fallback = same_people
    found = crawl()
    assert found.ids == ids([1, 2, 3])
    assert found.summary["pages"] <= 16
    assert found.summary["warnings"] == []


@pytest.fixture
def endless(web):
    def listing(hit):
        n = int(hit.path.partition("=")[2] or 0)
        return page(cards([2 * n + 1, 2 * n + 2]) + f'<a href="?page={n + 1}">Next</a>')

    web["/people/?*"] = listing


@pytest.mark.parametrize(
    ("limits", "people", "named"),
    [
        ({"max_pages": 3}, 6, "max_pages"),
        ({"row": {"max_pages": 2}}, 4, "max_pages"),
        ({"max_depth": 3}, 8, "crawl.max_depth"),
        ({"max_depth": 3, "max_images": 5}, 5, "crawl.max_images"),
    ],
)
def test_a_limit_that_is_reached_is_reported(endless, crawl, limits, people, named):
    found = crawl(**limits)
    assert found.ids == ids(range(1, people + 1))
    assert any(named in warning for warning in found.summary["warnings"])


def test_limits_on_bytes(web, crawl):
    web["/people/"] = page(cards([1, 2, 3]) + '<a href="?page=2">2</a>')
    web["/people/?page=2"] = 200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(2**22))
    web["/img/1.png"] = bytes(2**17)
    found = crawl(max_page_mb=1, max_image_mb=0.1)
    assert found.summary["dropped"] == {"list page: too many bytes": 1, "too many bytes": 1}
    with pytest.raises(SiteFailed, match=r"crawl\.max_site_mb"):
        crawl(max_site_mb=0.1)
