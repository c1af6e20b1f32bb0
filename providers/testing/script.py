"""What a fake server does, step by step. Each `bytes` step arrives as one read."""

import json as json_module
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum

from pinned_http import Headers


@dataclass(frozen=True, slots=True)
class Delay:
    """A step in which the server is silent. It really waits, though never past the caller's deadline."""

    seconds: float


class End(Enum):
    """A step that ends the connection: `CLOSE` does so cleanly, and `RESET` abruptly."""

    CLOSE = "close"
    RESET = "reset"


CLOSE, RESET = End.CLOSE, End.RESET


@dataclass(frozen=True, slots=True)
class SentRequest:
    """A request as the fake server got it. `address` is the one that was connected to."""

    method: str
    url: str
    headers: Headers
    body: bytes
    address: str


Step = bytes | Delay | End
Handler = Callable[[SentRequest], Step | Iterable[Step]]


def reply(
    body: bytes | str = b"",
    *,
    status: int = 200,
    headers: Mapping[str, str] | Iterable[tuple[str, str]] = (),
    json: object = None,
) -> bytes:
    """A whole response, to serve as it is or in slices. Text is served as HTML unless a header says otherwise."""
    given = Headers(headers)
    kind = "application/json" if json is not None else "text/html; charset=utf-8" if isinstance(body, str) else None
    content = json_module.dumps(json).encode() if json is not None else body.encode() if isinstance(body, str) else body
    defaults = {"Content-Type": kind, "Content-Length": str(len(content))}
    pairs = [*given.pairs, *((name, value) for name, value in defaults.items() if value and name not in given)]
    lines = [f"HTTP/1.1 {status} Scripted", *(f"{name}: {value}" for name, value in pairs), "", ""]
    return "\r\n".join(lines).encode("latin-1") + content
