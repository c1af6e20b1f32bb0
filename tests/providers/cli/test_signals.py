"""Signals to the command, and to a command that the plain proxy runs. `tests/sealed` has those of a sandbox."""

import signal
import subprocess
import sys

import pytest

from tests.support.helpers import COMMAND, cli
from tests.support.signals import SLOW_TO_TAKE_SIGNALS, after_ctrl_c_in_a_script, signalled_in


def run(main, *arguments):
    command = [sys.executable, "-Pc", main, *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)


@pytest.fixture(autouse=True)
def _no_signal_ignored():
    """A test run in the background, or under nohup, would hand that down."""
    ignored = [it for it in (signal.SIGINT, signal.SIGHUP) if signal.getsignal(it) == signal.SIG_IGN]
    for number in ignored:
        signal.signal(number, signal.SIG_DFL)
    yield
    for number in ignored:
        signal.signal(number, signal.SIG_IGN)


@pytest.mark.parametrize(("name", "status"), [("SIGTERM", -15), ("SIGHUP", -1), ("SIGINT", 130)])
@pytest.mark.parametrize("place", ["__del__", "__set_name__"])
def test_a_signal_ends_the_command_even_where_python_drops_or_wraps_errors(place, name, status):
    main = f"""
import signal, time
from pinned_providers.cli import group
class Awkward:
    def {place}(*_): signal.raise_signal(signal.{name})
def work():
    Awkward()
    class Owner: field = Awkward() if hasattr(Awkward, "__set_name__") else None
    time.sleep(10)
    return 0
group._status = work
group.run()
"""
    done = run(main)
    assert (done.returncode, done.stderr) == (status, b"")


def test_a_signal_during_the_last_flush_ends_the_command_quietly():
    main = """
import signal
from pinned_providers.cli import main, output
output.drop_unwritable = lambda: signal.raise_signal(signal.SIGTERM)
main()
"""
    done = run(main, "--version")
    assert (done.returncode, done.stderr) == (-15, b"")


DROPS_A_SIGNAL = """
import contextlib, signal, time
from pinned_providers.cli import group
real = group._status
def work():
    with contextlib.suppress(BaseException):
        signal.raise_signal(signal.SIGTERM)
    return {}
group._status = work
{}
group.run()
"""


def test_a_signal_that_is_dropped_in_silence_comes_again():
    assert run(DROPS_A_SIGNAL.format("time.sleep(10)", "")).returncode == -15


def test_a_command_does_not_run_while_a_dropped_signal_is_on_its_way():
    late = "from pinned_providers.cli import stopping; stopping._send_again = lambda number: None"
    done = run(DROPS_A_SIGNAL.format("real()", late), "proxy", "--", "echo", "ran")
    assert (done.returncode, done.stdout, done.stderr) == (-15, b"", b"")


@pytest.mark.parametrize(("name", "status"), [("SIGTERM", -15), ("SIGINT", 130), ("SIGUSR1", -signal.SIGUSR1)])
def test_after_a_signal_during_start_up_the_command_does_not_run(name, status):
    done = run(signalled_in("asyncio.events.new_event_loop", name), "proxy", "--", "echo", "ran")
    assert (done.returncode, done.stdout, done.stderr) == (status, b"", b"")


@pytest.mark.parametrize("name", ["TERM", "HUP", "INT", "USR1", "USR2"])
def test_a_signal_in_the_command_s_first_moment_is_passed_on(name):
    script = f"sleep 10 >&- 2>&- & trap 'kill $!; exit 7' {name}; kill -{name} $PPID; wait"
    assert run(SLOW_TO_TAKE_SIGNALS, "proxy", "--", "sh", "-c", script).returncode == 7


def test_a_signal_that_was_ignored_is_ignored_by_the_command_until_it_asks_for_it():
    program = """
import os, signal, sys, time
print(signal.getsignal(signal.SIGHUP).name, signal.pthread_sigmask(signal.SIG_BLOCK, []), flush=True)
signal.signal(signal.SIGHUP, lambda *_: os._exit(7))
for _ in range(100):
    os.kill(os.getppid(), signal.SIGHUP)
    time.sleep(0.1)
"""
    done = subprocess.run(["nohup", COMMAND, "proxy", "--", sys.executable, "-c", program], capture_output=True)
    assert (done.returncode, done.stdout) == (7, b"SIG_IGN set()\n")


def test_ctrl_c_stops_a_script_around_the_proxy():
    def start(*command, **options):
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)

    assert after_ctrl_c_in_a_script(start, COMMAND, "proxy") == (-signal.SIGINT, "")


@pytest.mark.parametrize(
    ("command", "status", "said"),
    [(["sh", "-c", "kill $$"], 143, ""), (["no-such-program"], 2, "cannot run"), ([""], 2, "name is empty")],
)
def test_the_status_of_a_command_that_is_killed_or_cannot_start(command, status, said):
    done = cli("proxy", "--", *command)
    assert done[0] == status and said in done[2]
