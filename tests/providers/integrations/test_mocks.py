"""Under a real mocking library, a guarded client says that it is not mocked, and reaches for nothing."""

import asyncio
import importlib
from contextlib import closing, contextmanager

import pytest

from pinned_http import ConfigError
from pinned_providers.integrations.urllib import build_opener
from pinned_providers.testing import reply

A = "https://a.example/"


def by_httpx(url, **options):
    with importlib.import_module("pinned_providers.integrations.httpx").PinnedClient(**options) as client:
        return client.get(url).status_code


def by_async_httpx(url, **options):
    async def get():
        async with importlib.import_module("pinned_providers.integrations.httpx").AsyncPinnedClient(
            **options
        ) as client:
            return (await client.get(url)).status_code

    return asyncio.run(get())


def by_requests(url, **options):
    protect = importlib.import_module("pinned_providers.integrations.requests").protect
    with protect(importlib.import_module("requests").Session(), **options) as session:
        return session.get(url).status_code


def by_urllib(url, **options):
    with closing(build_opener(**options)) as opener, opener.open(url) as response:
        return response.status


@contextmanager
def mocking(name, request):
    mock = pytest.importorskip(name)
    if name == "respx":
        with mock.mock(assert_all_called=False):
            yield
    elif name == "responses":
        with mock.RequestsMock():
            yield
    elif name == "vcr":
        with mock.use_cassette(str(request.getfixturevalue("tmp_path") / "cassette.yaml")):
            yield
    else:
        request.getfixturevalue("httpx_mock")
        yield


@pytest.mark.parametrize(
    ("mock", "get"),
    [
        ("respx", by_httpx), ("respx", by_async_httpx), ("pytest_httpx", by_httpx), ("pytest_httpx", by_async_httpx),
        ("responses", by_requests), ("vcr", by_requests), ("vcr", by_urllib),
    ],
)  # fmt: skip
def test_the_message_names_the_fake_network_and_that_works(mock, get, net, request):
    with mocking(mock, request):
        with pytest.raises(ConfigError, match="FakeNetwork") as caught:
            get(A)
        assert type(caught.value) is ConfigError, "or the application would take it for an outage"
        assert get(A, network=net.serve(A, reply())) == get("https://fixture.invalid/article") == 200


@pytest.mark.parametrize(("mock", "get"), [("respx", by_httpx), ("responses", by_requests), ("vcr", by_urllib)])
def test_once_the_mock_has_ended_the_guard_answers_again(mock, get, request):
    with mocking(mock, request):
        pass
    with pytest.raises(Exception) as caught:
        get("http://10.0.0.9/")
    assert caught.value.reason == "private_or_internal_address"
