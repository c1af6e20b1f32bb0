"""`web.fetch`: the exact bytes with a receipt, and the text derived from them."""

import csv
import io
import json
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from pinned_http import URL, Deadline, Refused, ResponseFormat, decode_body

from ..fetch.calls import Call
from ..fetch.chain import open_chain
from ..fetch.receipts import Derived, FixedMetadata, Retrieved, refuse_echo
from ..fetch.settings import BACKEND_KEYS, INSTANCE_CREDENTIAL, Settings
from ..fetch.steps import first_step
from ..pages.bodies import Body, page_of_body
from ..pages.media import Kind, kind_of, media_type, text_of
from ..pages.page import Method, Page, ReadingOptions
from ..reader.reader import Reader, unscrubbed
from ..reader.retrieval import require_2xx, require_content
from ..search.registry import backend_named, configured
from .admission import LIGHT, bucket_of
from .inputs import Input

MOST_BYTES = 32 * 1024 * 1024
_READING = ReadingOptions(read_pdf=False)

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
    logical_source: Annotated[str, msgspec.Meta(pattern=r"\A[a-z][a-z0-9_.-]{0,255}\Z")] = "web.response"


class FetchOutput(msgspec.Struct):
    input_bucket: str
    retrieved: Retrieved
    derived: Derived


async def fetch(reader: Reader, call: Call, given: FetchInput) -> FetchOutput:
    url, offload = URL.parse(given.url), call.runtime.driver.offload
    credentialed = given.credential_ref is not None or bool(url.username or url.password)
    bucket = bucket_of(
        url, expected_format=given.expected_format, render=given.render,
        credentialed=credentialed, paced=given.paced, max_bytes=given.max_bytes,
    )  # fmt: skip
    bucket.admit()
    headers = {"Accept-Encoding": "identity"}
    if given.credential_ref is not None:
        headers[given.credential_header] = _secret(call.settings, given.credential_ref)
    step = first_step(call, "GET", url, {"headers": headers})
    step = step._replace(credentialed=step.credentialed or credentialed)
    call.stay_public()
    last, reply, *_ = await open_chain(call, step, given.max_bytes)
    final, coding = last.url, reply.headers.get("content-encoding", "")
    try:
        sent = await reply.read(decode=False)
        content = await offload(_decoded, sent, coding, given.max_bytes, call.deadline)
    except Refused as error:
        if 200 <= reply.status < 300:
            raise error.at(final.origin) from None
        sent = content = b""  # an error page's size is not the news
    body = Body(final, content, reply.status, reply.headers, reading=_READING)
    page = replace((await reader.page_of(call, body)).page, url=str(final), status_code=reply.status)
    require_2xx(page, reply.headers)
    require_content(page)
    await offload(_check, call, body, sent, page, given.expected_format)
    retrieved = Retrieved.of(
        call.secrets.url(str(step.url)), call.secrets.url(str(final)), reply.status,
        call.secrets.json(dict(reply.headers)), sent, reply.hop.source,
    )  # fmt: skip
    return FetchOutput(str(bucket), retrieved, derived_from(page) if given.extract else Derived("none"))


def page_from(retrieved: Retrieved) -> Page:
    """The page again, from a receipt alone."""
    content = _decoded(retrieved.body, retrieved.headers.get("content-encoding", ""), MOST_BYTES, None)
    url = unscrubbed(retrieved.final_url)
    return page_of_body(Body(url, content, retrieved.status_code, retrieved.headers, reading=_READING)).page


def derived_from(page: Page) -> Derived:
    if page.method is Method.DESCRIPTION:
        return Derived("none")
    facts = msgspec.convert(page.metadata, FixedMetadata, from_attributes=True)
    return Derived("verbatim" if page.method is Method.VERBATIM else "markdown", page.engine, page.markdown, facts)


def _decoded(sent: bytes, coding: str, limit: int, deadline: Deadline | None) -> bytes:
    return decode_body(sent, coding, max_bytes=limit, deadline=deadline) if sent else sent


def _secret(settings: Settings, ref: str) -> str:
    name = configured(settings.search)
    reserved = {INSTANCE_CREDENTIAL, *BACKEND_KEYS, backend_named(name).secret if name != "none" else None}
    if ref in reserved or not settings.secrets.get(ref):
        remedy = "give the session a secret of that name, as with --secret REF=ENV_NAME"
        why = "names a backend's own secret" if ref in reserved else "names no secret"
        # The ref is not repeated: a common mistake is to put the secret itself there.
        raise Refused(f"credential_ref {why}", reason="unresolved_secret_ref").advise(remedy)
    return settings.secrets[ref]


def _check(call: Call, body: Body, sent: bytes, page: Page, expected: str) -> None:
    content_type, origin = body.headers.get("content-type", ""), body.url.origin
    kind = kind_of(content_type, body.content)
    fits = kind in _FITS.get(expected, Kind)
    if not fits or (expected == "csv" and "xml" in media_type(content_type)):
        message = f"{expected} was expected, but the reply is {media_type(content_type) or kind}"
        raise ResponseFormat(message, expected_format=expected).at(origin)
    try:
        if expected == "json":
            json.loads(text_of("application/json", body.content), parse_constant=int)  # NaN is not JSON
        elif expected == "csv":
            _parse_csv(page.markdown)
    except (ValueError, RecursionError, csv.Error) as error:
        message = f"{expected} was expected, but the reply ({media_type(content_type) or kind}) does not parse: {error}"
        raise ResponseFormat(message, expected_format=expected).at(origin) from None
    if page.truncated:
        remedy = "use read, which gives the part within the limits"
        raise Refused("the page is too large to extract whole", reason="page_too_complex").advise(remedy).at(origin)
    derived = f"{page.markdown}\n{page.metadata}" if call.secrets else ""
    refuse_echo(call.secrets, origin, content_type, sent, body.content, derived=derived)


def _parse_csv(text: str) -> None:
    """It parses if its quotes are in order under any usual delimiter."""
    problems = []
    for delimiter in ",;\t|":
        try:
            for _ in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True):
                pass
            return
        except csv.Error as error:
            if "field limit" in str(error):  # that is Python's limit, and no fault of the file
                return
            problems.append(error)
    raise problems[0]
