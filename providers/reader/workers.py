"""Extraction on every core.

The workers are plain subprocesses. multiprocessing would fork a process that has threads, or run the caller's script
again, and one crash would break its whole pool.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from queue import LifoQueue

from pinned_http import Error, Failed

from ..pages.bodies import Body, page_of_body
from ..pages.page import Page

_START = f"import pickle, sys; sys.path = pickle.load(sys.stdin.buffer); from {__name__} import serve; serve()"


class Extractors:
    """Each worker starts on first need. `extract` may be called from any thread."""

    def __init__(self) -> None:
        self._all: set[subprocess.Popen[bytes]] = set()
        self._idle: LifoQueue[subprocess.Popen[bytes] | None] = LifoQueue()
        self._closed = False
        for _ in range(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1):
            self._idle.put(None)

    def extract(self, body: Body) -> Page:
        worker = self._idle.get()
        try:
            worker = worker or self._start()
            assert worker.stdin and worker.stdout
            pickle.dump(body, worker.stdin)
            worker.stdin.flush()
            outcome: Page | Error = pickle.load(worker.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            if worker is not None:
                self._stop(worker)
            worker = None
            raise Failed("the extraction process ended on this page", reason="extraction_failed") from None
        finally:
            self._idle.put(worker)
        if isinstance(outcome, Error):
            raise outcome
        return outcome

    def close(self) -> None:
        self._closed = True
        for worker in list(self._all):
            self._stop(worker)

    def _start(self) -> "subprocess.Popen[bytes]":
        if self._closed:
            raise EOFError
        # In a session of its own, so that Ctrl-C reaches only the parent. It ends when its input does.
        worker = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True,
        )  # fmt: skip
        self._all.add(worker)
        assert worker.stdin
        pickle.dump(sys.path, worker.stdin)
        return worker

    def _stop(self, worker: "subprocess.Popen[bytes]") -> None:
        self._all.discard(worker)
        with suppress(OSError), worker:
            worker.kill()


def serve() -> None:
    pipe, sys.stdout = sys.stdout.buffer, sys.stderr
    with suppress(EOFError):
        while True:
            try:
                outcome: Page | Error = page_of_body(pickle.load(sys.stdin.buffer))
            except Error as error:
                outcome = error
            pickle.dump(outcome, pipe)
            pipe.flush()
