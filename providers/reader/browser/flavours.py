"""What lets one coroutine serve both of Playwright's flavours, and both sessions."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import closing, suppress
from functools import wraps
from inspect import isawaitable, iscoroutinefunction, signature
from typing import Any, TypeVar

from pinned_http import ConfigError, run_inline

T = TypeVar("T")
Method = Callable[..., Awaitable[Any]]


async def done(result: Any) -> Any:
    """Playwright's blocking flavour has the result already."""
    return await result if isawaitable(result) else result


def wrap(it: Any, name: str, wrapper: Callable[..., Coroutine[Any, Any, Any]]) -> None:
    """Put `wrapper` in place of one object's method. It is given that method to await, and each argument by name."""
    method = getattr(it, name)

    async def original(**arguments: Any) -> Any:
        return await done(method(**arguments))

    async def awaited(*args: Any, **keywords: Any) -> Any:
        return await wrapper(original, **signature(method).bind(*args, **keywords).arguments)

    def blocking(*args: Any, **keywords: Any) -> Any:
        return run_inline(awaited(*args, **keywords))

    setattr(it, name, wraps(method)(awaited if iscoroutinefunction(method) else blocking))


def wrap_goto(tab: Any, wrapper: Callable[..., Coroutine[Any, Any, Any]]) -> None:
    """For a tab, and for each frame that it has or will have."""
    for each in (tab, *tab.frames):
        wrap(each, "goto", wrapper)
    tab.on("frameattached", lambda frame: wrap(frame, "goto", wrapper))


def on_asyncio(context: Any) -> Any:
    """Give the asyncio flavour of a context. A wait in the blocking one can be ended in no public way.

    Only this and `beside` touch private names of Playwright's, and only for a blocking block.
    """
    if _is_on_asyncio(context):
        return context
    from playwright.async_api import BrowserContext

    return BrowserContext(context._impl_obj)  # both flavours wrap the same objects


async def beside(context: Any, work: Coroutine[Any, Any, T]) -> T:
    """Do the work on the loop that the context is on."""
    if _is_on_asyncio(context):
        return await work
    result: T = context._sync(work)
    return result


def _is_on_asyncio(context: Any) -> bool:
    return iscoroutinefunction(context.close)


class CallersLoop:
    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        return await work

    def end(self) -> None:
        pass


class LoopThread:
    """An event loop for a blocking session, whose caller may be running one already. Ctrl-C stops the work."""

    def __init__(self) -> None:
        self.loop, self._is_over = asyncio.new_event_loop(), False
        self._thread = threading.Thread(target=self._serve, name="pinned-http browser", daemon=True)
        self._thread.start()

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """It blocks, and never yields."""
        if self._is_over:
            work.close()
            raise ConfigError("the session is closed", reason="closed")
        future = asyncio.run_coroutine_threadsafe(work, self.loop)
        try:
            return future.result()
        finally:
            future.cancel()

    def end(self) -> None:
        self._is_over = True
        with suppress(RuntimeError):
            self.loop.call_soon_threadsafe(self.loop.stop)
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _serve(self) -> None:
        with closing(asyncio.Runner(loop_factory=lambda: self.loop)) as runner:
            runner.get_loop().run_forever()
