"""A caller's parameters and body, put into a request so that they stay data."""

from collections.abc import AsyncIterable, Iterable, Mapping, Set
from numbers import Number
from typing import IO, Any
from urllib.parse import quote, urlencode

from pinned_http import URL, Refused
from pinned_http.client.surface import bytes_left

from .credentials import Pairs
from .uploads import Files, Upload, multipart

Params = Mapping[str, Any] | Iterable[tuple[str, Any]]
Data = Params | bytes | str | IO[bytes] | Iterable[bytes] | AsyncIterable[bytes]


def with_params(url: URL, params: Params) -> URL:
    query = "&".join(filter(None, [url.query, _encoded(params)]))
    return URL.parse(f"?{query}" + (f"#{url.fragment}" if url.fragment else ""), url) if query else url


def body_of(
    data: Data | None, as_json: object, length: int | None, files: Files | None = None
) -> tuple[Any, int | None, Pairs]:
    """The body, its length if that has to be said, and the header that names its type."""
    if files:
        if as_json is not None or isinstance(data, str | bytes) or hasattr(data, "read"):
            raise Refused("files= goes only with a data= of form fields", reason="invalid_body")
        upload, media_type = multipart(_fields(data or ()), files)
        return upload, upload.size, (("Content-Type", media_type),)
    if as_json is not None:
        import json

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
    if hasattr(data, "read") and (size := bytes_left(data)) is not None:
        return Upload([data]), size if length is None else length, ()
    return data, length, ()


def _encoded(params: Any) -> str:
    return urlencode(_fields(params), quote_via=quote, errors="replace")


def _fields(params: Any) -> list[tuple[str, str | bytes]]:
    """A list gives its name once for each item, and None leaves it out."""
    try:
        pairs = [(name, value) for name, value in (params.items() if isinstance(params, Mapping) else params)]
    except (TypeError, ValueError):
        raise Refused("parameters must be a mapping, or pairs of name and value", reason="invalid_params") from None
    return [
        (name, _text(item))
        for name, value in pairs
        for item in (value if isinstance(value, list | tuple | Set | range) else [value])
        if item is not None
    ]


def _text(value: object) -> str | bytes:
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    # An object that has no text of its own would be sent as its repr.
    if hasattr(value, "read") or not (isinstance(value, Number) or type(value).__str__ is not object.__str__):
        remedy = "send a file with files=" if hasattr(value, "read") else "send nested data with json="
        raise Refused(f"a field's value cannot be a {type(value).__name__}; {remedy}", reason="invalid_params")
    return str(value)
