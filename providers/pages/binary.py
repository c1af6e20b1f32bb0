"""A body that is not read is described."""

from .document.body import Body
from .document.media import media_type
from .document.reading import Coverage, Method, Reading, Shortfall, Verbatim
from .formats import PDF, Format, format_of


def read(body: Body) -> Reading:
    found = format_of(body.content_type, body.content, whole=not body.truncated)
    why = shortfall = None
    if found.is_document and body.reading.read_documents:
        why = _why_it_was_not_read(found, body)
        shortfall = Shortfall(Coverage.NOTHING, why)
    elif body.reading.read_documents:
        shortfall = Shortfall(Coverage.NOTHING, "it is not text, and is in no format that can be read")
    text = describe(found, body.content_type, len(body.content), body.truncated, why)
    return Reading(content=Verbatim(text), method=Method.DESCRIPTION, shortfall=shortfall)


def describe(found: Format, content_type: str, size: int, truncated: bool, why: str | None = None) -> str:
    name = media_type(content_type) or "unknown type"
    if found is PDF:
        name = "application/pdf"
    facts = f"{name}, {size} bytes"
    if truncated:
        facts = f"{name}, more than {size} bytes"
    if found.is_document and not why:
        why = "read gives its text"
        if found.extra:
            why += f", with pinned-http[{found.extra.name}] installed"
    if why:
        facts += f"; {why}"
    return f"[binary content: {facts}]"


def _why_it_was_not_read(found: Format, body: Body) -> str:
    what, steps = f"this {found.name} was not read", []
    if body.truncated:
        what = f"only the start of this {found.name} came"
        steps.append("raise max_bytes (--max-bytes) if that is what cut it")
    if found.missing_extra:
        steps.append(f"install pinned-http[{found.missing_extra}]")
    return f"{what}; for its text, {', and '.join(steps)}"
