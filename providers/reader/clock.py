"""The time, as the workers read it. A test gives them a clock that moves only when it is told to."""

from time import monotonic

from pinned_http import Deadline


class Clock:
    def now(self) -> float:
        return monotonic()

    def deadline(self, seconds: float) -> Deadline:
        """Return one that ends that long from now."""
        return Deadline(seconds)
