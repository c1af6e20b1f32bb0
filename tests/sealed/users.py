"""Someone with a made-up home folder, who runs the command in a project there."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.helpers import COMMAND, SECRET

SYSTEM_PYTHON, NOBODY = "/usr/bin/python3", 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
GIT = "git -c user.name=a -c user.email=a@example.com"
BOTH = pytest.mark.parametrize("command", [["sandbox"], ["proxy", "--contain"]], ids=" ".join)
ORDINARY = pytest.mark.parametrize("user", ["nobody"], indirect=True)
SAY = "import socket, sys; s = socket.create_connection(sys.argv[1:]); s.send(b'hi'); print(s.recv(99).decode())"
# It runs its arguments as on a kernel that has no Landlock.
WITHOUT_LANDLOCK = """
import os, sys
from pinned_providers.sandbox import kernel
kernel.forbid_new_privileges()
kernel.seccomp(kernel.when([kernel.LANDLOCK_CREATE_RULESET], kernel.give(kernel.ABSENT)) + kernel.give(kernel.ALLOW))
assert kernel.landlock_abi() == 0
os.execvp(sys.argv[1], sys.argv[1:])
"""


def greeter(word):
    return lambda peer: peer.send(word + peer.sock.recv(99))


def those_that_work(user, tries, *flags, command=("sandbox",), **options):
    script = "\n".join(f"({line}) >/dev/null 2>&1 && echo {number}" for number, line in enumerate(tries))
    status, out, err = finished(user.start(*command, *flags, "--", "sh", "-c", f"{script}\necho ran", **options))
    assert out.endswith("ran\n") and status == 0, err
    return [tries[int(number)] for number in out.split()[:-1]]


def finished(child):
    out, err = child.communicate(timeout=120)
    return child.returncode, out, err


class User:
    def __init__(self, name, home, install, ca_file):
        self.home, self.project, self.is_root = Path(home), Path(home, "project"), name == "root"
        self.project.mkdir()
        self.ca = shutil.copy(ca_file, home)
        self.switch = [] if self.is_root else AS_NOBODY
        main = [SYSTEM_PYTHON, "-Pc", "from pinned_providers.cli import main; main()"]
        self.command = [COMMAND] if self.is_root else [*AS_NOBODY, *main]
        path = [each for each in os.get_exec_path() if self.is_root or not each.startswith("/root")]
        self.env = {"PATH": os.pathsep.join(path), "HOME": home, "PYTHONPATH": install, "KEY": SECRET}
        self.env |= dict.fromkeys(["CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "PIP_CERT"], self.ca)
        self.env["PIP_CONFIG_FILE"] = os.devnull

    def switch_landlock_off(self):
        python = sys.executable if self.is_root else SYSTEM_PYTHON
        self.command = [*self.switch, python, "-Pc", WITHOUT_LANDLOCK, *self.command[len(self.switch) :]]

    def write(self, files, mode=0o644):
        for name, text in files.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(text)
            (self.home / name).chmod(mode)

    def start(self, *arguments, env=None, **options):
        return self.start_outside(*self.command, *arguments, env=env, switch=False, **options)

    def start_outside(self, *command, env=None, switch=True, **options):
        if not self.is_root:
            subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", self.home], check=True)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": self.project, **pipes, **options}
        return subprocess.Popen([*self.switch * switch, *command], env=self.env | (env or {}), text=True, **options)

    def outside(self, script):
        status, out, err = finished(self.start_outside("sh", "-ec", script))
        assert status == 0, err
        return out

    def sandbox(self, script, *flags, **options):
        return finished(self.start("sandbox", *flags, "--", "sh", "-c", script, **options))

    def waiting_sandbox(self, first, then, *flags, **options):
        """Start one that runs `first`, and waits. `go_on` has it run `then`."""
        script = f"{first}\necho ready; read _\n{then}"
        child = self.start("sandbox", *flags, "--", "sh", "-c", script, stdin=subprocess.PIPE, **options)
        assert child.stdout.readline() == "ready\n", finished(child)
        return child

    def run(self, *arguments, **options):
        return finished(self.start(*arguments, **options))


def go_on(child):
    out, err = child.communicate("\n", timeout=60)
    return child.returncode, out, err
