import asyncio
import errno
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from pinned_providers import AsyncSession, Session
from pinned_providers.reader import load, processes, reader, workers
from pinned_providers.testing import reply
from tests.support.helpers import ROOT, SECRET, children, gone, raises, typed, wait_until
from tests.support.pdfs import slow_pdf

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

A, SLOW = "https://a.example/", "https://a.example/slow"


@pytest.fixture
def new_workers(net):
    net.serve(A, reply("<h1>Light</h1>")).serve(SLOW, typed("application/pdf", slow_pdf()))
    before = children()
    return lambda: sorted(children() - before)


def test_a_workers_life(session, net, new_workers, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", SECRET)
    web = session(isolate=True)
    web.get(A)
    assert not new_workers()
    assert web.read(A).markdown == web.run("web.fetch", {"url": A}).output["derived"]["text"] == "# Light"
    [first] = new_workers()
    assert SECRET not in Path(f"/proc/{first}/environ").read_text()
    assert "1073741824" in Path(f"/proc/{first}/limits").read_text()
    net.serve(A + "heavy", reply("<table>" + "<tr><td>a b</td><td>c d</td></tr>" * 30_000))
    with raises("timeout"):
        web.read(A + "heavy", timeout=0.3)
    assert gone(first) and web.read(A).markdown == "# Light"
    os.kill(second := new_workers()[0], signal.SIGKILL)
    assert gone(second) and web.read(A).markdown == "# Light"
    web.close()
    assert not new_workers()


def test_heavy_pages_hold_up_nothing_and_cancelling_kills_them(net, new_workers, monkeypatch):
    monkeypatch.setattr(workers, "CORES", 1)

    async def run():
        async with AsyncSession(network=net) as web:
            heavy = asyncio.create_task(web.read(SLOW))
            assert (await web.get(A)).status_code == 200
            await asyncio.sleep(0.1)
            assert (await web.read(A)).markdown == "# Light" and not heavy.done() and len(new_workers()) == 2
            heavy.cancel()
            await asyncio.wait([heavy])
            wait_until(lambda: len(new_workers()) == 1)

    asyncio.run(run())


def test_a_call_that_ends_while_a_worker_starts_leaves_it_for_the_next(net, new_workers):
    with Session(network=net) as web:
        with raises("timeout"):
            web.read(A, timeout=0.05)
        started = new_workers()
        assert web.read(A).verdict.ok and new_workers() == started != []


def test_a_call_that_ends_during_a_light_page_leaves_its_worker_for_the_next(net, new_workers, monkeypatch):
    monkeypatch.setattr(load, "HEAVY_SECONDS", 5)
    monkeypatch.setattr(workers, "CORES", 1)
    net.serve(A + "long", reply("<p>Some words about the tide." * 4000))
    with Session(network=net) as web:
        web.read(A)
        warm = new_workers()
        with raises("timeout"):
            web.read(A + "long", timeout=0.05)
        assert web.read(A).markdown == "# Light" and new_workers() == warm


def test_the_excess_of_an_overload_is_told_so(net, new_workers, monkeypatch):
    monkeypatch.setattr(workers, "CORES", 1)
    net.serve(A + "long", reply("<p>Some words about the tide." * 1000))

    async def run():
        async with AsyncSession(network=net) as web:
            for _ in range(3):
                await web.read(A + "long")
            reads = [web.read(A + "long", timeout=3) for _ in range(400)]
            return Counter(
                getattr(each, "reason", "ok") for each in await asyncio.gather(*reads, return_exceptions=True)
            )

    outcomes = asyncio.run(run())
    assert outcomes["ok"] and outcomes["overloaded"] > 10 * outcomes["timeout"]


def test_light_pages_are_not_reckoned_as_the_heavy_ones_before_them(net, new_workers, monkeypatch):
    """The heavy pages are noted as taking 5 s each, and forecasts count from the first moment."""
    monkeypatch.setattr(workers, "CORES", 1)
    monkeypatch.setattr(load, "_PATIENCE", 0)
    note = load.Load.note
    monkeypatch.setattr(load.Load, "note", lambda self, kind, *_: note(self, kind, 5 * (kind.size_in_bits > 12)))
    net.serve(A + "long", reply("<p>Some words about the tide." * 300))

    async def run():
        async with AsyncSession(network=net) as web:
            return await asyncio.gather(*(web.read(url, timeout=100) for url in [A + "long"] * 10 + [A] * 100))

    assert [page.markdown for page in asyncio.run(run())[10:]] == ["# Light"] * 100


def test_a_worker_that_reads_only_text_imports_no_client():
    code = """import sys
from pinned_providers.reader.worker import formats
formats.load(formats.FormatFamily.HTML, text_only=True)
print(*sys.modules)"""
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "lxml" in imported and not imported & {"h11", "ssl", "pinned_http.client.surface", "trafilatura"}


def test_a_batch_that_overloads_the_workers_slows_down_and_loses_nothing(session, net, monkeypatch):
    monkeypatch.setattr(workers, "CORES", 1)
    monkeypatch.setattr(load, "_PATIENCE", 0)
    note = load.Load.note
    monkeypatch.setattr(load.Load, "note", lambda self, kind, *_: note(self, kind, 2.0))
    events = []
    web = session(isolate=True, on_event=events.append)
    net.serve(A + "*", reply("<p>Some words about the tide." * 300))
    urls = [f"{A}{number}" for number in range(60)]
    items = list(web.read_many(urls, concurrency=60, per_host=60, pace=0, timeout=20, ignore_robots=True))
    assert sorted(item.index for item in items if item.status == "ok") == list(range(60))
    assert any(event.reason == "overloaded" for event in events) or len(net.requests) > 60


def test_a_page_that_needs_too_much_memory_costs_only_itself(net, new_workers):
    import resource

    with Session(network=net.serve(A + "big", reply("<p>x" * 400_000))) as web:
        web.read(A)
        size = int(Path(f"/proc/{new_workers()[0]}/statm").read_text().split()[0]) * resource.getpagesize()
        resource.prlimit(new_workers()[0], resource.RLIMIT_AS, (size + (20 << 20),) * 2)
        with raises("extraction_failed"):
            web.read(A + "big")
        assert web.read(A).verdict.ok


@pytest.mark.parametrize("executable", ["", "/usr/bin/uwsgi", "/nowhere/python"])
def test_with_no_interpreter_it_works_here_and_warns_once(net, new_workers, monkeypatch, executable):
    monkeypatch.setattr(sys, "executable", executable)
    reader._warn_once.cache_clear()
    with Session(network=net) as web, pytest.warns(RuntimeWarning, match="isolate=False") as warned:
        assert web.read(A).markdown == web.read(A).markdown == "# Light"
        with raises("backend_unavailable"):
            web.read(A, requires=["out_of_process"])
    assert len(warned) == 1


def test_out_of_process_can_be_required(session, new_workers):
    web = session(isolate=False)
    assert web.read(A).verdict.ok and not new_workers()
    assert web.read(A, requires=["out_of_process"]).verdict.ok and new_workers()


SCRIPT = """
import os
from pinned_providers import Session
from pinned_providers.testing import FakeNetwork, reply
from tests.support.pdfs import slow_pdf
net = FakeNetwork().serve("http://a.example/", reply("<p>light")).serve("http://a.example/slow", reply(slow_pdf()))
web = Session(network=net)
read = lambda: print(web.read("http://a.example/").markdown, flush=True)
"""


def script(tmp_path, more):
    (tmp_path / "script.py").write_text(SCRIPT + more)
    return subprocess.Popen(
        [sys.executable, tmp_path / "script.py"],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdout=subprocess.PIPE,
        text=True,
    )


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_busy_worker_ends_with_its_parent(tmp_path, how):
    with script(tmp_path, "read(); web.read('http://a.example/slow')") as parent:
        assert parent.stdout.readline() == "light\n"
        time.sleep(1.5)  # for the second worker, which reads PDFs, to start on it
        started = children(parent.pid)
        parent.send_signal(how)
    assert len(started) == 2 and all(gone(worker, 2) for worker in started)


def test_after_a_fork(tmp_path):
    with script(tmp_path, "read()\nif not os.fork():\n read(); web.close(); os._exit(0)\nos.wait(); read()") as parent:
        assert parent.stdout.read() == "light\n" * 3


def test_under_gevent_patched_after_our_import(tmp_path, serve):
    pytest.importorskip("gevent", reason="needs gevent, which .ci/run installs")
    more = """
import gevent.monkey, warnings
import pinned_http.net.resolver
warnings.simplefilter("ignore")
pinned_http.net.resolver.LINGER = 30  # so that a real thread is still waiting after the patch
Session(endpoint="http://localhost:1").check("/", timeout=5)
gevent.monkey.patch_all()
print(Session(endpoint="http://localhost:1").check("/", timeout=5) != ())
slow = gevent.spawn(web.run, "read_page", {"url": "http://a.example/slow"}, timeout=8)
gevent.sleep(0.1); read(); print(slow.ready()); slow.kill()
"""
    with script(tmp_path, more) as parent:
        assert parent.stdout.read().split() == ["True", "light", "False"]


@pytest.mark.parametrize("how", ["no descriptors", "it ends at once"])
def test_a_failed_start_fails_that_call_and_no_other(session, new_workers, monkeypatch, how):
    def no_pipe():
        raise OSError(errno.EMFILE, "Too many open files")

    web = session(isolate=True)
    with monkeypatch.context() as patch, raises("worker_unavailable") as caught:
        patch.setattr(*((os, "pipe", no_pipe) if how == "no descriptors" else (processes, "_START", "pass")))
        web.read(A)
    assert caught.value.retryable and web.read(A).markdown == "# Light" and len(new_workers()) == 1


def test_a_program_whose_standard_streams_are_closed_has_workers_too(tmp_path):
    more = "out = os.dup(1); os.closerange(0, 3); os.write(out, web.read('http://a.example/').markdown.encode())"
    with script(tmp_path, more) as parent:
        assert parent.stdout.read() == "light"
