"""One visit to a page, in a browser that is running."""

import re
from contextlib import suppress
from dataclasses import dataclass

from playwright import async_api as playwright

from pinned_http import URL, Deadline, Error, Failed, Refused, TlsError

from ...pages.page import ReadingOptions
from ...pages.styles.snapshot import SNAPSHOT

_SETTLE_SECONDS = 5
_MAX_SHEETS = 200


@dataclass(frozen=True, slots=True)
class Visit:
    url: URL
    status: int
    headers: dict[str, str]
    html: str
    renderer: str
    screenshot: bytes | None


async def look(
    browser: playwright.Browser,
    deadline: Deadline,
    url: URL,
    reading: ReadingOptions,
    problems: dict[str | None, Error],
) -> Visit:
    page = await browser.new_page(accept_downloads=False, service_workers="block")
    asked: list[playwright.Request] = []

    def on_request(request: playwright.Request) -> None:
        with suppress(playwright.Error):  # a pop-up's first request has no frame yet
            if request.is_navigation_request() and request.frame == page.main_frame:
                asked.append(request)

    def problem() -> Error | None:
        return problems.get(URL.parse(asked[-1].url).origin) if asked else None

    page.on("request", on_request)
    try:
        await page.goto(str(url), wait_until="domcontentloaded", timeout=0)
        with suppress(playwright.TimeoutError):  # some pages never fall quiet
            await page.wait_for_load_state("networkidle", timeout=min(_SETTLE_SECONDS, deadline.remaining() / 2) * 1000)
        response = await asked[-1].response()
        if response is None or (response.status in (403, 502, 504) and problem()):
            raise problem() or Failed(
                "the page sent the browser somewhere that it could not load", reason="browser_failed"
            )
        html, picture = await _as_drawn(page), await page.screenshot(timeout=0) if reading.screenshot else None
    except playwright.Error as error:
        raise problem() or _load_failure(error).at(url.origin) from None
    try:
        final = URL.parse(page.url).without_userinfo()
    except Refused:
        raise Failed("the page left the web for a page of the browser's own", reason="browser_failed").at(
            url.origin
        ) from None
    return Visit(final, response.status, response.headers, html, f"chromium {browser.version}", picture)


async def _as_drawn(page: playwright.Page) -> str:
    """Return the page's HTML with its computed styles written in, from a world that its scripts cannot reach."""
    session, sheets = await page.context.new_cdp_session(page), list[dict[str, str]]()
    session.on("CSS.styleSheetAdded", lambda event: sheets.append(event["header"]))
    await session.send("DOM.enable")
    await session.send("CSS.enable")
    frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
    texts = []
    for sheet in [each for each in sheets if each["frameId"] == frame][:_MAX_SHEETS]:
        with suppress(playwright.Error):  # a script has removed it
            texts.append((await session.send("CSS.getStyleSheetText", {"styleSheetId": sheet["styleSheetId"]}))["text"])
    world = await session.send("Page.createIsolatedWorld", {"frameId": frame})
    call = {"functionDeclaration": SNAPSHOT, "arguments": [{"value": texts}], "returnByValue": True}
    answer = await session.send("Runtime.callFunctionOn", {**call, "executionContextId": world["executionContextId"]})
    if not isinstance(html := answer["result"].get("value"), str):
        raise Failed("the browser could not say how the page is drawn", reason="browser_failed")
    return html


def _load_failure(error: playwright.Error) -> Failed:
    """Only the code is kept, because the message has the whole URL."""
    code = "".join(re.findall(r"net::\w+", error.message)[:1])
    if code.startswith("net::ERR_CERT_"):
        return TlsError(f"the browser did not accept the certificate: {code}", reason="certificate_rejected")
    return Failed(f"the browser could not load the page {code}".strip(), reason="browser_failed")
