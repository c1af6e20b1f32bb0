"""The kinds of failure that host libraries tell apart, and our errors as instances of their classes too."""

from collections.abc import Callable
from enum import Enum, auto
from functools import cache

from pinned_http import ConnectError, DecodingError, Error, ProtocolError, Timeout, TlsError, Truncated
from pinned_http.client.surface import Cut

Classes = tuple[type[Exception], ...]
HostErrors = Callable[[Error], Classes]

AFTER_A_REDIRECT = "after_a_redirect"  # a key of an error's detail


class Failure(Enum):
    """Callers resend after a failure to connect, so those from `PROXY` to `UNSENT` mean that nothing was sent."""

    CONNECT_TIMEOUT = auto()
    WRITE_TIMEOUT = auto()
    READ_TIMEOUT = auto()
    BAD_REQUEST = auto()
    BAD_URL = auto()
    PROXY = auto()
    TLS = auto()
    UNSENT = auto()
    UNDECODABLE = auto()
    MALFORMED = auto()
    CLOSED = auto()
    RESET = auto()
    OTHER = auto()

    @classmethod
    def of(cls, error: Error) -> "Failure":
        if isinstance(error, Timeout):
            return cls.WRITE_TIMEOUT if error.uploading else cls.READ_TIMEOUT if error.sent else cls.CONNECT_TIMEOUT
        if error.reason in ("invalid_header", "reserved_header", "invalid_method", "invalid_body"):
            return cls.BAD_REQUEST
        if error.reason in ("invalid_url", "unsupported_scheme"):
            return cls.BAD_URL
        if not error.sent:
            return (
                cls.PROXY
                if error.reason.startswith("proxy_")
                else cls.TLS
                if isinstance(error, TlsError)
                else cls.UNSENT
            )
        if isinstance(error, DecodingError):
            return cls.UNDECODABLE
        if isinstance(error, Truncated | ConnectError):
            return cls.RESET if error.cut is Cut.RESET else cls.CLOSED
        return cls.MALFORMED if isinstance(error, ProtocolError) else cls.OTHER


class RaisingAs:
    """Our errors leave the block as instances of the host library's, too."""

    def __init__(self, classes_for: HostErrors, **attributes: object) -> None:
        self._classes_for, self._attributes = classes_for, attributes

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, Error):
            classes = self._classes_for(error)
            # The library's class is about this hop. `sent` is about the caller's request, which a server has answered.
            error.sent = error.sent or AFTER_A_REDIRECT in error.detail
            raise _rebuild(type(error), classes, error.args, vars(error) | self._attributes) from None


def _rebuild(ours: type[Error], theirs: Classes, args: tuple[object, ...], state: dict[str, object]) -> Exception:
    error = theirs[0].__new__(_joined(ours, theirs))  # type: ignore[arg-type]
    error.args = args
    vars(error).update(state)
    return error


@cache
def _joined(ours: type[Error], theirs: Classes) -> type[Error]:
    def reduce(self: Error) -> object:
        return _rebuild, (ours, theirs, self.args, vars(self))

    members = {"__module__": ours.__module__, "__reduce__": reduce}
    members |= {"__str__": BaseException.__str__, "__repr__": BaseException.__repr__}  # theirs could show a path
    return type(ours.__name__, (ours, *theirs), members)
