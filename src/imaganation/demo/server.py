"""A web server on loopback that lasts for one `with` block."""

import mimetypes
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import unquote

# A path with its query, to a page's text, a file's bytes or a file on disk.
Content = Mapping[str, str | bytes | Path]


class QuietHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # A crawl that is killed hangs up at any point.
        with suppress(ConnectionError):
            super().handle()

    def reply(self, status: int, headers: Mapping[str, str], body: bytes) -> None:
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def running(server: ThreadingHTTPServer) -> Iterator[None]:
    thread = Thread(target=server.serve_forever, args=(0.02,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()


@contextmanager
def serve(content: Content, port: int = 0) -> Iterator[str]:
    """Serve `content` and yield the origin. Port 0 takes any free port."""

    class Handler(QuietHandler):
        def do_GET(self) -> None:
            path = unquote(self.path, errors="surrogateescape")
            body = content.get(path)
            if body is None:
                self.reply(404, {"Content-Type": "text/plain"}, b"Not found")
            elif isinstance(body, str):
                kind = "text/plain" if path.endswith(".txt") else "text/html"
                self.reply(200, {"Content-Type": f"{kind}; charset=utf-8"}, body.encode())
            else:
                kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
                data = body.read_bytes() if isinstance(body, Path) else body
                self.reply(200, {"Content-Type": kind}, data)

    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    with running(server):
        yield f"http://127.0.0.1:{server.server_port}"
