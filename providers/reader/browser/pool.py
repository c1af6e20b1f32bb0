"""A session's browsers. Those that render are kept warm, and lend a fresh context to each visit."""

import asyncio
import atexit
import os
import threading
import weakref
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from copy import copy
from typing import Any, Protocol

from playwright.async_api import Browser, BrowserContext, async_playwright

from pinned_http import ConfigError, Error, Failed

from ...drivers import ASYNCIO
from ...fetch.calls import Call, Runtime
from ...fetch.settings import Settings
from .context_proxy import ContextProxy, context_proxy
from .event_loops import CallersLoop, LoopThread
from .launchers import Launcher, LauncherFactory, local
from .tabs import crashed

IDLE_SECONDS = 60
_CLOSE_SECONDS = 10
_making = threading.Lock()
_pools: "weakref.WeakSet[BrowserPool]" = weakref.WeakSet()


class _WarmBrowser:
    """One Chromium, which lasts as long as its task."""

    def __init__(self, make_launcher: LauncherFactory, settings: Settings) -> None:
        self.make_launcher = make_launcher
        self.users = 0
        self.is_usable = True
        self.started: asyncio.Future[tuple[Launcher, Browser] | Error] = asyncio.Future()
        self._idle: asyncio.TimerHandle | None = None
        self.task = asyncio.create_task(self._live(settings))

    def count_users(self, change: int) -> None:
        self.users += change
        if self._idle is not None:
            self._idle.cancel()
            self._idle = None
        if not self.users:
            self._idle = self.task.get_loop().call_later(IDLE_SECONDS, self.stop)

    def stop(self, _: object = None) -> None:
        if self.is_usable:
            self.is_usable = False
            self.task.cancel()

    async def _live(self, settings: Settings) -> None:
        outcome: Error = crashed()
        try:
            async with AsyncExitStack() as stack:
                starting = asyncio.create_task(async_playwright().start())
                stack.push_async_callback(_stop_driver, starting)
                launcher = await stack.enter_async_context(self.make_launcher(settings))
                browser = await launcher.start(await asyncio.shield(starting), {})
                stack.push_async_callback(_closed, browser)
                browser.on("disconnected", self.stop)
                self.started.set_result((launcher, browser))
                await asyncio.Future()
        except Error as error:
            outcome = error
        except Exception as error:  # Playwright's driver did not start, or there are no descriptors left
            message = f"the browser could not be started ({type(error).__name__})"
            outcome = Failed(message, reason="browser_failed", retryable=True)
        finally:
            self.is_usable = False
            if not self.started.done():
                self.started.set_result(outcome)


async def _closed(it: Browser | BrowserContext) -> bool:
    with suppress(Exception):
        await asyncio.wait_for(it.close(), _CLOSE_SECONDS)
        return True
    return False


async def _stop_driver(starting: asyncio.Task[Any]) -> None:
    await asyncio.wait_for((await starting).stop(), _CLOSE_SECONDS)


class _Block(Protocol):
    async def end(self) -> None: ...


