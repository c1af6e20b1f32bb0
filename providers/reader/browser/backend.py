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
from .executable import find_chromium

if TYPE_CHECKING:
    from .tabs import TabSnapshot

REMOTE = "remote_browser"


def missing(settings: Settings) -> str | None:
    needed = []
    if not (find_spec("playwright") and find_spec("cryptography")):
        needed.append("pinned-http[browser]")
    if not find_chromium():
        needed.append("Chromium (on Debian: apt install chromium; anywhere: playwright install chromium)")
    if not needed:
        return None
    return f"install {' and '.join(needed)}"


def missing_for_remote(settings: Settings) -> str | None:
    if settings.browser_server is None:
        return "name a Playwright server in browser_server"
    if not all(map(find_spec, ("playwright", "cryptography", "wsproto"))):
        return "install pinned-http[browser]"
    return None


def not_renderable() -> Refused:
    message = "a recording or an endpoint is never rendered: a page's scripts would reach it"
    return Refused(message, reason="not_renderable")


async def read(reader: Reader, call: Call, step: Step, reading: ReadingOptions, *, remote: bool = False) -> Fetched:
    if is_kept_for_recordings(step.url) or call.settings.endpoint is not None:
        raise not_renderable()

    # These import Playwright, which may not be installed.
    from . import launchers
    from .pool import BrowserPool
    from .visit import visit

    browsers = BrowserPool.of(call.runtime)
    make_launcher = launchers.remote if remote else launchers.local
    snapshot = await browsers.host.run(visit(browsers, make_launcher, call, step.url, reading))
    return await read_snapshot(reader, call, snapshot, reading)


async def read_snapshot(reader: Reader, call: Call, snapshot: "TabSnapshot", reading: ReadingOptions) -> Fetched:
    call.runtime.events.require_record()  # the proxy has nobody to tell if its last line could not be written
    content = snapshot.html.encode(errors="replace")
    limit = byte_limit(call.max_bytes if reading.max_bytes is None else reading.max_bytes)
    headers = {**snapshot.headers, "content-type": "text/html; charset=utf-8"}
    received = Received(
        snapshot.url, snapshot.status, headers, content[:limit], snapshot.is_cut or len(content) > limit
    )
    found = await read_received(reader, call, received, reading)
    page = replace(found.page, renderer=snapshot.renderer, screenshot=snapshot.screenshot)
    fetched = await finished(call, snapshot.url, Headers(snapshot.headers), replace(found, page=page))
    return replace(fetched, cut=snapshot.is_cut)
