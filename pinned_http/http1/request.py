"""A request, checked in full before anything is looked up or sent."""

import io
from collections.abc import AsyncIterable, Iterable
from functools import lru_cache
from itertools import repeat, takewhile
from typing import IO, Any, Protocol, runtime_checkable

import h11

from ..errors import Refused
from ..guard.url import URL
from ..version import __version__
from .codings import accept_encoding
from .headers import TOKEN, HeaderInput, Headers, Pairs

Body = bytes | bytearray | memoryview | str | IO[bytes] | Iterable[bytes] | AsyncIterable[bytes]


_USUAL = ("user-agent", "accept", "accept-encoding", "accept-language")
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
        try:
            own = Headers.checked(headers).pairs if headers else ()
            # Headers that could be secret are not kept.
            fields = _fields if length or (own and any(name.lower() not in _USUAL for name, _ in own)) else _remembered
            self.head = h11.Request(method=self.method, target=url.target, headers=fields(url.authority, own, framing))
        except (h11.LocalProtocolError, UnicodeError):
            raise Refused("invalid URL: make URLs with URL.parse", reason="invalid_url") from None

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


def _fields(authority: str, own: Pairs, framing: Pairs) -> list[tuple[bytes, bytes]]:
    defaults = {"User-Agent": f"pinned-http/{__version__}", "Accept": "*/*", "Accept-Encoding": accept_encoding()}
    given = {name.lower() for name, _ in own}
    pairs = [("Host", authority), *(pair for pair in defaults.items() if pair[0].lower() not in given), *own, *framing]
    return [(name.encode(), value.encode("latin-1")) for name, value in pairs]


@lru_cache(maxsize=256)
def _remembered(authority: str, own: Pairs, framing: Pairs) -> Any:
    """Speed: h11 does not validate again the headers of a request that it built, which saves a small request 8%."""
    return h11.Request(method="GET", target="/", headers=_fields(authority, own, framing)).headers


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
