"""From a request to a `Page` with its receipt. The text is scrubbed, since it is meant for an agent."""

from dataclasses import replace as with_fields

import msgspec
from msgspec.structs import replace

from pinned_http import Failed
from pinned_http.client.transaction import byte_limit

from ..fetch.calls import Call
from ..fetch.chain import BeforeHop, open_chain
from ..fetch.responses import origin_of
from ..pages.bodies import Body
from ..pages.page import Page, Wish
from ..rules.digests import digest
from ..rules.redirects import Step
from ..rules.statuses import require_success
from .reader import Reader


class TurnedAway(Failed):
    """A challenge or a block page came in place of the page. `reason` is the verdict."""


async def fetch_body(
    call: Call, step: Step, *, max_bytes: int | None = None, max_redirects: int | None = None,
    before_hop: BeforeHop | None = None,
) -> Body:  # fmt: skip
    """As much of the body as comes within `max_bytes`."""
    last, reply, _ = await open_chain(
        call, step, byte_limit(max_bytes), max_redirects=max_redirects, before_hop=before_hop
    )
    content, truncated = await reply.read_part()
    return Body(last.url, content, reply.status, reply.headers, truncated)


async def fetch_page(reader: Reader, call: Call, step: Step, wish: Wish, before_hop: BeforeHop | None = None) -> Page:
    body = await fetch_body(call, step, max_bytes=wish.max_bytes, before_hop=before_hop)
    return await page_with_receipt(reader, call, with_fields(body, selectors=wish.selectors))


async def page_with_receipt(reader: Reader, call: Call, body: Body) -> Page:
    page = replace(
        await reader.page_of(call, body), url=str(body.url), status_code=body.status, source=call.hops[-1].source,
        content_type=body.headers.get("content-type"), byte_count=len(body.content), body_sha256=digest(body.content),
    )  # fmt: skip
    return await scrubbed(call, page)


async def scrubbed(call: Call, page: Page) -> Page:
    if not call.secrets:
        return page
    names = ("markdown", "title", "links", "metadata", "content_type")
    remote = msgspec.to_builtins({name: getattr(page, name) for name in names})
    clean = await call.runtime.driver.offload(call.secrets.json, remote, call.deadline)
    typed = msgspec.convert({**clean, "url": "", "method": page.method, "engine": page.engine}, Page)
    return replace(page, url=call.secrets.url(page.url), **{name: getattr(typed, name) for name in names})


def require_2xx(page: Page) -> None:
    if page.status_code is not None:
        note = f": {page.verdict.explain()}" if page.verdict.product else ""
        detail = {"verdict": msgspec.to_builtins(page.verdict)} if page.verdict.turned_away else {}
        require_success(page.status_code, origin_of(page.url), note=note, **detail)


def require_content(page: Page) -> None:
    if page.verdict.turned_away:
        message = f"the reply is not the page, but: {page.verdict.explain()}"
        raise TurnedAway(message, reason=page.verdict.kind.value, verdict=msgspec.to_builtins(page.verdict)).at(
            origin_of(page.url)
        )
