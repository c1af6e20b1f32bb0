"""Taking the characters that draw nothing out of a whole page. `document/invisible_characters.py` says which go."""

from dataclasses import astuple, replace
from typing import Any

from .document.invisible_characters import Cleaner
from .document.reading import Link, Metadata
from .markdown.live import gains_markup
from .markdown.outline import Heading
from .markdown.signs import defused
from .page import Extracted


def without_invisibles(found: Extracted) -> Extracted:
    """For a page whose Markdown was made elsewhere, and has no outline. `hidden` grows by the characters that go."""
    cleaner, page = Cleaner(keeps_apart=True), found.page
    markdown = cleaner.text(page.markdown)
    if cleaner.removed and gains_markup(page.markdown, markdown):
        markdown = defused(markdown)
    page = replace(page, markdown=markdown, hidden=page.hidden + cleaner.removed)
    return with_clean_fields(replace(found, page=page))


def with_clean_fields(found: Extracted) -> Extracted:
    """Every page leaves this way. Its Markdown has been cleaned by whatever made it."""
    cleaner, page = _FieldCleaner(keeps_apart=True), found.page
    metadata = Metadata(*map(cleaner.field, astuple(page.metadata)))
    structured = tuple(map(cleaner.data, page.structured))
    hidden = page.hidden + cleaner.removed  # the rest only repeats what has been counted
    page = replace(
        page,
        title=cleaner.field(page.title),
        metadata=metadata,
        structured=structured,
        links=tuple(map(cleaner.link, page.links)),
        outline=tuple(map(cleaner.heading, page.outline)),
        hidden=hidden,
    )
    return replace(found, page=page, anchors={cleaner.text(name): offset for name, offset in found.anchors.items()})


class _FieldCleaner(Cleaner):
    def field(self, text: str | None) -> str | None:
        if not text:
            return text
        return self.text(text) or None

    def link(self, link: Link) -> Link:
        if link.text.isascii():
            return link
        return Link(link.url, self.text(link.text))

    def heading(self, heading: Heading) -> Heading:
        anchor = heading.anchor and self.text(heading.anchor)
        return Heading(heading.level, self.text(heading.text), anchor, heading.offset)

    def data(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(key): self.data(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.data(item) for item in value]
        if isinstance(value, str):
            return self.text(value)
        return value
