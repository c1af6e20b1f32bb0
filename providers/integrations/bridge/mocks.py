"""Noticing a mocking library that has replaced the transport which our adapter stands in for.

It would see none of our requests, and the test would reach the real network. Handing it the request is no answer,
because what it lets through would go round the guard.
"""

import sys

from pinned_http import URL, ConfigError

from ...fetch.calls import Runtime

# For each host library: a module, a class in it, the method that a mock replaces, and the mock's package.
_PATCHES = {
    "requests": [("requests.adapters", "HTTPAdapter", "send", "responses")],
    "httpx": [
        ("httpx", "HTTPTransport", "handle_request", "pytest_httpx"),
        ("httpx", "AsyncHTTPTransport", "handle_async_request", "pytest_httpx"),
    ],
}


def require_no_mock(runtime: Runtime, library: str, url: str) -> None:
    mock = _active_mock(library)
    if mock is None or runtime.clients.network.serving(URL.parse(url).host) is not None:
        return
    message = f"{mock} cannot intercept a guarded client, so this request would reach the real network"
    remedy = "give the client network=FakeNetwork() from pinned_providers.testing, or use the recorded_network fixture"
    raise ConfigError(message, reason="mock_not_heeded").advise(remedy)


def _active_mock(library: str) -> str | None:
    for module, owner, method, mock in _PATCHES.get(library, ()):
        if mock in sys.modules:
            function = vars(vars(sys.modules[module])[owner])[method]
            if function.__module__.partition(".")[0] == mock:
                return mock
    if library == "httpx" and "respx.mocks" in sys.modules:
        mockers = sys.modules["respx.mocks"].Mocker.registry.values()
        if any(mocker.routers for mocker in mockers):
            return "respx"
    # It replaces the transport of every library that it knows, and always this one.
    if "vcr" in sys.modules and sys.modules["http.client"].HTTPConnection.__module__.startswith("vcr."):
        return "vcrpy"
    return None
