"""The opener under the real urllib, and beside urllib's own."""

import io
import pickle
import ssl
import urllib.request as theirs
from contextlib import closing
from http.client import HTTPException
from urllib.error import ContentTooShortError, HTTPError, URLError
from urllib.request import build_opener as imported_earlier

import pytest

from pinned_http import ConfigError, Error, Refused
from pinned_providers.integrations.urllib import build_opener, install_guard
from pinned_providers.testing import CLOSE, reply
from tests.support.faults import FAULTS, faulty
from tests.support.helpers import redirect
from tests.support.servers import answering

A, B = "https://a.example/", "https://b.example/"


def body_of(response):
    with response:
        return response.read()


@pytest.mark.parametrize("fault", [name for name in FAULTS if name != "bad gzip"])  # urllib decodes nothing
def test_each_fault_raises_what_the_stock_opener_raises(serve, fault):
    raised = []
    with faulty(serve, fault) as (url, body):
        for opener in (theirs.build_opener(theirs.ProxyHandler({})), build_opener(endpoint=url)):
            with closing(opener), pytest.raises((OSError, HTTPException)) as caught:
                body_of(opener.open(url, body, timeout=0.3))
            raised.append(caught.value)
    assert isinstance(raised[1], type(raised[0])) and isinstance(raised[1], Error) and repr(raised[1])
    assert pickle.loads(pickle.dumps(raised[1])).reason == raised[1].reason


def test_once_it_is_installed_urlopen_and_urlretrieve_are_guarded(net, monkeypatch, tmp_path):
    monkeypatch.setattr(theirs, "_opener", None)
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")
    net.serve(A, reply("one\ntwo", headers={"X-A": "b"})).serve(B, redirect("http://10.0.0.1/"))
    theirs.install_opener(opener := build_opener(network=net))
    with theirs.urlopen(A) as response:
        assert (response.status, response.url, response.headers["x-a"]) == (200, A, "b")
        assert list(response) == [b"one\n", b"two"]
    assert theirs.urlretrieve(A, tmp_path / "file")[0].read_text() == "one\ntwo"
    with pytest.raises(URLError) as caught:
        theirs.urlopen(B)
    assert isinstance(caught.value, Refused) and [hop.status for hop in opener.session.egress] == [200, 200, 302]


@pytest.mark.parametrize("url", ["file:///etc/passwd", "ftp://a.example/x", "data:,hello"])
def test_it_opens_nothing_but_http(net, url):
    opener = build_opener(network=net.serve(A, redirect(url)))
    for start in (url, A):
        with pytest.raises(URLError) as caught:
            opener.open(start)
        if isinstance(caught.value, HTTPError):
            caught.value.close()
    assert len(net.connections) == 1


def test_nothing_goes_round_the_guard(net):
    proxies = theirs.ProxyHandler({"https": "http://127.0.0.1:1"})
    for handler in (theirs.FileHandler, theirs.HTTPSHandler(), theirs.DataHandler, proxies):
        with pytest.raises(ConfigError, match="round the guard"):
            build_opener(handler)
    for url in (A, "http://a.example/"):
        (request := theirs.Request(url)).set_proxy("127.0.0.1:1", "http")
        with pytest.raises(ConfigError, match="proxy="):
            build_opener(network=net).open(request)
    assert not net.connections


def test_credentials_stay_with_their_origin(net):
    net.serve(A, redirect("/on")).serve(A + "on", redirect(B)).serve(B, reply())
    request = theirs.Request(A, headers={"Authorization": "Bearer secret", "Cookie": "a=secret"})
    build_opener(network=net, headers={"X-Key": "secret"}).open(request).close()
    assert [str(sent.headers.pairs).count("secret") for sent in net.requests] == [3, 3, 0]


