"""The event loop that a session's browsers live on: the caller's own, or one on a thread of ours."""

import asyncio
import threading
from collections.abc import Coroutine
from contextlib import closing, suppress
from typing import Any, TypeVar

from pinned_http import ConfigError

T = TypeVar("T")


class CallersLoop:
    """For an asyncio session."""

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        return await work

    def end(self) -> None:
        pass


class LoopThread:
    """An event loop for a blocking session, whose caller may be running one already. Ctrl-C stops the work."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self._is_over = False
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

    def wait_for_end(self, seconds: float) -> None:
        self._thread.join(seconds)

    def _serve(self) -> None:
        with closing(asyncio.Runner(loop_factory=lambda: self.loop)) as runner:
            runner.get_loop().run_forever()
