"""The core's two drivers, with the further ways to wait that this layer needs."""

import select
import threading
from collections import deque
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from contextvars import copy_context
from typing import Any, TypeVar

from pinned_http import run_inline
from pinned_http.client.surface import AsyncioDriver, BlockingDriver

T = TypeVar("T")
Work = Callable[[T], Coroutine[Any, Any, None]]


class _Blocking(BlockingDriver):
    async def offload(self, work: Callable[..., T], *args: object) -> T:
        """Do work that takes a while and never awaits."""
        return work(*args)

    async def ready(self, descriptor: int, writing: bool, seconds: float) -> None:
        """Wait until a pipe can be read or written, or for that long."""
        poll = select.poll()
        poll.register(descriptor, select.POLLOUT if writing else select.POLLIN)
        poll.poll(seconds * 1000)

    async def for_each(self, work: Work[T], items: Iterable[T], at_once: int) -> None:
        """Work on so many items at a time, starting them in their order. After an error, no more are started."""
        waiting = deque(items)
        errors: list[BaseException] = []

        def help_out() -> None:
            try:
                run_inline(_work_through(work, waiting))
            except BaseException as error:
                errors.append(error)

        helpers = []
        try:
            with suppress(RuntimeError):  # there can be no more threads, so fewer do the work
                for _ in range(min(at_once, len(waiting)) - 1):
                    # It is a daemon, so that Ctrl-C need not wait for a slow server.
                    helper = threading.Thread(target=copy_context().run, args=(help_out,), daemon=True)
                    helper.start()
                    helpers.append(helper)
            await _work_through(work, waiting)
        except Exception as error:
            errors.append(error)
        finally:
            waiting.clear()
        for helper in helpers:
            helper.join()
        if errors:
            raise errors[0]


class _OnAsyncio(AsyncioDriver):
    async def offload(self, work: Callable[..., T], *args: object) -> T:
        import asyncio

        return await asyncio.to_thread(work, *args)

    async def ready(self, descriptor: int, writing: bool, seconds: float) -> None:
        import asyncio

        loop, woken = asyncio.get_running_loop(), asyncio.Event()
        (loop.add_writer if writing else loop.add_reader)(descriptor, woken.set)
        timer = loop.call_later(seconds, woken.set)
        try:
            await woken.wait()
        finally:
            timer.cancel()
            (loop.remove_writer if writing else loop.remove_reader)(descriptor)

    async def for_each(self, work: Work[T], items: Iterable[T], at_once: int) -> None:
        import asyncio

        waiting = deque(items)
        try:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(min(at_once, len(waiting))):
                    tasks.create_task(_work_through(work, waiting))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None


async def _work_through(work: Work[T], waiting: deque[T]) -> None:
    while True:
        try:
            item = waiting.popleft()
        except IndexError:
            return
        try:
            await work(item)
        except BaseException:
            waiting.clear()
            raise


Driver = _Blocking | _OnAsyncio
BLOCKING, ASYNCIO = _Blocking(), _OnAsyncio()
