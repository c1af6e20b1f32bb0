import asyncio
import json
from contextlib import ExitStack, closing

import pytest
import trustme

from pinned_http import AsyncClient, Client
from pinned_providers import AsyncSession, Session
from pinned_providers.replay import RecordingNetwork, ReplayNetwork
from pinned_providers.testing import FakeNetwork, LoopbackNetwork
from tests.support.both import Blocking
from tests.support.servers import Server

NAMES = ("www.example.com", "api.example.com", "other.example.org")


@pytest.fixture
def net():
    return FakeNetwork()


@pytest.fixture(params=["blocking", "asyncio"])
def flavour(request):
    return request.param


@pytest.fixture
def opener(flavour, net):
    """Opens the blocking class or its twin, on the fake network unless told otherwise."""
    with ExitStack() as stack:
        loop = stack.enter_context(asyncio.Runner()).get_loop() if flavour == "asyncio" else None

        def open_one(blocking, twin, options):
            options = {"network": net, **options}
            return stack.enter_context(Blocking(twin(**options), loop) if loop else blocking(**options))

        yield open_one


@pytest.fixture
def client(opener):
    return lambda **options: opener(Client, AsyncClient, options)


@pytest.fixture
def session(opener):
    """A worker takes a second to start, so a test that is about one asks for it."""
    return lambda **options: opener(Session, AsyncSession, {"isolate": False, **options})


@pytest.fixture(scope="session")
def ca():
    return trustme.CA()


@pytest.fixture(scope="session")
def ca_file(ca, tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "ca.pem"
    ca.cert_pem.write_to_path(path)
    return str(path)


@pytest.fixture(scope="session")
def certificate(ca):
    return ca.issue_cert(*NAMES)


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(closing(Server(*args, **options)))


@pytest.fixture
def tls_site(serve, certificate, ca_file):
    """Starts a TLS server. Returns it, and the options that lead the public-looking names to it."""

    def start(handler, certificate=certificate, **options):
        server = serve(handler, certificate, **options)
        return server, {"network": LoopbackNetwork(dict.fromkeys(NAMES, server.port)), "ca_file": ca_file}

    return start


@pytest.fixture
def replayed(session, net, tmp_path):
    """Records an operation on the fake network, and gives the result of replaying that."""

    def run(operation, fields, **options):
        with RecordingNetwork(tmp_path / "run.json", net) as recorder:
            first = session(network=recorder, **options).run(operation, fields)
        again = session(network=ReplayNetwork(tmp_path / "run.json"), **options).run(operation, fields)
        outcomes = [json.dumps([result.output, result.refusal, result.error]) for result in (first, again)]
        assert outcomes[0].replace('"source": "network"', '"source": "replay"') == outcomes[1]
        assert "0123456789" not in (tmp_path / "run.json").read_text()
        return again

    return run
