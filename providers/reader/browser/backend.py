"""The page backends that run JavaScript: a local Chromium, or a Playwright server's. Neither gets a credential."""

from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from pinned_http import Headers, Refused
from pinned_http.client.surface import byte_limit

from ...fetch.calls import Call
from ...fetch.settings import Settings
from ...pages.document.body import ReadingOptions
from ...rules.redirects import Step, is_kept_for_recordings
from ..reader import Reader
from ..received import Fetched, Received
from ..retrieval import finished, read_received
from .places import chromium

if TYPE_CHECKING:
    from .tabs import Sight

REMOTE = "remote_browser"


def missing(settings: Settings) -> str | None:
    needed = [] if find_spec("playwright") and find_spec("cryptography") else ["pinned-http[browser]"]
    needed += (
        [] if chromium() else ["Chromium (on Debian: apt install chromium; anywhere: playwright install chromium)"]
    )
    return f"install {' and '.join(needed)}" if needed else None


def missing_for_remote(settings: Settings) -> str | None:
    if settings.browser_server is None:
        return "name a Playwright server in browser_server"
    return None if all(map(find_spec, ("playwright", "cryptography", "wsproto"))) else "install pinned-http[browser]"


def not_renderable() -> Refused:
    message = "a recording or an endpoint is never rendered: a page's scripts would reach it"
    return Refused(message, reason="not_renderable")


async def read(reader: Reader, call: Call, step: Step, reading: ReadingOptions, *, remote: bool = False) -> Fetched:
    if is_kept_for_recordings(step.url) or call.settings.endpoint is not None:
        raise not_renderable()

    from . import ways
    from .chromium import Browsers
    from .visit import visit

    browsers = Browsers.of(call.runtime)
    seen = await browsers.host.run(visit(browsers, ways.remote if remote else ways.local, call, step.url, reading))
    return await read_sight(reader, call, seen, reading)


async def read_sight(reader: Reader, call: Call, seen: "Sight", reading: ReadingOptions) -> Fetched:
    call.runtime.events.require_record()  # the proxy has nobody to tell if its last line could not be written
    content = seen.html.encode(errors="replace")
    limit = byte_limit(call.max_bytes if reading.max_bytes is None else reading.max_bytes)
    headers = {**seen.headers, "content-type": "text/html; charset=utf-8"}
    received = Received(seen.url, seen.status, headers, content[:limit], seen.is_cut or len(content) > limit)
    found = await read_received(reader, call, received, reading)
    page = replace(found.page, renderer=seen.renderer, screenshot=seen.screenshot)
    fetched = await finished(call, seen.url, Headers(seen.headers), replace(found, page=page))
    return replace(fetched, cut=seen.is_cut)
