import asyncio
import errno
import json
import logging
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from pinned_http import ConfigError, ConnectError, Error, TlsError
from pinned_providers import AsyncSession, Session
from pinned_providers.testing import CLOSE, Delay, reply
from tests.support.helpers import SECRET, raises, redirect

A = "https://a.example/"
OPEN_ENDED = b"HTTP/1.1 200 OK\r\n\r\nfirst", Delay(60)


@pytest.mark.parametrize(
    ("url", "story", "sent"),
    [
        (A + "in", [("hop", None), ("refusal", "private_or_internal_address")], True),
        (A + "mute", [("hop", "no_reply")], True),
        (A + "gone", [("hop", None)], True),
        (A + "on", [("hop", None), ("failure", "connect_failed")], True),
        ("https://unknown.example/", [("failure", "resolve_failed")], False),
        ("https://dead.example/", [("failure", "connect_failed")], False),
        ("https://forged.example/", [("failure", "tls_failed")], False),
        ("nonsense", [("refusal", "invalid_url")], False),
    ],
)
def test_every_reader_gets_the_same_story(session, net, tmp_path, caplog, url, story, sent):
    net.serve(A + "in", redirect("http://10.0.0.1/", 303)).serve(A + "mute", CLOSE)
    net.serve(A + "on", redirect("https://dead.example/", 303))
    net.dns("dead.example", "8.8.8.8").fail("8.8.8.8", ConnectError("no"))
    net.dns("forged.example", "8.8.4.4").fail("8.8.4.4", TlsError("no"))
    events, hops = [], []
    web = session(on_event=events.append, on_egress=hops.append, audit_file=tmp_path / "audit", secrets={"k": SECRET})
    with caplog.at_level(logging.INFO, "pinned_http"), pytest.raises(Error) as caught:
        web.post(url, tags={"tenant": 7, "oops": SECRET}).raise_for_status()
    lines = [json.loads(line) for line in (tmp_path / "audit").read_text().splitlines()]
    assert (
        [(event.kind, event.reason) for event in events] == [(line["event"], line["reason"]) for line in lines] == story
    )
    assert [record.event for record in caplog.records] == events and caught.value.sent is sent
    assert hops == web.egress == [event.hop for event in events if event.hop]
    assert len({line["call_id"] for line in lines}) == 1 and lines[0]["tags"] == {"tenant": 7, "oops": "[redacted]"}


def test_each_attempt_of_a_retry_is_on_record(session, net, monkeypatch):
    monkeypatch.setattr("pinned_http.client.engine.pause_before", lambda *_: 0)
    net.serve(A, CLOSE).dns("a.example", "8.8.8.8", "93.184.215.14", "8.8.8.8").fail("8.8.8.8", ConnectError("no"))
    events = []
    with raises("connect_failed") as caught:
        session(on_event=events.append, retries=2).post(A, idempotent=True)
    assert [event.kind for event in events] == ["failure", "hop", "failure"] and caught.value.sent


def test_every_call_takes_tags(session, net, tmp_path):
    events = []
    web = session(on_event=events.append, search={"instance_url": "https://fixture.invalid/searxng"})
    net.serve(A, reply("<p>x"))
    calls = [
        lambda **tags: web.get(A, **tags), lambda **tags: web.read(A, **tags), lambda **tags: web.stream("GET", A, **tags).close(),
        lambda **tags: web.download(A, tmp_path / "f", **tags), lambda **tags: web.run("get", {"url": A}, **tags),
        lambda **tags: web.search("tide pools", limit=1, **tags), lambda **tags: list(web.read_many([A], **tags)),
        lambda **tags: list(web.crawl(A, pace=0, **tags)),
    ]  # fmt: skip
    for number, call in enumerate(calls):
        events.clear()
        call(tags={"n": number})
        assert {event.tags["n"] for event in events} == {number}


@pytest.mark.parametrize("kept", [True, False])
def test_a_stream_that_is_never_closed_is_on_record_and_does_not_outlive_its_session(session, net, kept):
    web = session(network=net.serve(A, *OPEN_ENDED))
    held = [web.stream("POST", A, data=b"x")][: int(kept)]
    web.close()
    assert [hop.method for hop in web.egress] == ["POST"] and net.connections[0].closed and len(held) == kept


