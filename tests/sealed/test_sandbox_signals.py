"""Signals to a sandbox that is starting, or has just started, as root and as an ordinary user."""

import signal
import sys
from functools import partial

import pytest

from tests.sealed.users import SYSTEM_PYTHON, finished
from tests.support.signals import SLOW_TO_TAKE_SIGNALS, after_ctrl_c_in_a_script, signalled_in

pytestmark = pytest.mark.parametrize("command", [["sandbox"], ["proxy", "--contain"]], ids=" ".join)


def start(user, main, *arguments):
    user.write({"tmp/kept": ""})
    python = sys.executable if user.is_root else SYSTEM_PYTHON
    return user.start_outside(python, "-Pc", main, *arguments, env={"TMPDIR": str(user.home / "tmp")})


def left_behind(user):
    return [path.name for path in (user.home / "tmp").iterdir() if path.name != "kept"]


@pytest.mark.parametrize(("name", "status"), [("SIGTERM", -15), ("SIGINT", 130), ("SIGUSR1", -signal.SIGUSR1)])
@pytest.mark.parametrize("moment", ["subprocess.Popen.__init__", "asyncio.events.new_event_loop"])
def test_after_a_signal_during_start_up_nothing_runs_or_stays(user, command, moment, name, status):
    child = start(user, signalled_in(moment, name), *command, "--", "echo", "ran")
    assert finished(child) == (status, "", "") and not left_behind(user)


def test_a_sandbox_that_is_given_up_in_its_first_moments_leaves_no_process(user, command):
    """A process that stayed would hold the pipes open, and `finished` would time out."""
    main = """
import sys, time
from pinned_providers.cli import main
from pinned_providers.cli.proxy import serving
serving.serve_contained = lambda *_: time.sleep(int(sys.argv[-1]) / 2000) or 5
main()
"""
    for wait in range(8):
        assert finished(start(user, main, *command, "--", "echo", str(wait))) == (5, "", "")


def test_a_signal_in_the_command_s_first_moment_is_passed_on(user, command):
    child = start(user, SLOW_TO_TAKE_SIGNALS, *command, "--", "sh", "-c", "trap 'exit 7' TERM; sleep 60 & echo; wait")
    child.stdout.readline()
    child.terminate()
    assert finished(child)[0] == 7 and not left_behind(user)


def test_ctrl_c_stops_a_script_around_the_sandbox(user, command):
    ended = after_ctrl_c_in_a_script(partial(user.start_outside, switch=False), *user.command, *command)
    assert ended == (-signal.SIGINT, "")


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [(["sh", "-c", "kill $$"], 143, ""), (["no-such-program"], 2, "cannot run"), ([""], 2, "name is empty")],
)
def test_the_status_of_a_command_that_is_killed_or_cannot_start(user, command, line, status, said):
    done = finished(user.start(*command, "--", *line))
    assert done[0] == status and said in done[2]


def test_once_its_command_runs_it_collects_garbage_as_python_does(user, command):
    main = """
import gc
usual = gc.isenabled(), gc.get_threshold()
from pinned_providers.cli import main
from pinned_providers.cli.proxy import serving
serve = serving.serve
serving.serve = lambda *given: print(usual == (gc.isenabled(), gc.get_threshold()), flush=True) or serve(*given)
main()
"""
    assert finished(start(user, main, *command, "--", "true"))[:2] == (0, "True\n")
