import gzip
import hashlib
import inspect
import json
import pickle
import threading

import pytest

import pinned_providers
from pinned_http import ConfigError, HttpStatus, Refused
from pinned_providers import AsyncSession, Session
from pinned_providers.fetch.config import load_config
from pinned_providers.testing import CLOSE, Delay, reply
from tests.support.helpers import SECRET, raises, redirect, typed

A = "https://a.example/"
DIGEST = "sha256:" + hashlib.sha256(b"whole").hexdigest()
GZIPPED = reply(gzip.compress(b"whole"), headers={"Content-Encoding": "gzip"})


def test_both_sessions_have_the_same_methods():
    def methods(kind):
        public = (item for item in inspect.getmembers(kind, inspect.isfunction) if item[0][0] != "_")
        return {name.removeprefix("a"): list(inspect.signature(method).parameters) for name, method in public}

    assert methods(Session) == methods(AsyncSession)


@pytest.mark.parametrize(
    "answer", [reply(b"whole"), GZIPPED, reply(b"whole", headers={"Content-Encoding": "identity"})]
)
def test_the_digest_is_of_the_content(session, net, answer):
    web = session(network=net.serve(A, answer))
    response = pickle.loads(pickle.dumps(web.get(A)))
    assert (response.content, response.sha256, response.taint["trust"]) == (b"whole", DIGEST, "external")
    with web.stream("GET", A) as streamed:
        assert streamed.sha256 is None
        assert (b"".join(streamed.iter_bytes()), streamed.sha256) == (b"whole", DIGEST)


def test_parameters_and_forms_stay_data(session, net):
    web = session(network=net.serve(A, reply()))
    web.post(A + "?a=1#f", params={"q": "x&y=#é", "n": [1, 2], "none": None}, data={"k": "a b&c"})
    web.post(A, json="é\ud800")
    assert (net.requests[0].url, net.requests[0].body) == (A + "?a=1&q=x%26y%3D%23%C3%A9&n=1&n=2", b"k=a%20b%26c")
    assert json.loads(net.requests[1].body) == "é\ud800"
    for options in ({"json": {1, 2}}, {"json": float("nan")}, {"json": 1, "data": b"1"}, {"params": "a=1"}):
        with pytest.raises(Refused):
            web.post(A, **options)


def test_json_and_status(session, net):
    net.serve(A, typed("application/json; charset=latin-1", '\ufeff{"a": "é"}')).serve(
        A + "x", reply("<p>", status=503)
    )
    assert session().get(A).raise_for_status().json() == {"a": "é"}
    response = session().get(A + "x")
    with raises("invalid_json"):
        response.json()
    with pytest.raises(HttpStatus, match=r"^https://a\.example: .*503") as caught:
        response.raise_for_status()
    assert (caught.value.status_code, caught.value.retryable) == (503, True)


def test_one_deadline_covers_every_hop(session, net):
    net.serve(A, Delay(0.1), redirect("/"))
    with raises("timeout"):
        session(timeout=0.35).get(A)
    assert len(net.requests) <= 4


def test_the_default_limit_is_5_mib_and_streams_have_more(session, net):
    web = session(network=net.serve(A, reply(bytes(5 * 2**20 + 1))))
    with raises("body_too_large"):
        web.get(A)
    with web.stream("GET", A) as response:
        assert len(response.read()) == 5 * 2**20 + 1


def test_download(session, net, tmp_path):
    (tmp_path / "file").write_text("old")
    (tmp_path / "file").chmod(0o600)
    (tmp_path / "link").symlink_to("file")
    seen = []
    web = session(network=net.serve(A, reply(b"whole")))
    saved = web.download(A, tmp_path / "link", sha256=DIGEST[7:].upper(), progress=lambda *counts: seen.append(counts))
    assert (saved.sha256, saved.byte_count, seen) == (DIGEST, 5, [(5, 5)])
    assert ((tmp_path / "file").read_text(), (tmp_path / "file").stat().st_mode & 0o777) == ("whole", 0o600)


@pytest.mark.parametrize(
    ("steps", "options", "reason"),
    [
        ([reply(b"whole")[:-1], CLOSE], {}, "truncated"),
        ([reply(b"gone", status=404)], {}, "http_status"),
        ([reply(b"other")], {"sha256": DIGEST}, "digest_mismatch"),
        ([reply(b"whole")], {"sha256": "abc"}, "invalid_configuration"),
        ([GZIPPED], {"max_bytes": 3}, "body_too_large"),
    ],
)
def test_a_failed_download_harms_nothing(session, net, tmp_path, steps, options, reason):
    (tmp_path / "file").write_text("old")
    with raises(reason):
        session(network=net.serve(A, *steps)).download(A, tmp_path / "file", **options)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("file", "old")]


