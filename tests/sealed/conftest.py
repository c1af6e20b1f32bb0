"""These tests run the unmodified product, with its real resolver and sockets, in a namespace with no way out.

There, 93.184.215.14 is a local address with three names, and inside.example is 127.0.0.1. `tests/seal` makes one.
"""

import shutil

import pytest

from conftest import SEALED
from pinned_providers.testing import reply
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
