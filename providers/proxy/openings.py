"""The host that a connection's first bytes name: the SNI of a TLS hello, or the Host of an HTTP request. No I/O."""

import re

from pinned_http import URL, Refused

MAX_OPENING = 64 * 1024
ACCESS_DENIED = b"\x15\x03\x03\x00\x02\x02\x31"  # a fatal TLS alert
_HANDSHAKE, _CLIENT_HELLO, _SERVER_NAME = 22, 1, b"\0\0"
_METHODS = (b"GET ", b"HEAD ", b"POST ", b"PUT ", b"PATCH ", b"DELETE ", b"OPTIONS ", b"TRACE ")


class Incomplete(Exception):
    """More bytes are needed to tell."""


def require_same_host(data: bytes, url: URL) -> None:
    """Many names share an address. A tunnel that was vetted for one must not ask for another."""
    if 20 <= data[0] <= 23:  # any TLS record: one that comes before the hello would hide it
        # An address is never sent as SNI.
        names = [server_name(data) or ("" if re.search("[a-z]", url.name) and ":" not in url.name else url.name)]
        what = "SNI"
    elif any(method.startswith(data.lstrip(b"\r\n")[: len(method)]) for method in _METHODS):
        if not (end := re.search(rb"\S\r?\n\r?\n", data)):
            raise _more(data)
        hosts = re.findall(rb"(?im)\A\s*\w+ +https?://([^/\s]*)|^host[ \t]*:[ \t]*(\S*)", data[: end.end()])
        names = [re.sub(r":\d*$", "", (a or b).decode("latin-1")).strip("[]") for a, b in hosts]
        what = "Host"
    else:
        return
    for name in names:
        if name.lower().removesuffix(".") != url.name:
            said = name if re.fullmatch(r"[\w.:-]{1,253}", name, re.ASCII) else "no valid name"
            reason = "sni_mismatch" if what == "SNI" else "host_mismatch"
            raise Refused(f"the tunnel was vetted for this host, but its {what} is {said}", reason=reason).at(
                url.origin
            )


def server_name(data: bytes) -> str | None:
    """RFC 8446, 4.1.2, and RFC 6066, 3. A hello may be split over several records."""
    message, at = bytearray(), 0
    while len(message) < 4 + int.from_bytes(message[1:4]):
        end = at + 5 + int.from_bytes(data[at + 3 : at + 5])
        if at < len(data) and data[at] != _HANDSHAKE:
            raise _unreadable()
        if end > len(data):
            raise _more(data)
        message += data[at + 5 : end]
        at = end
    if message[0] != _CLIENT_HELLO:
        raise _unreadable()
    rest = memoryview(message)[4 + 34 : 4 + int.from_bytes(message[1:4])]  # after the version and the random
    for width in (1, 2, 1):  # the session, the ciphers and the compression methods
        rest = _split(rest, width)[1]
    extensions, names = _split(rest, 2)[0] if rest else rest, []
    while extensions:
        kind, (value, extensions) = extensions[:2], _split(extensions[2:], 2)
        listed = _split(value, 2)[0] if kind == _SERVER_NAME else value[:0]
        while listed:
            name, listed = _split(listed[1:], 2)
            names.append(bytes(name).decode("latin-1"))
    if len(names) > 1:
        raise _unreadable()
    return names[0] if names else None


def _split(data: memoryview, width: int) -> tuple[memoryview, memoryview]:
    """A field that starts with its length, and what follows it."""
    if (end := width + int.from_bytes(data[:width])) > len(data):
        raise _unreadable()
    return data[width:end], data[end:]


def _more(data: bytes) -> Exception:
    return Incomplete() if len(data) < MAX_OPENING else _unreadable()


def _unreadable() -> Refused:
    return Refused(
        "the connection does not open with a TLS hello or a request that names one host", reason="sni_mismatch"
    )
