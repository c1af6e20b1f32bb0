"""One style sheet, from the network or from what the session keeps. If it cannot be had, that is an answer too.

Only a `ConfigError` is raised, as when the record cannot be written or the session is closed.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from pinned_http import URL, Failed, HttpStatus, Refused, ResponseFormat, Timeout, Truncated
from pinned_http.client.surface import Reply, Trail

from ..fetch.calls import Call
from ..fetch.chain import open_chain
from ..pages.document.media import media_type
from ..rules import sheet_requests
from ..rules.redirects import Step
from ..rules.statuses import status_error
from .cache import Cache

MAX_BYTES = 2 * 1024 * 1024
_KEEP, _KEEP_FAILURE = 3600, 60  # seconds
_CHARSET = re.compile(r"""(?ai)\bcharset ?= ?["']?([\w.:-]{1,40})""")


@dataclass(frozen=True, slots=True, repr=False)
class Sheet:
    url: URL  # at the end of its redirects
    content: bytes
    charset: str | None
    from_own_origin: bool  # no other origin than the page's had a say in it
    imports: dict[str, list[str]] = field(default_factory=dict)  # as a reader found them, by the encoding that it had

    @property
    def size(self) -> int:
        return len(self.content)


@dataclass(frozen=True, slots=True)
class NoSheet:
    may_pass: bool = False
    size: int = 0  # the bytes that came in vain
    timed_out_after: float | None = None  # seconds


class InsideOnly(Trail):
    """For the sheets of an internal page. After a public one, neither the call nor a crawl could go on inside."""

    def admit(self, url: URL, inside: Collection[str]) -> None:
        if not inside:
            why = "it is public, and an internal page's style sheets are fetched only from internal hosts"
            raise Refused(why, reason="public_stylesheet").at(url.origin)
        super().admit(url, inside)


async def sheet_for(kept: Cache, call: Call, request: Step, page: URL) -> Sheet | NoSheet:
    """`call` is a branch that is for this sheet alone."""

    def holds_for_this_call(answer: Sheet | NoSheet) -> bool:
        """One that was given up early, by a call in a hurry, is tried again by a call with much more time."""
        if isinstance(answer, Sheet) or answer.timed_out_after is None:
            return True
        return not call.deadline.allows(2 * answer.timed_out_after)

    # The request has the headers, so what one call's credentials fetched is given to no call without them.
    key = request, page.scheme, call.trail.been_public
    try:
        sheet_requests.require_loadable(request.url, page)
        async with kept.alone(call, key):
            return await kept.get(
                call, key, lambda: _attempt(call, request, page), _lifetime, holds=holds_for_this_call
            )
    except (Refused, Timeout) as error:  # nothing was sent, so there is nothing to keep
        call.report(error.at(request.url.origin))
        return NoSheet(may_pass=_may_pass(error))


async def _attempt(call: Call, request: Step, page: URL) -> Sheet | NoSheet:
    allowed = call.deadline.remaining()
    try:
        return await _fetch(call, request, page)
    except (Refused, Failed) as error:
        call.report(error.at(request.url.origin))
        size = sum(hop.byte_count for hop in call.hops)
        return NoSheet(_may_pass(error), size, allowed if isinstance(error, Timeout) else None)


async def _fetch(call: Call, request: Step, page: URL) -> Sheet:
    async def before_hop(call: Call, hop: Step) -> Step:
        nonlocal request
        sheet_requests.require_loadable(hop.url, page)
        request = sheet_requests.redirected(request, hop.url)
        return request

    reply = (await open_chain(call, Step("GET", request.url), MAX_BYTES, before_hop=before_hop)).reply
    try:
        _require_css(reply)
        content = await reply.read()
    finally:
        reply.close()
    charset = _CHARSET.search(reply.headers.get("content-type", ""))
    return Sheet(request.url, content, charset[1] if charset else None, from_own_origin=not request.anonymous)


def _require_css(reply: Reply) -> None:
    if not 200 <= reply.status < 300:
        raise status_error(reply.status, reply.headers, "").at(reply.url.origin)
    if reply.status == 206:
        raise Truncated("the server sent only a part of a style sheet").at(reply.url.origin)
    if media_type(reply.headers.get("content-type", "")) not in ("text/css", ""):
        raise ResponseFormat("a style sheet was expected, but the reply is not text/css").at(reply.url.origin)


def _may_pass(error: Refused | Failed) -> bool:
    if isinstance(error, HttpStatus):
        return error.status_code not in (404, 410)
    return not isinstance(error, Refused | ResponseFormat)


def _lifetime(answer: Sheet | NoSheet) -> float:
    return _KEEP if isinstance(answer, Sheet) else _KEEP_FAILURE
