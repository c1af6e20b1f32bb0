"""An ordinary user's day in one sandbox, with real programs and servers, after which nothing outside has changed."""

import glob
import hashlib
import io
import json
import os
import shutil
import socket
import subprocess
import tarfile
import zipfile
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from pinned_providers.testing import reply
from tests.sealed.conftest import ADDRESS
from tests.sealed.users import AS_NOBODY, NOBODY, SYSTEM_PYTHON, finished
from tests.support.helpers import SECRET, typed, wait_until

DAY = """
git clone -q ssh://root@www.example.com$REMOTE work && cd work
python3 -m venv --without-pip .venv
python3 -m pip --python .venv/bin/python install -q tide
.venv/bin/python -c 'import tide' > day.txt
npm install --silent --no-audit --prefix . wave
node -e 'require("wave")' >> day.txt
psql -At -h localhost -p 5439 -U owner postgres -c 'select 6 * 7' >> day.txt
psql -At -h www.example.com -p 5439 -U owner postgres -c 'select 7 * 7' >> day.txt
curl -sS -H "Authorization: Bearer $KEY" https://api.example.com/me >> day.txt
tmux new -d '(command -v python3; command -v node) >> day.txt; tmux wait -S done' \\; wait done
git checkout -qb topic && git add day.txt && git commit -qm Work && git push -qu origin topic
python3 -um http.server 8126 &
read _
"""


def is_open(*address):
    with socket.socket() as sock:
        return sock.connect_ex(address) == 0


