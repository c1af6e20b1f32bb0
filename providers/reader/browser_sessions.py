"""A browser that the caller drives, through Playwright's own context. It has a Chromium to itself."""

import asyncio
import threading
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from copy import copy
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypedDict, Unpack, cast

from pinned_http import ConfigError, Deadline, Error, Failed, Policy, run_inline

from ..fetch.calls import CallOptions, Runtime, Tags
from ..fetch.chain import check
from ..pages.options import ShapeOptions
from ..pages.page import Page
from ..rules.options import checked
from .attempts import Plan
from .backends import Capability, capabilities, choose
from .browser.backend import REMOTE, not_renderable, read_snapshot
from .browser.credential_hooks import watch_contexts
from .browser.credentials import Credentials, listed_origins
from .browser.playwright_apis import on_loop_of, result_of
from .reader import Reader

if TYPE_CHECKING:
    from playwright import async_api, sync_api

_ROUND_THE_GUARD = {"proxy": "proxy", "ignore_https_errors": "trust", "client_certificates": "client_cert"}
_of_this_thread = threading.local()


class BrowserOptions(TypedDict, total=False):
    policy: Policy | None
    tags: Tags | None
    requires: Iterable[str]


class TabOptions(ShapeOptions, total=False):
    timeout: float | Deadline | None
    max_bytes: int | None
    success_selectors: Iterable[str]


class _Browsing:
    context: Any
    _name: ClassVar[str]

    def __init__(self, runtime: Runtime, reader: Reader, options: Mapping[str, Any]) -> None:
        own: Any = {name: value for name, value in options.items() if name in BrowserOptions.__optional_keys__}
        self._runtime, self._reader, self._own = runtime, reader, checked(own, BrowserOptions, f"{self._name}.browser")
        self._options = {name: value for name, value in options.items() if name not in own}
        self._credential_origins = listed_origins(self._options.pop("credential_origins", None) or ())
        for name in self._options.keys() & _ROUND_THE_GUARD.keys():
            raise ConfigError(f"{name}= would go round the guard; give the session {_ROUND_THE_GUARD[name]}=")
        self._stack, self._guard = AsyncExitStack(), AsyncExitStack()  # the second is entered on the host's loop
        self._thread: int | None = None
        self._is_open = False

    async def end(self) -> None:
        """Playwright's blocking API can be closed only from its own thread. From another, its network is cut."""
        was_open, self._is_open = self._is_open, False
        if self._thread == threading.get_ident():
            await self._stack.aclose()
        elif was_open:
            await self._browsers.host.run(self._guard.aclose())

    async def _begin(self) -> None:
        if self._thread is not None:
            raise ConfigError("a browser serves one block; call browser() again")
        self._thread, self._call = threading.get_ident(), self._runtime.call(self._own, streaming=True)
        try:
            async with self._call:
                if self._runtime.settings.endpoint is not None:
                    raise not_renderable()
                needs = capabilities(self._own.get("requires", ())) | {Capability.JAVASCRIPT}
                await self._start(choose(self._runtime.settings, needs).name == REMOTE)
        except BaseException:
            await self._stack.aclose()
            raise

    async def _start(self, remote: bool) -> None:
        from .browser import launchers
        from .browser.context_proxy import context_proxy
        from .browser.pool import BrowserPool
        from .browser.tabs import TabWatcher, keep_on_the_web, refusal_of

        if refusal := refusal_of(self._options.get("base_url") or ""):
            raise refusal
        browsers = self._browsers = BrowserPool.of(self._runtime)
        playwright = await self._stack.enter_async_context(self._playwright())
        browsers.blocks.add(self)
        self._stack.callback(browsers.blocks.discard, self)
        self._stack.push_async_callback(lambda: _quietly(browsers.host.run(self._guard.aclose())))
        opened = (launchers.remote if remote else launchers.local)(self._runtime.settings)
        launcher = await browsers.host.run(self._guard.enter_async_context(opened))
        credentials = Credentials(self._call)
        proxy = await browsers.host.run(
            self._guard.enter_async_context(context_proxy(launcher, self._call, credentials.screen))
        )
        self._browser = await launcher.start(playwright, proxy.options)
        self._stack.push_async_callback(_close, self._browser)
        watch_contexts(self._browser, credentials, self._credential_origins, proxy.prepare)
        self.context = await result_of(self._browser.new_context(**self._options, **proxy.options))
        self._stack.push_async_callback(_close, self.context)  # this is what writes out a HAR file or a video
        self._watcher, self._is_open = TabWatcher(self.context, proxy, is_in_use=True), True
        self.context.on("page", lambda tab: keep_on_the_web(tab, self._call.report))

    async def _leave(self, error: BaseException | None) -> None:
        from playwright.async_api import Error as PlaywrightError

        try:
            if isinstance(error, PlaywrightError) and self._is_open and (crash := await self._crash()):
                raise crash from error
        finally:
            await self.end()

    async def _crash(self) -> Failed | None:
        from playwright.async_api import Error as PlaywrightError

        from .browser.tabs import crashed

        try:
            return await on_loop_of(self.context, self._watcher.crash())
        except PlaywrightError:  # its driver has died
            return crashed()

    async def _read(self, tab: Any, options: TabOptions) -> Page:
        options = checked(options, TabOptions, "read")
        if not self._is_open:
            raise ConfigError("the browser is closed; use it inside its with block", reason="closed")
        if getattr(tab, "context", None) is not self.context:
            raise ConfigError("read() takes a tab of this browser's context, as new_page() gives")
        reading = Plan.of(cast(Any, options)).reading
        limits: CallOptions = {"timeout": options.get("timeout"), "tags": self._own.get("tags")}
        async with self._runtime.call(limits) as call:
            call.keep_secret(self._call.secrets)
            try:
                snapshot = await on_loop_of(self.context, self._watcher.snapshot_of(tab, reading, call.deadline))
            except Error as error:
                if missed := getattr(error, "missed", None):
                    await check(self._call, self._call.parse(missed))  # so that the guard says why
                raise copy(error) from None  # the same one may be raised again
            return (await read_snapshot(self._reader, call, snapshot, reading)).page

    def _playwright(self) -> Any:
        raise NotImplementedError


