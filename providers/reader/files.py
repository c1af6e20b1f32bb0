"""`extract`: reading what the caller already has. Only a `Path` names a file, so a stranger's text never does."""

from dataclasses import replace
from pathlib import Path

from pinned_http import URL, Deadline, Refused

from ..fetch.calls import Runtime
from ..pages.document.reading import Method
from ..pages.extraction import HtmlOptions, empty_body, with_file, with_html
from ..pages.page import Page
from .reader import Reader
from .retrieval import MAX_DOCUMENT_BYTES, scrubbed

Data = str | bytes | bytearray | memoryview | Path


class ExtractOptions(HtmlOptions, total=False):
    max_bytes: int | None
    timeout: float | Deadline | None


async def extract(runtime: Runtime, reader: Reader, data: Data, url: str | URL | None, options: ExtractOptions) -> Page:
    if not isinstance(data, Data):
        raise TypeError(f"extract() takes HTML as a str, or a file as bytes or a Path, not {type(data).__name__}")
    limit = options.get("max_bytes")
    if limit is None:
        limit = MAX_DOCUMENT_BYTES
    async with runtime.call({"timeout": options.get("timeout")}) as call:
        body = empty_body(url, options)
        if isinstance(data, str):
            body = with_html(body, data)
        elif isinstance(data, Path):
            body = with_file(body, await runtime.driver.offload(_start_of, data, limit + 1), data.name)
        else:
            body = with_file(body, bytes(data), None)
        if len(body.content) > limit:
            refusal = Refused(f"the file is over {limit} bytes", reason="body_too_large", max_bytes=limit)
            raise refusal.advise("raise max_bytes")
        found = await reader.page_of_body(call, body)
        if call.secrets:
            found = await runtime.driver.offload(scrubbed, call, found)
        # Chunks have to know whether such a text is JSON or CSV.
        content_type = body.content_type if found.page.method is Method.VERBATIM else None
        return replace(found.page, url=call.secrets.text(found.page.url), content_type=content_type)


def _start_of(path: Path, most: int) -> bytes:
    pieces = []
    with path.open("rb") as file:
        while most > 0 and (piece := file.read(min(most, 1 << 24))):
            pieces.append(piece)
            most -= len(piece)
    return b"".join(pieces)
