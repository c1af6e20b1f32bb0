"""Ending by a signal, once what is half written has been cleaned up."""

import _thread
import os
import signal
import sys
import time
from collections.abc import Callable

from .output import drop_unwritable

INTERRUPTED = 128 + signal.SIGINT
_heard: list[int] = []


class Stopped(BaseException):
    """A signal, raised so that the program unwinds as it does after Ctrl-C. Its argument is the signal's number."""


def unless_stopped(work: Callable[[], int]) -> int:
    for number in signal.valid_signals():
        if number in (signal.SIGTERM, 1) and signal.getsignal(number) is signal.SIG_DFL:  # 1 is SIGHUP, where it exists
            signal.signal(number, _stop)
    sys.unraisablehook = _on_dropped
    try:
        status = _unless_interrupted(work)
        drop_unwritable()  # it can wait on a full pipe, so a signal may come here too
        return status
    except Stopped as stop:
        signal.signal(stop.args[0], signal.SIG_DFL)
        signal.raise_signal(stop.args[0])
        return 128 + int(stop.args[0])  # the first process of a container cannot end itself by a signal


def _unless_interrupted(work: Callable[[], int]) -> int:
    try:
        return work()
    except KeyboardInterrupt:
        return INTERRUPTED
    except RuntimeError as error:  # Python 3.11 wraps what is raised while a class is being made
        if isinstance(error.__cause__, KeyboardInterrupt):
            return INTERRUPTED
        if isinstance(error.__cause__, Stopped):
            raise error.__cause__ from None
        raise


class _Signalled(Stopped):
    """It is raised wherever the program happens to be, and Python drops errors in some places, as in an import.

    One that is not dropped ends the process. So if one is ever freed, its signal is sent again.
    """

    def __del__(self) -> None:
        _send_again(self.args[0])


def require_no_stop() -> None:
    """Raise for a signal that was dropped, and has not come again yet."""
    if _heard:
        raise Stopped(_heard[0])


def _stop(number: int, _frame: object) -> None:
    _heard.append(number)
    raise _Signalled(number)


def _on_dropped(dropped: "sys.UnraisableHookArgs") -> None:
    if isinstance(dropped.exc_value, KeyboardInterrupt):
        _heard.append(signal.SIGINT)
        _send_again(signal.SIGINT)
    elif not isinstance(dropped.exc_value, _Signalled):
        sys.__unraisablehook__(dropped)


def _send_again(number: int) -> None:
    def send() -> None:
        time.sleep(0.02)  # by then the program has left the place that dropped it
        os.kill(os.getpid(), number)

    if not sys.is_finalizing():
        _thread.start_new_thread(send, ())  # `threading` takes locks, which the interrupted code may hold
