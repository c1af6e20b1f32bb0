"""Ways to make a signal reach the command at a chosen moment."""

import fcntl
import os
import pty
import termios

# Options for Popen, which make the terminal on stdin the child's own, so that Ctrl-C reaches it.
OWNS_ITS_TERMINAL = {"start_new_session": True, "preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)}

# The command, as it runs on a busy machine: setting a handler for a signal takes a while.
SLOW_TO_TAKE_SIGNALS = """
import asyncio, time
from pinned_providers.cli import main
add = asyncio.SelectorEventLoop.add_signal_handler
asyncio.SelectorEventLoop.add_signal_handler = lambda *arguments: time.sleep(0.05) or add(*arguments)
main()
"""


def signalled_in(function, name):
    """The command, which gets that signal each time that the function returns."""
    return f"""
import asyncio, os, signal, subprocess
from pinned_providers.cli import main
real = {function}
{function} = lambda *arguments, **named: (real(*arguments, **named), os.kill(os.getpid(), signal.{name}))[0]
main()
"""


def after_ctrl_c_in_a_script(start, *wrapper):
    """Type Ctrl-C while a script waits for a wrapped command. Gives the script's status, and what it printed since."""
    ours, theirs = pty.openpty()
    child = start("bash", "-c", '"$@" -- cat; echo went on', "-", *wrapper, stdin=theirs, **OWNS_ITS_TERMINAL)
    try:
        os.write(ours, b"tide\n")
        assert child.stdout.readline() == "tide\n"
        os.write(ours, b"\x03")
        out = child.communicate(timeout=60)[0]
        return child.returncode, out
    finally:
        os.close(ours), os.close(theirs)
