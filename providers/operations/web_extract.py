"""`web.extract`: a page's text, from the backend that the configuration names."""

import msgspec

from ..fetch.calls import Call
from ..fetch.steps import first_step
from ..pages.document.body import ReadingOptions
from ..pages.document.reading import Link, Metadata, Method
from ..pages.verdicts.verdict import Verdict
from ..reader.backends import choose, dispatch
from ..reader.reader import Reader
from .inputs import Input


class ExtractInput(Input):
    url: str


class _Receipt(msgspec.Struct):
    url: str
    final_url: str
    status_code: int | None
    byte_count: int | None
    body_sha256: str | None
    source: str | None


class _Derived(msgspec.Struct):
    text: str
    method: Method
    engine: str
    renderer: str | None
    metadata: Metadata
    links: tuple[Link, ...]
    verdict: Verdict
    truncated: bool
    omitted: int
    hidden: int
    unread_pages: tuple[int, ...]
    unread_styles: tuple[str, ...]
    ocr_pages: tuple[int, ...]


class ExtractOutput(msgspec.Struct):
    backend: str
    retrieved: _Receipt
    derived: _Derived


async def extract(reader: Reader, call: Call, given: ExtractInput) -> ExtractOutput:
    step = first_step(call, "GET", given.url)
    backend = choose(call.settings, frozenset(), call.settings.extract_backend)
    page = (fetched := await dispatch(backend, reader, call, step, ReadingOptions())).page
    fetched.require_2xx()
    fetched.require_content()
    url = call.secrets.url(step.url)
    return ExtractOutput(
        backend.name,
        _Receipt(url, page.url, page.status_code, page.byte_count, page.body_sha256, page.source),
        _Derived(
            page.markdown,
            page.method,
            page.engine,
            page.renderer,
            page.metadata,
            page.links,
            page.verdict,
            page.truncated,
            page.omitted,
            page.hidden,
            page.unread_pages,
            page.unread_styles,
            page.ocr_pages,
        ),
    )
