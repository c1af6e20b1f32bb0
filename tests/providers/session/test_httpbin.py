"""Against a server that others wrote."""

import logging
import threading

import pytest

from pinned_providers.testing import LoopbackNetwork
from tests.support.helpers import raises

SITE = "http://www.example.com"


@pytest.fixture(scope="module")
def port():
    httpbin = pytest.importorskip("httpbin")
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, httpbin.app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server.port
    server.shutdown()
    server.server_close()


@pytest.fixture
def web(session, port):
    return session(network=LoopbackNetwork({"www.example.com": port, "other.example.org": port}))


@pytest.mark.parametrize("method", ["GET", "POST", "PUT", "PATCH", "DELETE"])
def test_methods(web, method):
    seen = web.request(method, f"{SITE}/anything", params={"q": "é &"}, json={"n": 1}).json()
    assert (seen["method"], seen["args"], seen["json"]) == (method, {"q": "é &"}, {"n": 1})


def test_forms_and_streamed_uploads(web):
    assert web.post(f"{SITE}/post", data={"a": "b c+"}).json()["form"] == {"a": "b c+"}
    assert web.post(f"{SITE}/post", data=iter([b"ab", b"cd"]), body_length=4).json()["data"] == "abcd"


@pytest.mark.parametrize(("path", "flag"), [("gzip", "gzipped"), ("deflate", "deflated"), ("brotli", "brotli")])
def test_codings(web, path, flag):
    assert web.get(f"{SITE}/{path}").json()[flag] is True


@pytest.mark.parametrize("status", [204, 304, 404, 418, 500])
def test_statuses(web, status):
    assert (
        web.get(f"{SITE}/status/{status}").status_code
        == web.request("HEAD", f"{SITE}/status/{status}").status_code
        == status
    )


def test_redirects_cookies_and_credentials(web):
    assert [len(web.get(f"{SITE}/{kind}/3").history) for kind in ("relative-redirect", "absolute-redirect")] == [3, 3]
    assert web.get(f"{SITE}/cookies/set?a=1").json() == {"cookies": {"a": "1"}}
    assert web.get(f"{SITE}/cookies").json() == {"cookies": {}}
    assert web.get("http://me:pw@www.example.com/basic-auth/me/pw").json()["authenticated"]
    with raises("redirect_limit"):
        web.get(f"{SITE}/redirect/21")
    with raises("cross_origin_credentialed_redirect"):
        web.get(f"{SITE}/redirect-to?url=http://other.example.org/get", headers={"X-Key": "k"})
    with raises("private_or_internal_address"):
        web.get(f"{SITE}/redirect-to?url=http://127.0.0.1/")


def test_bodies(web):
    with web.stream("GET", f"{SITE}/stream-bytes/50000?seed=1&chunk_size=999") as response:
        assert response.read() == web.get(f"{SITE}/bytes/50000?seed=1").content
    assert web.get(f"{SITE}/range/26", headers={"Range": "bytes=0-2"}).content == b"abc"
    assert "Herman Melville" in web.read(f"{SITE}/html").markdown
    assert "∮" in web.get(f"{SITE}/encoding/utf8").text
    with raises("timeout"):
        web.get(f"{SITE}/drip?duration=2&numbytes=20&delay=0", timeout=0.3)
