"""Whether a reply is the real page."""

from dataclasses import dataclass
from enum import StrEnum


class VerdictKind(StrEnum):
    OK = "ok"
    CHALLENGE = "challenge"
    BLOCKED = "blocked"
    RATE_LIMITED = "rate_limited"
    NEEDS_JAVASCRIPT = "needs_javascript"
    EMPTY = "empty"
    PARTIAL = "partial"
    HTTP_ERROR = "http_error"


@dataclass(frozen=True, slots=True)
class Verdict:
    """`evidence` is in our words, never the page's. `products` are the protection products, likeliest first."""

    kind: VerdictKind = VerdictKind.OK
    evidence: tuple[str, ...] = ()
    product: str | None = None
    products: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        """Whether this is the real page, with content."""
        return self.kind is VerdictKind.OK

    @property
    def turned_away(self) -> bool:
        """Whether the site sent a challenge, a block or a rate limit in place of the page."""
        return self.kind in (VerdictKind.CHALLENGE, VerdictKind.BLOCKED, VerdictKind.RATE_LIMITED)

    def explain(self) -> str:
        """Return the kind and the evidence, as one phrase."""
        by = f" by {self.product}" if self.product else ""
        return f"{self.kind}{by} ({'; '.join(self.evidence)})" if self.evidence else self.kind.value

    def __str__(self) -> str:
        return self.kind.value
