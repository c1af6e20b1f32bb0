"""One visit to a page, in a fresh context of a warm browser."""

import asyncio
import re
from contextlib import suppress

from playwright import async_api as playwright

from pinned_http import URL, Failed, TlsError

from ...fetch.calls import Call
from ...pages.document.body import ReadingOptions
from ..received import DOWNLOADED
from .context_proxy import ContextProxy
from .launchers import LauncherFactory
from .pool import BrowserPool
from .tabs import TabSnapshot, TabWatcher

_SETTLE_SECONDS = 5


async def visit(
    browsers: BrowserPool, make_launcher: LauncherFactory, call: Call, url: URL, reading: ReadingOptions
) -> TabSnapshot:
    try:
        async with (
            asyncio.timeout(call.deadline.remaining()),
            browsers.context(make_launcher, call) as (context, proxy),
        ):
            return await _look(context, proxy, call, url, reading)
    except TimeoutError:
        raise call.deadline.expired().at(url.origin) from None


async def _look(
    context: playwright.BrowserContext, proxy: ContextProxy, call: Call, url: URL, reading: ReadingOptions
) -> TabSnapshot:
    watcher, asked = TabWatcher(context, proxy), [str(url)]

    def on_request(request: playwright.Request) -> None:
        with suppress(playwright.Error):  # a pop-up's first request has no frame yet
            if request.is_navigation_request() and request.frame == tab.main_frame:
                asked.append(request.url)

    def on_response(response: playwright.Response) -> None:
        if response.url == asked[-1].partition("#")[0] and 200 <= response.status < 300:
            answered.append(response.url)

    answered: list[str] = []
    is_shown = False
    try:
        await proxy.prepare(context)
        tab = await context.new_page()
        tab.on("request", on_request)
        tab.on("response", on_response)
        await tab.goto(str(url), wait_until="commit", timeout=0)
        is_shown = True
        while asked[-1].partition("#")[0] not in watcher.cut:  # a page that is cut off never finishes loading
            with suppress(playwright.TimeoutError):
                await tab.wait_for_load_state("domcontentloaded", timeout=250)
                break
        with suppress(playwright.TimeoutError):  # some pages never fall quiet
            patience = min(_SETTLE_SECONDS, call.deadline.remaining() / 2)
            await tab.wait_for_load_state("networkidle", timeout=patience * 1000)
        return await watcher.snapshot_of(tab, reading, call.deadline)
    except playwright.Error as error:
        failure = _load_failure(error)
        if answered and not is_shown:
            failure = Failed("the browser took it for a download, and not for a page", reason=DOWNLOADED)
        raise proxy.problem_at(asked[-1]) or (await watcher.crash() or failure).at(url.origin) from None


def _load_failure(error: playwright.Error) -> Failed:
    """Only the code is kept, because the message has the whole URL."""
    code = "".join(re.findall(r"net::\w+", error.message)[:1])
    if code.startswith("net::ERR_CERT_"):
        return TlsError(f"the browser did not accept the certificate: {code}", reason="certificate_rejected")
    return Failed(f"the browser could not load the page {code}".strip(), reason="browser_failed")
