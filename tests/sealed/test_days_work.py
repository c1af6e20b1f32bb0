"""An ordinary user's day in one sandbox, with real programs and servers, after which nothing outside has changed."""

import glob
import hashlib
import io
import json
import os
import socket
import subprocess
import tarfile
import zipfile
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from pinned_providers.sandbox.kernel import FIRST_ABI_WITH_UNIX, landlock_abi
from pinned_providers.testing import reply
from tests.sealed.conftest import ADDRESS
from tests.sealed.users import AS_NOBODY, NOBODY, SYSTEM_PYTHON, finished
from tests.support.helpers import SECRET, typed, wait_until

DAY = f"""
git clone -q ssh://root@www.example.com$REMOTE work && cd work
{SYSTEM_PYTHON} -m venv --without-pip .venv
{SYSTEM_PYTHON} -m pip --python .venv/bin/python install -q -i https://www.example.com/ tide
.venv/bin/python -c 'import tide' > day.txt
npm install --silent --no-audit --prefix . --registry https://www.example.com/ wave
node -e 'require("wave")' >> day.txt
psql -At -h localhost -p 5439 -U owner postgres -c 'select 6 * 7' >> day.txt
psql -At -h www.example.com -p 5439 -U owner postgres -c 'select 7 * 7' >> day.txt
curl -sS -H "Authorization: Bearer $KEY" https://api.example.com/me >> day.txt
git add day.txt && git commit -qm Work && git push -q origin HEAD
{SYSTEM_PYTHON} -um http.server 8126 &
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
        if not path.is_relative_to(home / "project")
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


@pytest.mark.parametrize("user", ["nobody"], indirect=True)
def test_a_days_work(user, site, program, background, postgres, remote):
    program("npm"), program("psql")
    site({**packages(), "/me": lambda head: reply(f"{SECRET in head}\n")})
    user.write({".gitconfig": "[user]\nname = Agent\nemail = agent@example.com\n"})
    # ssh takes its home from the account, and this one has none.
    ssh = f"ssh -o BatchMode=yes -o UserKnownHostsFile={user.home}/.ssh/known_hosts"
    flags = "--allow-host www.example.com --allow-host api.example.com --placeholder KEY=api.example.com".split()
    flags += "--allow-tcp www.example.com:22 --allow-tcp www.example.com:5439 --forward 5439 --publish 8126".split()
    if landlock_abi() >= FIRST_ABI_WITH_UNIX:
        user.env["SSH_AUTH_SOCK"] = agent = str(user.home / ".ssh" / "agent")
        background(user.start_outside("ssh-agent", "-Da", agent))
        wait_until(lambda: os.path.exists(agent))
        user.outside("ssh-add ~/.ssh/id_ed25519")
        flags += ["--forward", agent]
    else:
        user.outside("cp -p ~/.ssh/id_ed25519 deploy")
        ssh += f" -i {user.project}/deploy"
    before, env = state_of(user.home), {"GIT_SSH_COMMAND": ssh, "REMOTE": str(remote)}
    temporary = set(os.listdir("/tmp"))

    child = user.start("sandbox", *flags, "--trust", user.ca, "--", "sh", "-ec", DAY, env=env, stdin=-1)
    assert "Serving" in child.stdout.readline(), finished(child)[2]
    page = subprocess.check_output(["curl", "-sS", "--noproxy", "*", "http://127.0.0.1:8126/day.txt"], text=True)
    err = child.communicate("\n", timeout=30)[1]

    assert child.returncode == 0 and page.split() == ["pip", "npm", "42", "49", "True"], err
    assert subprocess.check_output(["git", "-C", remote, "show", "HEAD:day.txt"], text=True) == page
    assert state_of(user.home) == before
    assert not [name for name in set(os.listdir("/tmp")) - temporary if os.lstat(f"/tmp/{name}").st_uid == NOBODY]
