"""`Sandbox`, in the process that embeds it."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pinned_http import ConfigError
from pinned_providers.sandbox import Sandbox
from pinned_providers.testing import reply
from tests.support.helpers import COMMAND, SECRET, wait_until

TEXT = {"capture_output": True, "text": True}


@pytest.fixture
def project(tmp_path, monkeypatch, program, ca_file):
    program("bwrap")
    (folder := tmp_path / "home/project").mkdir(parents=True)
    (tmp_path / "home/secret").write_text("private")
    for name, value in {"HOME": tmp_path / "home", "KEY": SECRET, "CURL_CA_BUNDLE": ca_file}.items():
        monkeypatch.setenv(name, str(value))
    for name in ("XDG_STATE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def box(project):
    with Sandbox(project) as box:
        yield box


def test_it_runs_a_command_as_subprocess_does(box, project):
    (project / "sub").mkdir()
    done = box.run(["sh", "-c", "cat; pwd; echo oops >&2; exit 3"], input="in ", cwd="sub", **TEXT)
    assert (done.returncode, done.stdout, done.stderr, done.args[0]) == (3, f"in {project}/sub\n", "oops\n", "sh")
    assert (
        box.run("echo $((6 * 7)) >&2", shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout == b"42\n"
    )
    assert box.run(["cat"], input=b"x" * 3_000_000, capture_output=True).stdout == b"x" * 3_000_000
    with pytest.raises(subprocess.CalledProcessError):
        box.run(["false"], check=True)
    with pytest.raises(FileNotFoundError):
        box.run(["no-such-program"], capture_output=True)


def test_it_gives_nothing_that_was_not_named(box, project, site):
    server = site({"/": reply("ok")})
    (tool := project.parent / "tool").write_text("#!/bin/sh\necho private")
    tool.chmod(0o755)
    script = "cat ~/secret; env; curl -s https://www.example.com/; echo $OWN"
    done = box.run(["sh", "-c", script], env={**os.environ, "OWN": "given"}, **TEXT)
    assert "private" not in done.stdout and SECRET not in done.stdout and done.stdout.endswith("given\n")
    assert (
        server.accepted == 0
        and box.refused == ["www.example.com"]
        and "pinned-http allow www.example.com" in done.stderr
    )
    with pytest.raises(FileNotFoundError):
        box.run([tool], **TEXT)
    with pytest.raises(FileNotFoundError, match="not a folder that the command sees"):
        box.run(["ls"], cwd="..")


def test_a_variable_for_the_command_does_not_reach_bubblewrap(box, project):
    done = box.run(["true"], env={"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": f"{project.parent}/loaded"}, **TEXT)
    assert done.returncode == 0 and not list(project.parent.glob("loaded*"))


@pytest.mark.parametrize("by", ["the method", "the command"])
def test_a_host_can_be_allowed_while_a_command_runs(box, project, site, by):
    site({"/": reply("ok")})
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(
            box.run, "until curl -sf https://www.example.com/; do sleep 0.1; done", shell=True, timeout=30, **TEXT
        )
        wait_until(lambda: box.refused)
        if by == "the method":
            box.allow(["www.example.com"], "a.example")
        else:
            subprocess.run([COMMAND, "allow", "www.example.com"], cwd=project, check=True)
        assert running.result().stdout == "ok"
    again = Sandbox(project).run(["curl", "-sf", "https://www.example.com/"], **TEXT)
    assert (again.returncode == 0) == (by == "the command")


def test_it_takes_the_keys_of_the_table(project, site, ca_file):
    site({"/": lambda head: reply(str(SECRET in head))})
    (config := project.parent / "c.toml").write_text(f'trust = ["{ca_file}"]')
    script = 'cat ../secret; touch new || curl -sS -H "Authorization: $KEY" https://api.example.com/'
    options = {
        "readable": "../secret",
        "read_only": True,
        "placeholders": {"KEY": ["api.example.com"]},
        "config": config,
    }
    with Sandbox(project, allow_hosts=["api.example.com"], **options) as box:
        assert box.run(script, shell=True, **TEXT).stdout == "privateTrue"


@pytest.mark.parametrize(("options", "said"), [
    ({"readable": ["missing"]}, "does not exist"), ({"allow_hosts": ["a.example/path"]}, "not a host pattern"),
    ({"env": {"A": "b"}}, "names of variables"),
])  # fmt: skip
def test_a_mistake_is_told_at_once(project, options, said):
    with pytest.raises(ConfigError, match=said):
        Sandbox(project, **options)


@pytest.mark.parametrize("timeout", [0.001, 0.03, 1])
def test_after_a_timeout_nothing_runs_and_the_project_is_reviewed(box, project, timeout):
    with pytest.raises(subprocess.TimeoutExpired) as raised:
        box.run(
            "echo early; setsid sh -c 'while :; do echo > .envrc; done' & sleep 60", shell=True, timeout=timeout, **TEXT
        )
    time.sleep(0.1)
    assert not (project / ".envrc").exists()
    if timeout == 1:
        assert raised.value.stdout == "early\n" and "mv -T .envrc.set-aside .envrc" in box.notes[0]


def test_threads_share_one_and_closing_ends_their_commands(box, project):
    with ThreadPoolExecutor(4) as threads:
        outputs = threads.map(lambda number: box.run(["echo", str(number)], **TEXT).stdout, range(8))
        assert "".join(outputs).split() == list("01234567")
        running = threads.submit(box.run, "touch .envrc; sleep 60", shell=True)
        wait_until((project / ".envrc").exists)
        box.close()
        assert not (project / ".envrc").exists() and running.result().returncode != 0
    with pytest.raises(ConfigError, match="closed"):
        box.run(["true"])


def test_runs_leave_no_descriptor_or_thread(box):
    box.run(["true"])
    before = len(os.listdir("/proc/self/fd")), threading.active_count()
    for _ in range(5):
        box.run(["curl", "-s", "http://a.example/"], **TEXT)
    assert (len(os.listdir("/proc/self/fd")), threading.active_count()) == before


def test_a_program_that_starts_in_the_project_imports_nothing_that_the_command_left(project):
    (project / "own.py").write_text("print('own')")
    code = """
from pinned_providers.sandbox import Sandbox
Sandbox(".").run("mkdir wave; for f in colorsys.py wave/__init__.py; do echo 'print(1)' > $f; done", shell=True)
import colorsys, wave, own
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=project, text=True) == "own\n"