class BrowserPool:
    def __init__(self, runtime: Runtime) -> None:
        self.host = CallersLoop() if runtime.driver is ASYNCIO else LoopThread()
        self.blocks: set[_Block] = set()  # those that `browser()` has open
        self._warm: list[_WarmBrowser] = []
        self._closing: set[asyncio.Task[None]] = set()
        self._process = os.getpid()
        self._is_closed = False

    @classmethod
    def of(cls, runtime: Runtime) -> "BrowserPool":
        with _making:
            runtime.clients.require_open()
            if runtime.browsers is None or runtime.browsers._process != os.getpid():
                runtime.browsers = cls(runtime)
                weakref.finalize(runtime, runtime.browsers._abandon)
                # The last to register runs first. So the browsers stop before their folders' finalizers remove those.
                atexit.unregister(_stop_at_exit)
                atexit.register(_stop_at_exit)
                _pools.add(runtime.browsers)
            found: BrowserPool = runtime.browsers
            return found

    @asynccontextmanager
    async def context(
        self, make_launcher: LauncherFactory, call: Call
    ) -> AsyncIterator[tuple[BrowserContext, ContextProxy]]:
        """Enter it on the host's loop. A warm browser that turns out to have died is replaced."""
        while True:
            async with self._lent(make_launcher, call.settings) as warm:
                was_warm = warm.started.done()
                started = await asyncio.shield(warm.started)
                if isinstance(started, Error):
                    raise copy(started)
                launcher, browser = started
                async with context_proxy(launcher, call) as proxy:
                    making = asyncio.create_task(
                        browser.new_context(accept_downloads=False, service_workers="block", **proxy.options)
                    )
                    try:
                        if await _made(making):
                            yield making.result(), proxy
                            return
                    finally:
                        await self._give_back(warm, making, call)
                if not was_warm:
                    raise crashed()

    async def aclose(self) -> None:
        if self._process == os.getpid() and not self._is_closed:
            self._is_closed = True
            for block in list(self.blocks):
                await block.end()
            await self.host.run(self._stop_all())
            self.host.end()

    @asynccontextmanager
    async def _lent(self, make_launcher: LauncherFactory, settings: Settings) -> AsyncIterator[_WarmBrowser]:
        if self._is_closed:
            raise ConfigError("the session is closed", reason="closed")
        self._warm = [each for each in self._warm if not each.task.done()]
        warm = self._free_browser(make_launcher)
        if warm is None:
            warm = _WarmBrowser(make_launcher, settings)
            self._warm.append(warm)
        warm.count_users(1)
        try:
            yield warm
        finally:
            warm.count_users(-1)
            if make_launcher is not local and settings.internal:
                warm.stop()  # a remote browser's connections name no context, so a late one would pass for the next's

    def _free_browser(self, make_launcher: LauncherFactory) -> _WarmBrowser | None:
        """A local browser serves many visits at once, and a remote one only one."""
        for warm in self._warm:
            has_room = make_launcher is local or not warm.users
            if warm.is_usable and warm.make_launcher is make_launcher and has_room:
                return warm
        return None

    async def _give_back(self, warm: _WarmBrowser, making: asyncio.Task[BrowserContext], call: Call) -> None:
        """A call that has run out of time does not wait for this."""
        warm.count_users(1)
        closing = asyncio.create_task(_close_context(warm, making))
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)
        closing.add_done_callback(lambda _: warm.count_users(-1))
        if call.deadline.allows(1):
            await asyncio.wait([closing], timeout=1)

    async def _stop_all(self) -> None:
        for warm in self._warm:
            warm.stop()
        for closing in self._closing:
            closing.cancel()
        left = [task for task in (*self._closing, *(warm.task for warm in self._warm)) if not task.done()]
        await asyncio.gather(*left, return_exceptions=True)

    def _abandon(self) -> None:
        """The session was dropped. That can happen on any thread and at any time, so this does not wait."""
        if isinstance(self.host, LoopThread) and self._process == os.getpid() and not self._is_closed:
            self._is_closed = True
            host = self.host
            asyncio.run_coroutine_threadsafe(self._stop_all(), host.loop).add_done_callback(lambda _: host.end())


def _stop_at_exit() -> None:
    """A Chromium that outlived the program would write to its profile while Playwright removes that."""
    for pool in list(_pools):
        pool._abandon()
        if isinstance(pool.host, LoopThread):
            pool.host.wait_for_end(_CLOSE_SECONDS)


async def _made(making: asyncio.Task[BrowserContext]) -> bool:
    await asyncio.wait([making])
    return making.exception() is None


async def _close_context(warm: _WarmBrowser, making: asyncio.Task[BrowserContext]) -> None:
    """A browser that cannot make or close a context is of no more use."""
    with suppress(Exception):
        if await _closed(await asyncio.wait_for(making, _CLOSE_SECONDS)):
            return
    warm.stop()
