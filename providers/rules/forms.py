"""A caller's parameters and body, put into a request so that they stay data."""

import io
import json
from collections.abc import AsyncIterable, Iterable, Mapping
from typing import IO, Any
from urllib.parse import quote, urlencode

from pinned_http import URL, Refused

from .credentials import Pairs

Params = Mapping[str, Any] | Iterable[tuple[str, Any]]
Data = Params | bytes | str | IO[bytes] | Iterable[bytes] | AsyncIterable[bytes]


def with_params(url: URL, params: Params) -> URL:
    query = "&".join(filter(None, [url.query, _encoded(params)]))
    return URL.parse(f"?{query}" + (f"#{url.fragment}" if url.fragment else ""), url) if query else url


def body_of(data: Data | None, as_json: object, length: int | None) -> tuple[object, int | None, Pairs]:
    """The body, its length if that has to be said, and the header that names its type."""
    if as_json is not None:
        if data is not None:
            raise Refused("give json= or data=, not both", reason="invalid_body")
        try:
            text = json.dumps(as_json, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        except (TypeError, ValueError) as error:
            raise Refused(f"json= cannot be written as JSON: {error}", reason="invalid_body") from None
        return text.encode(errors="backslashreplace"), None, (("Content-Type", "application/json"),)
    if isinstance(data, Mapping) or (isinstance(data, list | tuple) and data and isinstance(data[0], list | tuple)):
        return _encoded(data).encode(), None, (("Content-Type", "application/x-www-form-urlencoded"),)
    if isinstance(data, str):
        return data.encode(errors="replace"), None, ()
    if isinstance(data, bytearray | memoryview):
        return bytes(data), None, ()
    if isinstance(data, io.BufferedIOBase | io.RawIOBase) and data.seekable():
        file = _Rewindable(data)
        return file, file.size if length is None else length, ()
    return data, length, ()


class _Rewindable:
    """A file that a 307 can send again."""

    def __init__(self, file: io.BufferedIOBase | io.RawIOBase) -> None:
        self._file, self._start, self.read = file, file.tell(), file.read
        self.size = file.seek(0, io.SEEK_END) - self._start
        self.rewind()

    def rewind(self) -> None:
        self._file.seek(self._start)


def _encoded(params: Any) -> str:
    try:
        pairs = params.items() if isinstance(params, Mapping) else params
        given = [(name, value) for name, value in pairs if value is not None]
        return urlencode(given, doseq=True, quote_via=quote, errors="replace")
    except (TypeError, ValueError):
        raise Refused("parameters must be a mapping, or pairs of name and value", reason="invalid_params") from None
