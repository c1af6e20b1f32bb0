"""What `get`, `request` and `stream` return."""

import hashlib
import json
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from http import HTTPStatus
from io import BytesIO
from typing import Any, Self

from pinned_http import Headers, Hop, HttpStatus, ResponseFormat, run_inline

from ..pages.media import media_type, text_of
from ..rules.taint import Taint, external
from .chain import Arrival, Redirect
from .events import Call

_PHRASES = {status.value: f" {status.phrase}" for status in HTTPStatus}


def origin_of(url: str) -> str:
    """Of a URL that we wrote. It is not parsed again, because scrubbing may have made it invalid."""
    return "/".join(url.split("/")[:3])


def require_success(status: int, url: str, *, note: str = "", **detail: object) -> None:
    if not 200 <= status < 300:
        message = f"the server answered {status}{_PHRASES.get(status, '')}{note}"
        retryable = status in (408, 429, 502, 503, 504)
        error = HttpStatus(message, retryable=retryable, status_code=status)
        error.detail.update(detail)
        raise error.at(origin_of(url))


class _Head:
    __slots__ = ()
    status_code: int
    url: str

    @property
    def taint(self) -> Taint:
        return external("response")

    def raise_for_status(self) -> Self:
        """Raises `HttpStatus` for anything outside 2xx."""
        require_success(self.status_code, self.url)
        return self

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.status_code}>"


@dataclass(frozen=True, slots=True, repr=False)
class Response(_Head):
    status_code: int
    url: str
    headers: Headers
    content: bytes
    sha256: str
    history: tuple[Redirect, ...]
    hop: Hop

    @property
    def text(self) -> str:
        return text_of(self.headers.get("content-type", ""), self.content)

    def json(self) -> Any:
        try:
            return json.loads(text_of("application/json", self.content))
        except (ValueError, RecursionError) as error:
            served = media_type(self.headers.get("content-type", "")) or "no type"
            message = f"the body ({served}) is not JSON: {error}"
            raise ResponseFormat(message, reason="invalid_json").at(origin_of(self.url)) from None


class Streaming(_Head):
    def __init__(self, call: Call, arrival: Arrival) -> None:
        self._call, self._reply = call, arrival.reply
        self.status_code, self.headers = arrival.reply.status_code, arrival.reply.headers
        self.url, self.history = str(arrival.url), arrival.history
        # The client digests the bytes as sent, which will do unless they are then decoded.
        self._digest = hashlib.sha256() if "content-encoding" in self.headers else None
        self._whole = False

    @property
    def sha256(self) -> str | None:
        """The digest of what was delivered; None until all of it has been."""
        if not self._whole:
            return None
        return f"sha256:{self._digest.hexdigest()}" if self._digest else self._call.hops[-1].body_sha256

    def close(self) -> None:
        self._reply.close()

    async def _next(self) -> bytes:
        with self._call:
            piece = await self._reply.read_chunk()
        if self._digest is not None:
            self._digest.update(piece)
        self._whole = not piece
        return piece

    async def _rest(self) -> bytes:
        whole = BytesIO()
        while piece := await self._next():
            whole.write(piece)
        return whole.getvalue()


class StreamResponse(Streaming):
    """Read it to the end, or close it."""

    def iter_bytes(self) -> Iterator[bytes]:
        while piece := run_inline(self._next()):
            yield piece

    def read(self) -> bytes:
        return run_inline(self._rest())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()


class AsyncStreamResponse(Streaming):
    async def iter_bytes(self) -> AsyncIterator[bytes]:
        while piece := await self._next():
            yield piece

    async def read(self) -> bytes:
        return await self._rest()
