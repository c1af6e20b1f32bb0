"""How long the workers' tasks have been taking, and so whether a call can still be served in time. No I/O."""

from collections import deque

from pinned_http import Timeout

HEAVY_SECONDS, _MOST_HEAVY = 0.5, 5.0
_BETWEEN_REFUSALS = 0.005
_SAMPLE = 8  # tasks of the present queue, before its speed counts as known


class Load:
    def __init__(self) -> None:
        self._recent: deque[float] = deque(maxlen=32)
        self._usual = 0.0  # the median, so that one slow page turns nobody away
        self._each = 0.0  # the same of the present queue alone, since earlier pages may have been of another kind
        self._served = 0
        self._booked_until = self._refusing_until = 0.0

    def note(self, seconds: float) -> None:
        self._recent.append(seconds)
        self._served += 1
        recent = list(self._recent.copy())
        self._usual, self._each = _median(recent, 3), _median(recent[-self._served :], _SAMPLE)

    def nobody_waits(self) -> None:
        self._served, self._each = 0, 0.0

    @property
    def heavy_after(self) -> float:
        """A task that has run for this long no longer keeps others from its core, and does not outlast its call."""
        return min(max(HEAVY_SECONDS, 3 * self._usual), _MOST_HEAVY)

    def admit(self, waiting: int, cores: int, left: float, now: float) -> None:
        """For a call whose page is yet to be fetched.

        Those that were let in before it count too, but for no more than are `waiting`: they may need no worker.
        """
        ahead, each = 0.0, self._each
        if waiting and each:
            ahead = min(max(waiting, (self._booked_until - now) * cores / each), 2 * waiting)
            self.require_time(round(ahead), cores, left, left)
        self._booked_until = now + (ahead + 1) * each / cores

    def pause_before_refusal(self, left: float, now: float) -> float:
        """Refusals are spaced out, or callers that try again at once would take the cores from the workers."""
        pause = min(max(self._refusing_until - now, 0) + _BETWEEN_REFUSALS, left / 2)
        self._refusing_until = max(self._refusing_until, now + pause)
        return pause

    def require_time(self, ahead: int, cores: int, left: float, had: float) -> None:
        """For a call that has to wait. It `had` that many seconds when it began to, and has some `left`."""
        wait, reserve = ahead * self._each / cores, min(had / 2, self.heavy_after)
        if self._each and wait + max(reserve, self._each) > left:
            message = f"the workers that read pages are overloaded: behind {ahead} others, this would run out of time"
            raise Timeout(message, reason="overloaded").advise("read fewer at once, or allow a longer timeout")


def _median(seconds: list[float], at_least: int) -> float:
    return sorted(seconds)[len(seconds) // 2] if len(seconds) >= at_least else 0.0
