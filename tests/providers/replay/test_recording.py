import gzip
import hashlib
import json

import pytest

from pinned_http import ConfigError, ConnectError, Error, Policy, TlsError
from pinned_http.errors import Cut, truncated_by
from pinned_providers.replay import RecordingNetwork, ReplayNetwork
from pinned_providers.testing import CLOSE, RESET, Delay, reply
from tests.support.helpers import DATA, SECRET, raises, redirect, typed
from tests.support.servers import answering

A = "https://a.example/"
COOKIE = "session0123456789"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.json"


@pytest.mark.parametrize(
    "steps",
    [
        [reply("<h1>é</h1>")],
        [reply(gzip.compress(b"text"), headers={"Content-Encoding": "gzip"})],
        [b"HTTP/1.1 103 Hints\r\n\r\n", b"HTTP/1.0 200 OK\nX: \xff\n\n", b"te", b"xt", CLOSE],
        [reply("whole")[:-1], CLOSE],
        [reply("whole")[:-1], RESET],
        [b"junk\r\n"],
        [CLOSE],
        [reply(bytes(300_000))[:1000]],
        [redirect("http://10.0.0.1/")],
        [redirect("https://unknown.example/")],
        [redirect("https://broken.example/")],
        [redirect("/")],
    ],
    ids=range(12),
)
def test_any_outcome_replays(replayed, net, steps):
    net.serve(A, *steps).dns("broken.example", "93.184.215.15").fail("93.184.215.15", TlsError("bad", reason="odd"))
    result = replayed("web.fetch", {"url": A})
    assert {hop["source"] for hop in result.trace["hops"]} == {"replay"}


def test_a_timeout_and_changing_answers_replay_in_order(session, net, path):
    def outcomes(network):
        web = session(network=network)
        return [web.run("get", {"url": A}, timeout=0.2) for _ in range(5)]

    answers = iter([[reply("one")], [reply("two")[:-1], Delay(9)], [reply("three")]])
    good, bad = "93.184.215.14", "93.184.215.15"
    net.serve(A, lambda _: next(answers)).dns("a.example", good, good, bad, good, "10.0.0.1").fail(
        bad, ConnectError("no")
    )
    with RecordingNetwork(path, net) as recorder:
        first = outcomes(recorder)
    assert [result.status for result in first] == ["ok", "error", "error", "ok", "refused"]
    assert [(r.output, r.error, r.refusal) for r in outcomes(ReplayNetwork(path))] == [
        (r.output, r.error, r.refusal) for r in first
    ]


def gated(sent):
    if sent.headers.get("cookie") != f"sid={COOKIE}; n=xq":
        return reply(
            status=302, headers=[("Location", "/"), ("Set-Cookie", f"sid={COOKIE}; Path=/"), ("set-cookie ", "n=xq")]
        )
    return reply("<p>Members only") if sent.headers["authorization"] == SECRET else reply(status=401)


def test_an_authenticated_cookie_gated_run_replays_without_its_secrets(replayed, session, net, path):
    net.serve(A, gated)
    result = replayed(
        "web.fetch", {"url": A, "credential_ref": "k"}, secrets={"k": SECRET}, policy=Policy(["a.example"])
    )
    assert result.output["derived"]["text"] == "Members only" and "xq" not in path.read_text()
    assert session(network=ReplayNetwork(path)).read(A, headers={"Authorization": "another"}).markdown == "Members only"


@pytest.mark.parametrize("value", [SECRET, COOKIE])
@pytest.mark.parametrize(
    "frame",
    [
        lambda head, body: head + b"Content-Length: %d\r\n\r\n%s" % (len(body), body),
        lambda head, body: head + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(body),
        lambda head, body: (
            head + b"Transfer-Encoding: chunked\r\n\r\n" + b"".join(b"1\r\n%c\r\n" % b for b in body) + b"0\r\n\r\n"
        ),
    ],
)
def test_an_echo_is_stored_decoded_and_marked(session, net, path, frame, value):
    head = f"HTTP/1.1 200 OK\r\nSet-Cookie: s={COOKIE}\r\nX-Echo: {value}\r\n".encode()
    net.serve(A, frame(head, f"é {value}!".encode()), CLOSE)
    request = {"params": {"key": SECRET}, "json": {"key": SECRET}}
    with RecordingNetwork(path, net) as recorder:
        assert value in session(network=recorder, secrets={"k": SECRET}).post(A, **request).text
    assert "0123456789" not in path.read_text() and json.loads(path.read_text())["exchanges"][0]["scrubbed"]
    assert session(network=ReplayNetwork(path)).post(A, **request).text.startswith("é __secret_")


