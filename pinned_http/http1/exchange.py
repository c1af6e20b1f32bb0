"""One request and its reply, driven through h11. Bytes go in and out; there is no I/O.

The outcome depends on the bytes alone, never on how they were split.
"""

import re

import h11

from ..errors import RESET, ConnectError, ProtocolError, Truncated
from .headers import Headers
from .tidy import tidy

MAX_HEAD = 256 * 1024
MAX_INFORMATIONAL = 32
# A chunk's size line, or all the trailers. h11 matches these in quadratic time, so it never holds more than this.
MAX_CHUNK_LINE = 8 * 1024

_HEAD_END = re.compile(rb"\n\r?\n")
_NOT_BLANK = re.compile(rb"[^\r\n \t]")
_FIELD = re.compile(r"\n([^:\r]++):[ \t]*+([^\r]*[^\r \t]|)")
# Where a body ends, and whether the connection lives on, are h11's to decide. Other fields would only cost it time.
# So would `Connection: keep-alive`, which it ignores.
_FOR_H11 = re.compile(rb"(?i)\n(?:content-length:|transfer-encoding:|connection:(?! keep-alive\r))[^\n]*+")
_END = h11.EndOfMessage()


Parser = h11.Connection


def new_parser() -> Parser:
    return h11.Connection(h11.CLIENT, max_incomplete_event_size=MAX_CHUNK_LINE)


def no_reply(*, reset: bool) -> ConnectError:
    return ConnectError(f"{RESET if reset else 'the connection closed'} before any reply", reason="no_reply")


def _headers_of(head: bytes) -> Headers:
    """Of a tidy head that h11 has accepted. So if it gives several lengths they are equal, and one is kept."""
    headers = Headers(_FIELD.findall(head.decode("latin-1")))
    if "," not in (lengths := headers.get("content-length", "")):
        return headers
    others = [pair for pair in headers.pairs if pair[0].lower() != "content-length"]
    return Headers([*others, ("Content-Length", lengths.partition(",")[0].strip())])


