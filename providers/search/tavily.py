"""Tavily: search, and hosted extraction."""

import msgspec

from .replies import (
    excerpt,
    failure,
    judged_too_long,
    loose_json,
    period_covering,
    require_key,
    shaped,
    too_long,
)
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
        fields = {"query": query.text, "max_results": min(query.limit, _MOST), "include_published_date": True}
        if (language := query.language.lower().partition("-")[0]) not in ("all", "auto"):
            fields["language"] = language
        if period := period_covering(query.max_age_hours):
            fields["time_range"] = period
        return post("search", fields, secret)

    def parse(self, reply: BackendReply) -> HitPage:
        hits = [
            Hit(result.url, result.title or "", result.content or "", None, result.published_date)
            for result in parsed(reply).results or ()
            if result.url
        ]
        return HitPage(hits, warnings=[f"Tavily gives at most {_MOST} results"] if len(hits) >= _MOST else [])


def post(path: str, fields: object, key: str) -> BackendRequest:
    return BackendRequest(path, headers={"Authorization": f"Bearer {require_key(key, Tavily.secret)}"}, json=fields)


def parsed(reply: BackendReply) -> _Reply:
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
    if judged_too_long(status, said):
        raise too_long("Tavily", said)
    raise failure(reply, "http_status", f"Tavily answered {status}: {excerpt(said or 'no reason')}")
