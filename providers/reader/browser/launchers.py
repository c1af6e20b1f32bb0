"""Where a browser runs, and how all of its traffic is brought to a proxy. This side is always on an event loop."""

import asyncio
import json
import os
import shlex
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

from playwright.async_api import Error as PlaywrightError

from pinned_http import Failed, Policy
from pinned_http.client.surface import Scope, Trail

from ...fetch.settings import Settings
from ...proxy.authority import Authority
from ...proxy.options import USER, ProxyOptions
from ...proxy.server import Proxy, running
from ...proxy.switchboard import Switchboard
from ...sandbox.outside import connections
from ...sandbox.outside.bubblewrap import obstacle
from ...sandbox.outside.launcher import Launcher as SandboxLauncher
from ...sandbox.policy.plan import Plan
from . import webrtc
from .executable import find_chromium
from .playwright_apis import result_of

_START_MS = 60_000
_FLAGS = (
    "--disable-quic",
    "--autofill-server-url=ftp://nowhere.invalid/",  # or it would tell its makers about each form that it sees
    "--component-updater=url-source=ftp://nowhere.invalid/",
    *webrtc.FLAGS,
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # names are the proxy's to look up
)
_ENVIRONMENT = ("PATH", "HOME", "LANG", "SYSTEMROOT")
# A socket's path has at most 107 bytes. Our folder and Chromium's own names below it take 58 of them.
_LONGEST_TEMPORARY_PATH = 49


@dataclass(frozen=True, slots=True)
class Launcher:
    """What starts one browser, here or on a server, and connects each of its contexts to a proxy."""

    authority: Authority
    leading_to: Callable[[Proxy, str], AbstractContextManager[None]]  # for as long as a context has that proxy
    options_for: Callable[[str], dict[str, Any]]  # of the context that is to have this token
    # It takes Playwright, of either API, and those options for whatever has none of its own. It gives a browser.
    start: Callable[[Any, dict[str, Any]], Any]
    may_lack_flags: bool = False  # a server takes ours only if it runs with --unsafe


LauncherFactory = Callable[[Settings], AbstractAsyncContextManager[Launcher]]


@asynccontextmanager
async def local(settings: Settings) -> AsyncIterator[Launcher]:
    """Where nothing can be contained, only its flags keep the browser on the proxy."""
    async with AsyncExitStack() as stack:
        authority = Authority(Path(stack.enter_context(TemporaryDirectory())))
        environment = {name: os.environ[name] for name in _ENVIRONMENT if name in os.environ}
        environment["TMPDIR"] = stack.enter_context(_temporary_folder_for_chromium())
        # A connection that belongs to no context reaches this proxy, which allows nothing.
        allow_nothing = ProxyOptions(
            on_decision=lambda _: None, scope=Scope(Policy([])), trail=Trail(), max_connections=4096
        )
        refusing_proxy = await stack.enter_async_context(running(settings, allow_nothing))
        board = Switchboard(refusing_proxy)
        executable = str(find_chromium())
        # "<-loopback>" takes away the browser's own exception for loopback and link-local addresses.
        proxy = {"server": f"http://127.0.0.1:{board.port}", "bypass": "<-loopback>"}
        if await asyncio.to_thread(_can_contain):
            executable = await stack.enter_async_context(_contained(executable, refusing_proxy, board.port))

        async def start(playwright: Any, options: dict[str, Any]) -> Any:
            try:
                return await result_of(
                    playwright.chromium.launch(
                        executable_path=executable, args=_flags(authority), timeout=_START_MS,
                        proxy=options.get("proxy", proxy),
                        chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),  # root cannot have one
                        env=environment,
                    )
                )  # fmt: skip
            except PlaywrightError:
                message = f"{find_chromium()} did not start; check that it runs, with its sandbox"
                raise Failed(message, reason="browser_failed") from None

        login = {**proxy, "username": USER}
        yield Launcher(authority, board.leading_to, lambda token: {"proxy": {**login, "password": token}}, start)


@asynccontextmanager
async def remote(settings: Settings) -> AsyncIterator[Launcher]:
    from ...proxy.backhaul import backhaul

    server = settings.browser_server
    assert server is not None
    with TemporaryDirectory() as folder:
        authority = Authority(Path(folder))
        async with backhaul(settings, server) as link:

            async def start(playwright: Any, options: dict[str, Any]) -> Any:
                headers = {"x-playwright-launch-options": json.dumps({"args": _flags(authority)})}
                try:
                    browser = await result_of(
                        playwright.chromium.connect(link.address, headers=headers, timeout=_START_MS)
                    )
                    if link.channel is None:
                        raise _unusable("it would not send its traffic back; start it as `playwright run-server`")
                    if not await webrtc.can_be_stopped(browser):
                        remedy = "give it the Chromium that Playwright installs, or start it with --unsafe"
                        raise _unusable(f"its Chromium would let a page's WebRTC go round the guard; {remedy}")
                except PlaywrightError:
                    if link.failure is not None:
                        raise _unusable(link.failure.message, retryable=link.failure.retryable) from None
                    raise _unusable("it started no Chromium; see its log", retryable=True) from None
                return browser

            yield Launcher(authority, link.leading_to, lambda _: {}, start, may_lack_flags=True)


def _unusable(why: str, *, retryable: bool = False) -> Failed:
    return Failed(f"the browser server cannot be used: {why}", reason="browser_server_unavailable", retryable=retryable)


def _flags(authority: Authority) -> list[str]:
    return [*_FLAGS, f"--ignore-certificate-errors-spki-list={authority.host_key_pin}"]


def _temporary_folder_for_chromium() -> TemporaryDirectory[str]:
    """A Chromium that is killed leaves its socket behind, so it gets a folder that we remove."""
    parent = gettempdir()
    if os.name == "posix" and len(os.fsencode(parent)) > _LONGEST_TEMPORARY_PATH:
        parent = "/tmp"
    return TemporaryDirectory(dir=parent, ignore_cleanup_errors=True)


def _can_contain() -> bool:
    try:
        return not (obstacle() or os.statvfs(gettempdir()).f_flag & os.ST_NOEXEC)
    except OSError as error:  # out of descriptors or processes, which is no reason to go on uncontained
        message = f"the browser could not be started: {error.strerror}"
        raise Failed(message, reason="browser_failed", retryable=True) from None


@asynccontextmanager
async def _contained(executable: str, refusing_proxy: Proxy, port: int) -> AsyncIterator[str]:
    """Gives what to start. The port is the same inside, because Playwright's driver, which is outside, dials it too."""

    async def serve() -> None:
        async with connections.served(sandbox, refusing_proxy):
            await asyncio.Future()

    with SandboxLauncher(Plan(directory=os.getcwd(), forwarded=(port,))) as sandbox:
        script = sandbox.folder / "browser"
        script.write_text(f'#!/bin/sh\nexec {shlex.join([*sandbox.prefix, executable])} "$@"\n')
        script.chmod(0o700)
        serving = asyncio.create_task(serve())
        try:
            yield str(script)
        finally:
            serving.cancel()
            await asyncio.gather(serving, return_exceptions=True)
