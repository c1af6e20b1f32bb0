"""One exchange on one connection, from the first byte sent to the last byte read.

However it ends, the connection is pooled or closed, and the hop is reported, exactly once.
"""

import hashlib
from collections.abc import Awaitable, Callable, Iterator
from io import BytesIO
from time import perf_counter

from ..errors import NO_CLOSE_NOTIFY, RESET, ConnectError, Error, Failed, Refused, Timeout, TlsError, Truncated
from ..http1.codings import Decoder, codings_of, too_large
from ..http1.exchange import MAX_HEAD, Exchange, no_reply
from ..http1.headers import Headers
from ..net.seam import AsyncStream
from .hop import Hop
from .pool import Connection, Pool
from .transaction import Transaction

Sleep = Callable[[float], Awaitable[None]]
_SLICE = 128 * 1024


class Reply:
    status: int
    headers: Headers

    def __init__(self, call: Transaction, connection: Connection, pool: Pool, sleep: Sleep, times: tuple[float, float]):
        self.call, self.connection, self._pool, self._sleep = call, connection, pool, sleep
        self.exchange = Exchange()
        self.reused = connection.idle_since > 0
        self.hop: Hop | None = None
        self._began, self._resolved = times
        self._connected = perf_counter()
        self._answered: float | None = None
        self._digest = hashlib.sha256()
        self._count = 0
        self._pieces: Iterator[bytes | None] | None = None
        self._error: BaseException | None = None
        self._uploaded = self._over_limit = False

    async def start(self) -> None:
        """Send the request, and read as far as the final head."""
        exchange, request, self.call.sent = self.exchange, self.call.request, True
        try:
            try:
                head, bodiless = exchange.send_head(request.head), request.content == b""
                self._uploaded = await (self._write(head) if bodiless else self._upload(head))
            except (ConnectError, TlsError):  # a reply may have come first; if none did, reading says why
                self._uploaded = False
            except Timeout as error:
                error.uploading = True
                raise
            while not (exchange.received and exchange.read_head()):
                await self._receive_head()
        except BaseException as error:
            self._fail(error)
            raise
        self._answered = perf_counter()
        self.status, self.headers = exchange.status, exchange.headers

    async def read_chunk(self, *, partial: bool = False) -> bytes:
        """The next piece of the body; empty once all of it has been read."""
        if self._error is not None:
            raise self._error
        if self._pieces is None:
            self._pieces = self._body(partial)
        deadline = self.call.deadline
        try:
            for piece in self._pieces:
                if piece is None:
                    try:
                        self.exchange.receive(await self.connection.stream.read(deadline))
                    except Truncated as cut:
                        self._take_as_the_end(cut)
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

    async def read(self) -> bytes:
        whole = BytesIO()
        while piece := await self.read_chunk():
            whole.write(piece)
        return whole.getvalue()

    async def read_part(self) -> tuple[bytes, bool]:
        part = BytesIO()
        try:
            while piece := await self.read_chunk(partial=True):
                part.write(piece)
        except (Truncated, Refused):
            if not part.tell():
                raise
            return part.getvalue(), True
        return part.getvalue(), False

    def close(self) -> None:
        if self.hop is not None:
            return
        self._error = Failed("the response is closed", reason="closed")
        self._error.sent = True
        try:
            # A short body that has already arrived is passed over, which saves the connection.
            for _ in range(0 if self._over_limit else 8):
                if not (piece := self.exchange.read_body()):
                    break
                self._digest.update(piece)
                self._count += len(piece)
        except Error:
            pass
        self._end(None)

    def switched(self) -> tuple[AsyncStream, bytes]:
        """After a 101: the stream, which the caller must close, and what has come on it."""
        self._report(None)
        return self.connection.stream, self.exchange.after_head()

    async def _upload(self, data: bytes) -> bool:
        """`data` is the head, which goes out with the start of the body."""
        request, exchange = self.call.request, self.exchange
        if request.content is None:
            request.start_body()
            while (piece := await request.next_piece()) is not None:
                if not await self._write(data + exchange.send_data(piece)):
                    return False
                data = b""
        else:
            data += exchange.send_data(request.content)
        return await self._write(data + exchange.send_end())

    async def _write(self, data: bytes) -> bool:
        """False if the server turned the request down before it had all of it."""
        stream, exchange = self.connection.stream, self.exchange
        deadline = self.call.phases.writing if self.call.phases else self.call.deadline
        deadline.remaining()
        for start in range(0, len(data), _SLICE):
            piece = data[start : start + _SLICE]
            while await stream.write(piece, deadline):
                piece = b""
                if not await self._receive_head() or (exchange.read_head() and exchange.status >= 300):
                    return False
                if exchange.received > MAX_HEAD + self.call.max_bytes:
                    raise too_large(self.call.max_bytes)
        return True

    async def _receive_head(self) -> bool:
        self.call.deadline.remaining()
        try:
            data = await self.connection.stream.read(self.call.deadline)
        except Truncated as cut:
            if self.exchange.received:
                raise
            raise no_reply(reset=RESET in cut.message) from None
        self.exchange.receive(data)
        if not data:
            self.exchange.read_head()  # raises, unless the head is whole
        return bool(data)

    def _take_as_the_end(self, cut: Truncated) -> None:
        """Many servers leave out close_notify. A compressed body marks its own end, which the decoder then checks."""
        if NO_CLOSE_NOTIFY not in cut.message:
            raise cut
        coded = self.call.decode and self._count and codings_of(self.headers.get("content-encoding", ""))
        if not (coded or self.connection.lenient_close):
            framed = "content-length" in self.headers or "transfer-encoding" in self.headers
            raise cut if framed else cut.advise("if this server always ends so, set lenient_close")
        self.exchange.receive(b"")

    def _body(self, partial: bool) -> Iterator[bytes | None]:
        """Pieces for the caller; None when more must be received."""
        exchange, limit = self.exchange, self.call.max_bytes
        bodiless = self.call.request.method == "HEAD" or self.status in (204, 304)
        if not partial and not bodiless and exchange.length > limit:
            raise too_large(limit)
        coded = exchange.coded and self.call.decode and not bodiless
        decoder = Decoder(self.headers["content-encoding"], limit) if coded else None
        while (piece := exchange.read_body()) != b"":
            if piece is None:
                yield None
                continue
            allowed = piece[: limit - self._count]
            self._over_limit = len(allowed) < len(piece)
            self._digest.update(allowed)
            self._count += len(allowed)
            if decoder is None:
                yield allowed
            else:
                yield from decoder.decode(allowed)
            if self._over_limit:
                raise too_large(limit)
        if decoder is not None:
            decoder.finish()

    def _fail(self, error: BaseException) -> None:
        if isinstance(error, Error):
            self._error = error.at(self.call.request.url.origin)
        else:
            self._error = Failed("the call was interrupted", reason="interrupted")
        self._error.sent = True
        self._end(self._error.reason)

    def _end(self, error: str | None) -> None:
        if self.hop is not None:
            return
        if error is None and self._uploaded and self.exchange.ended_cleanly():
            self._pool.put(self.connection)
        else:
            self.connection.stream.close()
        self._report(error)

    def _report(self, error: str | None) -> None:
        exchange, request, facts = self.exchange, self.call.request, self.connection.stream.facts
        self._pieces = iter(())

        self.hop = Hop(
            request.method,
            request.url.origin,
            "" if self.connection.route.by_name else facts.address,
            exchange.status or None,
            facts.tls_version,
            facts.certificate_sha256,
            ", ".join(codings_of(exchange.headers["content-encoding"])) or None if exchange.coded else None,
            f"sha256:{self._digest.hexdigest()}" if exchange.done else None,
            self._count,
            facts.source,
            self.reused,
            error,
            (self._resolved - self._began) * 1000,
            (self._connected - self._resolved) * 1000,
            None if self._answered is None else (self._answered - self._began) * 1000,
            (perf_counter() - self._began) * 1000,
            *self.connection.route,
        )
        if self.call.on_hop is not None:
            self.call.on_hop(self.hop)
