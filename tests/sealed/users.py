"""Someone with a made-up home folder, who runs the command in a project there."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.support.helpers import COMMAND, SECRET

SYSTEM_PYTHON, NOBODY = "/usr/bin/python3", 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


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

    def write(self, files):
        for name, text in files.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(text)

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