def test_cookies_logins_and_statuses_are_urllibs(net):
    def answer(sent):
        if "authorization" in sent.headers:
            return reply(sent.headers["cookie"], status=404)
        return reply(status=401, headers={"WWW-Authenticate": 'Basic realm="r"', "Set-Cookie": "a=1"})

    (login := theirs.HTTPBasicAuthHandler()).add_password("r", A, "me", "word")
    with pytest.raises(HTTPError) as caught:
        build_opener(login, theirs.HTTPCookieProcessor, network=net.serve(A, answer)).open(A)
    assert (caught.value.code, caught.value.read()) == (404, b"a=1")


@pytest.mark.parametrize("data", [b"a=1", io.BytesIO(b"a=1"), [b"a", b"=1"]])
def test_each_kind_of_body_is_sent(net, data):
    with build_opener(network=net.serve(A, lambda sent: reply(sent.body))).open(A, data) as response:
        assert response.read() == b"a=1"


def test_a_cut_download_is_too_short(net, monkeypatch, tmp_path):
    monkeypatch.setattr(theirs, "_opener", build_opener(network=net.serve(A, reply("whole")[:-1], CLOSE)))
    with pytest.raises(ContentTooShortError):
        theirs.urlretrieve(A, tmp_path / "file")


@pytest.fixture
def install(monkeypatch):
    """`install_guard`, undone after the test."""
    monkeypatch.setattr(theirs, "_opener", None)
    for kind in filter(None, (theirs.OpenerDirector, getattr(theirs, "URLopener", None))):
        monkeypatch.setattr(kind, "open", kind.open)
    opened = []
    yield lambda **options: opened.append(install_guard(**options)) or opened[0]
    opened[0].close()


EARLIER = theirs.build_opener(theirs.ProxyHandler({}))
WAYS_TO_OPEN = {
    "urlopen": theirs.urlopen,
    "a context": lambda url: theirs.urlopen(url, context=ssl.create_default_context()),
    "an unverified context": lambda url: theirs.urlopen(url, context=ssl._create_unverified_context()),
    "a library's own opener": lambda url: imported_earlier(theirs.HTTPCookieProcessor).open(url),
    "one that was built earlier": lambda url: EARLIER.open(url),
    "one that a library installs": lambda url: theirs.install_opener(EARLIER) or theirs.urlopen(url),
}


@pytest.mark.parametrize("way", WAYS_TO_OPEN)
def test_install_guard_covers_every_opener(install, net, way, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")
    opener = install(network=net.serve(A, reply("ok")).serve(B, redirect("http://10.0.0.1/")))
    assert body_of(WAYS_TO_OPEN[way](A)) == b"ok"
    with pytest.raises(Refused):
        WAYS_TO_OPEN[way](B)
    for url in (f"file://{__file__}", "data:,hello", "ftp://a.example/"):
        with pytest.raises(URLError, match="unknown url type"):
            WAYS_TO_OPEN[way](url)
    assert [hop.status for hop in opener.session.egress] == [200, 302]


def test_under_install_guard_no_handler_goes_round_it(install):
    class Own(theirs.HTTPSHandler):
        pass

    install()
    for handler in (Own, theirs.ProxyHandler({"https": "http://127.0.0.1:2"})):
        with pytest.raises(ConfigError, match="round the guard"):
            theirs.build_opener(handler).open(A)
    if hasattr(theirs, "FancyURLopener"):
        with pytest.warns(DeprecationWarning), pytest.raises(ConfigError, match="round the guard"):
            theirs.FancyURLopener().open(A)


def test_a_contexts_roots_are_trusted_and_it_cannot_turn_verification_off(install, tls_site, ca_file):
    install(network=tls_site(answering(reply("ok")))[1]["network"])
    url = "https://www.example.com/"
    assert body_of(theirs.urlopen(url, context=ssl.create_default_context(cafile=ca_file))) == b"ok"
    for context in (None, ssl._create_unverified_context()):
        with pytest.raises(URLError) as caught:
            theirs.urlopen(url, context=context)
        assert caught.value.reason == "certificate_rejected"
