"""`response.raw`: urllib3's own response, over our reply. We decode the body, so that `max_bytes` bounds that too."""

import io
from collections.abc import Generator
from http.client import HTTPMessage

import requests
import urllib3

from ...fetch.calls import Call
from ...fetch.chain import Arrival
from ...fetch.streams import RawStreamResponse
from ..bridge.failures import RaisingAs
from ..bridge.heads import Head
from .errors import in_the_body


class _Source(io.BufferedIOBase):
    """As much of http.client's response as urllib3 and requests use."""

    def __init__(self, response: RawStreamResponse) -> None:
        self._response, self._held, self.decode = response, io.BytesIO(), False
        self.msg = HTTPMessage()
        for name, value in response.headers.pairs:
            self.msg[name] = value

    def read1(self, size: int | None = -1, /) -> bytes:
        if (data := self._held.read(size)) or size == 0:
            return data
        self._held = io.BytesIO(self._response.read_chunk(decode=self.decode))
        return self._held.read(size)

    def read(self, size: int | None = -1, /) -> bytes:
        whole, size = io.BytesIO(), -1 if size is None else size
        while whole.tell() != size and (piece := self.read1(size - whole.tell() if size > 0 else -1)):
            whole.write(piece)
        return whole.getvalue()

    def isclosed(self) -> bool:
        return self.closed

    def close(self) -> None:
        self._response.close()
        super().close()


class Raw(urllib3.HTTPResponse):
    """The first read decides whether the whole body is decoded."""

    def __init__(self, call: Call, arrival: Arrival, request: requests.PreparedRequest) -> None:
        self._request = request
        version, status, phrase, fields = Head.of(arrival.reply)
        source = self._source = _Source(RawStreamResponse(call, arrival))
        super().__init__(
            source, urllib3.HTTPHeaderDict(fields), status,
            version=10 if version == "HTTP/1.0" else 11, version_string=version, reason=phrase,
            preload_content=False, decode_content=False, enforce_content_length=False,
            original_response=source, request_method=request.method, request_url=request.url,  # type: ignore[arg-type]
        )  # fmt: skip

    def read(self, amt: int | None = None, decode_content: bool | None = None, cache_content: bool = False) -> bytes:
        self._choose(decode_content)
        with RaisingAs(in_the_body, request=self._request, response=None):
            return super().read(amt, False, cache_content)

    def read1(self, amt: int | None = None, decode_content: bool | None = None) -> bytes:
        self._choose(decode_content)
        with RaisingAs(in_the_body, request=self._request, response=None):
            return super().read1(amt, False)

    def stream(self, amt: int | None = 2**16, decode_content: bool | None = None) -> Generator[bytes, None, None]:
        while piece := self.read1(amt, decode_content):
            yield piece

    def _choose(self, decode: bool | None) -> None:
        self._source.decode = self.decode_content if decode is None else decode
