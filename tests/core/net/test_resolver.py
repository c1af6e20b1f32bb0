"""The system resolver's threads, with `getaddrinfo` replaced."""

import socket
import subprocess
import sys
import threading
import time
from itertools import count
from queue import SimpleQueue
from types import SimpleNamespace

import pytest

from pinned_http import Deadline, ResolveError, SystemNetwork
from pinned_http.net import resolver
from tests.support.helpers import raises, wait_until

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


def test_calls_that_time_out_on_one_name_share_one_thread(client, slow):
    http = client(network=None)
    for _ in range(70):
        with raises("timeout"):
            http.check("https://hung.example/", timeout=0.005)
    assert slow.asked.get(timeout=10) == "hung.example" and slow.asked.empty()
    slow.release.set()
    assert http.check("https://hung.example/") == (PUBLIC,)


def ask(host, answers, how):
    how(question := resolver.Waiter(host, lambda: answers.put(question)))
    return question


def test_one_slow_domain_leaves_threads_for_the_others(slow, monkeypatch):
    monkeypatch.setattr(resolver, "MAX_PER_DOMAIN", 2)
    lookups = resolver.Lookups()
    hosts = [*(f"n{number}.slow.co.uk" for number in range(20)), "other.co.uk"]
    answers = SimpleQueue()
    for host in hosts:
        ask(host, answers, lookups.ask)
    assert "other.co.uk" in [slow.asked.get(timeout=10) for _ in range(3)] and slow.asked.empty()
    slow.release.set()
    assert all(answers.get(timeout=10).addresses() for _ in hosts)


def test_threads_and_queue_are_bounded_and_an_abandoned_name_is_never_sent(slow, monkeypatch):
    monkeypatch.setattr(resolver, "MAX_THREADS", 1)
    monkeypatch.setattr(resolver, "MAX_QUEUED", 2)
    lookups, answers = resolver.Lookups(), SimpleQueue()
    ask("a.example", answers, lookups.ask)
    assert slow.asked.get(timeout=10) == "a.example"
    abandoned, *_ = [ask(host, answers, lookups.ask) for host in ("abandoned.example", "c.example", "d.example")]
    with raises("resolver_busy"):
        answers.get(timeout=10).addresses()
    abandoned.wanted = False
    slow.release.set()
    assert [answers.get(timeout=10).addresses() for _ in range(2)] == [[PUBLIC]] * 2
    assert [slow.asked.get_nowait() for _ in range(slow.asked.qsize())] == ["c.example"]


def test_a_waiting_thread_takes_the_next_question_but_a_busy_one_holds_up_nobody(monkeypatch):
    threads, hang = {}, threading.Event()

    def look_up(host):
        threads[host] = threading.get_native_id()
        return [PUBLIC] if host != "hung.example" or hang.wait(30) else []

    monkeypatch.setattr(resolver, "_look_up", look_up)
    monkeypatch.setattr(resolver, "LINGER", 2)
    lookups, answers = resolver.Lookups(), SimpleQueue()
    ask("a.example", answers, lookups.ask)
    wait_until(lambda: lookups._idle)
    ask("hung.example", answers, lookups.ask)
    wait_until(lambda: "hung.example" in threads)
    ask("b.example", answers, lookups.ask)
    assert [answers.get(timeout=10).host for _ in range(2)] == ["a.example", "b.example"]
    assert threads["a.example"] == threads["hung.example"] != threads["b.example"]
    hang.set()


def test_no_question_is_lost_to_a_thread_that_is_just_leaving_and_all_of_them_leave(slow, monkeypatch):
    slow.release.set()
    monkeypatch.setattr(resolver, "LINGER", 0.0001)
    lookups, answers = resolver.Lookups(), SimpleQueue()
    for number in range(1000):
        ask(f"n{number}.example", answers, lookups.ask)
        assert answers.get(timeout=10).addresses() == [PUBLIC]
        time.sleep(number % 20 / 100_000)
    wait_until(lambda: not lookups._idle)
    assert not (lookups._posted or lookups._running or lookups._queued or lookups._by_domain)


@pytest.mark.parametrize("line", range(1, 15))
def test_an_interrupt_at_any_line_leaves_the_name_usable(slow, line):
    slow.release.set()
    lines = count(1)

    def trace(frame, event, _arg):
        if event == "line" and "pinned_http/net" in frame.f_code.co_filename and next(lines) == line:
            raise KeyboardInterrupt
        return trace

    before = sys.gettrace()
    with pytest.raises(KeyboardInterrupt):
        sys.settrace(trace)
        try:
            SystemNetwork().resolve("a.example", Deadline(5))
        finally:
            sys.settrace(before)
    assert SystemNetwork().resolve("a.example", Deadline(5)) == [PUBLIC]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_idle_thread_is_left_for_a_fork_to_warn_about():
    """Before 3.12 there is no warning and no wait, so the wait is called by hand."""
    program = """
import os, sys
from pinned_http import Client
from pinned_http.net.resolver import lookups
for _ in range(5):
    Client(endpoint="http://localhost:1").check("/")
    sys.version_info >= (3, 12) or lookups.let_idle_threads_end()
    os.fork() or os._exit(0)
    print(len(os.listdir("/proc/self/task")), end="", flush=True)
"""
    done = subprocess.run([sys.executable, "-W", "always", "-c", program], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("11111", "")
