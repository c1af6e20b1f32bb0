"""A server's WebSocket messages, with any secret in them turned back into its placeholder (RFC 6455, 5). No I/O."""

from collections.abc import Callable

from pinned_http import Refused

MAX_MESSAGE = 16 * 1024 * 1024
_FINAL, _CONTROL = 0x80, 0x08
_CLOSE, _PROTOCOL_ERROR, _TOO_BIG = 0x88, 1002, 1009


class MessageFilter:
    """A message is held until it is whole, since a secret could be split between its frames.

    One that cannot be searched is not passed on. The peer is sent a close frame, and `refusal` says why.
    """

    def __init__(self, scrub: Callable[[str], str]) -> None:
        self._scrub, self._unread, self._message, self._opcode = scrub, bytearray(), bytearray(), 0
        self.refusal: Refused | None = None

    def feed(self, data: bytes) -> bytes:
        unread, out = self._unread, bytearray()
        unread += data
        while len(unread) >= 2:
            first, size = unread[0], unread[1] & 0x7F
            start = 2 + {126: 2, 127: 8}.get(size, 0)
            size = int.from_bytes(unread[2:start]) if start > 2 else size
            if first & 0x70 or unread[1] & 0x80:
                self.refusal = Refused("a WebSocket message is compressed or masked", reason="malformed_response")
                return bytes(out) + _frame(_CLOSE, _PROTOCOL_ERROR.to_bytes(2))
            if len(unread) >= start and size + len(self._message) * (not first & _CONTROL) > MAX_MESSAGE:
                self.refusal = Refused(
                    f"a WebSocket message is over {MAX_MESSAGE >> 20} MiB", reason="message_too_large"
                )
                return bytes(out) + _frame(_CLOSE, _TOO_BIG.to_bytes(2))
            if len(unread) < start + size:
                break
            payload = unread[start : start + size]
            del unread[: start + size]
            if first & _CONTROL:
                out += _frame(first, self._clean(payload)[:125])
                continue
            self._opcode = first & 0x0F or self._opcode
            self._message += payload
            if first & _FINAL:
                out += _frame(_FINAL | self._opcode, self._clean(self._message))
                self._message.clear()
        return bytes(out)

    def _clean(self, payload: bytearray) -> bytes:
        return self._scrub(payload.decode("latin-1")).encode("latin-1")


def _frame(first: int, payload: bytes) -> bytes:
    size = len(payload)
    length = (
        bytes([size]) if size < 126 else b"\x7e" + size.to_bytes(2) if size < 1 << 16 else b"\x7f" + size.to_bytes(8)
    )
    return bytes([first]) + length + payload