async def _quietly(work: Any) -> None:
    with suppress(Exception):
        await work


async def _close(it: Any) -> None:
    with suppress(Exception):  # it has crashed, or the caller has closed it
        await result_of(it.close())


class Browser(_Browsing):
    """A guarded Chromium. `context` is Playwright's own `BrowserContext`, and `read` gives a tab as a `Page`.

    Use it in `with`, and from one thread, as Playwright requires.
    """

    context: "sync_api.BrowserContext"
    _name = "Session"

    def read(self, tab: "sync_api.Page", **options: Unpack[TabOptions]) -> Page:
        """Return what the tab shows now as a `Page`, whatever its status."""
        return run_inline(self._read(tab, options))

    def __enter__(self) -> Self:
        run_inline(self._begin())
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        run_inline(self._leave(error))

    @asynccontextmanager
    async def _playwright(self) -> AsyncIterator[Any]:
        """A thread can have only one, so its blocks share that."""
        from playwright.sync_api import sync_playwright

        held = vars(_of_this_thread)
        if not held:
            with suppress(RuntimeError):
                asyncio.get_running_loop()
                remedy = "use `async with` on an AsyncSession, and start no Playwright of your own"
                raise ConfigError(f"this thread is running an event loop, so browser() cannot block it; {remedy}")
            held.update(playwright=sync_playwright().start(), users=0)
        held["users"] += 1
        try:
            yield held["playwright"]
        finally:
            held["users"] -= 1
            if not held["users"]:
                del held["users"]
                held.pop("playwright").stop()


class AsyncBrowser(_Browsing):
    """A guarded Chromium for `async with`. `context` is Playwright's own, and `read` gives a tab as a `Page`."""

    context: "async_api.BrowserContext"
    _name = "AsyncSession"

    async def read(self, tab: "async_api.Page", **options: Unpack[TabOptions]) -> Page:
        """Return what the tab shows now as a `Page`, whatever its status."""
        return await self._read(tab, options)

    async def __aenter__(self) -> Self:
        await self._begin()
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        await self._leave(error)

    def _playwright(self) -> Any:
        from playwright.async_api import async_playwright

        return async_playwright()
