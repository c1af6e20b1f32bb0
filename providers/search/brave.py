"""Brave Web Search."""

import re

import msgspec

from pinned_http import Error

from .replies import (
    excerpt,
    failure,
    judged_too_long,
    loose_json,
    period_covering,
    require_key,
    shaped,
    too_long,
    without_markup,
)
from .types import BackendReply, BackendRequest, Hit, HitPage, Query

# Brave's list of languages is closed, and spells these its own way.
_LANGUAGES = {
    "ja": "jp", "no": "nb", "pt": "pt-pt", "pt-br": "pt-br", "en-gb": "en-gb",
    "zh": "zh-hans", "zh-hant": "zh-hant", "zh-tw": "zh-hant", "zh-hk": "zh-hant", "zh-mo": "zh-hant",
}  # fmt: skip


class _Result(msgspec.Struct):
    url: str | None = None
    title: str | None = None
    description: str | None = None
    page_age: str | None = None


class _Web(msgspec.Struct):
    results: list[_Result] | None = None


class _Query(msgspec.Struct):
    more_results_available: bool | None = None


class _Reply(msgspec.Struct):
    type: str
    query: _Query | None = None
    web: _Web | None = None


class Brave:
    base_url = "https://api.search.brave.com/"
    secret = "BRAVE_API_KEY"

    def request(self, query: Query, secret: str) -> BackendRequest:

        params: dict[str, str | int] = {"q": query.text, "count": min(query.limit, 20), "offset": query.page - 1}
        params |= {"text_decorations": "false", "spellcheck": "false", "result_filter": "web,query"}
        tag = query.language.lower()
        if tag not in ("all", "auto"):
            primary = tag.partition("-")[0]
            params["search_lang"] = _LANGUAGES.get("-".join(tag.split("-")[:2])) or _LANGUAGES.get(primary, primary)
        if period := period_covering(query.max_age_hours):
            params["freshness"] = f"p{period[0]}"
        headers = {"Accept": "application/json", "X-Subscription-Token": require_key(secret, self.secret)}
        return BackendRequest("res/v1/web/search", params, headers)

    def parse(self, reply: BackendReply) -> HitPage:
        if reply.status_code != 200:
            raise _error(reply)
        found = shaped(reply, _Reply, "Brave")
        hits = [
            Hit(result.url, without_markup(result.title), without_markup(result.description), published=result.page_age)
            for result in (found.web and found.web.results) or ()
            if result.url
        ]
        spent = _windows(reply, "remaining")[:1] == [0]
        more = bool(found.query and found.query.more_results_available)
        return HitPage(hits, more, pause=max([1, *_windows(reply, "reset")[:1]]) if spent else 0)


def _windows(reply: BackendReply, name: str) -> list[int]:
    """One number for each window: the second, then the month."""
    return [int(text) for text in re.findall(r"[0-9]{1,12}", reply.headers.get(f"x-ratelimit-{name}", ""))]


def _error(reply: BackendReply) -> Error:
    data = loose_json(reply)
    said = data["error"] if isinstance(data, dict) and isinstance(data.get("error"), dict) else {}
    code, status = said.get("code"), reply.status_code
    if code == "SUBSCRIPTION_TOKEN_INVALID" or status == 401:
        return failure(reply, "bad_key", "Brave does not accept the key; check BRAVE_API_KEY")
    # A monthly limit of 0 means none.
    month_spent = _windows(reply, "remaining")[1:] == [0] and _windows(reply, "limit")[1:] != [0]
    if code in ("QUOTA_LIMITED", "USAGE_LIMIT_EXCEEDED") or status == 402 or (status == 429 and month_spent):
        return failure(
            reply, "quota_spent", "the Brave plan's quota is spent; wait for it to renew, or change the plan"
        )
    if status == 429:
        wait = next(iter(_windows(reply, "reset")), 1)
        return failure(reply, "rate_limited", f"Brave's rate limit was hit; try again in {wait} s", retry_after=wait)
    if judged_too_long(status, said):
        return too_long("Brave", said.get("detail"))
    return failure(reply, "http_status", f"Brave answered {status}: {excerpt(said.get('detail', 'no reason'))}")
