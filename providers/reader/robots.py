"""Asking robots.txt before every hop. The file comes through the same guard, and is kept for a while."""

from functools import partial
from typing import NamedTuple

from pinned_http import URL, Headers, Refused

from ..fetch.calls import Call
from ..fetch.steps import anonymous_step
from ..pages.site.robots import MAX_BYTES, OUR_NAME, RobotsRules, agent_of, rules_for, whole_lines
from ..rules.credentials import overlay
from ..rules.redirects import Step
from .reader import Reader
from .retrieval import fetch_body

_KEEP, _KEEP_FAILURE = 600, 10
_MAX_REDIRECTS = 5  # RFC 9309, 2.3.1.2, whatever the session's own limit
_IGNORE = "if you have the site's leave, set ignore_robots"


class _File(NamedTuple):
    status: int
    rules: RobotsRules = RobotsRules()
    cut_off: bool = False
    left_the_inside: bool = False  # the host is internal, and its file redirects to a public one

    @property
    def unreachable(self) -> bool:
        return self.cut_off or self.status >= 500 or self.status == 429

    @property
    def trouble(self) -> str:
        return "was cut off" if self.cut_off else f"answered {self.status}"

    def lifetime(self) -> float:
        return _KEEP_FAILURE if self.unreachable else _KEEP


class Robots:
    """With `strict`, a 401 or 403 for the file also means no, as it does in mcp-server-fetch."""

    def __init__(self, reader: Reader, *, strict: bool = False) -> None:
        self._reader, self._strict = reader, strict
        self.latest = RobotsRules()  # those of the last URL that was asked about

    async def require_allowed(self, call: Call, step: Step) -> None:
        url, file = step.url, await self._file_for(call, step)
        if file.left_the_inside:  # the call's trail would refuse the page, and could not say why as well
            why = "it is internal, and its robots.txt redirects to a public server, after which no call goes inside"
            raise Refused(why, reason="redirect_to_internal").at(url.origin).advise(_IGNORE)
        if file.unreachable or (self._strict and file.status in (401, 403)):
            raise _refusal(f"robots.txt {file.trouble}, which means that nothing may be fetched", url, file.unreachable)
        self.latest = file.rules
        if file.rules.rules and not await call.runtime.driver.offload(file.rules.allow, url, call.deadline):
            raise _refusal("robots.txt disallows this URL", url, temporary=False)

    async def sitemaps(self, call: Call, step: Step) -> tuple[str, ...]:
        if (file := await self._file_for(call, step)).unreachable:
            raise _refusal(f"robots.txt {file.trouble}", step.url, temporary=True)
        return file.rules.sitemaps

    async def _file_for(self, call: Call, step: Step) -> _File:
        url, own = step.url, call.settings.credentials.for_url(step.url)
        agent = agent_of(Headers(overlay(own, step.headers)).get("user-agent", OUR_NAME))
        anonymous = step.anonymous and bool(own)
        key, fetch = ("robots.txt", url.origin, agent, anonymous), partial(_fetch, call, url, agent, anonymous)
        return await self._reader.kept.get(call, key, fetch, _File.lifetime)


async def _fetch(call: Call, url: URL, agent: str, anonymous: bool) -> _File:
    sent, earlier = call.sent, len(call.hops)
    try:
        asking = anonymous_step(call, URL.parse("/robots.txt", url))._replace(anonymous=anonymous)
        got = await fetch_body(call, asking, max_bytes=MAX_BYTES, max_redirects=_MAX_REDIRECTS)
    except Refused as error:
        if error.reason != "redirect_limit":  # which counts as no file
            raise
        return _File(404)
    finally:
        call.sent = sent
    if call.hops[earlier].internal and call.trail.been_public:
        return _File(got.status, left_the_inside=True)
    if got.status >= 300:
        return _File(got.status)
    if got.cut:
        return _File(got.status, cut_off=True)
    content = whole_lines(got.content) if got.truncated else got.content
    return _File(got.status, await call.runtime.driver.offload(rules_for, content, agent, call.deadline))


def _refusal(why: str, url: URL, temporary: bool) -> Refused:
    error = Refused(why, reason="robots_disallowed", retryable=temporary, temporary=temporary)
    return error.at(url.origin).advise("try again later" if temporary else _IGNORE)
