"""These tests run the unmodified product, with its real resolver and sockets, in a namespace with no way out.

There, 93.184.215.14 is a local address with three names, and inside.example is 127.0.0.1. `tests/seal` makes one.
"""

import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from conftest import SEALED
from pinned_providers.testing import reply
from tests.sealed.users import SYSTEM_PYTHON, User
from tests.support.servers import answering, path_of

ADDRESS = "93.184.215.14"


@pytest.fixture(autouse=True)
def sealed():
    if not SEALED:
        pytest.skip("needs a sealed network namespace: run it as root under tests/seal")


@pytest.fixture
def program():
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture
def site(serve, certificate):
    """Serves a table of paths on ports 443 and 80 of the public-looking address. Returns the TLS server."""

    def start(pages):
        def answer(head, _body):
            page = pages.get(path_of(head).partition("?")[0], reply(status=404))
            return page(head) if callable(page) else page

        serve(answering(answer), address=(ADDRESS, 80))
        return serve(answering(answer), certificate, (ADDRESS, 443))

    return start


@pytest.fixture
def inside(serve):
    """A listener on loopback. The test fails if anything so much as connects to it."""
    server = serve(answering(reply("internal")))
    yield server
    assert server.accepted == 0


@pytest.fixture(scope="session")
def open_install():
    """A copy of the product that any user can read, since the tests' own Python may be in root's home."""
    with TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        for name in "pinned_http pinned_providers h11 click msgspec certifi idna cryptography pip cffi yaml".split():
            shutil.copytree(Path(import_module(name).__file__).parent, Path(folder, name))
        shutil.copy(import_module("_cffi_backend").__file__, folder)
        yield folder


@pytest.fixture(params=["root", "nobody"])
def user(request, program, ca_file, open_install):
    """The home is outside /tmp where it can be, since a sandbox has a /tmp of its own."""
    program("bwrap")
    version = "Python {}.{}.".format(*sys.version_info)
    if request.param == "nobody" and version not in subprocess.check_output([program(SYSTEM_PYTHON), "-V"], text=True):
        pytest.skip("needs a system Python of this version")
    with TemporaryDirectory(dir="/opt" if os.access("/opt", os.W_OK) else None) as home:
        yield User(request.param, home, open_install, ca_file)
