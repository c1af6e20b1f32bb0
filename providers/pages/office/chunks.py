"""A file of another format that a Word document brings in, as report generators have it do."""

from importlib.util import find_spec

from ..document.media import Kind, kind_of, text_of
from ..document.model import Block
from ..document.signatures import is_rtf
from . import mime
from .draft import Draft


def blocks_of_chunk(name: str, content: bytes, draft: Draft) -> list[Block] | None:
    """Return None if it cannot be read."""
    if is_rtf(content):
        if find_spec("anydoc") is None:
            return None
        from . import rtf

        return rtf.builder_of(content, draft).body()
    if kind_of("", content) not in (Kind.TEXT, Kind.HTML):
        return None
    if name.lower().endswith(".txt"):
        return mime.blocks_of_text(text_of("", content))
    if mime.is_mime(content):
        return mime.blocks_of_message(content, draft)
    return mime.blocks_of_html(text_of("text/html", content), draft)
