"""Tavily: search, and hosted extraction."""

import msgspec

from pinned_http import URL, Error, Failed

from ..fetch.chain import Fetcher
from ..fetch.events import Call
from ..pages.page import Method, Page, Wish
from ..pages.verdicts import Seen, judge
from ..reader.retrieval import scrubbed
from ..rules.redirects import Step
from .exchange import ask
from .replies import failure, loose_json, one_line, period_covering, require_key, shaped, too_long, without_markup
from .types import BackendReply, BackendRequest, Hit, HitPage, Query

_MOST = 20
_QUOTA = "the Tavily plan's limit is reached; raise it, or wait for it to renew"
_ERRORS = {
    401: ("bad_key", "Tavily does not accept the key; check TAVILY_API_KEY"),
    432: ("quota_spent", _QUOTA),
    433: ("quota_spent", _QUOTA),
}


class _Result(msgspec.Struct):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    published_date: str | None = None
    raw_content: str | None = None
    error: str | None = None


class _Reply(msgspec.Struct):
    results: list[_Result] | None = None
    failed_results: list[_Result] | None = None


class Tavily:
    base_url = "https://api.tavily.com/"
    secret = "TAVILY_API_KEY"

    def request(self, query: Query, secret: str) -> BackendRequest:
        if len(query.text) > 400:
            raise too_long("Tavily", "400 characters")
        fields = {"query": query.text, "max_results": min(query.limit, _MOST)}
        if period := period_covering(query.max_age_hours):
            fields["time_range"] = period
        return _post("search", fields, secret)

    def parse(self, reply: BackendReply) -> HitPage:
        hits = [
            Hit(result.url, without_markup(result.title), without_markup(result.content), None, result.published_date)
            for result in _parsed(reply).results or ()
            if result.url
        ]
        return HitPage(hits, warnings=[f"Tavily gives at most {_MOST} results"] if len(hits) >= _MOST else [])


def missing(fetcher: Fetcher) -> str | None:
    return None if fetcher.backend_secret(Tavily.secret) else f"set the environment variable {Tavily.secret}"


async def read(fetcher: Fetcher, call: Call, step: Step, wish: Wish) -> Page:
    url, base = step.url.origin + step.url.target, URL.parse(Tavily.base_url)
    request = _post("extract", {"urls": [url], "format": "markdown"}, fetcher.backend_secret(Tavily.secret))
    _, reply = await ask(fetcher, call, base, request, bound=False)
    try:
        found = _parsed(reply)
    except Error as error:
        raise error.at(base.origin) from None
    if found.failed_results or not found.results:
        why = one_line(found.failed_results[0].error, 200) if found.failed_results else "it gave no result"
        raise Failed(f"Tavily could not extract the page: {why}", reason="extraction_failed").at(step.url.origin)
    text = (found.results[0].raw_content or "").encode(errors="replace").decode()
    page = Page(
        url=url, markdown=text, method=Method.HOSTED, engine="tavily",
        verdict=judge(200, {}, Seen(text)), source=call.hops[-1].source,
    )  # fmt: skip
    return await scrubbed(fetcher, call, page)


def _post(path: str, fields: object, key: str) -> BackendRequest:
    return BackendRequest(path, headers={"Authorization": f"Bearer {require_key(key, Tavily.secret)}"}, json=fields)


def _parsed(reply: BackendReply) -> _Reply:
    status = reply.status_code
    if status == 200:
        return shaped(reply, _Reply, "Tavily")
    if status in _ERRORS:
        raise failure(reply, *_ERRORS[status])
    if status in (429, 434):
        text = reply.headers.get("retry-after", "")
        wait = int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None
        when = "later" if wait is None else f"in {wait} s"
        raise failure(reply, "rate_limited", f"Tavily's rate limit was hit; try again {when}", retry_after=wait)
    data = loose_json(reply)
    said = data.get("detail") or data.get("error") if isinstance(data, dict) else None
    said = said.get("error") or said.get("message") if isinstance(said, dict) else said
    raise failure(reply, "http_status", f"Tavily answered {status}: {one_line(said or 'no reason', 200)}")
