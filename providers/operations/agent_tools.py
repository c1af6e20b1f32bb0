"""Operations whose output goes to a model: scrubbed first, then cut to size, with the index to go on from."""

from typing import Annotated, Literal

import msgspec

from pinned_http import Refused

from ..fetch.calls import Call
from ..fetch.steps import first_step
from ..pages.bodies import Body, describe
from ..pages.media import Kind, kind_of, text_of
from ..pages.page import Link, Verdict
from ..reader.reader import Reader
from ..reader.retrieval import fetch_body, page_with_receipt, require_2xx, require_content
from ..reader.robots import Robots
from ..rules.statuses import require_success
from ..search.pagination import SearchInput
from ..search.pagination import search as search_web
from ..search.types import SearchResult
from .inputs import Input, closed

MAX_CHARACTERS = 100_000
_MAX_URL = 2000

Index = Annotated[int, msgspec.Meta(ge=0)]
Length = Annotated[int, msgspec.Meta(ge=1, le=999_999)]
HttpMethod = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]


class UrlInput(Input):
    url: str
    start_index: Index = 0
    max_length: Length = MAX_CHARACTERS


class RequestInput(UrlInput, kw_only=True):
    method: HttpMethod
    body: str | None = None
    content_type: str | None = None


class FetchInput(UrlInput):
    max_length: Length = 5000
    raw: bool = False


class QueryInput(Input):
    query: str
    limit: int = 10


class _Part(msgspec.Struct, kw_only=True):
    """`truncated` with no `next_start_index` means that the rest was never read."""

    url: str
    status: int
    truncated: bool
    next_start_index: int | None


class BodyOutput(_Part):
    content_type: str
    body: str


class PageOutput(_Part):
    title: str | None
    verdict: Verdict
    links: list[Link]
    text: str


class FetchOutput(_Part):
    content_type: str
    converted: bool
    text: str


class ResultsOutput(msgspec.Struct):
    results: list[SearchResult]
    warnings: tuple[str, ...]


class HostsOutput(msgspec.Struct):
    hosts: tuple[str, ...]
    denied: tuple[str, ...]


async def get(reader: Reader, call: Call, given: UrlInput) -> BodyOutput:
    return await request(reader, call, RequestInput(**msgspec.structs.asdict(given), method="GET"))


async def request(reader: Reader, call: Call, given: RequestInput) -> BodyOutput:
    if given.start_index and given.method not in ("GET", "OPTIONS"):
        raise Refused(
            f"start_index would send the {given.method} again; get the resource instead", reason="invalid_input"
        )
    headers = {"Content-Type": given.content_type} if given.content_type else None
    step = first_step(call, given.method, given.url, {"headers": headers, "data": given.body})
    body = await fetch_body(call, step)
    text, following = _slice(await call.runtime.driver.offload(_plain_text, call, body), given)
    return BodyOutput(
        url=_shown(call, body), status=body.status, content_type=_type(call, body), body=text,
        truncated=body.truncated or following is not None, next_start_index=following,
    )  # fmt: skip


async def read_page(reader: Reader, call: Call, given: UrlInput) -> PageOutput:
    body = await fetch_body(call, first_step(call, "GET", given.url))
    page = await page_with_receipt(reader, call, body)
    text, following = _slice(page.markdown, given)
    # Links are in the text too, so the list takes only the room that the text leaves.
    links, room = [], MAX_CHARACTERS - len(text)
    for link in page.links[:5000]:
        if link.url in text and (room := room - len(link.url) - len(link.text) - 25) >= 0:
            links.append(link)
    return PageOutput(
        url=_shown(call, body), status=body.status, title=page.title, verdict=page.verdict, links=links, text=text,
        truncated=page.truncated or following is not None, next_start_index=following,
    )  # fmt: skip


async def fetch(reader: Reader, call: Call, given: FetchInput) -> FetchOutput:
    step = first_step(call, "GET", given.url)
    leave = None if call.settings.ignore_robots else Robots(reader, strict=True).require_leave
    body = await fetch_body(call, step, before_hop=leave)
    converted = not given.raw and kind_of(body.headers.get("content-type", ""), body.content) is Kind.HTML
    if converted:
        page = await page_with_receipt(reader, call, body)
        require_2xx(page)
        require_content(page)
        whole, cut = page.markdown, page.truncated
    else:
        require_success(body.status, body.url.origin)
        whole, cut = await call.runtime.driver.offload(_plain_text, call, body), body.truncated
    text, following = _slice(whole, given)
    return FetchOutput(
        url=_shown(call, body), status=body.status, content_type=_type(call, body), converted=converted, text=text,
        truncated=cut or following is not None, next_start_index=following,
    )  # fmt: skip


async def search(reader: Reader, call: Call, given: QueryInput) -> ResultsOutput:
    found = (await search_web(call, closed(msgspec.structs.asdict(given), SearchInput))).derived
    room = MAX_CHARACTERS
    results = [hit for hit in found if (room := room - len(hit.url) - len(hit.title) - len(hit.snippet) - 150) >= 0]
    return ResultsOutput(results, found.warnings)


async def allowed_hosts(reader: Reader, call: Call, given: Input) -> HostsOutput:
    policies = list(filter(None, (call.scope.policy, call.settings.policy)))
    allowed = next((policy.allow_hosts for policy in policies if policy.allow_hosts is not None), ("*:*",))
    return HostsOutput(allowed, tuple(host for policy in policies for host in policy.deny_hosts))


def _plain_text(call: Call, body: Body) -> str:
    content_type = body.headers.get("content-type", "")
    kind = kind_of(content_type, body.content)
    if kind in (Kind.PDF, Kind.BINARY) and body.content:
        return call.secrets.text(describe(kind, content_type, len(body.content), body.truncated))
    return call.secrets.text(text_of(content_type, body.content))


def _slice(text: str, given: UrlInput) -> tuple[str, int | None]:
    end = given.start_index + min(given.max_length, MAX_CHARACTERS)
    return text[given.start_index : end], end if end < len(text) else None


def _shown(call: Call, body: Body) -> str:
    return call.secrets.url(str(body.url))[:_MAX_URL]


def _type(call: Call, body: Body) -> str:
    return call.secrets.text(body.headers.get("content-type", ""))[:200]
