"""What lets one coroutine serve both of Playwright's APIs: the blocking one, and the one for asyncio."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from inspect import isawaitable, iscoroutinefunction, signature
from typing import Any, TypeVar

from pinned_http import run_inline

T = TypeVar("T")
Method = Callable[..., Awaitable[Any]]


async def result_of(result: Any) -> Any:
    """Playwright's blocking API has the result already."""
    if isawaitable(result):
        return await result
    return result


def wrap(it: Any, name: str, wrapper: Callable[..., Coroutine[Any, Any, Any]]) -> None:
    """Put `wrapper` in place of one object's method. It is given that method to await, and each argument by name."""
    method = getattr(it, name)

    async def original(**arguments: Any) -> Any:
        return await result_of(method(**arguments))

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
    """Return a context as the asyncio API has it. A wait in the blocking one can be ended in no public way.

    Only this and `on_loop_of` touch private names of Playwright's, and only for a blocking block.
    """
    if _is_on_asyncio(context):
        return context
    from playwright.async_api import BrowserContext

    return BrowserContext(context._impl_obj)  # both APIs wrap the same objects


async def on_loop_of(context: Any, work: Coroutine[Any, Any, T]) -> T:
    """Do the work on the loop that the context is on."""
    if _is_on_asyncio(context):
        return await work
    result: T = context._sync(work)
    return result


def _is_on_asyncio(context: Any) -> bool:
    return iscoroutinefunction(context.close)
