"""The reply to one request, driven through h11. Bytes go in and out; there is no I/O.

The outcome depends on the bytes alone, never on how they were split.
"""

import re
from functools import lru_cache

import h11

from ..errors import ConnectError, Cut, ProtocolError, Truncated
from .chunks import MAX_CHUNK_LINE, ChunkMeter
from .headers import Headers, Pairs, headers_of
from .tidy import tidy

# Without these two, a server could go on for ever before the body, and its size limit, began.
MAX_HEAD = 256 * 1024
MAX_INFORMATIONAL = 32
_STEP = 256 * 1024  # of chunks that are looked over at once, between two looks at the deadline

_HEAD_END = re.compile(rb"\n\r?\n")
_NOT_BLANK = re.compile(rb"[^\r\n \t]")
_LENGTH = re.compile(rb"\ncontent-length:[ \t]*+([0-9]++)")
_CODING = re.compile(rb"\ncontent-encoding:([^\r]*+)")
# Speed: h11 gets only the fields that say where a body ends and whether the connection lives on. `tidy` has checked the
# others, and giving them to h11 too costs a small request 12%. h11 ignores `keep-alive`. The head is in lower case.
_FOR_H11 = re.compile(rb"\n(?:content-length|transfer-encoding|connection(?!: keep-alive\r)):[^\n]*+")


def no_reply(cut: Cut | None) -> ConnectError:
    ending = "was reset" if cut is Cut.RESET else "closed"
    error = ConnectError(f"the connection {ending} before any reply", reason="no_reply")
    error.cut = cut
    return error


@lru_cache(maxsize=32)
def _as_h11_is_told(method: str, hop_fields: Pairs) -> h11.Request:
    """Of a request, only these bear on how its reply is read."""
    fields = [(name.encode(), value.encode("latin-1")) for name, value in (("Host", "-"), *hop_fields)]
    return h11.Request(method=method, target="/", headers=fields)


class Exchange:
    def __init__(self, method: str, hop_fields: Pairs = ()) -> None:
        self._h11 = h11.Connection(h11.CLIENT, MAX_CHUNK_LINE)
        self._h11.send(_as_h11_is_told(method, hop_fields))
        self._inbox = bytearray()
        self._meter: ChunkMeter | None = None  # of a chunked body
        self._closed = self._tidied = self.coded = self.done = False
        self._informational = self._scanned = self.received = self.status = self.length = 0
        self.headers: Headers
        self.content_encoding = ""
        self.head = b""  # as the server wrote it

    def receive(self, data: bytes) -> None:
        """Take what a stream read. Nothing stands for its clean end."""
        self._closed = not data
        self.received += len(data)
        if data and self.status and not (self._meter or self._inbox):  # Speed: the copy costs a long body 5%
            self._h11.receive_data(data)
        else:
            self._inbox += data

    def read_head(self) -> bool:
        """Say whether the final head is in. Once it is, `status`, `headers` and the rest of its facts are set."""
        while not self.status:
            head = self._next_head()
            if head is None:
                return False
            clean = tidy(head)
            self._tidied |= clean is not head
            framing = b"".join(_FOR_H11.findall(lower := clean.lower()))
            self._h11.receive_data(b"%b\r%b\n\r\n" % (clean[:12], framing))
            try:
                event = self._h11.next_event()
            except h11.RemoteProtocolError:
                # h11's own words can quote the reply, and so a credential. After `tidy`, it has only two complaints.
                if clean[9:12] != b"101":
                    why = "the reply has a Content-Length that is no number, or two that differ"
                    raise ProtocolError(why, reason="ambiguous_framing") from None
                raise ProtocolError("the reply switches to a protocol that was not asked for") from None
            # h11 has refused a 101 by now, unless the request asked for it.
            if type(event) is h11.Response or (type(event) is h11.InformationalResponse and event.status_code == 101):
                self.head, self.status, self.headers = head, event.status_code, headers_of(clean)
                self._meter = ChunkMeter() if b"\ntransfer-encoding:" in framing else None
                self.coded = b"\ncontent-encoding:" in lower
                self.content_encoding = b",".join(_CODING.findall(lower)).decode("latin-1") if self.coded else ""
                self.length = int(declared[1]) if (declared := _LENGTH.search(framing)) else 0
            else:
                self._informational += 1
                if self._informational > MAX_INFORMATIONAL:
                    raise ProtocolError(f"more than {MAX_INFORMATIONAL} informational replies", reason="too_many_1xx")
        return True

    def after_head(self) -> bytes:
        """Return what came behind the reply to a CONNECT or an upgrade, which belongs to the tunnel."""
        return bytes(self._inbox)

    def read_body(self) -> bytes | None:
        """Return the next piece of the body as sent, nothing at its end, or None if more must be received."""
        if self._inbox and not self._meter:
            self._h11.receive_data(self._inbox)  # type: ignore[arg-type]  # it copies them
            self._inbox.clear()
        ended = False
        while not self.done:
            try:
                event = self._h11.next_event()
            except h11.RemoteProtocolError:
                if ended:
                    raise Truncated("the connection closed before the end of the body") from None
                raise ProtocolError("the reply's chunks are malformed", reason="malformed_chunk") from None
            if type(event) is h11.Data:
                return bytes(event.data)
            if type(event) is h11.EndOfMessage:
                self.done = True
            elif self._inbox and self._meter:
                count = self._meter.allowance(self._h11.trailing_data[0], self._inbox[:_STEP])
                self._h11.receive_data(self._take(count))
            elif self._closed:
                ended = True
                self._h11.receive_data(b"")
            else:
                return None
        return b""

    def ended_cleanly(self) -> bool:
        """Say whether the reply ended exactly where both sides agree that it did, and neither asked to close."""
        if self._tidied or self._inbox or self._h11.their_state is not h11.DONE:
            return False
        return self._h11.trailing_data == (b"", False)

    def _next_head(self) -> bytes | None:
        inbox = self._inbox
        # Blank lines before a reply are skipped, but count towards its size.
        start = first.start() if (first := _NOT_BLANK.search(inbox)) else len(inbox)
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
            raise no_reply(None)
        self._scanned = len(inbox) - 2
        return None

    def _take(self, count: int) -> bytes:
        taken = bytes(self._inbox[:count])
        del self._inbox[:count]
        return taken
