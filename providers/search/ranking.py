"""From the stored responses to the ranking, with no I/O and no clock, so that it can be derived again."""

from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import msgspec

from pinned_http import URL, Refused, __version__

from ..fetch.receipts import Retrieved
from .replies import one_line
from .types import BackendReply, Hit, SearchBackend, SearchResult, SearchResults


class SearchRetrieved(msgspec.Struct, frozen=True):
    backend: str
    query: str
    language: str
    limit: int
    max_age_hours: int | float | None
    as_of: str
    responses: tuple[Retrieved, ...]
    stopped_by: str | None = None  # the reason, if a later page could not be had
    instance: str | None = None
    body_base64: str | None = None  # of the first response
    results: tuple[Hit, ...] = ()  # as the service gave them, before any filter


def engine_of(backend: str) -> str:
    return f"{backend}; pinned-http {__version__}"


def material(backend: SearchBackend, retrieved: SearchRetrieved) -> dict[str, Any]:
    """The keys of `retrieved` that repeat what its responses hold."""
    pages = [backend.parse(BackendReply(each.status_code, each.headers, each.body)) for each in retrieved.responses]
    hits = [
        Hit(
            one_line(hit.url, 8192),
            one_line(hit.title, 300),
            one_line(hit.snippet, 1200),
            *(text and one_line(text, 100) for text in (hit.engine, hit.published)),
        )
        for page in pages
        for hit in page.hits
    ]
    return {"body_base64": retrieved.responses[0].body_base64, "results": tuple(hits)}


def rank(backend: SearchBackend, retrieved: SearchRetrieved) -> SearchResults:
    as_of = datetime.fromisoformat(retrieved.as_of)
    results: list[SearchResult] = []
    warnings: list[str] = []
    seen, dropped = set(), 0
    for response in retrieved.responses:
        page = backend.parse(BackendReply(response.status_code, response.headers, response.body))
        warnings += page.warnings
        for hit in page.hits:
            try:
                url = URL.parse(hit.url).without_userinfo()
            except Refused:
                continue
            key = url.authority, url.path.removesuffix("/"), url.query
            if key in seen or len(results) == retrieved.limit:
                continue
            seen.add(key)
            date, hours = _date(hit.published), retrieved.max_age_hours
            if date and hours is not None and (as_of - date).total_seconds() > hours * 3600:
                dropped += 1
                continue
            title, snippet = one_line(hit.title, 300), one_line(hit.snippet, 1200)
            engine = one_line(hit.engine or retrieved.backend, 100)
            results.append(
                SearchResult(len(results) + 1, str(url), title, snippet, engine, spelled(date) if date else None)
            )
    if retrieved.stopped_by:
        warnings.append(f"a further page could not be had ({retrieved.stopped_by})")
    return SearchResults(
        tuple(results), dropped, retrieved.as_of, tuple(dict.fromkeys(warnings)), engine_of(retrieved.backend),
        truncated_to=retrieved.limit,
    )  # fmt: skip


def spelled(date: datetime) -> str:
    """A time with no zone is taken as UTC."""
    return date.replace(tzinfo=date.tzinfo or UTC).astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def _date(text: str | None) -> datetime | None:
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError, TypeError, AttributeError):
            return datetime.fromisoformat(spelled(parse(text or "")))
    return None
