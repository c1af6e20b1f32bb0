"""What a tab shows, and where a tab may be sent."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pinned_http import URL, Deadline, Error, Failed, Refused

from ...pages.document.body import ReadingOptions
from .context_proxy import DECLINED, ContextProxy
from .drawn_page import drawn_page
from .playwright_apis import Method, on_asyncio, wrap_goto

_MAX_DOCUMENTS = 200
_SCHEME = re.compile(r"[\0- ]*([a-z][a-z0-9+.-]*):")


@dataclass(frozen=True, slots=True)
class TabSnapshot:
    url: URL
    status: int
    headers: dict[str, str]
    html: str
    renderer: str
    screenshot: bytes | None
    is_cut: bool  # its HTML was cut off, or is still coming


class Unloaded(Failed):
    """The browser did not even ask its proxy, as for a port that it refuses by itself."""

    reason = "browser_failed"
    missed = ""


def crashed(what: str = "browser") -> Failed:
    return Failed(f"the {what} crashed, or was cut off; try again", reason="browser_crashed", retryable=True)


def refusal_of(url: str) -> Refused | None:
    """A page cannot send a tab to a file or to one of the browser's own pages, but whoever drives the tab could."""
    text = re.sub(r"[\t\r\n]", "", str(url)).lower()
    if not (found := _SCHEME.match(text)) or found[1] in ("http", "https", "data") or text == "about:blank":
        return None
    return Refused("a tab may be sent only to an http or https URL", reason="unsupported_scheme")


def keep_on_the_web(tab: Any, report: Callable[[Error], None]) -> None:
    async def goto(original: Method, url: str, **options: Any) -> Any:
        if refusal := refusal_of(url):
            report(refusal)
            raise refusal
        return await original(url=url, **options)

    def arrived(frame: Any) -> Any:
        """For a tab that was sent there by the DevTools protocol."""
        is_own = frame.parent_frame is None and not frame.url.startswith(("about:", "blob:", "chrome-error:"))
        if (is_own or frame.url.startswith("file:")) and (refusal := refusal_of(frame.url)):
            report(refusal)
            return tab.close()
        return None

    wrap_goto(tab, goto)
    tab.on("framenavigated", arrived)


class TabWatcher:
    """Keeps the heads of the documents that one context has loaded, and knows which of its tabs have crashed."""

    def __init__(self, context: Any, proxy: ContextProxy, *, is_in_use: bool = False) -> None:
        self._is_in_use = is_in_use  # the caller drives its tabs, and goes on with them after a read
        self._context, self._proxy, self._browser = on_asyncio(context), proxy, context.browser
        self._heads: dict[str, tuple[int, dict[str, str]]] = {}
        self._crashed: set[Any] = set()
        self.cut: set[str] = set()  # of those documents
        context.on("requestfailed", lambda request: self._note_failure(request))
        context.on("response", lambda response: self._note(response))
        context.on("page", lambda tab: tab.on("crash", lambda _: self._crashed.add(tab)))

    async def crash(self, tab: Any = None) -> Failed | None:
        """Of the browser, or of that tab, or else of any that is still open."""
        await asyncio.sleep(0.1)  # the news comes after the error that it causes
        if not self._browser.is_connected():
            return crashed()
        hit = tab in self._crashed if tab else any(not each.is_closed() for each in self._crashed)
        return crashed("tab") if hit else None

    async def snapshot_of(self, tab: Any, reading: ReadingOptions, deadline: Deadline) -> TabSnapshot:
        """A question to a tab that is stuck, or that goes, is never answered, so the waiting is ended here."""
        asking = asyncio.create_task(self._snapshot_of(tab, reading))
        try:
            while not (asking.done() or tab.is_closed() or tab in self._crashed):
                await asyncio.wait([asking], timeout=min(0.1, deadline.remaining()))
            if asking.done() and isinstance(asking.exception(), Error | None):
                return asking.result()
        finally:
            asking.cancel()
        message = "the tab is closed, or went to another page while it was read"
        raise await self.crash(tab) or Failed(message, reason="browser_failed", retryable=True)

    async def _snapshot_of(self, tab: Any, reading: ReadingOptions) -> TabSnapshot:
        session = await self._context.new_cdp_session(tab)
        frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]
        html, shown, arrival, state = await drawn_page(session, frame["id"], is_in_use=self._is_in_use)
        await session.detach()
        if missed := frame.get("unreachableUrl"):
            (unloaded := Unloaded("the tab could not load its page")).missed = missed
            raise self._proxy.problem_at(missed) or unloaded
        try:
            url = URL.parse(shown).without_userinfo()
        except Refused:
            raise Failed("the tab shows no page of the web", reason="browser_failed") from None
        status, headers = self._heads.get(arrival := arrival.partition("#")[0], (200, {}))
        if urlsplit(arrival).path != urlsplit(shown).path:  # a script has gone on to another page of its own
            status, headers = 200, {}
        if status in DECLINED and (problem := self._proxy.problem_at(shown)):
            raise problem
        picture = await tab.screenshot(timeout=0) if reading.screenshot else None
        is_cut = state == "loading" or arrival in self.cut
        return TabSnapshot(url, status, headers, html, f"chromium {self._browser.version}", picture, is_cut)

    def _note(self, response: Any) -> None:
        if response.request.is_navigation_request() and response.status != 304:
            self._heads.pop(url := response.url.partition("#")[0], None)
            self._heads[url] = response.status, response.headers
            self.cut.discard(url)
            if len(self._heads) > _MAX_DOCUMENTS:
                del self._heads[oldest := next(iter(self._heads))]
                self.cut.discard(oldest)

    def _note_failure(self, request: Any) -> None:
        url = request.url.partition("#")[0]
        if request.is_navigation_request() and url in self._heads and "ERR_ABORTED" not in str(request.failure):
            self.cut.add(url)
