"""One exchange on one connection, from the first byte sent to the last byte read.

The invariant: **however it ends, the connection is pooled or closed, and the hop is reported, exactly once.**
"""

import hashlib
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from io import BytesIO
from time import perf_counter
from typing import Self

from ..errors import ConnectError, Cut, Error, Failed, Refused, Timeout, TlsError, Truncated
from ..http1.codings import Decoder, codings_of, too_large
from ..http1.exchange import MAX_HEAD, Exchange, no_reply
from ..net.seam import AsyncStream
from .connection import Connection, Times
from .hop import Hop
from .pool import Pool
from .transaction import Transaction

_SLICE = 128 * 1024


class Reply:
    """`start` sets `status`, `headers`, the raw `head`, and `coded`, which says that there is a Content-Encoding."""

    hop: Hop  # it is set once the reply is `over`

    def __init__(
        self, transaction: Transaction, connection: Connection, times: Times, pool: Pool,
        sleep: Callable[[float], Awaitable[None]], lenient_close: bool,
    ) -> None:  # fmt: skip
        self._transaction, self._connection, self._times = transaction, connection, times
        self._pool, self._sleep, self._lenient_close = pool, sleep, lenient_close
        self.url, self.internal, self.max_bytes = transaction.request.url, connection.internal, transaction.max_bytes
        self._reused = connection.idle_since > 0
        self._made: Exchange | None = None
        self._digest, self._count = hashlib.sha256(), 0
        self._first_byte_ms: float | None = None
        self._pieces: Iterator[bytes | None] | None = None
        self._decoder: Decoder | None = None
        self._error: Error | None = None
        self.over = self._uploaded = self._over_limit = False

    @property
    def _exchange(self) -> Exchange:
        """Speed: it is made once the request has gone, while the server works."""
        if self._made is None:
            request = self._transaction.request
            self._made = Exchange(request.method, request.hop_fields)
        return self._made

    @property
    def heard_from_server(self) -> bool:
        return self._exchange.received > 0

    async def start(self) -> Self:
        """Send the request, and read as far as the final head."""
        try:
            self._uploaded = await self._upload()
            exchange = self._exchange
            while not exchange.status:
                await self._receive_head()
        except BaseException as error:
            self._fail(error)
            raise
        self._first_byte_ms = (perf_counter() - self._times.began) * 1000
        self.status, self.headers = exchange.status, exchange.headers
        self.head, self.coded = exchange.head, exchange.coded
        return self

    async def read_chunk(self, *, decode: bool = True, partial: bool = False) -> bytes:
        """Return the next piece of the body, or nothing at its end. The first read's options hold for all of it."""
        if self._error is not None:
            raise self._error
        if self._pieces is None:
            self._pieces = self._body(decode, partial)
        deadline = self._transaction.deadline
        try:
            for piece in self._pieces:
                if piece is None:
                    try:
                        self._exchange.receive(await self._connection.stream.read(deadline))
                    except Truncated as error:
                        self._take_as_the_end(error)
                    continue
                deadline.remaining()
                if piece:
                    return piece
                await self._sleep(0)  # decoding can go on for long without a read
        except BaseException as error:
            self._fail(error)
            raise
        self._end(None)
        return b""

    async def read(self, *, decode: bool = True) -> bytes:
        whole = BytesIO()
        while piece := await self.read_chunk(decode=decode):
            whole.write(piece)
        return whole.getvalue()

    async def read_part(
        self, *, decode: bool = True, usual: tuple[int, Callable[[bytes], bool]] | None = None
    ) -> tuple[bytes, bool]:
        """Return as much as came within `max_bytes`, and whether that is less than the whole.

        `usual` is a lower limit, and a test of the body's start. Only a body that passes it is read past that limit.
        """
        part = BytesIO()
        try:
            while piece := await self.read_chunk(decode=decode, partial=True):
                part.write(piece)
                if usual and part.tell() > usual[0]:
                    (limit, may_be_larger), usual = usual, None
                    if not may_be_larger(start := part.getvalue()[:limit]):
                        self._over_limit = True
                        self._fail(too_large(limit))
                        return start, True
        except (Truncated, Refused):
            if not part.tell():
                raise
            return part.getvalue(), True
        return part.getvalue(), False

    def close(self) -> None:
        if self.over:
            return
        self._error = Failed("the response is closed", reason="closed")
        self._error.sent = True
        with suppress(Error):
            # A short body that has already arrived is passed over, which saves the connection.
            for _ in range(0 if self._over_limit else 8):
                if not (piece := self._exchange.read_body()):
                    break
                self._note(piece)
        self._end(None)

    def switched(self) -> tuple[AsyncStream, bytes]:
        """After a 101, hand over the stream and what has come on it. The caller must close the stream."""
        self._report(None)
        return self._connection.stream, self._exchange.after_head()

    async def _upload(self) -> bool:
        """Return whether all of the request went out. The head goes with the start of the body."""
        request = self._transaction.request
        data = request.head
        if request.content is not None:
            return await self._write(data + request.content)
        request.start_body()
        while (piece := await request.next_piece()) is not None:
            if not await self._write(data + request.framed(piece)):
                return False
            data = b""
        return await self._write(data + request.framed(None))

    async def _write(self, data: bytes) -> bool:
        """Return False if the server turned the request down, or hung up, before it had all of it.

        Only errors from here are the socket's. One from the caller's body must not pass for an early answer.
        """
        limit = self._transaction.max_bytes
        deadline = self._transaction.writing or self._transaction.deadline
        try:
            deadline.remaining()
            for start in range(0, len(data), _SLICE):
                piece = data[start : start + _SLICE]
                while await self._connection.stream.write(piece, deadline):
                    piece = b""
                    if not await self._receive_head() or self._exchange.status >= 300:
                        return False
                    if self._exchange.received > MAX_HEAD + limit:  # a server that never listens could fill our memory
                        raise too_large(limit)
        except (ConnectError, TlsError):  # a reply may have come first; if none did, reading says why
            return False
        except Timeout as error:
            error.uploading = True
            raise
        return True

    async def _receive_head(self) -> bool:
        """Take in more of the head, and return whether the connection is still open."""
        self._transaction.deadline.remaining()
        try:
            data = await self._connection.stream.read(self._transaction.deadline)
        except Truncated as error:
            raise error if self.heard_from_server else no_reply(error.cut) from None
        self._exchange.receive(data)
        self._exchange.read_head()
        return bool(data)

    def _take_as_the_end(self, error: Truncated) -> None:
        """Many servers leave out close_notify, but so would an attacker who cut the connection.

        So it counts as the end only if the operator says so, or the body is compressed and thus marks its own end.
        """
        if error.cut is not Cut.NO_CLOSE_NOTIFY:
            raise error
        if not (self._lenient_close or (self._decoder and self._count and codings_of(self._exchange.content_encoding))):
            framed = "content-length" in self.headers or "transfer-encoding" in self.headers
            raise error if framed else error.advise("if this server always ends so, set lenient_close")
        self._exchange.receive(b"")

    def _body(self, decode: bool, partial: bool) -> Iterator[bytes | None]:
        """Yield pieces for the caller, and None whenever more must be received."""
        exchange, limit = self._exchange, self._transaction.max_bytes
        if self._transaction.request.method != "HEAD" and self.status not in (204, 304):
            if exchange.length > limit and not partial:
                raise too_large(limit)
            if self.coded and decode:
                self._decoder = Decoder(exchange.content_encoding, limit)
        while (piece := exchange.read_body()) != b"":
            if piece is None:
                yield None
                continue
            self._note(allowed := piece[: limit - self._count])
            self._over_limit = len(allowed) < len(piece)
            yield from self._decoder.decode(allowed) if self._decoder else (allowed,)
            if self._over_limit:
                raise too_large(limit)
        if self._decoder:
            self._decoder.finish()

    def _note(self, piece: bytes) -> None:
        self._digest.update(piece)
        self._count += len(piece)

    def _fail(self, error: BaseException) -> None:
        ours = error if isinstance(error, Error) else Failed("the call was interrupted", reason="interrupted")
        self._error, ours.sent = ours.at(self.url.origin), True
        self._end(ours)

    def _end(self, error: Error | None) -> None:
        if self.over:
            return
        # After any doubt about where either message ended, the next request could be given the rest of this reply.
        if error is None and self._uploaded and self._exchange.ended_cleanly():
            self._pool.put(self._connection)
        else:
            self._connection.stream.close()
        self._report(error)

    def _report(self, error: Error | None) -> None:
        exchange, transaction = self._exchange, self._transaction
        self.over, self._pieces = True, iter(())
        self.hop = self._connection.hop(
            transaction.request.method, self.url, self._times, status=exchange.status or None, reused=self._reused,
            coding=", ".join(codings_of(exchange.content_encoding)) or None if exchange.coded else None,
            body_sha256=f"sha256:{self._digest.hexdigest()}" if exchange.done else None, byte_count=self._count,
            error=error.reason if error else None, first_byte_ms=self._first_byte_ms,
        )  # fmt: skip
        if transaction.on_hop is not None:
            transaction.on_hop(self.hop, error)
