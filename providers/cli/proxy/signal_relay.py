"""Signals on their way to the command that the proxy runs around, and its exit status on the way back."""

import asyncio
import signal
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress

from ...sandbox.outside.child import heeded, passed_on
from ..stopping import INTERRUPTED, Stopped, require_no_stop


class Relay:
    def __init__(self) -> None:
        self._send: Callable[[int], None] = lambda number: None
        self._ctrl_c_typed = False

    def take_over(self) -> None:
        """End `signals_held`, just before the command begins. If a signal has come by then, it does not begin.

        A signal that is ignored, as under nohup, is left alone, so that the command inherits that.
        """
        require_no_stop()
        self._listen(heeded())
        if waiting := signal.sigpending() & passed_on():
            raise Stopped(waiting.pop())
        signal.pthread_sigmask(signal.SIG_UNBLOCK, passed_on())

    def aim(self, send: Callable[[int], None]) -> None:
        """Call this in the same turn of the loop as `take_over`. The loop keeps each signal until its next turn."""
        self._send = send
        self._listen(passed_on())

    async def status(self, returncode: int) -> int:
        status = returncode if returncode >= 0 else 128 - returncode
        if status == INTERRUPTED:
            await asyncio.sleep(0.01)  # the loop may hear of the command's end before it hears of the Ctrl-C
            if self._ctrl_c_typed:
                raise Stopped(signal.SIGINT)  # a shell gives up its script only if we die of it too
        return status

    def _listen(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            asyncio.get_running_loop().add_signal_handler(number, self._pass_on, number)

    def _pass_on(self, number: int) -> None:
        if number in (signal.SIGINT, signal.SIGQUIT) and sys.stdin and sys.stdin.isatty():
            self._ctrl_c_typed |= number == signal.SIGINT  # what is typed has reached the command already
        else:
            with suppress(OSError):
                self._send(number)
