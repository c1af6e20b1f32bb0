"""`Workers` on a clock that the test moves, with stand-ins for the processes. No real time has to pass."""

import os
import types
from contextlib import suppress

import msgspec

from pinned_http import Error, Timeout
from pinned_providers.pages.formats import FormatFamily
from pinned_providers.reader import processes, workers
from pinned_providers.reader.worker import LENGTH, Task, framed
from pinned_providers.sandbox.worker_limits import Confinement

START_SECONDS = 1
_TICK = 1 / 64  # a power of two, so that the times add up exactly
_WORK = Task("work", None, tuple[float, bytes], str)  # it is given its seconds, and padding for its size


class ManualClock:
    def __init__(self):
        self.time = 0.0

    def now(self):
        return self.time

    def deadline(self, seconds):
        return _Deadline(self, self.time + seconds)


class _Deadline:
    def __init__(self, clock, end):
        self._clock, self._end = clock, end

    def remaining(self):
        if self._clock.time >= self._end:
            raise Timeout("the call was not done in time")
        return self._end - self._clock.time


class _Driver:
    """Each wait hands control back to the simulation, until its next tick."""

    @types.coroutine
    def sleep(self, seconds):
        yield

    @types.coroutine
    def ready(self, descriptor, writing, seconds):
        yield


class _Process:
    """It speaks the workers' protocol over real pipes, and answers when the clock says that the work is done."""

    def __init__(self, clock):
        self._clock = clock
        self._requests, to_it = os.pipe()
        from_it, self._replies = os.pipe()
        self.pipes = [to_it, from_it]
        for descriptor in (*self.pipes, self._requests):
            os.set_blocking(descriptor, False)
        self.alive = True
        self._answer, self._due = framed(*Confinement()), clock.time + START_SECONDS

    def step(self):
        if not self.alive:
            return
        with suppress(BlockingIOError):
            _, (seconds, _) = msgspec.msgpack.decode(os.read(self._requests, 1 << 16)[LENGTH:])
            self._answer, self._due = framed("done", None), self._clock.time + seconds
        if self._answer and self._clock.time >= self._due:
            os.write(self._replies, self._answer)
            self._answer = None

    def kill(self):
        self.stop()

    def stop(self):
        if self.alive:
            self.alive = False
            for descriptor in (*self.pipes, self._requests, self._replies):
                os.close(descriptor)


class SimulatedCall:
    def __init__(self, work):
        self.outcome = None  # "done", or the reason of its error
        self._work = work

    def step(self):
        try:
            self._work.send(None)
        except StopIteration as end:
            self.outcome = end.value
        except Error as error:
            self.outcome = error.reason

    def cancel(self):
        self._work.close()
        self.outcome = "cancelled"


class Simulation:
    """The workers of a machine with one core."""

    def __init__(self, monkeypatch):
        self.clock = ManualClock()
        self.processes = []  # all that were ever started
        self._calls = []
        self._workers = workers.Workers(self.clock)
        monkeypatch.setattr(workers, "CORES", 1)
        monkeypatch.setattr(processes, "started", self._start_process)

    def call(self, seconds, *, timeout=30, size=100):
        """Begin a call whose task takes that long."""
        given, deadline = (seconds, bytes(size)), self.clock.deadline(timeout)
        call = SimulatedCall(self._workers.run(_WORK, given, _Driver(), deadline, FormatFamily.HTML))
        self._calls.append(call)
        return call

    def finish(self, *calls):
        """Move the clock until these have ended, and return their outcomes."""
        while any(call.outcome is None for call in calls):
            self._tick()
        return [call.outcome for call in calls]

    def advance(self, seconds):
        end = self.clock.time + seconds
        while self.clock.time < end:
            self._tick()

    def close(self):
        for call in self._calls:
            call.cancel()
        self._workers.close()

    def _tick(self):
        for call in self._calls:
            if call.outcome is None:
                call.step()
        for process in self.processes:
            process.step()
        self.clock.time += _TICK

    def _start_process(self, family):
        self.processes.append(_Process(self.clock))
        return self.processes[-1]
