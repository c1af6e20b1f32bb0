"""A body that is not read is described."""

from .document.body import Body
from .document.media import media_type
from .document.reading import ENGINE, Method
from .formats import PDF, Format, format_of
from .page import Extracted, Page
from .verdicts.judge import Seen, judge
from .verdicts.verdict import Verdict, VerdictKind


def read(body: Body) -> Extracted:
    found = format_of(body.content_type, body.content, whole=not body.truncated)
    why = None
    if found.is_document and body.reading.read_documents:
        steps = ["raise max_bytes (--max-bytes) if that is what cut it"] * body.truncated
        steps += [f"install pinned-http[{found.missing_extra}]"] * bool(found.missing_extra)
        what = f"only the start of this {found.name} came" if body.truncated else f"this {found.name} was not read"
        why = f"{what}; for its text, {', and '.join(steps)}"
    text = describe(found, body.content_type, len(body.content), body.truncated, why)
    if (verdict := judge(body.status, body.headers, Seen(text))).ok and why:
        verdict = Verdict(VerdictKind.EMPTY, (why,))
    return Extracted(Page(url=body.url, markdown=text, method=Method.DESCRIPTION, engine=ENGINE, verdict=verdict))


def describe(found: Format, content_type: str, size: int, truncated: bool, why: str | None = None) -> str:
    name = "application/pdf" if found is PDF else media_type(content_type) or "unknown type"
    if found.is_document and not why:
        why = f"read gives its text with pinned-http[{found.family}] installed and max_bytes above its size"
    return f"[binary content: {name}, {'more than ' if truncated else ''}{size} bytes{f'; {why}' if why else ''}]"
