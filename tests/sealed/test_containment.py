"""`proxy --contain`, as root and as an ordinary user. Every server here is the test's own."""

import json
import os
import pty
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import zipfile
from contextlib import ExitStack

import pytest

from pinned_providers.testing import reply
from tests.sealed.users import SYSTEM_PYTHON, finished
from tests.support.helpers import COMMAND, ROOT, SECRET, children, gone, typed
from tests.support.signals import OWNS_ITS_TERMINAL

ALLOWED, OTHER = "www.example.com", "other.example.org"


@pytest.fixture
def contained(user):
    def run(*command, flags=(), **options):
        flags = ["--allow-host", ALLOWED, "--audit", "audit", "--trust", user.ca, *flags]
        return user.start("proxy", "--contain", *flags, "--", *command, **options)

    run.folder = user.project
    return run


CLIENTS = {
    "curl": "curl -sSf https://{}/",
    "curl direct": "curl -sSf --noproxy * https://{}/",
    "curl direct http": "curl -sSf --noproxy * http://{}/",
    "git": "git ls-remote https://{}/",
    "pip": f"{SYSTEM_PYTHON} -m pip download -q --retries 0 --disable-pip-version-check --no-cache-dir -i https://{{}}/ tide",
    "node": "node -e fetch('https://{}/').then(r=>r.text()).then(console.log)",
}


@pytest.mark.parametrize("name", CLIENTS)
def test_real_programs_reach_an_allowed_host_and_no_other(contained, site, program, tmp_path, name):
    program(CLIENTS[name].split()[0])
    with zipfile.ZipFile(tmp_path / "wheel", "w") as wheel:
        wheel.writestr("tide-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tide\nVersion: 1\n")
        wheel.writestr("tide-1.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    server = site({
        "/": reply("ok"), "/info/refs": typed("text/plain", ""), "/HEAD": typed("text/plain", "ref: refs/heads/main\n"),
        "/tide/": reply("<a href=/tide-1-py3-none-any.whl>x</a>"), "/tide-1-py3-none-any.whl": reply((tmp_path / "wheel").read_bytes()),
    })  # fmt: skip
    status, _, err = finished(contained(*CLIENTS[name].format(ALLOWED).split()))
    assert status == 0, err
    status, _, err = finished(contained(*CLIENTS[name].format(OTHER).split()))
    assert status != 0 and err.count(f"add --allow-host {OTHER}") == 1 and OTHER not in server.server_names
    lines = map(json.loads, (contained.folder / "audit").read_text().splitlines())
    assert {(line["origin"].partition("//")[2], line["event"] == "refused") for line in lines if line["origin"]} == {
        (ALLOWED, False),
        (OTHER, True),
    }


@pytest.mark.parametrize("direct", ["", "--noproxy '*'"])
def test_a_placeholder(contained, site, direct):
    site({"/": lambda head: reply(f"{SECRET in head} " + re.search("Bearer (.*)\r", head)[1])})
    script = f'echo $KEY; curl -sS {direct} -H "Authorization: Bearer $KEY" https://{ALLOWED}/'
    _, out, err = finished(contained("sh", "-c", script, flags=["--placeholder", f"KEY={ALLOWED}"]))
    assert re.fullmatch(r"(pinned_placeholder_\w+)\nTrue \1", out), err


def test_no_other_way_leads_out(contained):
    folder = contained.folder
    (folder / "c.toml").write_text('[secrets]\nkey = { env = "KEY" }')
    shutil.copy(ROOT / "tests" / "sealed" / "ways_out.py", folder)
    with ExitStack() as stack:

        def listening(family, kind, address):
            sock = stack.enter_context(socket.socket(family, kind | socket.SOCK_NONBLOCK))
            sock.bind(address)
            if kind == socket.SOCK_STREAM:
                sock.listen()
            return sock

        ears = [listening(socket.AF_INET, kind, ("0.0.0.0", 8123)) for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM)]
        ears += [listening(socket.AF_UNIX, socket.SOCK_STREAM, name) for name in (f"{folder}/stream", f"\0{folder}")]
        ears += [
            listening(socket.AF_UNIX, socket.SOCK_DGRAM, f"{folder}/datagrams"),
            listening(socket.AF_INET, socket.SOCK_DGRAM, ("0.0.0.0", 53)),
        ]
        (folder / "stream").chmod(0o777), (folder / "datagrams").chmod(0o777)
        _, out, err = finished(
            contained(SYSTEM_PYTHON, "ways_out.py", str(folder), "c.toml", "8123", flags=["--config", "c.toml"])
        )
        assert json.loads(out or "null") == ["its own server", "its own files"], err
        for ear in ears:
            with pytest.raises(BlockingIOError):
                ear.accept() if ear.type == socket.SOCK_STREAM else ear.recv(1)


@pytest.mark.parametrize("abi", [0, 6])
def test_an_older_landlock_bars_all_unix_sockets_and_still_no_signal_leaves(abi):
    code = """
import os, socket, sys
from contextlib import suppress
from pinned_providers.sandbox.inside import limits
limits.confine(int(sys.argv[1]), bars_unix_sockets=True, sockets=[])
for make in (socket.socket, socket.socketpair, lambda: socket.socket(socket.AF_UNIX), lambda: socket.socketpair(type=socket.SOCK_DGRAM)):
    try: print(bool(make()), flush=True)
    except PermissionError: print(False, flush=True)
with suppress(PermissionError): os.kill(0, 15)
"""
    script = '"$@"; echo lives'
    out = subprocess.run(
        ["sh", "-c", script, "-", sys.executable, "-c", code, str(abi)], capture_output=True, start_new_session=True
    )
    assert out.stdout.split() == [b"True", b"True", b"False", b"False", b"lives"]


def descendants(pid):
    return [each for child in children(pid) for each in (child, *descendants(child))]


@pytest.mark.parametrize(("how", "status"), [(signal.SIGTERM, 7), (signal.SIGINT, 8), (signal.SIGKILL, -9)])
def test_signals_and_status_pass_and_nothing_outlives_the_proxy(contained, how, status):
    child = contained("sh", "-c", "trap 'exit 7' TERM; trap 'exit 8' INT; setsid sleep 60 & pwd; wait")
    assert child.stdout.readline().strip() == str(contained.folder)
    inside = descendants(child.pid)
    child.send_signal(how)
    assert finished(child)[0] == status and len(inside) >= 4 and all(map(gone, inside))


def test_it_keeps_its_terminal_and_ctrl_c_reaches_it(contained):
    ours, theirs = pty.openpty()
    script = "trap 'exit 8' INT; test -t 0 && read line && echo got $line; sleep 60 & wait"
    child = contained("sh", "-c", script, stdin=theirs, **OWNS_ITS_TERMINAL)
    os.write(ours, b"tide\n")
    assert child.stdout.readline() == "got tide\n"
    time.sleep(0.1)
    os.write(ours, b"\x03")
    assert finished(child)[0] == 8
    os.close(ours), os.close(theirs)


def test_where_namespaces_are_not_to_be_had_the_command_is_not_run(program):
    forbid = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"'
    done = subprocess.run(
        [program("unshare"), "-Ur", "sh", "-c", forbid, "-", COMMAND, "proxy", "--contain", "--", "echo", "ran"],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (2, "") and "user namespaces" in done.stderr
