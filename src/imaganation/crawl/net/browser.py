"""Draws a page in headless Chromium, for a list that JavaScript builds.

Chromium itself can reach no host. Each request it makes is answered by the crawl's fetcher.
"""

import asyncio
import base64
import os
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from time import monotonic
from typing import Any

from imaganation.crawl.net.engine import user_agent
from imaganation.crawl.net.fetch import Ask, Fetcher
from imaganation.crawl.net.reply import Refused, Reply, Stopped
from imaganation.errors import InputError

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # For what cannot be intercepted: sockets, prefetching, WebRTC.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
]
QUIET_SECONDS = 0.5
MAX_REQUESTS = 2000
NEEDED = ("document", "script", "stylesheet", "xhr", "fetch")
NOT_SENT = ("user-agent", "cookie", "host", "content-length", "accept-encoding")
NOT_RETURNED = ("content-length", "content-encoding", "transfer-encoding", "link", "refresh")
# Pages swap a picture that fails to load for a placeholder, so every picture gets this one.
PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
MORE = re.compile(
    r"^\W*((load|show|view|see) more( (people|results|faculty))?|next( page)?)\W*$", re.I
)
CONTROLS = (
    'button:enabled, [role=button]:not([href]), a:not([href]), a[href^="#"], a[href^="javascript"]'
)
LISTED = """() => [...document.querySelectorAll('img, a[href], [style*="url("]')]
    .map(e => e.getAttribute('src') || e.getAttribute('href') || e.getAttribute('style'))"""
SCROLL = """async () => {
    for (let y = scrollY, n = 0; y < document.documentElement.scrollHeight && n < 200; n++) {
        scrollTo({top: y += innerHeight, behavior: 'instant'});
        await new Promise(done => setTimeout(done, 30));
    }
}"""


class Browser:
    def __init__(self, context: Any, fetcher: Fetcher) -> None:
        self._context, self._fetcher = context, fetcher
        self._one_tab = asyncio.Lock()

    async def draw(self, reply: Reply, *, steps: int = 0, control: str | None = None) -> list[str]:
        """The page's HTML once it is at rest, and after each scroll or click that adds to it."""
        from playwright.async_api import Error

        async with self._one_tab:
            tab = _Tab(await self._context.new_page(), self._fetcher, reply)
            try:
                await tab.open()
                await tab.advance(steps, control)
            except (Error, TimeoutError) as error:
                if not tab.views and tab.stopped is None:
                    raise Refused("the browser could not draw it", passing=True) from error
            finally:
                await tab.page.close()
            if tab.stopped:
                raise tab.stopped
            return tab.views


class _Tab:
    def __init__(self, page: Any, fetcher: Fetcher, reply: Reply) -> None:
        self.page, self.fetcher, self.reply = page, fetcher, reply
        self.views: list[str] = []
        self.stopped: Stopped | None = None
        self._listed: set[str] = set()
        self._opened = False
        self._requests = self._waiting = 0
        self._active_at = monotonic()

    async def open(self) -> None:
        await self.page.route("**/*", self._answer)
        await self.page.goto(self.reply.url, wait_until="commit")
        await self._look()

    async def advance(self, steps: int, control: str | None) -> None:
        buttons = self.page.locator(control or CONTROLS).filter(visible=True)
        if control is None:
            by_label = buttons.and_(self.page.get_by_label(MORE))
            buttons = buttons.filter(has_text=MORE).or_(by_label)
        for _ in range(steps):
            await self._limited(self.page.evaluate(SCROLL))
            if await self._look():
                continue
            if not await self._limited(buttons.count()):
                return
            await buttons.last.dispatch_event("click")
            if not await self._look():
                return

    async def _limited(self, call: Any) -> Any:
        """A script that never ends blocks every call into its page."""
        return await asyncio.wait_for(call, self.fetcher.settings.timeout)

    async def _look(self) -> bool:
        """Wait for the page to come to rest, and keep its HTML if it lists anything new."""
        settings = self.fetcher.settings
        self._active_at = began = monotonic()
        while self._waiting or monotonic() - self._active_at < QUIET_SECONDS:
            if monotonic() - began > settings.max_wait:
                break
            await asyncio.sleep(0.05)
        listed = set(await self._limited(self.page.evaluate(LISTED)))
        if self.views and listed <= self._listed:
            return False
        html = await self._limited(self.page.content())
        if len(html) > settings.max_page_mb * 2**20:
            raise TimeoutError
        # A page that only grows needs no more than its last state.
        if self._listed <= listed:
            self.views.clear()
        self._listed |= listed
        self.views.append(html)
        return True

    async def _answer(self, route: Any) -> None:
        from playwright.async_api import Error

        self._waiting += 1
        try:
            with suppress(Error):  # The tab may have closed meanwhile.
                await self._route(route)
        finally:
            self._waiting -= 1
            self._active_at = monotonic()

    async def _route(self, route: Any) -> None:
        request = route.request
        if request.resource_type == "image":
            return await route.fulfill(content_type="image/gif", body=PIXEL)
        if request.is_navigation_request():
            if self._opened:
                # With this status the tab stays on its page, where an abort would blank it.
                return await route.fulfill(status=204)
            self._opened = True
            return await _fulfil(route, self.reply)
        self._requests += 1
        wanted = request.resource_type in NEEDED and request.method in ("GET", "POST")
        if not wanted or self._requests > MAX_REQUESTS or self.stopped:
            return await route.abort()
        headers = {name: value for name, value in request.headers.items() if name not in NOT_SENT}
        post = (request.post_data_buffer or b"") if request.method == "POST" else None
        try:
            ask = Ask(request.url, self.fetcher.settings.max_page_mb, headers, post)
            return await _fulfil(route, await self.fetcher.send(ask))
        except Stopped as error:
            self.stopped = error
        except Refused:
            pass
        return await route.abort()


async def _fulfil(route: Any, reply: Reply) -> None:
    headers = {name: value for name, value in reply.headers.items() if name not in NOT_RETURNED}
    await route.fulfill(status=reply.status, headers=headers, body=reply.body)


@asynccontextmanager
async def open_browser(fetcher: Fetcher) -> AsyncIterator[Browser]:
    try:
        from playwright.async_api import Error, async_playwright
    except ImportError:
        raise InputError("The browser needs Playwright: run `pip install playwright`.") from None
    settings = fetcher.settings
    program = shutil.which(settings.chromium)
    if program is None:
        raise InputError(
            f"The browser '{settings.chromium}' was not found. Install Chromium, or set "
            "`crawl.chromium` to the path of Chromium or Chrome."
        )
    async with async_playwright() as playwright:
        try:
            # Chromium's sandbox does not start as root.
            browser = await playwright.chromium.launch(
                executable_path=program, args=FLAGS, chromium_sandbox=os.geteuid() != 0
            )
        except Error as error:
            raise InputError(f"{program} did not start: {error.message[:500]}") from None
        try:
            context = await browser.new_context(
                user_agent=user_agent(settings), service_workers="block", accept_downloads=False
            )
            context.set_default_timeout(settings.timeout * 1000)
            # A tab's own route comes first, so this catches only the windows that a page opens.
            await context.route("**/*", lambda route: route.abort())
            yield Browser(context, fetcher)
        finally:
            await browser.close()
