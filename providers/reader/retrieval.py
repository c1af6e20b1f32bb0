"""From a request to a `Page` with its receipt. All is decided first, and the page is scrubbed last."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import msgspec

from pinned_http import URL, Headers, Truncated
from pinned_http.client.surface import byte_limit

from ..fetch.calls import Call
from ..fetch.chain import Arrival, BeforeHop, Departure, onward, open_chain
from ..pages.document.body import ReadingOptions
from ..pages.document.links import Location, Resolver, resolved
from ..pages.document.reading import Link, Metadata
from ..pages.document.sheet_urls import SheetUrls
from ..pages.formats import may_be_a_document
from ..pages.markdown.outline import Heading
from ..pages.page import Extracted
from ..pages.withheld_links import with_links_resolved
from ..rules.bounds import as_listed
from ..rules.digests import digest
from ..rules.redirects import Step, parse_target, refresh_target
from .page_styles import PageStyles
from .reader import Reader
from .received import Fetched, Received, canonical_of

MAX_DOCUMENT_BYTES = 64 * 1024 * 1024  # unless the caller sets a limit


async def fetch_body(
    call: Call, step: Step, *, max_bytes: int | None = None, max_redirects: int | None = None,
    before_hop: BeforeHop | None = None,
) -> Received:  # fmt: skip
    """As much of the body as comes within `max_bytes`."""
    arrival = await open_chain(call, step, _limit(call, max_bytes), max_redirects=max_redirects, before_hop=before_hop)
    return await _received(arrival)


async def fetch_page(
    reader: Reader, call: Call, step: Step, reading: ReadingOptions, before_hop: BeforeHop | None = None, *,
    any_status: bool = False,
) -> Fetched:  # fmt: skip
    """A stub that only sends the browser on is followed as a redirect is.

    `any_status` says that an error page will be used too, and so is worth its style sheets.
    """
    start = Departure(step)
    limit = usual_limit = _limit(call, reading.max_bytes)
    if reading.max_bytes is None and call.max_bytes is None and reading.read_documents:
        limit = MAX_DOCUMENT_BYTES
    await reader.expect(call)
    while True:
        arrival = await open_chain(call, start, limit, before_hop=before_hop)
        received = await _received(arrival, usual_limit)
        styles = None
        if reading.styles and (any_status or 200 <= received.status < 300):
            styles = PageStyles(reader.kept_sheets, call, arrival, received)
        found = await read_received(reader, call, received, reading, styles)
        if (target := _stub_target(received, found)) is None:
            break
        start = onward(call, arrival, target)
        # This is how a site of static files says that a page has moved for good.
        whole = with_links_resolved(found, received.url, call.deadline) if found.references else found
        start = start._replace(step=start.step._replace(temporary=canonical_of(whole.page) != as_listed(target)))
    headers, content = received.headers, received.content
    page = replace(
        found.page, source=arrival.reply.hop.source, content_type=headers.get("content-type"), byte_count=len(content),
        body_sha256=digest(content), etag=headers.get("etag"), last_modified=headers.get("last-modified"),
    )  # fmt: skip
    fetched = await finished(call, received.url, headers, replace(found, page=page))
    to_retry = tuple(map(call.secrets.url, styles.to_retry())) if styles else ()
    return replace(fetched, cut=received.cut, styles_to_retry=to_retry)


async def read_received(
    reader: Reader, call: Call, received: Received, reading: ReadingOptions, styles: PageStyles | None = None
) -> Extracted:
    location = Location.without(received.url, call.secrets.concealed_in(received.url))
    if not received.content and (received.status == 204 or received.status >= 300):
        # Its type is that of a body which was not sent, as with a 304, and no reader is to look for one.
        headers = {name: value for name, value in received.headers.items() if name.lower() != "content-type"}
        received = replace(received, headers=Headers(headers))
    found = await reader.page_of(call, received, location, reading, styles)
    # The worker may not know the page's URL, and never knows where a sheet's redirects led.
    urls = (styles.urls if styles else None) or SheetUrls(Location.of(received.url), found.base_href)
    page = replace(found.page, status_code=received.status, unread_styles=urls.names_of(found.unread_sheets))
    return replace(found, page=page)


async def finished(call: Call, url: URL, headers: Mapping[str, str], found: Extracted) -> Fetched:
    """Resolve the page's references against its real URL, and scrub it. Every backend's page leaves this way."""

    def finish() -> Fetched:
        links = resolved(found.all_hrefs, url, found.base_href, call.deadline)
        whole = with_links_resolved(found, url, call.deadline) if found.references else found
        shown = Extracted(replace(whole.page, url=call.secrets.url(url)), whole.anchors)
        shown = scrubbed(call, shown) if call.secrets else shown
        return Fetched(url, headers, shown, tuple(filter(None, links)), real=whole.page)

    return await call.runtime.driver.offload(finish) if call.secrets or found.all_hrefs else finish()


def _limit(call: Call, own: int | None) -> int:
    return byte_limit(call.max_bytes if own is None else own)


def _stub_target(received: Received, found: Extracted) -> URL | None:
    sends_on = found.is_stub and 200 <= received.status < 300
    if not (sends_on and (text := refresh_target(received.headers.get("refresh") or found.refresh))):
        return None
    url = received.url
    target = parse_target(url, str(Resolver(Location.of(url), found.base_href).url(text) or text))
    return None if target.same_origin(url) and target.target == url.target else target  # it may only reload itself


def scrubbed(call: Call, found: Extracted) -> Extracted:
    secrets = call.secrets
    found = found.edited(secrets.edits(found.page.markdown))
    page = found.page
    remote = page.title, page.content_type, page.etag, page.last_modified, page.links, page.metadata, page.outline
    title, content_type, etag, modified, links, metadata, outline = msgspec.convert(
        secrets.json(msgspec.to_builtins(remote), call.deadline),
        tuple[str | None, str | None, str | None, str | None, tuple[Link, ...], Metadata, tuple[Heading, ...]],
    )
    page = replace(
        page, title=title, content_type=content_type, etag=etag, last_modified=modified, links=links,
        metadata=metadata, outline=outline, structured=tuple(secrets.json(page.structured, call.deadline, keys=True)),
        unread_styles=tuple(map(secrets.url, page.unread_styles)),
    )  # fmt: skip
    return replace(found, page=page)


async def _received(arrival: Arrival, usual_limit: int | None = None) -> Received:
    """Only a document is read on past `usual_limit`."""
    reply = arrival.reply
    content_type = reply.headers.get("content-type", "")
    if usual_limit is not None and usual_limit < reply.max_bytes:
        content, truncated = await reply.read_part(usual=(usual_limit, partial(may_be_a_document, content_type)))
    else:
        content, truncated = await reply.read_part()
    cut = reply.hop.error == Truncated.reason or reply.status == 206
    return Received(arrival.step.url, reply.status, reply.headers, content, truncated, cut)
