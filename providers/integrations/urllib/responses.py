"""http.client's own response over our reply, and our errors as the classes that urllib raises."""

import io
from http import client
from typing import Any
from urllib.error import ContentTooShortError, URLError
from urllib.request import Request

from pinned_http import Error

from ...fetch.calls import Call
from ...fetch.chain import Arrival
from ...fetch.streams import RawStreamResponse
from ..bridge.failures import Classes, Failure, RaisingAs
from ..bridge.heads import Head

_ALSO: dict[Failure, Classes] = {
    **dict.fromkeys((Failure.CONNECT_TIMEOUT, Failure.WRITE_TIMEOUT, Failure.READ_TIMEOUT), (TimeoutError,)),
    Failure.BAD_REQUEST: (ValueError,), Failure.BAD_URL: (client.InvalidURL, ValueError),
    Failure.MALFORMED: (client.BadStatusLine,), Failure.CLOSED: (client.RemoteDisconnected,),
    Failure.RESET: (ConnectionResetError,),
}  # fmt: skip


def before_the_body(error: Error) -> Classes:
    return URLError, *(() if isinstance(error, ValueError) else _ALSO.get(Failure.of(error), ()))


def _in_the_body(error: Error) -> Classes:
    is_cut = Failure.of(error) in (Failure.CLOSED, Failure.MALFORMED)
    return (ContentTooShortError, client.IncompleteRead) if is_cut else before_the_body(error)  # first for urlretrieve


class _Source(io.RawIOBase):
    """The head, and then the body with no framing."""

    def __init__(self, head: bytes, response: RawStreamResponse) -> None:
        self._held, self._response = io.BytesIO(head), response

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (count := self._held.readinto(buffer)):
            with RaisingAs(_in_the_body, partial=b"", expected=None, content=None):
                self._held = io.BytesIO(self._response.read_chunk(decode=False))
        return count or self._held.readinto(buffer)

    def close(self) -> None:
        self._response.close()
        super().close()


def response_of(call: Call, arrival: Arrival, request: Request) -> client.HTTPResponse:
    source = _Source(Head.of(arrival.reply).written(), RawStreamResponse(call, arrival))
    response = client.HTTPResponse(source, method=request.get_method())  # type: ignore[arg-type]
    try:
        response.begin()
    except BaseException:
        response.close()
        raise
    response.chunked, response.url = False, request.full_url
    response.msg = response.reason  # type: ignore[assignment]  # as urllib's own handlers do
    return response
