"""The guard's approvals, remembered. Speed: judging the same origin afresh costs a small request 27%.

The invariant: **a remembered verdict is the one that the guard would give now.** It holds because a `Guard` never
changes, reads no clock and does no I/O, and because everything else that it looks at is part of the key: the origin,
the resolver's answer, and the call's scope. A refusal is an exception, so it is never remembered.
"""

from functools import lru_cache

from .url import URL
from .vetting import Guard

REMEMBERED = 1024

Origin = tuple[str, str, int]  # scheme, host and port


class VerdictCache:
    def __init__(self, guard: Guard) -> None:
        # The guard is shown a URL that is made from the key, so it cannot depend on a part that the key leaves out.
        cached = lru_cache(REMEMBERED)
        self.before_lookup = cached(lambda origin, scope: guard.before_lookup(_root(origin), scope))
        self.after_lookup = cached(lambda origin, answer, scope: guard.after_lookup(_root(origin), answer, scope))


def _root(origin: Origin) -> URL:
    return URL(*origin, "/")


def origin_of(url: URL) -> Origin:
    return url.scheme, url.host, url.port
