"""Ending by a signal, once what is half written has been cleaned up."""

import os
import signal
import sys
from collections.abc import Callable
from threading import Timer

INTERRUPTED = 128 + signal.SIGINT


class Stopped(BaseException):
    """A signal, raised so that the program unwinds as it does after Ctrl-C. Its argument is the signal's number."""


def unless_stopped(work: Callable[[], int]) -> int:
    for number in signal.valid_signals():
        if number in (signal.SIGTERM, 1) and signal.getsignal(number) is signal.SIG_DFL:  # 1 is SIGHUP, where it exists
            signal.signal(number, _stop)
    sys.unraisablehook = _repeat_if_dropped
    try:
        try:
            return work()
        except RuntimeError as error:  # Python 3.11 wraps what is raised while a class is being made
            if isinstance(error.__cause__, Stopped | KeyboardInterrupt):
                raise error.__cause__ from None
            raise
    except KeyboardInterrupt:
        return INTERRUPTED
    except Stopped as stop:
        signal.signal(stop.args[0], signal.SIG_DFL)
        signal.raise_signal(stop.args[0])
        return 128 + int(stop.args[0])  # the first process of a container cannot end itself by a signal


def _stop(number: int, _frame: object) -> None:
    raise Stopped(number)


def _repeat_if_dropped(dropped: "sys.UnraisableHookArgs") -> None:
    """Python drops what is raised in a finalizer, and every import runs one. So the signal is sent again."""
    if isinstance(error := dropped.exc_value, Stopped | KeyboardInterrupt):
        Timer(0.02, os.kill, (os.getpid(), error.args[0] if isinstance(error, Stopped) else signal.SIGINT)).start()
    else:
        sys.__unraisablehook__(dropped)
