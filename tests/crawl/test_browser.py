"""Lists that JavaScript draws, in the Chromium on PATH."""

import json
import shutil

import pytest

from imaganation.crawl import SiteFailed
from imaganation.errors import InputError
from tests.crawl.web import cards, ids, page, redirect

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium on PATH")

APP = """
let next = 0;
async function more() {
    const reply = await (await fetch('/api', {method: 'POST', body: String(next++)})).json();
    document.querySelector('#list').innerHTML %s reply.html;
    if (next == 3) document.querySelector('button')?.remove();
}
more();
"""
SCROLLING = (
    "onscroll = () => next < 3 && scrollY + innerHeight >= document.body.scrollHeight && more();"
)


def build(web, operator="+=", control="", script=""):
    web["/people/"] = page(
        f'<style>.card {{ height: 600px }}</style><div id="list"></div>{control}'
        '<script src="/app.js"></script>'
    )
    web["/app.js"] = 200, {"Content-Type": "text/javascript"}, (APP % operator + script).encode()
    web["/api"] = lambda hit: json.dumps({"html": cards(3 * int(hit.body) + n for n in (1, 2, 3))})


def test_without_a_browser_the_message_says_why(web, crawl):
    build(web)
    with pytest.raises(SiteFailed, match=r"JavaScript may be drawing its list\. Set `browser`"):
        crawl()


def test_a_button_that_hides_more_people_is_reported(web, crawl):
    web["/people/"] = page(cards([1, 2, 3]) + "<button>Load more</button>")
    assert crawl().summary["warnings"] == ["More of its list loads by JavaScript: set `browser`."]


def test_a_missing_browser(web, crawl):
    with pytest.raises(InputError, match=r"crawl\.chromium"):
        crawl(row={"browser": True}, chromium="no-such-browser")


@needs_chromium
def test_a_drawn_list_under_the_same_guards(web, other, crawl):
    elsewhere = other.origin
    script = f"""
    for (const url of ['{elsewhere}/a', '/moved', '/closed/a']) fetch(url).catch(() => 0);
    new WebSocket('{elsewhere.replace("http", "ws")}/socket');
    new Image().src = '{elsewhere}/img/50.png';
    navigator.sendBeacon('{elsewhere}/beacon');
    new Worker(URL.createObjectURL(new Blob([`fetch('{elsewhere}/worker')`])));
    open('{elsewhere}/window');
    document.body.insertAdjacentHTML('beforeend',
        '<iframe src="{elsewhere}/frame"></iframe><link rel="prefetch" href="{elsewhere}/early">');
    """
    build(web, control='<button onclick="more()">Load more</button>', script=script)
    web["/robots.txt"] = "User-agent: *\nDisallow: /closed/"
    web["/moved"] = redirect(f"{elsewhere}/b")
    assert crawl(row={"browser": True}, contact="study@example.edu").ids == ids(range(1, 10))
    assert other.hits == []
    assert "/moved" in web.paths
    assert "/closed/a" not in web.paths
    assert web.paths.count("/people/") == web.paths.count("/img/1.png") == 1
    assert all(hit.headers["User-Agent"].startswith("imaganation/") for hit in web.hits)


@needs_chromium
@pytest.mark.slow
@pytest.mark.parametrize(
    ("design", "row"),
    [
        (
            {
                "operator": "=",
                "control": '<button onclick="more()" aria-label="Next page">»</button>',
            },
            {},
        ),
        (
            {"operator": "=", "control": '<button onclick="more()">On</button>'},
            {"next_page": "button"},
        ),
        ({"script": SCROLLING}, {}),
    ],
    ids=["next button", "selected button", "endless scroll"],
)
def test_lists_that_grow_or_turn(web, crawl, design, row):
    build(web, **design)
    assert crawl(row={"browser": True} | row).ids == ids(range(1, 10))


@needs_chromium
@pytest.mark.slow
def test_a_script_that_never_ends(web, crawl):
    build(web, script="while (true);")
    with pytest.raises(SiteFailed, match="the browser could not draw it"):
        crawl(row={"browser": True}, timeout=3)
