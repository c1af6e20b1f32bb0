"""The host that a connection's first bytes name: the SNI of a TLS hello, or the Host of an HTTP request. No I/O."""

import re

from pinned_http import URL, Refused

MAX_OPENING = 64 * 1024
ACCESS_DENIED = b"\x15\x03\x03\x00\x02\x02\x31"  # a fatal TLS alert
_HANDSHAKE, _CLIENT_HELLO, _SERVER_NAME = 22, 1, b"\0\0"
_TOKEN = rb"[\w!#$%&'*+.^`|~-]"
_REQUEST_LINE = re.compile(rb"(?i)\s*+%b++[ \t][^\n]*?HTTP/(\d)" % _TOKEN)
_MAY_BE_A_REQUEST = re.compile(rb"\s*+(?:%b++(?:[ \t][^\n]*+)?)?" % _TOKEN)
_USUAL_START = re.compile(rb"\s*+[A-Z]++ (?:/|http)")
_HOSTS = re.compile(rb"(?im)\A\S+\s+\w+://([^/\s]*)|\Aconnect\s+(\S*)|^[ \t]*host[ \t]*:[ \t]*(\S*)")


class Incomplete(Exception):
    """More bytes are needed to tell."""


class Opening:
    """Watches a tunnel's first bytes. Many names share an address, so one that was vetted must not ask for another."""

    def __init__(self, url: URL, *, tls_only: bool) -> None:
        self._url, self._tls_only = url, tls_only
        self._seen, self._passed = b"", 0
        self.is_judged = False

    def admit(self, data: bytes) -> bytes:
        """Return what may be passed on now. No server acts on a head before its end, and that is always held back."""
        self._seen += data
        try:
            self._judge(self._seen)
            self.is_judged = True
        except Incomplete:
            # Another protocol may wait for an answer to a few words, so those pass while they could be either.
            if _is_tls(self._seen) or _REQUEST_LINE.match(self._seen) or _USUAL_START.match(self._seen):
                return b""
        data, self._passed = self._seen[self._passed :], len(self._seen)
        return data

    def _judge(self, data: bytes) -> None:
        url = self._url
        if _is_tls(data):
            # An address is never sent as SNI.
            is_a_name = re.search("[a-z]", url.name) and ":" not in url.name
            what, names = "SNI", [server_name(data) or ("" if is_a_name else url.name)]
        elif self._tls_only:
            raise Refused("the tunnel does not carry TLS, and the policy is https_only", reason="https_required").at(
                url.origin
            )
        elif line := _REQUEST_LINE.match(data):
            if not (end := re.search(rb"\r?\n\r?\n", data[line.end() :])):
                raise _more(data)
            hosts = _HOSTS.findall(data[: line.end() + end.end()].lstrip())
            what, names = "Host", [re.sub(r":\d*$", "", b"".join(each).decode("latin-1")).strip("[]") for each in hosts]
            names += [""] * (line[1] != b"1")  # HTTP/2 names its host where we do not look
        elif _MAY_BE_A_REQUEST.fullmatch(data) and (len(data) < MAX_OPENING or re.search(rb"\s", data)):
            raise _more(data)
        else:
            return
        for name in names:
            if name.lower().removesuffix(".") != url.name:
                said = name if re.fullmatch(r"[\w.:-]{1,253}", name, re.ASCII) else "no valid name"
                reason = "sni_mismatch" if what == "SNI" else "host_mismatch"
                raise Refused(f"the tunnel was vetted for this host, but its {what} is {said}", reason=reason).at(
                    url.origin
                )


def _is_tls(data: bytes) -> bool:
    return 20 <= data[0] <= 23  # any TLS record: one that comes before the hello would hide it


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
