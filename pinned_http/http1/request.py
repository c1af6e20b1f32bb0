"""A request, checked in full and written out before anything is looked up or sent."""

import io
import re
from collections.abc import AsyncIterable, Iterable
from itertools import repeat, takewhile
from typing import IO, Any, Protocol, runtime_checkable

from ..errors import Refused
from ..guard.url import URL
from ..version import __version__
from .codings import accept_encoding
from .headers import TOKEN, HeaderInput, Headers, Pairs

Body = bytes | bytearray | memoryview | str | IO[bytes] | Iterable[bytes] | AsyncIterable[bytes]

_USER_AGENT = f"pinned-http/{__version__}"
_ONE_WORD = re.compile(r"[!-~]+")
_IDEMPOTENT = ("GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE")
_PIECE = 128 * 1024
_END = object()  # not None, which a source could yield by mistake, and so cut its own body short


@runtime_checkable
class Rewinds(Protocol):
    """A streamed body with this method can be sent again."""

    def rewind(self) -> None: ...


class Request:
    def __init__(
        self, method: str, url: URL, headers: HeaderInput | None, body: Body | None, length: int | None,
        idempotent: bool = False, upgrade: str | None = None,
    ) -> None:  # fmt: skip
        # After a CONNECT, the server would carry bytes to a host that nobody vetted.
        if not isinstance(method, str) or not TOKEN.fullmatch(method) or method.upper() == "CONNECT":
            raise Refused("the method is CONNECT, or is not one word", reason="invalid_method")
        self.method, self.url, self.upgrade = method.upper(), url, upgrade
        self.content: bytes | None = None
        if body is None or isinstance(body, bytes | bytearray | memoryview | str):
            self.content = _as_bytes(body) if body else b""
            length = len(self.content) if self.content or self.method in ("POST", "PUT", "PATCH") else None
        elif hasattr(body, "read"):
            self._source: object = _pieces(body)
            length = bytes_left(body) if length is None else length
        elif isinstance(body, Iterable | AsyncIterable) and not isinstance(body, dict):
            self._source = aiter(body) if isinstance(body, AsyncIterable) else iter(body)
        else:
            raise _invalid_body("is not bytes, text, a binary file or an iterable of bytes")
        self._body, self._left, self._length = body, length, length
        again = self.content is not None or isinstance(body, Rewinds)
        self.repeatable = again and (idempotent or self.method in _IDEMPOTENT)

        framing: Pairs = ()
        if length is not None:
            framing = (("Content-Length", f"{length:d}"),)
        elif self.content is None:
            framing = (("Transfer-Encoding", "chunked"),)
        if upgrade is not None:
            framing += (("Connection", "Upgrade"), ("Upgrade", upgrade))
        own = Headers.checked(headers).pairs if headers else ()
        self.head = _head(self.method, url.target, url.authority, _defaults_beside(own) + own + framing)
        # These decide whether the reply may switch protocols, and whether the connection may be used again.
        self.hop_fields = tuple(pair for pair in own + framing if pair[0].lower() in ("connection", "upgrade"))

    def framed(self, piece: bytes | None) -> bytes:
        """Return a piece of a streamed body as it is sent. None stands for the body's end."""
        if self._length is not None:
            return piece or b""
        if piece is None:
            return b"0\r\n\r\n"
        return b"%x\r\n%b\r\n" % (len(piece), piece) if piece else b""  # an empty chunk would end the body

    def start_body(self) -> None:
        """Call this before each sending of a streamed body."""
        if isinstance(self._body, Rewinds):
            self._body.rewind()
            self._source, self._left = _pieces(self._body), self._length

    async def next_piece(self) -> bytes | None:
        """Return the next piece of a streamed body, or None at its end."""
        source = self._source
        try:
            piece = await anext(source, _END) if hasattr(source, "__anext__") else next(source, _END)  # type: ignore[call-overload]
        except OSError as error:
            raise _invalid_body(f"could not be read ({error.strerror or error})") from None
        data = None if piece is _END else _as_bytes(piece)
        if self._left is not None:  # a server would read bytes past the declared length as a second request
            self._left -= len(data or b"")
            if self._left < 0 or (data is None and self._left):
                raise _invalid_body("is not as long as was declared")
        return data


def connect_head(target: str, headers: HeaderInput) -> bytes:
    """For the operator's upstream proxy."""
    return _head("CONNECT", target, target, Headers.checked(headers).pairs)


def _head(method: str, target: str, authority: str, checked: Pairs) -> bytes:
    # A URL that `URL.parse` made always passes. One that was put together by hand could add a line.
    if not (_ONE_WORD.fullmatch(target) and _ONE_WORD.fullmatch(authority)):
        raise Refused("invalid URL: make URLs with URL.parse", reason="invalid_url")
    fields = "".join([f"{name}: {value}\r\n" for name, value in checked])
    return f"{method} {target} HTTP/1.1\r\nHost: {authority}\r\n{fields}\r\n".encode("latin-1")


def _defaults_beside(own: Pairs) -> Pairs:
    defaults = ("User-Agent", _USER_AGENT), ("Accept", "*/*"), ("Accept-Encoding", accept_encoding())
    if not own:
        return defaults
    given = {name.lower() for name, _ in own}
    return tuple([pair for pair in defaults if pair[0].lower() not in given])


def _as_bytes(data: object) -> bytes:
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    if isinstance(data, str):
        return data.encode(errors="replace")
    raise _invalid_body(f"yields {type(data).__name__}, not bytes")


def _pieces(file: Any) -> Iterable[bytes]:
    return takewhile(lambda piece: piece not in (b"", ""), map(file.read, repeat(_PIECE)))


def bytes_left(file: Any) -> int | None:
    """Return how much is still to be read, if this is a binary file that can seek."""
    try:
        if not file.seekable() or not isinstance(file.read(0), bytes):
            return None
        here = file.tell()
        file.seek(0, io.SEEK_END)
        size: int = file.tell() - here
        file.seek(here)
    except (AttributeError, OSError, ValueError):
        return None
    return size


def _invalid_body(why: str) -> Refused:
    return Refused(f"the request body {why}", reason="invalid_body")
