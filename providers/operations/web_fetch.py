"""`web.fetch`: the exact bytes with a receipt, and the text derived from them."""

import json
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from pinned_http import URL, Refused, ResponseFormat, decode_body

from ..fetch.chain import Fetcher
from ..fetch.events import Call
from ..fetch.receipts import Derived, Retrieved, refuse_echo
from ..fetch.settings import BACKEND_KEYS, INSTANCE_CREDENTIAL
from ..pages.bodies import Body, page_of_body
from ..pages.media import Kind, kind_of, media_type, text_of
from ..pages.page import Method, Page
from ..reader.retrieval import require_2xx, require_content
from ..search.registry import backend_named, configured
from .admission import LIGHT, bucket_of
from .inputs import Input, public_url

MOST_BYTES = 32 * 1024 * 1024

# Plain text contradicts neither JSON nor CSV: many hosts serve every file so.
_FITS = {
    "html": {Kind.HTML},
    "json": {Kind.JSON, Kind.TEXT},
    "csv": {Kind.CSV, Kind.TEXT},
    "text": {Kind.TEXT, Kind.MARKDOWN, Kind.CSV, Kind.JSON},
}


class FetchInput(Input):
    url: str
    max_bytes: Annotated[int, msgspec.Meta(ge=1, le=MOST_BYTES)] = LIGHT
    extract: bool = True
    expected_format: Literal["auto", "html", "json", "csv", "text", "bytes"] = "auto"
    credential_ref: str | None = None
    credential_header: str = "authorization"
    render: bool = False
    paced: bool = False
    logical_source: Annotated[str, msgspec.Meta(min_length=1, max_length=256)] = "web.response"


class FetchOutput(msgspec.Struct):
    input_bucket: str
    retrieved: Retrieved
    derived: Derived


async def fetch(fetcher: Fetcher, call: Call, given: FetchInput) -> FetchOutput:
    url = public_url(fetcher, given.url)
    credentialed = given.credential_ref is not None or bool(url.username or url.password)
    bucket = bucket_of(
        url, expected_format=given.expected_format, render=given.render,
        credentialed=credentialed, paced=given.paced, max_bytes=given.max_bytes,
    )  # fmt: skip
    bucket.admit()
    headers = {"Accept-Encoding": "identity"}
    if given.credential_ref is not None:
        headers[given.credential_header] = _secret(fetcher, given.credential_ref)
    step = fetcher.step(call, "GET", url, headers=headers)
    step = step._replace(credentialed=step.credentialed or credentialed)
    final, reply, _ = await fetcher.open(call, step, given.max_bytes, decode=False)
    success = 200 <= reply.status_code < 300
    try:
        sent = await reply.read()
        content = await fetcher.driver.offload(
            _decoded, sent, reply.headers.get("content-encoding", ""), given.max_bytes
        )
    except Refused as error:
        if success:
            raise error.at(final.origin) from None
        sent = content = b""  # an error page's size is not the news
    body = Body(final, content, reply.status_code, reply.headers, read_pdf=False)
    page = replace(await fetcher.driver.offload(page_of_body, body), status_code=reply.status_code)
    require_2xx(page)
    require_content(page)
    await fetcher.driver.offload(_check, call, body, sent, page, given.expected_format)
    scrub = call.scrubber.text
    retrieved = Retrieved.of(
        scrub(str(step.url)), scrub(str(final)), reply.status_code,
        call.scrubber.json(dict(reply.headers)), sent, call.hops[-1].source,
    )  # fmt: skip
    if retrieved.final_url != str(final):  # its links would carry the credential too
        page = await fetcher.driver.offload(page_from, retrieved)
    return FetchOutput(str(bucket), retrieved, derived_from(page) if given.extract else Derived("none"))


def page_from(retrieved: Retrieved) -> Page:
    """The page again, from a receipt alone."""
    content = _decoded(retrieved.body, retrieved.headers.get("content-encoding", ""), MOST_BYTES)
    url = URL.parse(retrieved.final_url.replace("[redacted]", "redacted"))
    return page_of_body(Body(url, content, retrieved.status_code, retrieved.headers, read_pdf=False))


def derived_from(page: Page) -> Derived:
    if page.method is Method.DESCRIPTION:
        return Derived("none")
    return Derived(
        "verbatim" if page.method is Method.VERBATIM else "markdown", page.engine, page.markdown, page.metadata
    )


def _decoded(sent: bytes, coding: str, limit: int) -> bytes:
    return decode_body(sent, coding, max_bytes=limit) if sent else sent


def _secret(fetcher: Fetcher, ref: str) -> str:
    name = configured(fetcher.settings.search)
    reserved = {INSTANCE_CREDENTIAL, *BACKEND_KEYS, backend_named(name).secret if name != "none" else None}
    if ref in reserved or not fetcher.settings.secrets.get(ref):
        remedy = "give the session a secret of that name, as with --secret REF=ENV_NAME"
        why = "names a backend's own secret" if ref in reserved else "names no secret"
        # The ref is not repeated: a common mistake is to put the secret itself there.
        raise Refused(f"credential_ref {why}; {remedy}", reason="unresolved_secret_ref", remedy=remedy)
    return fetcher.settings.secrets[ref]


def _check(call: Call, body: Body, sent: bytes, page: Page, expected: str) -> None:
    content_type, origin = body.headers.get("content-type", ""), body.url.origin
    kind = kind_of(content_type, body.content)
    fits = kind in _FITS.get(expected, Kind)
    if fits and (expected, kind) == ("json", Kind.TEXT):
        try:
            json.loads(text_of("application/json", body.content))
        except (ValueError, RecursionError):
            fits = False
    if not fits or (expected == "csv" and "xml" in media_type(content_type)):
        message = f"{expected} was expected, but the reply is {media_type(content_type) or kind}"
        raise ResponseFormat(message, expected_format=expected).at(origin)
    if page.truncated:
        remedy = "use read, which gives the part within the limits"
        raise Refused(f"the page is too large to extract whole; {remedy}", reason="page_too_complex", remedy=remedy).at(
            origin
        )
    shown = (
        f"{page.markdown}\n{page.metadata}" if call.scrubber.values and not call.scrubber.finds(str(body.url)) else ""
    )
    refuse_echo(call.scrubber, origin, content_type, sent, body.content, derived=shown)
