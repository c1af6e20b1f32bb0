"""One deadline covers a whole call. Every wait asks it how long it may take."""

from time import monotonic

from .errors import ConfigError, Timeout

TIMEOUT, STREAM_TIMEOUT, STREAM_SILENCE = 30, 3600, 30
_LONGEST_WAIT = 86_400.0  # well inside what locks and sockets accept on any platform


class Deadline:
    """It ends `seconds` from now. With `silence`, no single wait may last longer than that either."""

    __slots__ = ("_end", "_seconds", "_silence")

    def __init__(self, seconds: float, *, silence: float = _LONGEST_WAIT) -> None:
        if not isinstance(seconds, (int, float)) or not seconds > 0:
            raise ConfigError(f"timeout must be a number of seconds above 0, not {seconds!r}")
        self._seconds, self._silence, self._end = seconds, silence, monotonic() + seconds

    @classmethod
    def of(cls, timeout: "float | Deadline | None", *, streaming: bool = False) -> "Deadline":
        """Return the deadline that a `timeout` argument stands for. None is the default."""
        if isinstance(timeout, Deadline):
            return timeout
        if streaming:
            return cls(STREAM_TIMEOUT if timeout is None else timeout, silence=STREAM_SILENCE)
        return cls(TIMEOUT if timeout is None else timeout)

    def remaining(self) -> float:
        """Return the seconds that the next wait may take, or raise `Timeout` if there are none."""
        left = self._end - monotonic()
        if left <= 0:
            raise self.expired()
        return left if left < self._silence else self._silence

    def with_silence(self, seconds: float | None) -> "Deadline":
        """Return a deadline with the same end and another limit on each wait. None is no limit."""
        other = Deadline(self._seconds, silence=min(seconds or _LONGEST_WAIT, _LONGEST_WAIT))
        other._end = self._end
        return other

    def allows(self, seconds: float) -> bool:
        """Say whether a pause of this length would end before the call must."""
        return monotonic() + seconds < self._end

    def expired(self) -> Timeout:
        """Return the error for a wait that used up `remaining()`."""
        if self._end - monotonic() > 0.1:
            return Timeout(f"nothing happened for {self._silence:g} s", reason="silence")
        return Timeout(f"the call was not done in {self._seconds:g} s")
