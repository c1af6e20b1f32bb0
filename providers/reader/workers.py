"""The worker processes, from the outside. A heavy task that outlives its call takes its worker with it."""

import os
import threading
import weakref
from contextlib import suppress
from functools import cache
from typing import TypeVar

import msgspec

from pinned_http import ConfigError, Deadline, Error, Failed, Refused, ResponseFormat, run_inline

from ..drivers import BLOCKING, Driver
from ..pages.formats import FormatFamily
from ..sandbox.worker_limits import MAX_MEMORY, Confinement
from . import processes
from .clock import Clock
from .load import Load, TaskKind, Ticket
from .processes import lack_of_python
from .worker import LENGTH, Problem, Task, framed

A = TypeVar("A")
R = TypeVar("R")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
MOST = CORES + 14
_KINDS: dict[str, type[Error]] = {kind.__name__: kind for kind in (ConfigError, Refused, ResponseFormat)}


class _Worker:
    def __init__(self, family: FormatFamily) -> None:
        self.family = family
        self.ready = False  # it has started, and said how it is confined
        self.busy_since = 0.0
        self._received = bytearray()
        self.process = processes.started(family)

    async def send(self, data: bytes, driver: Driver, deadline: Deadline) -> None:
        left = memoryview(data)
        while left:
            try:
                left = left[os.write(self.process.pipes[0], left) :]
            except BlockingIOError:
                await driver.ready(self.process.pipes[0], True, deadline.remaining())

    async def receive(self, driver: Driver, deadline: Deadline) -> bytes:
        data = self._received
        while len(data) < LENGTH + min(int.from_bytes(data[:LENGTH]), MAX_MEMORY):
            try:
                if not (piece := os.read(self.process.pipes[1], 1 << 16)):
                    raise EOFError
                data += piece
            except BlockingIOError:
                await driver.ready(self.process.pipes[1], False, deadline.remaining())
        self._received = bytearray()
        return bytes(data[LENGTH:])


