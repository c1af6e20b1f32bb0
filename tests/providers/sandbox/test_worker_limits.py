import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

from pinned_http import Deadline, run_inline
from pinned_providers.drivers import BLOCKING
from pinned_providers.pages.formats import FORMATS, FormatFamily
from pinned_providers.reader import processes, workers
from pinned_providers.sandbox import kernel
from tests.support.helpers import cli

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not (kernel.landlock_abi() and kernel.has_seccomp()), reason="needs Landlock and seccomp"
)
BY_SECCOMP = "tcp udp unix fork signal append empty create chmod delete".split() + ["signal by a file", "more memory"]


@pytest.fixture
def targets(tmp_path, monkeypatch):
    """The test's own listeners, files and process. The folder is on the path, as a program's own is."""
    (secret := tmp_path / "secret.env").write_text("key")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        tcp, unix = (
            stack.enter_context(socket.create_server(("127.0.0.1", 0))),
            stack.enter_context(socket.socket(socket.AF_UNIX)),
        )
        unix.bind(name := f"/proc/{os.getpid()}/cwd/door")
        unix.listen()
        other = stack.enter_context(subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE))
        stack.callback(other.kill)
        port, pid = str(tcp.getsockname()[1]), str(other.pid)
        yield dict.fromkeys([*BY_SECCOMP, "read"], str(secret)) | {
            "tcp": port, "udp": port, "unix": name, "signal": pid, "signal by a file": pid,
        }  # fmt: skip


@pytest.fixture
def worker(monkeypatch):
    from tests.providers.sandbox.trials import TRIAL

    def start(family=FormatFamily.HTML, lacking=()):
        none = "".join(f"kernel.{name} = lambda: False; " for name in lacking)
        more = f"import tests.providers.sandbox.trials; from pinned_providers.sandbox import kernel; {none}serve("
        monkeypatch.setattr(processes, "_START", processes._START.replace("serve(", more))
        return lambda *given: run_inline(pool.run(TRIAL, given, BLOCKING, Deadline(60), family))

    with closing(workers.Workers()) as pool:
        yield start


@pytest.mark.parametrize("family", FormatFamily)
def test_a_worker_can_reach_nothing(targets, worker, family, tmp_path):
    tried = worker(family)
    others = [("exec", "/bin/true"), ("read", str(tmp_path)), ("read", "/etc/passwd"), ("append", os.__file__)]
    others += [("read", f"/proc/{os.getpid()}/environ")]
    assert [given for given in [*targets.items(), *others] if tried(*given)] == []
    assert tried("read", os.__file__) and (tmp_path / "secret.env").read_text() == "key"


@pytest.mark.parametrize(
    ("lacking", "possible"),
    [(["landlock_abi"], {"read"}), (["landlock_abi", "has_seccomp"], {"read", *BY_SECCOMP})],
)
def test_where_the_kernel_cannot_it_still_works_and_each_trial_can_succeed(targets, worker, lacking, possible):
    tried = worker(lacking=lacking)
    assert {what for what in ["read", *BY_SECCOMP] if tried(what, targets[what])} == possible


def test_only_text_and_descriptions_are_read_in_the_callers_process():
    assert [each.name for each in FORMATS if not each.isolated] == ["text", "binary"]


def test_selftest_says_what_holds():
    assert json.loads(cli("selftest", "--json")[1])["worker"] == {"seccomp": True, "landlock": True}
    assert "worker: the kernel keeps it from sockets" in cli("selftest")[1]