def packages():
    wheel, tar = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("tide.py", "print('pip')")
        archive.writestr("tide-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tide\nVersion: 1\n")
        archive.writestr("tide-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("tide-1.dist-info/RECORD", "")
    about = {"name": "wave", "version": "1.0.0", "dist": {"tarball": "https://www.example.com/wave.tgz"}}
    with tarfile.open(fileobj=tar, mode="w:gz") as archive:
        for name, text in {"package.json": json.dumps(about), "index.js": "console.log('npm')"}.items():
            (entry := tarfile.TarInfo(f"package/{name}")).size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    listing = {"name": "wave", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": about}}
    return {
        "/tide/": reply("<a href=/tide-1-py3-none-any.whl>x</a>"), "/tide-1-py3-none-any.whl": reply(wheel.getvalue()),
        "/wave": typed("application/json", json.dumps(listing)), "/wave.tgz": reply(tar.getvalue()),
    }  # fmt: skip


def state_of(home):
    return {
        path: path.is_file() and hashlib.sha256(path.read_bytes()).digest()
        for path in home.rglob("*")
        if not (path.is_relative_to(home / "project") or path.is_relative_to(home / ".local"))
    }


@pytest.fixture
def background():
    with ExitStack() as stack:

        def keep(process):
            stack.enter_context(process)
            stack.callback(process.terminate)

        keep.folder = Path(stack.enter_context(TemporaryDirectory()))
        keep.folder.chmod(0o755)
        yield keep


@pytest.fixture
def postgres(background):
    tools = next(iter(glob.glob("/usr/lib/postgresql/*/bin")), None) or pytest.skip("postgresql is not installed")
    (data := background.folder / "data").mkdir()
    os.chown(data, NOBODY, NOBODY)
    subprocess.run([*AS_NOBODY, f"{tools}/initdb", "-NU", "owner", data], cwd="/", check=True, capture_output=True)
    (data / "pg_hba.conf").write_text("host all all all trust\n")
    background(subprocess.Popen([*AS_NOBODY, f"{tools}/postgres", "-D", data, *"-h * -p 5439 -k".split(), ""], cwd="/"))
    wait_until(lambda: subprocess.run([f"{tools}/pg_isready", "-qh", "localhost", "-p", "5439"]).returncode == 0)


@pytest.fixture
def remote(background, user, program):
    """A repository behind sshd, which takes the user's key and runs nothing but git."""
    folder, sshd = background.folder, program("/usr/sbin/sshd")
    user.outside("mkdir ~/.ssh; ssh-keygen -qN '' -t ed25519 -f ~/.ssh/id_ed25519")
    subprocess.run(
        "ssh-keygen -qN '' -t ed25519 -f host; git init -q --bare remote", shell=True, cwd=folder, check=True
    )
    user.write({".ssh/known_hosts": f"www.example.com {(folder / 'host.pub').read_text()}"})
    (folder / "sshd").write_text(
        f"ListenAddress {ADDRESS}\nHostKey {folder}/host\nAuthorizedKeysFile {user.home}/.ssh/id_ed25519.pub\n"
        'StrictModes no\nPidFile none\nUsePAM yes\nForceCommand git-shell -c "$SSH_ORIGINAL_COMMAND"\n'
    )
    os.makedirs("/run/sshd", exist_ok=True)
    background(subprocess.Popen([sshd, "-Def", folder / "sshd"]))
    wait_until(lambda: is_open(ADDRESS, 22))
    return folder / "remote"


def install_under_the_home(user, program):
    """Python as a virtual environment, and Node as nvm lays it out. Return their programs."""
    python, node = user.home / ".venvs/main", user.home / ".nvm/versions/node/v0"
    user.outside(f"{SYSTEM_PYTHON} -m venv --without-pip {python}; mkdir -p {node}/bin")
    shutil.copytree(Path(user.env["PYTHONPATH"], "pip"), next(python.glob("lib/*/site-packages")) / "pip")
    shutil.copy(program("node"), node / "bin")
    user.env["PATH"] = f"{python}/bin:{node}/bin:{user.env['PATH']}"
    return [f"{python}/bin/python3", f"{node}/bin/node"]


@pytest.mark.parametrize("user", ["nobody"], indirect=True)
@pytest.mark.parametrize("has_landlock", [True, False])
def test_a_days_work(user, site, program, background, postgres, remote, has_landlock):
    program("npm"), program("psql"), program("tmux")
    site({**packages(), "/me": lambda head: reply(f"{SECRET in head}\n")})
    tools = install_under_the_home(user, program)
    user.write({
        ".gitconfig": "[user]\nname = Agent\nemail = agent@example.com\n", ".npmrc": "registry=https://www.example.com/",
        ".config/pip/pip.conf": "[global]\nindex-url = https://www.example.com/",
    })  # fmt: skip
    user.env["SSH_AUTH_SOCK"] = agent = str(user.home / ".ssh" / "agent")
    background(user.start_outside("ssh-agent", "-Da", agent))
    wait_until(lambda: os.path.exists(agent))
    user.outside("ssh-add ~/.ssh/id_ed25519")
    assert user.run("allow", "www.example.com", "www.example.com:22")[0] == 0
    flags = "--allow-host api.example.com --placeholder KEY=api.example.com --allow-tcp www.example.com:5439".split()
    flags += ["--forward", "5439", "--forward", agent, "--publish", "8126", "--env", "REMOTE"]
    if not has_landlock:
        user.switch_landlock_off()
    before, env = state_of(user.home), {"REMOTE": str(remote), "SHELL": "/bin/sh"}
    temporary = set(os.listdir("/tmp"))

    child = user.start("sandbox", *flags, "--trust", user.ca, "--", "sh", "-ec", DAY, env=env, stdin=-1)
    assert "Serving" in child.stdout.readline(), finished(child)[2]
    page = subprocess.check_output(["curl", "-sS", "--noproxy", "*", "http://127.0.0.1:8126/day.txt"], text=True)
    err = child.communicate("\n", timeout=30)[1]

    assert child.returncode == 0 and page.split() == ["pip", "npm", "42", "49", "True", *tools], err
    assert subprocess.check_output(["git", "-C", remote, "show", "topic:day.txt"], text=True) == page
    assert state_of(user.home) == before
    assert user.outside("git -C work rev-parse --abbrev-ref @{u}") == "origin/topic\n" and "put aside" not in err
    assert not [name for name in set(os.listdir("/tmp")) - temporary if os.lstat(f"/tmp/{name}").st_uid == NOBODY]
