"""A scriptable site on loopback, and the pieces that its pages are made of."""

import io
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from http.server import ThreadingHTTPServer

from PIL import Image

from imaganation.demo.server import QuietHandler, running
from imaganation.imageset.entry import content_id

BLANK = "data:image/gif;base64,R0lGODlhAQABAAAAACwAAAAAAQABAAA="
VISITOR = 900


@dataclass
class Hit:
    path: str
    headers: dict
    time: float
    body: bytes


class Web(dict):
    """Path to text, bytes, `(status, headers, body)`, or a function of the hit that gives one.

    `/img/<n>.png` is photograph n, and `/img/<n>-<side>.png` the same at another size.
    """

    def __init__(self):
        super().__init__()
        self.hits = []
        self.origin = ""
        self.fallback = None

    @property
    def paths(self):
        return [hit.path for hit in self.hits]

    def answer(self, hit):
        self.hits.append(hit)
        found = self.get(hit.path, self.get(hit.path.partition("?")[0] + "?*", self.fallback))
        if callable(found):
            found = found(hit)
        if found is None and hit.path.startswith("/img/"):
            found = photo(*map(int, hit.path[5:].partition(".")[0].split("-")))
        if found is None:
            return 404, {}, b""
        if isinstance(found, str):
            return 200, {"Content-Type": "text/html; charset=utf-8"}, found.encode()
        return (200, {"Content-Type": "image/png"}, found) if isinstance(found, bytes) else found


@contextmanager
def serving(tls=None):
    web = Web()

    class Handler(QuietHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.reply(*web.answer(Hit(self.path, dict(self.headers), time.monotonic(), body)))

        do_POST = do_GET

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    web.origin = f"{'https://localhost' if tls else 'http://127.0.0.1'}:{server.server_port}"
    with running(server):
        yield web


@cache
def photo(number, side=160):
    buffer = io.BytesIO()
    Image.new("RGB", (side, side), (number % 256, number // 256, 99)).save(buffer, "PNG")
    return buffer.getvalue()


def ids(numbers, side=160):
    return sorted(content_id(photo(number, side)) for number in numbers)


def label(number):
    """Reads as a name, and is nobody's."""
    return "Aaa B" + "".join(chr(97 + int(digit)) for digit in str(number))


def page(body, head="", title="Faculty"):
    """`body` in a site's usual furniture, all of whose pictures and links are to be left alone."""
    return f"""<!doctype html><html><head><title>{title}</title>{head}</head><body>
    <header><a href="/"><img src="/img/901.png" alt="Home"></a>
    <nav><a href="/people/">People</a><a href="/news/">News</a><a href="/about/">About</a></nav>
    </header><div class="layout has-sidebar"><div id="content"><h1>{title}</h1>{body}</div>
    <div class="sidebar"><div class="latest-news"><a href="/news/prize/">
    <img src="/img/{VISITOR}.png" alt="{label(VISITOR)}"></a><p>A professor won a prize</p></div>
    </div></div><footer><img src="/img/902.png"></footer></body></html>"""


def card(number, picture=None, link=False):
    picture = f'<img src="/img/{number}.png" alt="">' if picture is None else picture
    name = f'<a href="/people/p{number}/">{label(number)}</a>' if link else label(number)
    return f'<div class="card">{picture}<h3>{name}</h3><p>Professor</p></div>'


def cards(numbers, **options):
    return f'<div class="grid">{"".join(card(number, **options) for number in numbers)}</div>'


def redirect(target, status=302):
    return status, {"Location": target}, b""