def test_a_bare_client_over_real_tls(client, tls_site, path):
    _, options = tls_site(answering(reply("ok")))
    request = {"method": "POST", "url": "https://www.example.com/", "headers": {"X-Key": SECRET}}
    with RecordingNetwork(path, options["network"]) as recorder:
        first = client(**options | {"network": recorder}).request(**request, body=iter([b"a", b"\xff"]))
    again = client(network=ReplayNetwork(path)).request(**request, body=iter([b"a", b"\xff"]))
    assert again.hop[:9] == first.hop[:9] and "0123456789" not in path.read_text().replace(
        first.hop.certificate_sha256, ""
    )


def test_files_are_stable_whatever_the_order(session, net, tmp_path):
    net.serve(A + "*", gated).serve("https://b.example/", typed("text/plain", "line 1\nline 2\n"))
    urls = [A, "https://b.example/"]
    for name, order in (("one", urls), ("two", urls[::-1])):
        with RecordingNetwork(tmp_path / name, net) as recorder:
            [session(network=recorder).get(url, headers={"Authorization": SECRET}) for url in order]
    assert (tmp_path / "one").read_text() == (tmp_path / "two").read_text()
    assert '    "line 1\\n",\n' in (tmp_path / "one").read_text()


@pytest.mark.parametrize(
    ("method", "url", "options", "says"),
    [
        ("GET", A + "pages/2", {}, "nearest is GET https://a.example/pages/1, which differs in URL"),
        ("PUT", A + "pages/1", {"data": "x", "headers": {"X-Key": SECRET}}, "differs in method, header x-key, body"),
        ("GET", "https://aa.example/", {}, "nearest is a.example"),
    ],
)
def test_a_miss_shows_the_nearest(session, net, path, method, url, options, says):
    with RecordingNetwork(path, net.serve(A + "*", reply())) as recorder:
        [session(network=recorder).get(A + each) for each in ("other", "pages/1")]
    with raises("not_recorded", Error) as caught:
        session(network=ReplayNetwork(path)).request(method, url, **options)
    assert says in caught.value.message and len(net.requests) == 2


def test_a_recording_cannot_open_the_guard(session, path):
    path.write_text('{"format": 1, "resolver": {"a.example": [["127.0.0.1"]]}}')
    with raises("private_or_internal_address"):
        session(network=ReplayNetwork(path)).get(A)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (None, "unreadable_recording"),
        *(
            (text, "damaged_recording")
            for text in ("", "[]", "{}", '{"format": 1, "exch', '{"format": 1, "exchanges": [{}]}')
        ),
        ('{"format": 1, "resolver": {"a": []}}', "damaged_recording"),
        (
            r'{"format": 1, "resolver": {"a": [{"kind": "Timeout", "reason": "r", "message": "\udc80"}]}}',
            "damaged_recording",
        ),
        ('{"format": 2, "novel": true}', "newer_recording"),
    ],
)
def test_bad_files(path, text, reason):
    if text is not None:
        path.write_text(text)
    with raises(reason, ConfigError):
        ReplayNetwork(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_format_1_opens_for_good(session, path, encoding):
    path.write_text((DATA / "recording-format-1.json").read_text("utf-8"), encoding, newline="\r\n")
    web = session(network=ReplayNetwork(path))
    assert web.read(A, headers={"Authorization": "any"}).markdown == "Members only"
    assert web.get(A + "binary").content == b"\xff\0"
    assert web.get(A + "echo", headers={"Authorization": "any"}).text == "you sent __secret_1__"
    reasons = [
        web.run("get", {"url": f"https://{name}.example/"}).error["kind"] for name in ("unknown", "broken", "cut")
    ]
    assert reasons == ["ResolveError", "TlsError", "Truncated"]


def test_a_new_cookie_on_each_page_is_hidden_wherever_it_is_echoed(session, net, tmp_path):
    def answer(sent):
        cookie = hashlib.sha256(sent.url.encode()).hexdigest()
        return reply(f"<p>id {cookie}", headers={"Set-Cookie": f"sid={cookie}"})

    with RecordingNetwork(tmp_path / "run.json", net.serve("https://a.example/*", answer)) as recorder:
        cookies = [session(network=recorder).get(f"https://a.example/{n}").text[6:] for n in range(100)]
    text = (tmp_path / "run.json").read_text()
    assert not any(cookie in text for cookie in cookies) and text.count("<p>id __secret_") == 100


@pytest.mark.parametrize("stored_by", ["this release", "an earlier one"])
def test_how_a_stream_was_cut_is_replayed(session, net, tmp_path, stored_by):
    def ends_carelessly(_request):
        yield b"HTTP/1.1 200 OK\r\n\r\nall of it"
        raise truncated_by(Cut.NO_CLOSE_NOTIFY)

    with RecordingNetwork(path := tmp_path / "run.json", net.serve("https://a.example/", ends_carelessly)) as recorder:
        session(network=recorder, lenient_close=True).get("https://a.example/")
    stored = json.loads(path.read_text())
    if stored_by == "an earlier one":
        del stored["exchanges"][0]["end"]["cut"]
    path.write_text(json.dumps(stored))
    assert session(network=ReplayNetwork(path), lenient_close=True).get("https://a.example/").text == "all of it"
