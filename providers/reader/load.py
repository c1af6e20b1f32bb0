"""How long the workers' tasks have been taking, and so whether a call can still be served in time. No I/O.

A task is reckoned to take as long as others of its kind have, and no time while there have been too few of those.
A forecast can be wrong, so it turns a call away only once the queue has held somebody for half of that call's time.
"""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pinned_http import Timeout

from ..pages.formats import FormatFamily

HEAVY_SECONDS, _MOST_HEAVY = 0.5, 5.0
_BETWEEN_REFUSALS = 0.005
_FEWEST, _REMEMBERED = 3, 32  # tasks to take a median of
_PATIENCE = 0.5  # of a call's time


class TaskKind(NamedTuple):
    """Tasks of one kind are for the same workers, and their sizes differ by less than a factor of two."""

    family: FormatFamily
    size_in_bits: int

    @classmethod
    def of(cls, family: FormatFamily, size: int) -> "TaskKind":
        return cls(family, size.bit_length())


@dataclass(frozen=True, slots=True, eq=False)
class Ticket:
    """A place in the queue."""

    kind: TaskKind
    since: float


class _Times:
    def __init__(self) -> None:
        self._recent: deque[float] = deque(maxlen=_REMEMBERED)
        self.usual = 0.0  # the median, so that one slow page turns nobody away

    def add(self, seconds: float) -> None:
        self._recent.append(seconds)
        recent = sorted(self._recent.copy())
        if len(recent) >= _FEWEST:
            self.usual = recent[len(recent) // 2]


class Load:
    def __init__(self) -> None:
        self._all = _Times()
        self._by_kind: dict[TaskKind, _Times] = {}  # of the present queue alone: earlier pages may be another site's
        self._booked_until = self._refusing_until = 0.0

    def note(self, kind: TaskKind, seconds: float, share_of_core: float = 1.0) -> None:
        """A task that had to share its core took longer than the work that it was."""
        self._all.add(seconds)
        self._by_kind.setdefault(kind, _Times()).add(seconds * share_of_core)

    def nobody_waits(self) -> None:
        self._by_kind = {}

    @property
    def heavy_after(self) -> float:
        """A task that has run for this long no longer keeps others from its core, and does not outlast its call."""
        return _well_over(self._all.usual)

    def admit(self, queue: Sequence[Ticket], cores: int, left: float, now: float) -> None:
        """For a call whose page is yet to be fetched.

        Those that were let in before it count too, but for no more than the queue does: they may need no worker.
        """
        queued = self._work_of(queue) / cores
        if not queued:
            self._booked_until = now
            return
        wait = min(max(queued, self._booked_until - now), 2 * queued)
        one_more = queued / len(queue)
        if _is_stalled(queue, left, now) and wait + _reserve(one_more * cores, left) > left:
            raise _overloaded(len(queue))
        self._booked_until = now + wait + one_more

    def pause_before_refusal(self, left: float, now: float) -> float:
        """Refusals are spaced out, or callers that try again at once would take the cores from the workers."""
        pause = min(max(self._refusing_until - now, 0) + _BETWEEN_REFUSALS, left / 2)
        self._refusing_until = max(self._refusing_until, now + pause)
        return pause

    def require_time(self, queue: Sequence[Ticket], cores: int, left: float, now: float) -> None:
        """For a call that has to wait. `queue` ends with its own ticket."""
        *ahead, own = queue
        had = left + now - own.since
        if not _is_stalled(queue, had, now):
            return
        wait, own_work = self._work_of(ahead) / cores, self._work_of([own])
        if (wait or own_work) and wait + _reserve(own_work, had) > left:
            raise _overloaded(len(ahead))

    def _work_of(self, tickets: Sequence[Ticket]) -> float:
        counts, known = Counter(ticket.kind for ticket in tickets), self._by_kind
        return sum(count * known[kind].usual for kind, count in counts.items() if kind in known)


def _is_stalled(queue: Sequence[Ticket], had: float, now: float) -> bool:
    return now - queue[0].since >= _PATIENCE * had


def _well_over(usual: float) -> float:
    return min(max(HEAVY_SECONDS, 3 * usual), _MOST_HEAVY)


def _reserve(usual: float, had: float) -> float:
    """The time that a task should have left as it starts. One that is cut off may take its worker with it."""
    return max(min(had / 2, _well_over(usual)), usual)


def _overloaded(ahead: int) -> Timeout:
    message = f"the workers that read pages are overloaded: behind {ahead} others, this would run out of time"
    return Timeout(message, reason="overloaded").advise("read fewer at once, or allow a longer timeout")
