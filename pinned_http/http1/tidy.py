"""This rewrites a sloppy response head into one that h11 takes, with the meaning that browsers and curl give it.

That includes the framing, so this file has a say in where a body ends. `chunked` overrides a length, transfer codings
that mean nothing are dropped, and others become content codings. A Transfer-Encoding that does not end in `chunked` is
refused. Since the server may have meant something else, a connection whose head was changed is never used again.
"""

import re

from ..errors import ProtocolError
from .headers import TOKEN

_NAME = TOKEN.pattern.encode()
# Speed: a head that matches this is passed on as it is. Rewriting every head costs a small request 18%.
_CLEAN = re.compile(
    rb"HTTP/1\.[01] [1-9][0-9][0-9](?: [^\0\r\n\v\f]*+)?\r\n"
    rb"(?:(?!(?i:transfer-encoding):(?! chunked\r))" + _NAME + rb"+:[^\0\r\n\v\f]*+\r\n)*+\r\n"
)
# These two are seldom needed, so they are compiled on first use, by `re`'s own cache.
_STATUS = rb"(?i)HTTP/([0-9])(?:\.([0-9]))?[ \t]++([1-9][0-9][0-9])(?![0-9])"
_FIELD = rb"(?s)(" + _NAME + rb"+)[ \t]*+:(.*)"
_CONTROLS = bytes.maketrans(b"\0\r\v\f", b"    ")
_FRAMING = (b"content-length", b"transfer-encoding")


def tidy(head: bytes) -> bytes:
    """`head` runs from the status line through the blank line. A clean one comes back as the same object."""
    if _CLEAN.fullmatch(head):
        lower = head.lower()
        if not (count := lower.count(b"\ntransfer-encoding:")) or (count == 1 and b"\ncontent-length:" not in lower):
            return head

    first, *lines = head.split(b"\n")
    status = re.match(_STATUS, first)
    if status is None:
        raise ProtocolError("the reply does not start with an HTTP status line")
    fields = [match.groups() for line in _unfolded(lines) if (match := re.fullmatch(_FIELD, line))]

    transfer = [
        coding.strip().lower()
        for name, value in fields
        if name.lower() == b"transfer-encoding"
        for coding in value.split(b",")
    ]
    transfer = [coding for coding in transfer if coding not in (b"", b"identity", b"none", b"binary")]
    others = [coding for coding in transfer if coding != b"chunked"]
    chunked = len(others) < len(transfer)
    if transfer[: len(others)] != others or (others and not chunked):
        raise ProtocolError("the reply's Transfer-Encoding does not end in chunked", reason="ambiguous_framing")
    # RFC 9112, 6.3: chunked overrides a length.
    dropped = _FRAMING if chunked else _FRAMING[1:]
    fields = [(name, value) for name, value in fields if name.lower() not in dropped]
    fields += [(b"Content-Encoding", coding) for coding in others]
    fields += [(b"Transfer-Encoding", b"chunked")] * chunked

    version = b"1.0" if (status[1], status[2] or b"0") < (b"1", b"1") else b"1.1"
    block = b"".join(b"%b: %b\r\n" % (name, value.strip()) for name, value in fields)
    return b"HTTP/%b %b \r\n%b\r\n" % (version, status[3], block)


def _unfolded(lines: list[bytes]) -> list[bytes]:
    groups: list[list[bytes]] = []
    for line in lines:
        if not groups or not line.startswith((b" ", b"\t")):
            groups.append([])
        groups[-1].append(line.translate(_CONTROLS).strip())
    return [b" ".join(group) for group in groups]