class Workers:
    """Any thread or event loop may ask. There is one for each core, and more while heavy tasks hold those.

    A worker can load no library once it is confined, so each serves one family of formats.
    """

    def __init__(self, clock: Clock | None = None) -> None:
        self._clock = clock or Clock()
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._queue: list[Ticket] = []
        self._load = Load()
        self._closed = self.have_worked = False
        self.confinement: Confinement | None = None  # of the last one that started
        weakref.finalize(self, _stop_all, self._idle)
        _all.add(self)

    async def run(
        self, task: Task[A, R], given: A, driver: Driver, deadline: Deadline, family: FormatFamily = FormatFamily.HTML
    ) -> R:
        request = framed(task.name, given)
        chosen = None
        clean = True  # whether the worker could take another task
        kind = TaskKind.of(family, len(request))
        try:
            chosen = await self._acquire(kind, driver, deadline)
            if not chosen.ready:  # if the call ends first, the worker goes on starting, for the next call
                self.confinement = msgspec.msgpack.decode(await chosen.receive(driver, deadline), type=Confinement)
                chosen.ready = self.have_worked = True
            clean = False
            chosen.busy_since = self._clock.now()
            await chosen.send(request, driver, deadline)
            try:
                reply = await chosen.receive(driver, deadline)
            except BaseException as ending:
                if not isinstance(ending, OSError | EOFError | KeyboardInterrupt) and self._let_finish(chosen):
                    chosen = None
                raise
            self._load.note(kind, self._clock.now() - chosen.busy_since, CORES / max(len(self._busy), CORES))
            value, problem = msgspec.msgpack.decode(reply, type=tuple[msgspec.Raw, Problem | None])
            clean = problem is None or problem.kind in _KINDS
            if problem is not None:
                raise _KINDS.get(problem.kind, Failed)(problem.message, reason=problem.reason)
            return msgspec.msgpack.decode(value, type=task.gives)
        except (OSError, EOFError, msgspec.DecodeError) as error:
            clean = False
            if not (self._closed or (chosen and chosen.ready)):
                message = (
                    f"no worker process could be started to read this in ({str(error) or 'it ended as it started'})"
                )
                failure = Failed(message, reason="worker_unavailable", retryable=True)
                raise failure.advise(
                    "try again, or pass isolate=False to read with no deadline or memory cap"
                ) from None
            why = f"it was killed, crashed, or needed more than {MAX_MEMORY >> 20} MiB"
            raise Failed(f"the worker process ended on this page: {why}", reason="extraction_failed") from None
        finally:
            if chosen is not None:
                self._release(chosen, clean)

    async def expect(self, driver: Driver, deadline: Deadline) -> None:
        """Call this before a page is fetched. The first worker starts meanwhile; under overload, nothing is fetched."""
        left = deadline.remaining()
        try:
            self._load.admit(self._queue.copy(), CORES, left, self._clock.now())
        except Error:
            await driver.sleep(self._load.pause_before_refusal(left, self._clock.now()))
            raise
        self.start_one()

    def start_one(self) -> None:
        with self._lock, suppress(OSError):  # whoever needs it will be told why it cannot start
            if not (self.have_worked or self._closed or self._idle or self._busy or lack_of_python()):
                self._idle.append(_Worker(FormatFamily.HTML))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            _stop_all(self._idle)
            for each in self._busy:
                each.process.kill()  # its pipes are closed by whoever is waiting on them

    def after_fork(self) -> None:
        for each in (*self._idle, *self._busy):
            each.process.disown()
        self._lock = threading.Lock()
        self._idle.clear()
        self._busy.clear()
        self._queue.clear()

    async def _acquire(self, kind: TaskKind, driver: Driver, deadline: Deadline) -> _Worker:
        """First come, first served. Waiters poll, which serves threads, greenlets and event loops alike."""
        if not self._queue:
            self._load.nobody_waits()
        ticket = Ticket(kind, self._clock.now())
        self._queue.append(ticket)
        try:
            while True:
                queue = self._queue.copy()  # other threads change it
                place = queue.index(ticket)
                if place == 0 and (chosen := self._take(kind.family)):
                    return chosen
                self._load.require_time(queue[: place + 1], CORES, deadline.remaining(), self._clock.now())
                await driver.sleep(min(0.002 * (place + 1), deadline.remaining()))
        finally:
            self._queue.remove(ticket)

    def _take(self, family: FormatFamily) -> _Worker | None:
        with self._lock:
            if self._closed:
                raise ConfigError("the session is closed", reason="closed")
            while chosen := next((each for each in reversed(self._idle) if each.family is family), None):
                self._idle.remove(chosen)
                if chosen.process.alive:
                    break
                chosen.process.stop()
            long_ago = self._clock.now() - self._load.heavy_after
            light = sum(not each.ready or each.busy_since > long_ago for each in self._busy)
            if chosen is None and (light >= CORES or len(self._busy) >= MOST):
                return None
            chosen = chosen or _Worker(family)
            chosen.busy_since = self._clock.now()
            self._busy.add(chosen)
            return chosen

    def _let_finish(self, busy: _Worker) -> bool:
        """A new worker costs far more than the rest of a light task, whose call has ended."""
        patience = busy.busy_since + self._load.heavy_after - self._clock.now()
        if patience <= 0:
            return False
        deadline = self._clock.deadline(patience)

        def wait() -> None:
            clean = False
            try:
                with suppress(Error, OSError, EOFError, msgspec.DecodeError):
                    reply = run_inline(busy.receive(BLOCKING, deadline))
                    clean = msgspec.msgpack.decode(reply, type=tuple[msgspec.Raw, Problem | None])[1] is None
            finally:
                self._release(busy, clean)

        try:
            threading.Thread(target=wait, daemon=True).start()
        except RuntimeError:  # there can be no more threads
            return False
        return True

    def _release(self, done: _Worker, clean: bool) -> None:
        with self._lock:
            self._busy.discard(done)
            if clean and not self._closed and sum(each.family is done.family for each in self._idle) < CORES:
                self._idle.append(done)
                return
        done.process.stop()


def _stop_all(idle: list[_Worker]) -> None:
    while idle:
        with suppress(OSError):
            idle.pop().process.stop()


@cache
def shared_workers() -> Workers:
    """For sessions that last one call. These end with the process."""
    return Workers()


_all: weakref.WeakSet[Workers] = weakref.WeakSet()


def _after_fork() -> None:
    for workers in _all:
        workers.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
