"""Asking robots.txt before every hop. The file comes through the same guard, and is kept for a while."""

from functools import partial
from typing import NamedTuple

from pinned_http import URL, Headers, Refused

from ..fetch.calls import Call
from ..fetch.steps import anonymous_headers
from ..pages.robots import MAX_BYTES, OUR_NAME, Question, RobotsAnswer, agent_of, whole_lines
from ..rules.credentials import overlay
from ..rules.redirects import Step
from .reader import Reader
from .retrieval import fetch_body

_KEEP, _KEEP_FAILURE = 600, 10
_MAX_REDIRECTS = 5  # RFC 9309, 2.3.1.2, whatever the session's own limit


class _File(NamedTuple):
    status: int
    content: bytes = b""
    cut_off: bool = False

    @property
    def unreachable(self) -> bool:
        return self.cut_off or self.status >= 500 or self.status == 429

    def lifetime(self) -> float:
        return _KEEP_FAILURE if self.unreachable else _KEEP


class Robots:
    """With `strict`, a 401 or 403 for the file also means no, as it does in mcp-server-fetch."""

    def __init__(self, reader: Reader, *, strict: bool = False) -> None:
        self._reader, self._strict = reader, strict

    async def require_allowed(self, call: Call, step: Step) -> None:
        if not (await self.ask(call, step)).allowed:
            raise _refusal("robots.txt disallows this URL", step.url)

    async def ask(self, call: Call, step: Step) -> RobotsAnswer:
        url = step.url
        file = await self._reader.kept.get(
            call, ("robots.txt", url.origin), partial(_fetch, call, step), _File.lifetime
        )
        if file.unreachable or (self._strict and file.status in (401, 403)):
            what = "was cut off" if file.cut_off else f"answered {file.status}"
            raise _refusal(f"robots.txt {what}, which means that nothing may be fetched", url, file.unreachable)
        if not file.content:
            return RobotsAnswer(True)
        sent = Headers(overlay(call.settings.credentials.for_url(url), step.headers))
        target = "http://host" + call.secrets.origin(url.target)
        return await self._reader.leave(
            call, Question(file.content, agent_of(sent.get("user-agent", OUR_NAME)), target)
        )


async def _fetch(call: Call, step: Step) -> _File:
    asking, sent = Step("GET", URL.parse("/robots.txt", step.url), anonymous_headers(call)), call.sent
    try:
        body = await fetch_body(call, asking, max_bytes=MAX_BYTES, max_redirects=_MAX_REDIRECTS)
    except Refused as error:
        if error.reason != "redirect_limit":  # which counts as no file
            raise
        return _File(404)
    finally:
        call.sent = sent
    if body.status >= 300:
        return _File(body.status)
    if body.truncated and len(body.content) < MAX_BYTES:
        return _File(body.status, cut_off=True)
    return _File(body.status, whole_lines(body.content) if body.truncated else body.content)


def _refusal(why: str, url: URL, temporary: bool = False) -> Refused:
    remedy = "try again later" if temporary else "if you have the site's leave, set ignore_robots"
    return Refused(f"{why}", reason="robots_disallowed", retryable=temporary).advise(remedy).at(url.origin)
