"""The system resolver's threads, with `getaddrinfo` replaced."""

import socket
import threading
from queue import SimpleQueue
from types import SimpleNamespace

import pytest

from pinned_http import ResolveError
from pinned_http.net import resolver
from tests.support.helpers import raises

PUBLIC = "93.184.215.14"


@pytest.fixture
def slow(monkeypatch):
    """A resolver that notes each name it is asked for, and answers once it is released."""
    state = SimpleNamespace(asked=SimpleQueue(), release=threading.Event())

    def getaddrinfo(host, *args, **options):
        state.asked.put(host)
        state.release.wait(30)
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (PUBLIC, 0))]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    yield state
    state.release.set()


@pytest.mark.parametrize(("code", "retryable"), [(socket.EAI_NONAME, False), (socket.EAI_AGAIN, True)])
def test_errors(client, monkeypatch, code, retryable):
    def fail(*args, **options):
        raise socket.gaierror(code, "no answer")

    monkeypatch.setattr(socket, "getaddrinfo", fail)
    with raises("resolve_failed", ResolveError) as caught:
        client(network=None).check("https://a.example/")
    assert caught.value.retryable is retryable


def test_a_name_that_hung_is_asked_for_afresh(client, slow):
    http = client(network=None)
    with raises("timeout"):
        http.check("https://hung.example/", timeout=0.2)
    assert slow.asked.get(timeout=10) == "hung.example"
    slow.release.set()
    assert http.check("https://hung.example/") == (PUBLIC,)
    assert slow.asked.get_nowait() == "hung.example"


def test_callers_share_a_look_up_and_one_may_leave(slow):
    lookups, stays, leaves = resolver._Lookups(), SimpleQueue(), SimpleQueue()
    lookups.ask("a.example", leaves.put)
    lookups.ask("a.example", stays.put)
    lookups.withdraw("a.example", leaves.put)
    slow.release.set()
    assert stays.get(timeout=10) == [PUBLIC] and leaves.empty() and slow.asked.qsize() == 1


def test_threads_and_queue_are_bounded_and_an_abandoned_name_is_never_sent(slow, monkeypatch):
    monkeypatch.setattr(resolver, "MAX_THREADS", 1)
    monkeypatch.setattr(resolver, "MAX_QUEUED", 3)
    lookups, answers = resolver._Lookups(), SimpleQueue()
    for host in ("a.example", "abandoned.example", "c.example"):
        lookups.ask(host, answers.put)
    with raises("resolver_busy"):
        lookups.ask("d.example", answers.put)
    lookups.withdraw("abandoned.example", answers.put)
    slow.release.set()
    assert [answers.get(timeout=10) for _ in range(2)] == [[PUBLIC]] * 2
    assert [slow.asked.get_nowait() for _ in range(slow.asked.qsize())] == ["a.example", "c.example"]
