"""How long the workers' tasks have been taking, and so whether a call can still be served in time. No I/O."""

from collections import deque

from pinned_http import Timeout

HEAVY_SECONDS, _MOST_HEAVY = 0.5, 5.0
_BETWEEN_REFUSALS = 0.005


class Load:
    def __init__(self) -> None:
        self._recent: deque[float] = deque(maxlen=32)
        self._usual = 0.0  # the median, so that one slow page turns nobody away
        self._booked_until = self._refusing_until = 0.0

    def note(self, seconds: float) -> None:
        self._recent.append(seconds)
        recent = sorted(self._recent.copy())
        self._usual = recent[len(recent) // 2] if len(recent) >= 3 else 0.0

    @property
    def heavy_after(self) -> float:
        """A task that has run for this long no longer keeps others from its core, and does not outlast its call."""
        return min(max(HEAVY_SECONDS, 3 * self._usual), _MOST_HEAVY)

    def admit(self, waiting: int, cores: int, left: float, now: float) -> None:
        """For a call whose page is yet to be fetched. While any are `waiting`, those that were let in count too."""
        booked = 0.0
        if waiting and self._usual:
            booked = max(waiting, (self._booked_until - now) * cores / self._usual)
            self.require_time(round(booked), cores, left, left)
        self._booked_until = now + (booked + 1) * self._usual / cores

    def pause_before_refusal(self, left: float, now: float) -> float:
        """Refusals are spaced out, or callers that try again at once would take the cores from the workers."""
        pause = min(max(self._refusing_until - now, 0) + _BETWEEN_REFUSALS, left / 2)
        self._refusing_until = max(self._refusing_until, now + pause)
        return pause

    def require_time(self, ahead: int, cores: int, left: float, had: float) -> None:
        """For a call that has to wait. It `had` that many seconds when it began to, and has some `left`."""
        wait, reserve = ahead * self._usual / cores, min(had / 2, self.heavy_after)
        if self._usual and wait + max(reserve, self._usual) > left:
            message = f"the workers that read pages are overloaded: behind {ahead} others, this would run out of time"
            raise Timeout(message, reason="overloaded").advise("read fewer at once, or allow a longer timeout")
