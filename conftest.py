"""No test may look up an outside name, or connect beyond loopback. One that tries is stopped, and fails."""

import os
import signal
import socket
import sys
from ipaddress import ip_address

import pytest
from hypothesis import HealthCheck, settings

# In a network namespace with only loopback, every address is this machine's.
SEALED = [name for _, name in socket.if_nameindex()] == ["lo"] and bool(os.environ.get("PINNED_HTTP_SEALED"))

# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

_common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=200, **_common)
settings.register_profile("long", derandomize=False, max_examples=20_000, **_common)
settings.load_profile(os.environ.get("FUZZ_PROFILE", "quick"))


def _is_local(host):
    try:
        return host in (None, "", "localhost") or ip_address(host).is_loopback
    except ValueError:
        return False


@pytest.fixture(scope="session", autouse=True)
def outside_attempts():
    attempts = []

    def hook(event, args):
        if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
            host = args[0]
        elif event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
            host = args[1][0]
        else:
            return
        if not _is_local(host.decode() if isinstance(host, bytes) else host):
            attempts.append(f"{event} {host}")
            raise OSError(f"tests may not reach {host}")

    if not SEALED:
        sys.addaudithook(hook)
    return attempts


@pytest.fixture(autouse=True)
def stays_on_this_machine(outside_attempts, monkeypatch):
    for name in ("BRAVE_API_KEY", "TAVILY_API_KEY", "WEB_FETCH_HEADERS"):
        monkeypatch.delenv(name, raising=False)
    yield
    tried, outside_attempts[:] = list(outside_attempts), []
    assert not tried


def pytest_make_parametrize_id(val):
    """Bytes make long names, and gzip's differ from one worker to the next."""
    return "bytes" if isinstance(val, bytes) else None
