"""SearXNG, which the operator hosts."""

import re

import msgspec

from pinned_http import Failed, ResponseFormat

from ..fetch.settings import INSTANCE_CREDENTIAL
from .replies import excerpt, failure, loose_json, shaped
from .types import BackendReply, BackendRequest, Hit, HitPage, Query

# SearXNG reads these as commands wherever they stand, and answers these queries by itself.
_COMMAND = re.compile(r"!!|![^\W_]|:[^\W\d_]|<\d")
_ANSWERED = re.compile(
    r"^(?:min|max|avg|sum|prod|range)(?=(?:\s+[-+]?[\d.,]+)+$)|^random(?=\s+(?:string|int|float|sha256|uuid|color)$)"
)
_SCRIPTS = {"hans": "CN", "hant": "TW"}
_ERRORS = {
    401: ("bad_key", f"the instance wants a credential; set the secret {INSTANCE_CREDENTIAL}"),
    403: ("json_disabled", "the instance does not serve JSON; add json to search.formats in its settings.yml"),
    404: ("http_status", "there is no SearXNG at this path; check instance_url"),
    429: (
        "rate_limited",
        "the instance's limiter turned the request down; turn the limiter off, "
        "or add this client's address to botdetection.ip_lists.pass_ip",
    ),
}


class _Result(msgspec.Struct):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    engine: str | None = None
    published: str | None = msgspec.field(default=None, name="publishedDate")


class _Reply(msgspec.Struct):
    results: list[_Result]
    unresponsive_engines: list[tuple[str, str]] = []


class Searxng:
    base_url = None
    secret = INSTANCE_CREDENTIAL

    def request(self, query: Query, secret: str) -> BackendRequest:
        # No time_range: it silently skips every engine that cannot filter by time.
        language, _, region = query.language.lower().partition("-")
        region = _SCRIPTS.get(region[:4], region.upper())
        language = f"{language}-{region}" if len(region) == 2 else language
        params = {"q": _as_text(query.text), "format": "json", "language": language}
        # The limiter wants Accept-Language.
        headers = {"Accept-Language": "en"} | ({"Authorization": secret} if secret else {})
        return BackendRequest("search", {**params, "pageno": query.page}, headers)

    def parse(self, reply: BackendReply) -> HitPage:
        if reply.status_code in _ERRORS:
            raise failure(reply, *_ERRORS[reply.status_code])
        if 300 <= reply.status_code < 400:
            why = "the instance redirected, which is not followed; check instance_url, or its limiter's link_token"
            raise failure(reply, "http_status", why)
        data = loose_json(reply)
        if reply.status_code != 200:
            said = f": {excerpt(data['error'])}" if isinstance(data, dict) and "error" in data else ""
            raise failure(reply, "http_status", f"the instance answered {reply.status_code}{said}")
        if data is None:
            raise ResponseFormat("the reply is not JSON; check instance_url, and that search.formats has json")
        found = shaped(reply, _Reply, "SearXNG")
        failed = [excerpt(f"{engine} ({why})", 100) for engine, why in found.unresponsive_engines[:50]]
        if failed and not found.results:
            message = f"there are no results, and these engines failed: {', '.join(failed)}"
            raise Failed(message, reason="engines_failed", retryable=True, engines=failed)
        hits = [Hit(r.url, r.title or "", r.content or "", r.engine, r.published) for r in found.results if r.url]
        return HitPage(hits, more=bool(hits), warnings=[f"engine failed: {engine}" for engine in failed])


def _as_text(query: str) -> str:
    """A word that starts with a quote is no command. A phrase is closed before such a word, and opened again at it."""
    words: list[str] = []
    in_phrase = False
    for word in _ANSWERED.sub(r'"\g<0>"', query).split():
        if not _COMMAND.match(word):
            words.append(word)
        elif in_phrase:
            words[-1:] = [f'{words[-1]}"', f'"{word}']
        else:
            words.append(f'"{word}"')
        in_phrase ^= word.count('"') % 2 == 1
    return " ".join(words)
