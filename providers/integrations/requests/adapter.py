"""A requests adapter. It ignores `proxies`, and it verifies certificates whatever `verify` says."""

import io
from collections.abc import Iterator
from email.message import Message
from http.client import responses
from types import SimpleNamespace
from typing import Any, Unpack

import requests
from requests import exceptions as theirs
from requests.adapters import BaseAdapter
from requests.cookies import extract_cookies_to_jar
from requests.structures import CaseInsensitiveDict
from requests.utils import get_encoding_from_headers

import pinned_http as ours

from ...fetch.responses import StreamResponse
from ...fetch.settings import SessionOptions
from ...session.blocking import Session
from ..bridge import MAX_BYTES, TIMEOUT, HostErrors, delivered, hop_options, raising_as

_ERRORS: HostErrors = {
    ours.Timeout: theirs.ReadTimeout,
    ours.TlsError: theirs.SSLError,
    ours.DecodingError: theirs.ContentDecodingError,
    ours.Truncated: theirs.ChunkedEncodingError,
    ours.Error: theirs.ConnectionError,
}


class PinnedAdapter(BaseAdapter):
    """Takes the options of `Session`. `timeout` and `max_bytes` bound each hop; `session.egress` lists them."""

    def __init__(self, *, max_bytes: int = MAX_BYTES, **options: Unpack[SessionOptions]) -> None:
        self._options, self._max_bytes = options, max_bytes
        self.session = Session(**options)
        self._by_tls = {(options.get("ca_file"), options.get("client_cert")): self.session}

    def send(
        self, request: requests.PreparedRequest, stream: bool = False, timeout: Any = None,
        verify: bool | str = True, cert: Any = None, proxies: object = None,
    ) -> requests.Response:  # fmt: skip
        method, url = str(request.method), str(request.url)
        fields = [(_text(name), _text(value)) for name, value in request.headers.items()]
        wait = timeout[1] if isinstance(timeout, tuple) else getattr(timeout, "read_timeout", timeout)
        total = self._options.get("timeout") or TIMEOUT
        with raising_as(_ERRORS, request=request, response=None):
            options = hop_options(url, fields, request.body, total=total, waits=[wait], max_bytes=self._max_bytes)
            reply = self._session_for(verify, cert).stream(method, url, **options)
        response, headers = requests.Response(), ours.Headers(delivered(method, reply.headers))
        response.status_code, response.reason = reply.status_code, responses.get(reply.status_code, "")
        response.headers = CaseInsensitiveDict({name: headers[name] for name, _ in headers.pairs})
        response.encoding = get_encoding_from_headers(response.headers)
        response.url, response.request, response.raw = url, request, _Raw(reply, request)
        response.connection = self  # type: ignore[assignment]
        extract_cookies_to_jar(response.cookies, request, response.raw)  # type: ignore[no-untyped-call]
        return response

    def close(self) -> None:
        """A requests session may be used again after it is closed, so this one starts afresh."""
        for session in self._by_tls.values():
            session.close()
        egress = self.session._fetcher.egress
        PinnedAdapter.__init__(self, max_bytes=self._max_bytes, **self._options)
        self.session._fetcher.egress = egress

    def _session_for(self, verify: object, cert: Any) -> Session:
        """A caller's own roots or certificate are honoured, unless the adapter was given some."""
        ca_file = self._options.get("ca_file") or (verify if isinstance(verify, str) else None)
        key = ca_file, self._options.get("client_cert") or cert
        if key not in self._by_tls:
            session = self._by_tls[key] = Session(**self._options | {"ca_file": key[0], "client_cert": key[1]})
            session._fetcher.egress = self.session._fetcher.egress
        return self._by_tls[key]


def protect(
    session: requests.Session, *, max_bytes: int = MAX_BYTES, **options: Unpack[SessionOptions]
) -> requests.Session:
    """Replace all of the session's adapters: one mounted on a longer prefix would win over ours."""
    session.close()
    session.adapters.clear()
    adapter = PinnedAdapter(max_bytes=max_bytes, **options)
    for prefix in ("http://", "https://"):
        session.mount(prefix, adapter)
    return session


def _text(value: str | bytes) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value


class _Raw(io.BufferedIOBase):
    """As much of urllib3's response as requests uses."""

    def __init__(self, reply: StreamResponse, request: requests.PreparedRequest) -> None:
        self._reply, self._request, self._pieces = reply, request, reply.iter_bytes()
        self._held = io.BytesIO()
        self._original_response = SimpleNamespace(msg=Message())
        for line in reply.headers.get_all("set-cookie"):
            self._original_response.msg["Set-Cookie"] = line

    def read1(self, size: int = -1, /) -> bytes:
        if data := self._held.read(size):
            return data
        with raising_as(_ERRORS, request=self._request, response=None):
            self._held = io.BytesIO(next(self._pieces, b"") if size else b"")
        return self._held.read(size)

    def read(self, size: int | None = -1, /, decode_content: bool = True) -> bytes:
        whole, size = io.BytesIO(), -1 if size is None else size
        while whole.tell() != size and (piece := self.read1(size - whole.tell() if size > 0 else -1)):
            whole.write(piece)
        return whole.getvalue()

    def stream(self, size: int | None = None, decode_content: bool = True) -> Iterator[bytes]:
        return iter(lambda: self.read1(size or -1), b"")

    def readable(self) -> bool:
        return True

    def close(self) -> None:
        self._reply.close()
        super().close()
