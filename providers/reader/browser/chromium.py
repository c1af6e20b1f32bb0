"""One visit, in a browser started for it. The browser's only way out is a proxy started for it too."""

import asyncio
import os
import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from playwright import async_api as playwright

from pinned_http import URL, Error, Failed

from ...fetch.calls import Call
from ...fetch.settings import Settings
from ...pages.page import ReadingOptions
from ...proxy.authority import Authority
from ...proxy.decisions import Decision
from ...proxy.options import ProxyOptions, proxy_url
from ...proxy.server import Proxy, running
from ...sandbox import doors
from ...sandbox.description import ADDRESS, PORT, Sandbox
from ...sandbox.launcher import Launcher, obstacle
from .visit import Visit, look

_FLAGS = (
    "--disable-quic",
    "--autofill-server-url=ftp://nowhere.invalid/",  # or it would tell its makers about each form that it sees
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE " + ADDRESS,  # names are the proxy's to look up
)
_ENVIRONMENT = ("PATH", "HOME", "LANG", "TMPDIR", "SYSTEMROOT")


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
                    return await look(browser, deadline, url, reading, problems)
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
