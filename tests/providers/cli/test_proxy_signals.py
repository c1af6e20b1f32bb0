"""The signals of a command that the plain proxy runs. The contained command's are tested in `tests/sealed`."""

import signal
import subprocess
import sys

import pytest

from tests.support.helpers import COMMAND, SLOW_TO_TAKE_SIGNALS


@pytest.mark.parametrize("name", ["TERM", "HUP", "INT", "USR1"])
def test_a_signal_in_the_command_s_first_moment_is_passed_on(name):
    script = f"sleep 10 & trap 'kill $!; exit 7' {name}; kill -{name} $PPID; wait"
    done = subprocess.run(
        [sys.executable, "-Pc", SLOW_TO_TAKE_SIGNALS, "proxy", "--", "sh", "-c", script],
        stdin=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.Signals[f"SIG{name}"], signal.SIG_DFL),
    )
    assert done.returncode == 7


def test_a_signal_that_was_ignored_is_ignored_by_the_command_until_it_asks_for_it():
    program = """
import os, signal, sys, time
print(signal.getsignal(signal.SIGHUP).name, flush=True)
signal.signal(signal.SIGHUP, lambda *_: os._exit(7))
for _ in range(100):
    os.kill(os.getppid(), signal.SIGHUP)
    time.sleep(0.1)
"""
    done = subprocess.run(["nohup", COMMAND, "proxy", "--", sys.executable, "-c", program], capture_output=True)
    assert (done.returncode, done.stdout) == (7, b"SIG_IGN\n")