def test_async_callbacks_are_awaited_in_order(net):
    told = []

    async def on_event(event):
        await asyncio.sleep(0.02 if event.hop.status == 302 else 0)
        told.append(event.hop.status)

    async def on_egress(hop):
        told.append("egress")

    async def run():
        async with AsyncSession(network=net, on_event=on_event, on_egress=on_egress) as web:
            await web.get(A)
            assert told == [302, "egress", 404, "egress"]
            stream = await web.stream("GET", A + "open")
        assert told[4:] == [stream.status_code, "egress"]

    net.serve(A, redirect("/next")).serve(A + "open", *OPEN_ENDED)
    asyncio.run(run())
    with pytest.raises(ConfigError, match="AsyncSession"):
        Session(on_egress=on_egress)


def test_a_callback_that_raises_hides_nothing(session, net, caplog):
    hops = []
    web = session(network=net.serve(A, reply(status=201)), on_event=lambda _: 1 / 0, on_egress=hops.append)
    assert web.post(A).status_code == 201 and len(hops) == 1 and "ZeroDivisionError" in caplog.text


def test_while_the_audit_file_fails_nothing_is_sent_and_afterwards_nothing_is_missing(session, net, tmp_path):
    def break_it(_request):
        audit.unlink()
        audit.mkdir()
        return reply()

    web = session(network=net.serve(A, break_it).serve(A + "ok", reply()), audit_file=(audit := tmp_path / "audit"))
    for sent in (True, False):
        with raises("audit_unwritable", ConfigError) as caught:
            web.post(A)
        assert caught.value.sent is sent and len(net.requests) == 1
    audit.rmdir()
    web.get(A + "ok")
    assert [json.loads(line)["method"] for line in audit.read_text().splitlines()] == ["POST", "GET"]


@pytest.mark.parametrize("meanwhile", ["", '{"another": "writer"}\n'])
def test_a_line_that_is_cut_short_raises_and_is_finished_later(session, net, tmp_path, monkeypatch, meanwhile):
    web, write, room = session(network=net.serve(A, reply()), audit_file=(audit := tmp_path / "audit")), os.write, [40]

    def to_a_full_disk(descriptor, data):
        if not room:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(descriptor, data[: room.pop()])

    with monkeypatch.context() as patch, raises("audit_unwritable"):
        patch.setattr(os, "write", to_a_full_disk)
        web.get(A, tags={"n": 1})
    with audit.open("a") as file:
        file.write(meanwhile)
    web.get(A, tags={"n": 2})
    assert [json.loads(line)["tags"]["n"] for line in audit.read_text().splitlines()[bool(meanwhile) :]] == [1, 2]


def test_a_stump_from_an_earlier_run_does_not_swallow_a_line(session, net, tmp_path):
    (audit := tmp_path / "audit").write_text('{"time": "20')
    session(network=net.serve(A, reply()), audit_file=audit).get(A)
    assert json.loads(audit.read_text().splitlines()[1])["status"] == 200


def test_a_retry_is_not_sent_if_the_audit_file_broke_during_its_pause(session, net, tmp_path):
    def break_it(_hop):
        (tmp_path / "audit").unlink()
        (tmp_path / "audit").mkdir()

    net.serve(A, reply(status=503, headers={"Retry-After": "0"}))
    with raises("audit_unwritable") as caught:
        session(audit_file=tmp_path / "audit", on_egress=break_it, retries=2).get(A)
    assert len(net.requests) == 1 and caught.value.sent


def test_an_executor_gets_no_job_while_the_audit_file_fails_and_its_lines_are_not_lost(session, net, tmp_path):
    class Breaking(ThreadPoolExecutor):
        def submit(self, *work):
            audit.unlink()
            audit.mkdir()
            return super().submit(*work)

    web = session(network=net.serve(A + "page/*", reply("<p>x")), audit_file=(audit := tmp_path / "audit"))
    with Breaking(1) as executor:
        items = list(web.read_many([f"{A}page/{number}" for number in range(3)], executor=executor, pace=0))
    assert [item.error.reason for item in items] == ["audit_unwritable"] * 3
    audit.rmdir()
    web.close()
    assert [json.loads(line)["status"] for line in audit.read_text().splitlines()] == [404, 200]


def test_a_crawls_refused_start_is_on_record(session):
    events = []
    with raises("unsupported_scheme"):
        session(on_event=events.append).crawl("file:///etc/passwd")
    assert [event.reason for event in events] == ["unsupported_scheme"]
