"""From a request to a `Page` with its receipt. The text is scrubbed, since it is meant for an agent."""

from collections.abc import Awaitable, Callable

import msgspec
from msgspec.structs import replace

from pinned_http import Failed

from ..fetch.chain import MAX_BYTES, BeforeHop, Fetcher
from ..fetch.events import Call
from ..fetch.responses import origin_of, require_success
from ..pages.bodies import Body, page_of_body
from ..pages.page import Page
from ..rules.digests import digest
from ..rules.redirects import Step

Extractor = Callable[[Body], Awaitable[Page]]


class TurnedAway(Failed):
    """A challenge or a block page came in place of the page. `reason` is the verdict."""


async def fetch_body(
    fetcher: Fetcher,
    call: Call,
    step: Step,
    *,
    max_bytes: int | None = None,
    selectors: tuple[str, ...] = (),
    before_hop: BeforeHop | None = None,
) -> Body:
    """As much of the body as comes within `max_bytes`."""
    url, reply, _ = await fetcher.open(call, step, MAX_BYTES if max_bytes is None else max_bytes, before_hop=before_hop)
    content, truncated = await reply.read_part()
    return Body(url, content, reply.status_code, reply.headers, truncated, selectors)


async def page_with_receipt(fetcher: Fetcher, call: Call, body: Body, extractor: Extractor | None = None) -> Page:
    source = call.hops[-1].source
    page = await (extractor(body) if extractor else fetcher.driver.offload(page_of_body, body))
    page = replace(
        page, status_code=body.status, content_type=body.headers.get("content-type"),
        byte_count=len(body.content), body_sha256=digest(body.content), source=source,
    )  # fmt: skip
    return await scrubbed(fetcher, call, page)


async def scrubbed(fetcher: Fetcher, call: Call, page: Page) -> Page:
    if not call.scrubber.values:
        return page
    names = ("url", "markdown", "title", "links", "metadata", "content_type")
    remote = msgspec.to_builtins({name: getattr(page, name) for name in names})
    clean = await fetcher.driver.offload(call.scrubber.json, remote)
    typed = msgspec.convert({**clean, "method": page.method, "engine": page.engine}, Page)
    return replace(page, **{name: getattr(typed, name) for name in names})


def require_2xx(page: Page) -> None:
    if page.status_code is not None:
        note = f": {page.verdict.explain()}" if page.verdict.product else ""
        detail = {"verdict": msgspec.to_builtins(page.verdict)} if page.verdict.turned_away else {}
        require_success(page.status_code, page.url, note=note, **detail)


def require_content(page: Page) -> None:
    if page.verdict.turned_away:
        message = f"the reply is not the page, but: {page.verdict.explain()}"
        raise TurnedAway(message, reason=page.verdict.kind.value, verdict=msgspec.to_builtins(page.verdict)).at(
            origin_of(page.url)
        )
