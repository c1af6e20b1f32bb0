"""Reading back the requests that our own client writes."""

import re
from collections.abc import Sequence

from pinned_http import ConfigError, Tls

from ..rules.uploads import BOUNDARY_START
from .matching import unchunked
from .recording import Request, blob_of, to_blob

_REQUEST_LINE = re.compile(rb"[!-~]+ /[!-~]* HTTP/1\.1\r\n")
_BOUNDARY = re.compile(BOUNDARY_START + b"[0-9a-f]{32}")  # it is random, and differs in every run
# They follow from the URL, the body, the release or the extras installed, so they are neither stored nor matched.
_IGNORED = ("host", "content-length", "transfer-encoding", "user-agent", "accept-encoding")


def require_http(first_write: bytes) -> None:
    if not _REQUEST_LINE.match(first_write):
        raise ConfigError("a tunnel, and so a browser, cannot be recorded or replayed", reason="not_recordable")


def request_of(sent: bytes, tls: Tls | None) -> Request:
    head, _, body = _BOUNDARY.sub(BOUNDARY_START + b"0" * 32, sent).partition(b"\r\n\r\n")
    line, *fields = head.decode("latin-1").split("\r\n")
    method, target, _ = line.split(" ")
    pairs = [(name.lower(), value) for name, _, value in (field.partition(": ") for field in fields)]
    return Request(
        method=method,
        url=f"{'https' if tls else 'http'}://{dict(pairs).get('host')}{target}",
        headers=sorted(f"{name}: {value}" for name, value in pairs if name not in _IGNORED),
        body=blob_of(unchunked(body.decode("latin-1"))) if "transfer-encoding" in dict(pairs) else to_blob(body),
    )


def destination(addresses: Sequence[str], port: int, tls: Tls | None) -> str:
    """The key under which attempts to connect are recorded."""
    return f"{tls.server_name if tls else ','.join(sorted(addresses))} port {port}"
