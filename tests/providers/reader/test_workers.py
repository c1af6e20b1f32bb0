import asyncio
import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from pinned_http import Deadline, Timeout
from pinned_providers import AsyncSession, Session
from pinned_providers.reader import load, processes, reader, workers
from pinned_providers.testing import reply
from tests.support.helpers import ROOT, SECRET, children, gone, raises, wait_until
from tests.support.simulated_workers import ManualClock

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

A = "https://a.example/"


@pytest.fixture
def new_workers(net):
    net.serve(A, reply("<h1>Light</h1>"))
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
    os.kill(first, signal.SIGKILL)
    assert gone(first) and web.read(A).markdown == "# Light"
    web.close()
    assert not new_workers()


def test_a_worker_whose_task_outlasts_its_call_is_killed(session, new_workers, monkeypatch):
    clock = ManualClock()
    monkeypatch.setattr(workers, "Clock", lambda: clock)
    web = session(isolate=True)
    web.read(A)
    [worker] = new_workers()
    os.kill(worker, signal.SIGSTOP)  # so that it never answers

    class EndsOnceTheTaskIsSent(Deadline):
        def remaining(self):
            if any(worker == each.process._process.pid for pool in workers._all for each in pool._busy):
                clock.time += 60
                raise Timeout("the call was not done in time")
            return super().remaining()

    with raises("timeout"):
        web.read(A, timeout=EndsOnceTheTaskIsSent(60))
    assert gone(worker) and web.read(A).markdown == "# Light"


def test_a_worker_that_does_not_answer_does_not_hold_up_the_event_loop(net, new_workers):
    async def run():
        async with AsyncSession(network=net) as web:
            await web.read(A)
            os.kill(new_workers()[0], signal.SIGSTOP)
            stuck = asyncio.create_task(web.read(A))
            while not any(pool._busy for pool in workers._all):
                await asyncio.sleep(0)
            assert (await web.get(A)).status_code == 200 and not stuck.done()
            stuck.cancel()
            await asyncio.wait([stuck])

    asyncio.run(run())
    assert not new_workers()


def test_a_worker_that_reads_only_text_imports_no_client():
    code = """import sys
from pinned_providers.reader.worker import formats
formats.load(formats.FormatFamily.HTML, text_only=True)
print(*sys.modules)"""
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "turbohtml" in imported and not imported & {"h11", "ssl", "pinned_http.client.surface", "trafilatura"}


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
from pinned_http import Deadline, Timeout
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


def is_confined(worker):
    return "1073741824" in Path(f"/proc/{worker}/limits").read_text()


def is_running(worker):
    return Path(f"/proc/{worker}/stat").read_text().rpartition(")")[2].split()[0] == "R"


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_busy_worker_ends_with_its_parent(tmp_path, how):
    with script(tmp_path, "read(); web.read('http://a.example/slow')") as parent:
        assert parent.stdout.readline() == "light\n"
        wait_until(lambda: sum(map(is_confined, children(parent.pid))) == 2)  # the second reads PDFs
        wait_until(lambda: any(map(is_running, children(parent.pid))))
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
