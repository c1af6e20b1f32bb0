"""The other operations whose output goes to a model. It is scrubbed first, and then cut to size."""

from typing import Literal, NamedTuple

import msgspec

from pinned_http import Refused

from ..fetch.calls import Call
from ..fetch.steps import first_step
from ..pages.binary import describe
from ..pages.document.media import text_of
from ..pages.formats import HTML, TEXT, format_of
from ..reader.reader import Reader
from ..reader.received import Received
from ..reader.retrieval import fetch_body
from ..search.pagination import SearchInput
from ..search.pagination import search as search_web
from ..search.types import SearchResult
from .inputs import Input, closed
from .parts import MAX_CHARACTERS, MAX_URL, Part, UrlInput, kept, slice_of

HttpMethod = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]

_SHOWN_HEADERS = ("location", "link", "retry-after")


class RequestInput(UrlInput, kw_only=True):
    method: HttpMethod
    body: str | None = None
    content_type: str | None = None


class QueryInput(Input):
    query: str
    limit: int = 10


class BodyOutput(Part, kw_only=True):
    content_type: str
    body: str
    headers: dict[str, str] = msgspec.field(default_factory=dict)


class ResultsOutput(msgspec.Struct):
    results: list[SearchResult]
    warnings: tuple[str, ...]


class HostsOutput(msgspec.Struct):
    hosts: tuple[str, ...]
    denied: tuple[str, ...]


class Text(NamedTuple):
    """A reply, scrubbed."""

    url: str
    status: int
    content_type: str
    text: str
    truncated: bool
    headers: dict[str, str]


async def get(reader: Reader, call: Call, given: UrlInput) -> BodyOutput:
    return await request(reader, call, RequestInput(**msgspec.structs.asdict(given), method="GET"))


async def request(reader: Reader, call: Call, given: RequestInput) -> BodyOutput:
    async def send() -> Text:
        headers = {"Content-Type": given.content_type} if given.content_type else None
        step = first_step(call, given.method, given.url, {"headers": headers, "data": given.body})
        return await plain_text(call, await fetch_body(call, step))

    if given.method in ("GET", "OPTIONS") and not given.body:
        got = await kept(reader, call, given.url, given.method, given.start_index > 0, send)
    elif given.start_index and given.method not in ("GET", "OPTIONS"):
        raise Refused(
            f"start_index would send the {given.method} again; get the resource instead", reason="invalid_input"
        )
    else:
        got = await send()
    part = slice_of(got.text, given, MAX_CHARACTERS, is_data=True)
    return BodyOutput(
        url=got.url, status=got.status, content_type=got.content_type, body=part.text, headers=got.headers,
        truncated=got.truncated or part.following is not None, next_start_index=part.following,
        total_length=part.total, notice=part.notice,
    )  # fmt: skip


async def search(reader: Reader, call: Call, given: QueryInput) -> ResultsOutput:
    found = (await search_web(call, closed(msgspec.structs.asdict(given), SearchInput))).derived
    room = MAX_CHARACTERS
    results = [hit for hit in found if (room := room - len(hit.url) - len(hit.title) - len(hit.snippet) - 150) >= 0]
    return ResultsOutput(results, found.warnings)


async def allowed_hosts(reader: Reader, call: Call, given: Input) -> HostsOutput:
    policies = list(filter(None, (call.scope.policy, call.settings.policy)))
    allowed = next((policy.allow_hosts for policy in policies if policy.allow_hosts is not None), ("*:*",))
    denied = (host for policy in policies for host in policy.deny_hosts)
    return HostsOutput(tuple(map(call.secrets.origin, allowed)), tuple(map(call.secrets.origin, denied)))


async def plain_text(call: Call, body: Received) -> Text:
    content_type, scrub = body.headers.get("content-type", ""), call.secrets.text

    def text() -> str:
        if (found := format_of(content_type, body.content, whole=not body.truncated)) not in (
            HTML,
            TEXT,
        ) and body.content:
            return scrub(describe(found, content_type, len(body.content), body.truncated))
        return scrub(text_of(content_type, body.content))

    return Text(
        call.secrets.url(body.url)[:MAX_URL], body.status, scrub(content_type)[:200],
        await call.runtime.driver.offload(text), body.truncated,
        {name: scrub(body.headers[name])[:MAX_URL] for name in _SHOWN_HEADERS if name in body.headers},
    )  # fmt: skip
