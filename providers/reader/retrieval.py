"""From a request to a `Page` with its receipt. The text is scrubbed, since it is meant for an agent."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from pinned_http import Failed
from pinned_http.client.surface import byte_limit

from ..fetch.calls import Call
from ..fetch.chain import Arrival, BeforeHop, Departure, onward, open_chain
from ..fetch.responses import origin_of
from ..pages.bodies import Body
from ..pages.page import Extracted, Heading, Link, Metadata, Page, ReadingOptions
from ..rules.digests import digest
from ..rules.redirects import Step, parse_target
from ..rules.statuses import require_success
from .reader import Reader


class TurnedAway(Failed):
    """A challenge or a block page came in place of the page. `reason` is the verdict."""


class Fetched(NamedTuple):
    found: Extracted
    headers: Mapping[str, str]

    @property
    def page(self) -> Page:
        return self.found.page


async def fetch_body(
    call: Call, step: Step, *, max_bytes: int | None = None, max_redirects: int | None = None,
    before_hop: BeforeHop | None = None,
) -> Body:  # fmt: skip
    """As much of the body as comes within `max_bytes`."""
    arrival = await open_chain(call, step, byte_limit(max_bytes), max_redirects=max_redirects, before_hop=before_hop)
    return await _body_of(arrival, ReadingOptions())


async def fetch_page(
    reader: Reader, call: Call, step: Step, reading: ReadingOptions, before_hop: BeforeHop | None = None
) -> Fetched:
    """A stub that only sends the browser on is followed as a redirect is."""
    start = Departure(step)
    while True:
        arrival = await open_chain(call, start, byte_limit(reading.max_bytes), before_hop=before_hop)
        body = await _body_of(arrival, reading)
        found = await reader.page_of(call, body)
        if found.sends_to is None or not 200 <= body.status < 300:
            break
        target = parse_target(body.url, found.sends_to)
        if target.same_origin(body.url) and target.target == body.url.target:  # it only reloads itself
            break
        start = onward(call, arrival, target)
    page = replace(
        found.page, url=str(body.url), status_code=body.status, source=arrival.reply.hop.source,
        content_type=body.headers.get("content-type"), byte_count=len(body.content), body_sha256=digest(body.content),
        etag=body.headers.get("etag"), last_modified=body.headers.get("last-modified"),
    )  # fmt: skip
    return Fetched(await scrubbed(call, replace(found, page=page)), body.headers)


async def scrubbed(call: Call, found: Extracted) -> Extracted:
    return await call.runtime.driver.offload(_scrubbed, call, found) if call.secrets else found


def _scrubbed(call: Call, found: Extracted) -> Extracted:
    secrets, page = call.secrets, found.page
    markdown, moved = secrets.text_with_places(page.markdown)
    outline = tuple(replace(heading, offset=moved(heading.offset)) for heading in page.outline)
    remote = page.title, page.content_type, page.etag, page.last_modified, page.links, page.metadata, outline
    title, content_type, etag, modified, links, metadata, outline = msgspec.convert(
        secrets.json(msgspec.to_builtins(remote), call.deadline),
        tuple[str | None, str | None, str | None, str | None, tuple[Link, ...], Metadata, tuple[Heading, ...]],
    )
    page = replace(
        page, url=secrets.url(page.url), markdown=markdown, title=title, content_type=content_type, etag=etag,
        last_modified=modified, links=links, metadata=metadata, outline=outline,
        structured=tuple(secrets.json(page.structured, call.deadline, keys=True)),
    )  # fmt: skip
    onward_links = zip(found.all_links, secrets.json(found.all_links, call.deadline), strict=True)
    anchors = {name: moved(at) for name, at in found.anchors.items()}
    return Extracted(page, anchors, tuple(link for link, clean in onward_links if link == clean))


async def _body_of(arrival: Arrival, reading: ReadingOptions) -> Body:
    content, truncated = await arrival.reply.read_part()
    return Body(arrival.step.url, content, arrival.reply.status, arrival.reply.headers, truncated, reading)


def require_2xx(page: Page, headers: Mapping[str, str]) -> None:
    if page.status_code is not None:
        note = f": {page.verdict.explain()}" if page.verdict.product else ""
        detail = {"verdict": msgspec.to_builtins(page.verdict)} if page.verdict.turned_away else {}
        require_success(page.status_code, origin_of(page.url), headers, note=note, **detail)


def require_content(page: Page) -> None:
    if page.verdict.turned_away:
        message = f"the reply is not the page, but: {page.verdict.explain()}"
        raise TurnedAway(message, reason=page.verdict.kind.value, verdict=msgspec.to_builtins(page.verdict)).at(
            origin_of(page.url)
        )