class Exchange:
    __slots__ = (
        "_chunked", "_closed", "_h11", "_head", "_inbox", "_informational", "_scanned", "_tidied", "done",
        "headers", "received", "status",
    )  # fmt: skip

    def __init__(self, parser: h11.Connection) -> None:
        self._h11 = parser
        self._inbox: bytes | bytearray = b""
        self._closed = self._chunked = self._tidied = self.done = False
        self._informational = self._scanned = self.received = self.status = 0
        self.headers: Headers

    def send_head(self, head: h11.Request) -> bytes:
        return self._h11.send(head)

    def send_data(self, data: bytes) -> bytes:
        return self._h11.send(h11.Data(data)) if data else b""

    def send_end(self) -> bytes:
        return self._h11.send(_END)

    def receive(self, data: bytes) -> None:
        """Take what a stream read; empty is its clean end."""
        self._closed = not data
        self.received += len(data)
        if self._inbox:
            self._buffer().extend(data)
        else:
            self._inbox = data

    def read_head(self) -> bool:
        """Whether the final head is in, and so `status` and `headers` are set."""
        while not self.status:
            head = self._next_head()
            if head is None:
                return False
            clean = tidy(head)
            self._tidied |= clean is not head
            self._h11.receive_data(b"%b\r%b\n\r\n" % (clean[:12], b"".join(_FOR_H11.findall(clean))))
            try:
                event = self._h11.next_event()
            except h11.RemoteProtocolError as error:
                # h11's own words can quote the reply, which can quote a credential.
                if "Content-Length" in str(error):
                    why = "the reply has a Content-Length that is no number, or two that differ"
                    raise ProtocolError(why, reason="ambiguous_framing") from None
                raise ProtocolError("the reply switches to a protocol that was not asked for") from None
            # h11 has refused a 101 by now, unless the request asked for it.
            if type(event) is h11.Response or (type(event) is h11.InformationalResponse and event.status_code == 101):
                self._head, self.headers = head, _headers_of(clean)
                self.status, self._chunked = event.status_code, "transfer-encoding" in self.headers
            elif (count := self._informational + 1) > MAX_INFORMATIONAL:
                raise ProtocolError(f"more than {MAX_INFORMATIONAL} informational replies", reason="too_many_1xx")
            else:
                self._informational = count
        return True

    def version_and_phrase(self) -> tuple[str, str]:
        """Of the final head, as the server wrote them."""
        version, rest = self._head.partition(b"\n")[0].decode("latin-1").split(maxsplit=1)
        return version.upper(), re.sub("[\0-\x1f\x7f]", " ", rest[3:]).strip()

    def send_connect(self, target: str, headers: list[tuple[str, str]]) -> bytes:
        head = h11.Request(method="CONNECT", target=target, headers=[("Host", target), *headers])
        return self.send_head(head) + self.send_end()

    def after_head(self) -> bytes:
        """What came behind the reply to a CONNECT or an upgrade, which belongs to the tunnel."""
        return self._take(len(self._inbox))

    def read_body(self) -> bytes | None:
        """The next piece of the body as sent: empty at its end, None if more must be received."""
        fed = b""
        if self._inbox and not self._chunked:
            self._h11.receive_data(fed := self._take(len(self._inbox)))
        ended = False
        while not self.done:
            try:
                event = self._h11.next_event()
            except h11.RemoteProtocolError:
                if ended:
                    raise Truncated("the connection closed before the end of the body") from None
                raise ProtocolError("the reply's chunks are malformed", reason="malformed_chunk") from None
            if type(event) is h11.Data:
                return fed if event.data == fed else bytes(event.data)  # comparing is cheaper than another copy
            if type(event) is h11.EndOfMessage:
                self.done = True
            elif self._inbox:
                self._h11.receive_data(self._take(MAX_CHUNK_LINE + 1 - len(self._h11.trailing_data[0])))
            elif self._closed:
                ended = True
                self._h11.receive_data(b"")
            else:
                return None
        return b""

    def recycle(self) -> bool:
        """Ready the parser for another exchange, if this one ended exactly where both sides agree that it did."""
        parser = self._h11
        if self._tidied or self._inbox or parser.our_state is not h11.DONE or parser.their_state is not h11.DONE:
            return False
        parser.start_next_cycle()
        return parser.trailing_data == (b"", False)

    def _next_head(self) -> bytes | None:
        inbox = self._inbox
        # Blank lines before a reply are skipped, but count towards its size.
        start = 0 if inbox[:1] == b"H" else first.start() if (first := _NOT_BLANK.search(inbox)) else len(inbox)
        if start < MAX_HEAD and not b"HTTP/".startswith(inbox[start : start + 5].upper()):
            raise ProtocolError("the reply does not start with an HTTP status line")
        if end := _HEAD_END.search(inbox, max(start, self._scanned), MAX_HEAD):
            self._scanned = 0
            self._tidied |= start > 0
            return self._take(end.end())[start:]
        if len(inbox) >= MAX_HEAD:
            raise ProtocolError("the reply's head is larger than 256 KiB", reason="head_too_large")
        if self._closed and self.received:
            raise Truncated("the connection closed before the end of the reply's head")
        if self._closed:
            raise no_reply(reset=False)
        self._scanned = len(inbox) - 2
        return None

    def _buffer(self) -> bytearray:
        if not isinstance(self._inbox, bytearray):
            self._inbox = bytearray(self._inbox)
        return self._inbox

    def _take(self, count: int) -> bytes:
        inbox = self._inbox
        if len(inbox) - count < MAX_CHUNK_LINE:  # copying so little is cheaper than making a buffer
            self._inbox = inbox[count:]
            return bytes(inbox[:count])
        taken = bytes(inbox[:count])
        del self._buffer()[:count]
        return taken
