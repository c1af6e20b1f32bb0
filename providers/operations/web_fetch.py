"""`web.fetch`: the exact bytes with a receipt, and the text derived from them."""

import csv
import io
import json
import re
from dataclasses import replace
from typing import Annotated, Literal

import msgspec

from pinned_http import URL, Deadline, Refused, ResponseFormat, decode_body

from ..fetch.calls import Call
from ..fetch.chain import open_chain
from ..fetch.receipts import Derived, FixedMetadata, Retrieved, refuse_echo
from ..fetch.settings import BACKEND_KEYS, INSTANCE_CREDENTIAL, Settings
from ..fetch.steps import first_step
from ..pages.document.body import Body, ReadingOptions
from ..pages.document.links import Location
from ..pages.document.media import Kind, kind_of, media_type, text_of
from ..pages.document.reading import Method
from ..pages.page import Extracted, Page
from ..pages.pipeline import headers_to_read, page_of_body
from ..reader.reader import Reader
from ..reader.received import Fetched, Received
from ..rules.credentials import unbound_secret
from ..rules.secrets import REDACTED
from ..search.registry import backend_named, configured
from .admission import LIGHT, Bucket, bucket_of
from .inputs import Input

MOST_BYTES = 32 * 1024 * 1024
_READING = ReadingOptions(read_documents=False)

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

    @property
    def bucket(self) -> Bucket:
        url = URL.parse(self.url)
        credentialed = self.credential_ref is not None or bool(url.username or url.password)
        return bucket_of(
            url, expected_format=self.expected_format, render=self.render,
            credentialed=credentialed, paced=self.paced, max_bytes=self.max_bytes,
        )  # fmt: skip


class FetchOutput(msgspec.Struct):
    input_bucket: str
    retrieved: Retrieved
    derived: Derived


async def fetch(reader: Reader, call: Call, given: FetchInput) -> FetchOutput:
    url, offload = URL.parse(given.url), call.runtime.driver.offload
    (bucket := given.bucket).admit()
    headers = {"Accept-Encoding": "identity"}
    if given.credential_ref is not None:
        headers[given.credential_header] = _secret(call.settings, given.credential_ref)
        if not call.may_send_secrets:
            remedy = "set allow_hosts to the hosts that may have it, or give it in credentials, under its host"
            raise unbound_secret(url, "the secret that credential_ref names", remedy)
    step = first_step(call, "GET", url, {"headers": headers})
    step = step._replace(credentialed=step.credentialed or bucket.access == "authenticated")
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
    received, shown = Received(final, reply.status, reply.headers, content), call.secrets.url(final)
    # What the contract calls verbatim is for a program to parse, so it has no fence.
    found = await reader.page_of(call, received, _location_in(shown), _READING)
    page = replace(found.unfenced(), status_code=reply.status)
    fetched = Fetched(final, reply.headers, Extracted(page))
    fetched.require_2xx()
    fetched.require_content()
    await offload(_check, call, received, sent, page, given.expected_format)
    told = call.secrets.headers(reply.headers)
    retrieved = Retrieved.of(call.secrets.url(step.url), shown, reply.status, told, sent, reply.hop.source)
    return FetchOutput(str(bucket), retrieved, derived_from(page) if given.extract else Derived("none"))


def page_from(retrieved: Retrieved) -> Page:
    """The page again, from a receipt alone."""
    content = _decoded(retrieved.body, retrieved.headers.get("content-encoding", ""), MOST_BYTES, None)
    location, headers = _location_in(retrieved.final_url), headers_to_read(retrieved.headers)
    return page_of_body(Body(location, content, retrieved.status_code, headers, reading=_READING)).unfenced()


def _location_in(final_url: str) -> Location:
    """The text must follow from the receipt alone, so only a start of the URL that the receipt gives intact is used."""
    intact = (text for text in (final_url, re.split("[?#]", final_url)[0]) if REDACTED not in text)
    return Location.of(next(map(URL.parse, intact), None))


def derived_from(page: Page) -> Derived:
    if page.method is Method.DESCRIPTION:
        return Derived("none")
    facts = msgspec.convert(page.metadata, FixedMetadata, from_attributes=True)
    if page.unread_styles:
        facts = msgspec.structs.replace(facts, unread_styles=page.unread_styles)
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


def _check(call: Call, body: Received, sent: bytes, page: Page, expected: str) -> None:
    content_type, origin = body.headers.get("content-type", ""), body.url.origin
    kind = kind_of(content_type, body.content)
    served = call.secrets.text(media_type(content_type)) or kind  # a URL's password is not looked for in an error
    fits = kind in _FITS.get(expected, Kind)
    if not fits or (expected == "csv" and "xml" in media_type(content_type)):
        message = f"{expected} was expected, but the reply is {served}"
        raise ResponseFormat(message, expected_format=expected).at(origin)
    try:
        if expected == "json":
            json.loads(text_of("application/json", body.content), parse_constant=int)  # NaN is not JSON
        elif expected == "csv":
            _parse_csv(page.markdown)
    except (ValueError, RecursionError, csv.Error) as error:
        message = f"{expected} was expected, but the reply ({served}) does not parse: {error}"
        raise ResponseFormat(message, expected_format=expected).at(origin) from None
    if page.truncated:
        remedy = "use read, which gives the part within the limits"
        raise Refused("the page is too large to extract whole", reason="page_too_complex").advise(remedy).at(origin)
    # Without its type and its coding, a receipt's body could not be read again.
    needed = headers_to_read(body.headers)["content-type"], body.headers.get("content-encoding", "")
    derived = "\n".join([page.markdown, str(page.metadata), *page.unread_styles, *needed]) if call.secrets else ""
    refuse_echo(call.secrets, origin, content_type, sent, body.content, derived=derived)


def _parse_csv(text: str) -> None:
    """It parses if its quotes are in order under any usual delimiter."""
    # Between quotes only the first and the last character matter. Without the rest, no field passes Python's own limit.
    text, problems = re.sub(r'(?<=[^"])[^"]+(?=[^"])', "", text), []
    for delimiter in ",;\t|":
        try:
            for _ in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True):
                pass
            return
        except csv.Error as error:
            problems.append(error)
    raise problems[0]
