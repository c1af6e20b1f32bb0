"""robots.txt, as RFC 9309 has it. It is asked before every hop, and fetched through the same guard."""

from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic

from pinned_http import URL, Refused

from ..fetch.chain import Fetcher
from ..fetch.events import Call
from .retrieval import fetch_body

AGENT = "pinned-http"
MAX_BYTES, MAX_ORIGINS = 512 * 1024, 256
_KEEP, _KEEP_FAILURE = 3600, 60


@dataclass(frozen=True, slots=True)
class _Rules:
    allows: Callable[[str], bool]
    why_not: str
    until: float


KnownRules = dict[str, _Rules]  # by origin, least recently used first


class Robots:
    """With `strict`, a 401 or 403 for the file also means no, as it does in mcp-server-fetch."""

    def __init__(self, fetcher: Fetcher, *, strict: bool = False, known: KnownRules | None = None) -> None:
        self._fetcher = fetcher
        self._closed_statuses = (401, 403, 429) if strict else (429,)
        self._known = {} if known is None else known

    async def require_leave(self, url: URL, call: Call) -> None:
        rules = self._known.get(url.origin)
        if rules is None or rules.until < monotonic():
            rules = await self._fetch(url, call)
        self._known.pop(url.origin, None)
        self._known[url.origin] = rules
        for oldest in list(self._known)[:-MAX_ORIGINS] if len(self._known) > MAX_ORIGINS else ():
            self._known.pop(oldest, None)
        if not rules.allows(url.origin + url.target):
            remedy = "if you have the site's leave, set ignore_robots"
            raise Refused(f"{rules.why_not}; {remedy}", reason="robots_disallowed", remedy=remedy).at(url.origin)

    async def _fetch(self, url: URL, call: Call) -> _Rules:
        from protego import Protego

        step, text = self._fetcher.anonymous(URL.parse("/robots.txt", url)), ""
        try:
            body = await fetch_body(self._fetcher, call, step, max_bytes=MAX_BYTES)
        except Refused as error:
            if error.reason != "redirect_limit":  # which counts as no file (2.3.1.2)
                raise
        else:
            if body.status >= 500 or body.status in self._closed_statuses:
                why = f"robots.txt answered {body.status}, which means that nothing may be fetched"
                return _Rules(lambda _: False, why, monotonic() + _KEEP_FAILURE)
            text = body.content.decode("utf-8-sig", "replace") if body.status < 300 else ""
        parsed = Protego.parse(text)
        return _Rules(
            lambda target: parsed.can_fetch(target, AGENT), "robots.txt disallows this URL", monotonic() + _KEEP
        )
