"""A real Playwright server, in a network namespace of its own. One wire joins it to ours, and it has no route."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

NEAR, FAR, PORT = "10.77.0.1", "10.77.0.2", 3000
URL = f"ws://{FAR}:{PORT}/"


def _lend_it_the_systems_chromium(env):
    # The one on the path is a script that stays as its parent, so killing that would leave the browser running.
    shell = shutil.which("chromium-headless-shell", path="/usr/lib/chromium")
    if shell is None:
        pytest.skip("Debian's chromium-headless-shell is not installed")
    command = [sys.executable, "-m", "playwright", "install", "--dry-run", "chromium-headless-shell"]
    said = subprocess.check_output(command, env=env, text=True)
    folder = Path(re.search(r"Install location: +(.*headless_shell.*)", said)[1])
    for name in ("chrome-headless-shell-linux64/chrome-headless-shell", "chrome-linux/headless_shell"):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).symlink_to(shell)


@contextmanager
def playwright_server(*flags, routed=False):
    """If it is `routed`, as in a container with a network, all that it sends comes down the wire, look-ups too."""
    with TemporaryDirectory() as folder:
        env = os.environ | {"PLAYWRIGHT_BROWSERS_PATH": folder, "PLAYWRIGHT_SKIP_VALIDATE_HOST_REQUIREMENTS": "1"}
        _lend_it_the_systems_chromium(env)
        route = ""
        if routed:
            (resolver := Path(folder, "resolv.conf")).write_text(f"nameserver {NEAR}\n")
            (switch := Path(folder, "nsswitch.conf")).write_text("hosts: files dns\n")
            route = f"""ip route add default via {NEAR}
                mount --bind {resolver} /etc/resolv.conf; mount --bind {switch} /etc/nsswitch.conf"""
        script = f"""echo; read wired; ip link set lo up; ip addr add {FAR}/30 dev far
            ip link set far addrgenmode none; ip link set far up
            {route}
            exec {sys.executable} -m playwright run-server --host {FAR} --port {PORT} {" ".join(flags)} >/dev/null"""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(["unshare", "-mnpf", "--kill-child", "sh", "-ec", script], env=env, **pipes) as server:
            try:
                server.stdout.readline()
                wire = f"""ip link add near type veth peer name far netns {server.pid}
                    ip addr add {NEAR}/30 dev near; ip link set near up"""
                subprocess.run(["sh", "-ec", wire], check=True)
                os.write(server.stdin.fileno(), b"\n")  # it stays open, since the server ends with it
                for _ in range(600):
                    time.sleep(0.05)
                    with socket.socket() as sock:
                        sock.settimeout(1)
                        if not sock.connect_ex((FAR, PORT)):
                            break
                yield server
            finally:
                subprocess.run(["ip", "link", "del", "near"])
                server.kill()
