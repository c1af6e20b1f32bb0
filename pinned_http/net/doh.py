"""Looking names up by DNS over HTTPS (RFC 8484). Its answers are vetted like any."""

from collections.abc import Awaitable, Callable, Sequence

import dns.exception
import dns.message
import dns.rcode

from ..deadline import Deadline
from ..errors import Error, ResolveError, Timeout
from .seam import AsyncNetwork, AsyncStream, Tls

MEDIA_TYPE, MAX_BYTES, _GRACE = "application/dns-message", 65_535, 1.0

Post = Callable[[bytes, Deadline], Awaitable[tuple[int, bytes]]]


class DohNetwork:
    """`post` sends one message to the resolver. Names for which `is_ours` is true go to the inner network."""

    def __init__(self, inner: AsyncNetwork, post: Post, is_ours: Callable[[str], bool]) -> None:
        self._inner, self._post, self._is_ours = inner, post, is_ours

    async def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        if self._is_ours(host):
            return await self._inner.resolve(host, deadline)
        found = await self._ask(host, "A", deadline)
        try:
            patience = Deadline(min(_GRACE, deadline.remaining() / 2)) if found else deadline
            return found + await self._ask(host, "AAAA", patience)
        except (ResolveError, Timeout):
            if not found:
                raise
            return found  # some name servers fail or ignore every question but A

    async def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> AsyncStream:
        return await self._inner.connect(addresses, port, tls, deadline)

    async def _ask(self, host: str, kind: str, deadline: Deadline) -> list[str]:
        try:
            query = dns.message.make_query(host, kind, id=0)
            status, body = await self._post(query.to_wire(), deadline)
            if status != 200:
                busy = status in (408, 429) or (status >= 500 and status != 505)
                why = (
                    "it may speak only HTTP/2, which we do not" if status in (400, 505) else "check the resolver's URL"
                )
                raise ResolveError(f"it answered {status}; {'try again later' if busy else why}", retryable=busy)
            reply = dns.message.from_wire(body, raise_on_truncation=True)
            if not (isinstance(reply, dns.message.QueryMessage) and query.is_response(reply)):
                raise dns.exception.FormError
            records = reply.resolve_chaining().answer if reply.rcode() == dns.rcode.NOERROR else None
        except Timeout as error:
            raise Timeout(f"the resolver gave no answer: {error.message}", reason=error.reason) from None
        except Error as error:
            message = f"the resolver cannot be used: {error.message}"
            raise ResolveError(message, reason="resolver_failed", retryable=error.retryable) from None
        except dns.message.Truncated:
            raise ResolveError(
                "the resolver's answer was cut short", reason="resolver_failed", retryable=True
            ) from None
        except dns.exception.DNSException:
            raise ResolveError(
                "the resolver's reply is no DNS answer to our question", reason="resolver_failed"
            ) from None
        if (code := reply.rcode()) != dns.rcode.NOERROR:
            raise ResolveError(
                f"the name was not resolved: {dns.rcode.to_text(code)}", retryable=code == dns.rcode.SERVFAIL
            )
        return [record.to_text() for record in records or ()]
