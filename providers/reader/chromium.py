"""One visit, in a browser started for it. The browser's only way out is a proxy started for it too."""

import asyncio
import os
import re
import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from playwright import async_api as playwright

from pinned_http import URL, Deadline, Error, Failed, Refused, TlsError

from ..fetch.calls import Call
from ..fetch.settings import Settings
from ..pages.page import ReadingOptions
from ..pages.styles.snapshot import SNAPSHOT
from ..proxy.authority import Authority
from ..proxy.decisions import Decision
from ..proxy.options import ProxyOptions, proxy_url
from ..proxy.server import Proxy, running
from ..sandbox import doors
from ..sandbox.description import ADDRESS, PORT, Sandbox
from ..sandbox.launcher import Launcher, obstacle

_SETTLE_SECONDS = 5
_MAX_SHEETS = 200
_FLAGS = (
    "--disable-quic",
    "--autofill-server-url=ftp://nowhere.invalid/",  # or it would tell its makers about each form that it sees
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE " + ADDRESS,  # names are the proxy's to look up
)
_ENVIRONMENT = ("PATH", "HOME", "LANG", "TMPDIR", "SYSTEMROOT")


@dataclass(frozen=True, slots=True)
class Visit:
    url: URL
    status: int
    headers: dict[str, str]
    html: str
    renderer: str
    screenshot: bytes | None


async def visit(executable: str, call: Call, url: URL, reading: ReadingOptions, decisions: list[Decision]) -> Visit:
    settings, deadline = call.settings, call.deadline
    problems: dict[str | None, Error] = {}  # by origin

    def note(decision: Decision) -> None:
        if decision.origin is not None:  # those with none are between the browser and its proxy
            decisions.append(decision)
            if decision.error is not None:
                problems[decision.origin] = decision.error

    with TemporaryDirectory() as folder:
        # Chromium cannot take our roots or certificate. With either, the proxy ends TLS and the client verifies.
        authority = Authority(Path(folder)) if settings.roots or settings.client_cert else None
        flags = [*_FLAGS, *([f"--ignore-certificate-errors-spki-list={authority.host_key_pin}"] if authority else [])]
        options = ProxyOptions(
            on_decision=note,
            require_record=call.runtime.events.require_record,
            authority=authority,
            intercept_all=authority is not None,
            max_connections=256,
            scope=call.scope,
            trail=call.trail,
        )
        async with (
            _way_out(executable, settings, options) as (executable, proxy),
            playwright.async_playwright() as driver,
        ):
            try:
                browser = await driver.chromium.launch(
                    executable_path=executable,
                    args=flags,
                    # "<-loopback>" takes away the browser's own exception for loopback and link-local addresses.
                    proxy={
                        "server": proxy.origin,
                        "username": proxy.username,
                        "password": proxy.password,
                        "bypass": "<-loopback>",
                    },
                    chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),  # root cannot have one
                    env={name: os.environ[name] for name in _ENVIRONMENT if name in os.environ},
                    timeout=deadline.remaining() * 1000,
                )
            except playwright.TimeoutError:
                raise deadline.expired() from None
            except playwright.Error:
                raise Failed(
                    f"{executable} did not start; check that it runs, with its sandbox", reason="browser_failed"
                ) from None
            try:
                async with asyncio.timeout(deadline.remaining()):
                    return await _look(browser, deadline, url, reading, problems)
            except TimeoutError:
                raise deadline.expired().at(url.origin) from None
            finally:
                await browser.close()


def _can_contain() -> bool:
    try:
        return not (obstacle() or os.statvfs(gettempdir()).f_flag & os.ST_NOEXEC)
    except OSError as error:  # out of descriptors or processes, which is no reason to go on uncontained
        message = f"the browser could not be started: {error.strerror}"
        raise Failed(message, reason="browser_failed", retryable=True) from None


@asynccontextmanager
async def _way_out(executable: str, settings: Settings, options: ProxyOptions) -> AsyncIterator[tuple[str, URL]]:
    """What to start, and its proxy. Where nothing can be contained, only its flags keep the browser on the proxy."""
    async with running(settings, options) as proxy:
        if not await asyncio.to_thread(_can_contain):
            yield executable, URL.parse(await proxy.listen())
            return
        with Launcher(Sandbox(strict=False)) as launcher:  # Chromium needs Unix sockets of its own
            (script := launcher.folder / "browser").write_text(
                f'#!/bin/sh\nexec {shlex.join([*launcher.prefix, executable])} "$@"\n'
            )
            script.chmod(0o700)
            connecting = asyncio.create_task(_serve(launcher, proxy))
            try:
                yield str(script), URL.parse(proxy_url(options.token, ADDRESS, PORT))
            finally:
                connecting.cancel()
                await asyncio.gather(connecting, return_exceptions=True)


async def _serve(launcher: Launcher, proxy: Proxy) -> None:
    async with doors.opened(launcher, proxy):
        await asyncio.Future()


async def _look(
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