@pytest.mark.parametrize("name", ["no/such/folder", "."])
def test_a_path_that_cannot_be_written_fails_before_any_request(session, net, tmp_path, name):
    with raises("write_failed"):
        session().download(A, tmp_path / name)
    assert not net.lookups


def test_egress_is_bounded_and_audited(session, net, tmp_path):
    told = []
    web = session(network=net.serve(A, reply()), on_egress=told.append, audit_file=tmp_path / "audit")
    for _ in range(1001):
        web.get(A + "?hidden")
    with pytest.raises(Refused):
        web.check("http://10.0.0.1/")
    text = (tmp_path / "audit").read_text()
    assert (len(told), web.egress) == (1001, told[1:]) and "hidden" not in text
    assert [json.loads(line)["event"] for line in text.splitlines()] == ["hop"] * 1001 + ["refusal"]


def test_one_off_calls_and_the_fixture_host(session, net):
    assert pinned_providers.get("https://fixture.invalid/api/tides.json").json()["harbour"] == "Example Cove"
    page = pinned_providers.read("https://fixture.invalid/old-article", headers={"X-Any": "header"})
    assert (page.title, page.source) == ("How to read a tide pool", "packaged-recording")
    with raises("not_recorded"):
        session().get("https://fixture.invalid/nothing")
    assert not net.lookups


def test_extraction_runs_off_the_event_loop(session, net, flavour, monkeypatch):
    from pinned_providers.pages.html import reader as html

    threads, read = [], html.read
    monkeypatch.setattr(html, "read", lambda body: threads.append(threading.current_thread()) or read(body))
    web = session(network=net.serve(A, reply("<p>text")))
    web.read(A), web.run("web.fetch", {"url": A})
    assert [thread is threading.current_thread() for thread in threads] == [flavour == "blocking"] * 2


CONFIG = """
timeout = 5
forward_headers = ["X-Trace"]
audit_file = "audit.jsonl"
[headers]
User-Agent = "café"
[policy]
allow_hosts = ["a.example"]
[credentials."a.example"]
Authorization = { env = "TEST_TOKEN", prefix = "Bearer " }
[secrets]
other = "literal-secret"
[search]
instance_url = "http://127.0.0.1:8888"
as_of = 2026-01-02T03:04:05Z
"""


@pytest.mark.parametrize(
    "text", [CONFIG, "\ufeff" + CONFIG, CONFIG.replace("\n", "\r\n")], ids=["plain", "BOM", "CRLF"]
)
def test_configuration(net, tmp_path, monkeypatch, text):
    monkeypatch.setenv("TEST_TOKEN", SECRET + "\n")
    (tmp_path / "c.toml").write_bytes(text.encode())
    with Session.from_config(tmp_path / "c.toml", network=net.serve(A, reply())) as web:
        web.get(A)
        with raises("host_not_allowed"):
            web.get("https://b.example/")
    assert net.requests[0].headers["authorization"] == f"Bearer {SECRET}" and (tmp_path / "audit.jsonl").exists()
    assert pickle.loads(pickle.dumps(load_config(tmp_path / "c.toml")))["timeout"] == 5


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (None, "cannot read"),
        (b"timeout = ", "not valid TOML"),
        ("timeout = 1".encode("utf-16"), "save it as UTF-8"),
        (b"allow_private = true", "allow_private"),
        (b"timeout = 'soon'", "timeout"),
        (b"timeout = 0", "timeout"),
        (b"max_redirects = -1", "max_redirects"),
        (b"[credentials.api.example.com]\nA = 'b'", "needs quotes"),
        (b"[secrets]\na = { env = 'NOT_SET_HERE' }", "NOT_SET_HERE"),
        (b"[headers]\nHost = 'x'", "Host"),
        (b"ca_file = 'missing.pem'", "missing.pem"),
        (b"audit_file = 'no/folder'", "audit file"),
    ],
)
def test_bad_configuration_names_the_cause(tmp_path, content, says):
    if content is not None:
        (tmp_path / "c.toml").write_bytes(content)
    with pytest.raises(ConfigError, match=says):
        Session.from_config(tmp_path / "c.toml")
