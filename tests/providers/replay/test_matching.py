"""What may differ between a request and its recording, and what a miss says."""

import io

import pytest

from pinned_providers.replay import RecordingNetwork, ReplayMiss, ReplayNetwork, player
from pinned_providers.testing import reply

A = "https://a.example/"


@pytest.fixture
def recorded(net, tmp_path):
    """Runs the work on a recorder, and gives a function that makes a player."""

    def record(work):
        with RecordingNetwork(tmp_path / "run.json", net.serve(A + "*", lambda _: reply(str(len(net.requests))))) as it:
            work(it)
        return lambda **options: ReplayNetwork(tmp_path / "run.json", **options)

    return record


@pytest.mark.parametrize("library", ["httpx", "requests"])
def test_an_upload_replays_whatever_its_boundary(recorded, library):
    ours = pytest.importorskip(f"pinned_providers.integrations.{library}")

    def upload(network, content=b"\xff\x00 tide"):
        given = {"network": network}
        made = (
            ours.PinnedClient(**given) if library == "httpx" else ours.protect(__import__(library).Session(), **given)
        )
        with made as http:
            return http.post(A, data={"a": "b"}, files={"file": ("t.bin", io.BytesIO(content))}).text

    replay = recorded(upload)
    assert upload(replay()) == "1"
    with pytest.raises(ReplayMiss, match="differs in body, near where"):
        upload(replay(), b"\xff\x00 wave")


@pytest.mark.parametrize(
    ("call", "ignoring", "says"),
    [
        (lambda it: {"params": {"at": it, "q": "x"}}, {"ignore_query": ["at"]}, "query key 'at'"),
        (lambda it: {"data": {"at": it, "q": "x"}}, {"ignore_query": "at"}, "form field 'at'"),
        (lambda it: {"data": {"at": it}, "files": {"f": b"x"}}, {"ignore_query": "at"}, "body, near .*"),
        (lambda it: {"json": {"a": {"id": it}, "q": "x"}}, {"ignore_json": ["id"]}, "JSON field 'a.id'"),
        (lambda it: {"json": {"a": [{"id": it}], "q": "x"}}, {"ignore_json": ["a.id"]}, "JSON field 'a'"),
        (lambda it: {"headers": {"Accept": it}}, {"ignore_headers": ["ACCEPT"]}, "header accept"),
    ],
)
def test_a_miss_names_the_part_and_that_part_can_be_ignored(session, recorded, call, ignoring, says):
    replay = recorded(lambda network: session(network=network).post(A, **call("then")))
    with pytest.raises(ReplayMiss, match=f"differs in {says}$") as caught:
        session(network=replay()).post(A, **call("a later one"))
    assert "later" not in caught.value.message
    assert session(network=replay(**ignoring)).post(A, **call("a later one")).text == "1"
    with pytest.raises(ReplayMiss):
        session(network=replay(**ignoring)).put(A, **call("then"))


@pytest.mark.parametrize("distinct", [True, False])
def test_a_request_is_compared_with_only_its_like(session, recorded, monkeypatch, distinct):
    def work(network):
        web = session(network=network, headers={"Authorization": "Bearer secret0123456789"})
        return [web.post(A, json={"n": number * distinct}).text for number in range(60)]

    replay, compared, differences = recorded(work), [], player.differences
    monkeypatch.setattr(player, "differences", lambda *both: compared.append(both) or differences(*both))
    assert work(replay()) == [str(number + 1) for number in range(60)] and len(compared) == 60


def test_nested_boundaries_may_differ_too(session, recorded):
    def send(network, outer="aa", inner="bb"):
        nested = f"Content-Type: multipart/related; boundary={inner}\r\n\r\n--{inner}\r\n\r\nx\r\n--{inner}--"
        headers = {"Content-Type": f"multipart/mixed; boundary={outer}"}
        return session(network=network).post(A, data=f"--{outer}\r\n{nested}\r\n--{outer}--", headers=headers).text

    assert send(recorded(send)(), "cc", "dd") == "1"


def test_a_miss_says_when_only_the_order_differs(session, recorded):
    replay = recorded(lambda network: session(network=network).post(A + "?a=1&b=2", json={"a": 1, "b": 2}))
    for url, fields in ((A + "?b=2&a=1", {"a": 1, "b": 2}), (A + "?a=1&b=2", {"b": 2, "a": 1})):
        with pytest.raises(ReplayMiss, match="the order"):
            session(network=replay()).post(url, json=fields)
