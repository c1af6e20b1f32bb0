"""An RSS or Atom feed, as a section for each entry."""

import re
from contextlib import suppress
from email.utils import parsedate_to_datetime
from html import escape, unescape

import msgspec
from lxml import etree

from pinned_http import ResponseFormat

from ..document import model
from ..document.body import Body
from ..document.engines import engine_of
from ..document.links import Resolver
from ..document.media import text_of
from ..document.model import Block, Run, label_of, title_of, without_controls
from ..document.reading import Metadata, Method, Reading
from . import tree
from .fragment import fragment_of

MAX_ENTRIES = 5000
_ENTRY_LEVEL = 2
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_MEDIA = "{http://search.yahoo.com/mrss/}"
# Feeds are often written as if they were HTML, with its entities and with bare ampersands.
_CDATA_OR_AMPERSAND = re.compile(r"(?s)<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:#?\w{1,32};)?")
_PROLOGUE = re.compile(r"\s*<\?xml[^>]*>")

_Element = etree._Element


def read(body: Body) -> Reading:
    root = _parsed(text_of(body.content_type, body.content), is_cut=body.truncated)
    channel = _child(root, "channel")
    feed = _Feed(body, root if channel is None else channel, root.get(_XML_BASE))
    entries = list(root.iter("{*}item", "{*}entry"))
    for number, entry in enumerate(entries[:MAX_ENTRIES], 1):
        feed.add(entry, number)
    return Reading(
        content=model.Document(feed.blocks),
        method=Method.DOCUMENT,
        engine=engine_of("lxml", "turbohtml", "tinycss2"),
        metadata=feed.metadata,
        truncated=feed.truncated or len(entries) > MAX_ENTRIES,
        hidden=feed.hidden,
        base_href=root.get(_XML_BASE),
        references=tuple(feed.resolver.marked),
        all_hrefs=tuple(feed.hrefs) if body.reading.all_links else (),
    )


def _parsed(text: str, *, is_cut: bool) -> _Element:
    def mended(found: re.Match[str]) -> str:
        return found[0] if found[0].startswith("<") else escape(without_controls(unescape(found[0])))

    text = _CDATA_OR_AMPERSAND.sub(mended, without_controls(_PROLOGUE.sub("", text, count=1)))
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, recover=is_cut)
    with suppress(etree.XMLSyntaxError):
        root: _Element | None = etree.fromstring(text.strip(), parser)
        if root is not None:
            return root
    raise ResponseFormat("the feed is damaged: it is not well-formed XML", reason="unreadable_document")


class _Feed:
    def __init__(self, body: Body, channel: _Element, base_href: str | None) -> None:
        self._options = body.reading
        self.resolver = Resolver(body.location, base_href)
        self.hrefs: dict[str, None] = {}
        self.hidden, self.truncated = 0, False
        self.metadata = Metadata(
            title=self._line(_child(channel, "title")) or None,
            description=self._line(_child(channel, "description", "subtitle")) or None,
            language=self._line(_child(channel, "language")) or None,
        )
        self.blocks: list[Block] = []
        if self.metadata.title:
            self.blocks.append(model.Heading(1, [self.metadata.title], title_of(self.metadata.title)))
        if self.metadata.description:
            self.blocks.append(model.Paragraph([self.metadata.description]))

    def add(self, entry: _Element, number: int) -> None:
        title, anchor = self._line(_child(entry, "title")) or f"Entry {number}", f"entry-{number}"
        heading = model.Heading(_ENTRY_LEVEL, self._linked(title, _address_of(entry)), title_of(title), anchor)
        self.blocks += [model.Anchor(anchor), heading]
        byline = " · ".join(filter(None, [self._author_of(entry), self._date_of(entry)]))
        if byline:
            self.blocks.append(model.Paragraph([byline]))
        content = _child(entry, "encoded", "content", "description", "summary")
        if content is None:
            content = entry.find(f".//{_MEDIA}description")
        self.blocks += map(_under_the_entry, self._blocks(content))
        for href in _enclosures_of(entry):
            self.blocks.append(model.Paragraph(self._linked("Attachment", href)))

    def _blocks(self, element: _Element | None) -> list[Block]:
        if element is None:
            return []
        fragment = fragment_of(_html_in(element), self.resolver, self._options)
        self.hidden += fragment.hidden
        self.truncated |= fragment.truncated
        return fragment.blocks

    def _line(self, element: _Element | None) -> str:
        """In RSS, a title is text. It has been escaped twice so often that its entities are read too."""
        if element is None:
            return ""
        text = "".join(map(str, element.itertext()))
        if element.get("type") in ("html", "xhtml") or re.search(r"</[a-z]\w*>", text):
            paragraphs = [each for each in model.walk(self._blocks(element)) if isinstance(each, model.Paragraph)]
            return label_of(" ".join(model.plain_text(each.runs, " ") for each in paragraphs))
        return label_of(without_controls(re.sub(r"&#?\w+;", lambda entity: unescape(entity[0]), text)))

    def _author_of(self, entry: _Element) -> str:
        author = _child(entry, "creator", "author")
        if author is not None and len(author):
            author = _child(author, "name")
        return self._line(author)

    def _date_of(self, entry: _Element) -> str:
        date = self._line(_child(entry, "pubDate", "published", "date", "updated"))
        with suppress(ValueError, OverflowError):
            return parsedate_to_datetime(date).isoformat()
        return date

    def _linked(self, text: str, href: str) -> list[Run]:
        url = href and self.resolver.link(href)
        if not url:
            return [text]
        self.hrefs[href] = None
        return [model.Link(url, [text], text)]


def _child(parent: _Element, *names: str) -> _Element | None:
    """Return the first of these that holds anything. Media RSS has the same names for the facts of a file."""
    for name in names:
        for child in parent.iterchildren(f"{{*}}{name}"):
            if (len(child) or (child.text or "").strip()) and not str(child.tag).startswith(_MEDIA):
                return child
    return None


def _address_of(entry: _Element) -> str:
    for link in entry.iterchildren("{*}link"):
        address = link.get("href") or link.text
        if address and link.get("rel", "alternate") == "alternate":
            return address.strip()
    guid = _child(entry, "guid")
    if guid is not None and guid.get("isPermaLink") != "false" and "://" in (guid.text or ""):
        return (guid.text or "").strip()
    return ""


def _enclosures_of(entry: _Element) -> list[str]:
    hrefs = [each.get("url") for each in entry.iterchildren("{*}enclosure")]
    hrefs += [each.get("href") for each in entry.iterchildren("{*}link") if each.get("rel") == "enclosure"]
    return list(filter(None, hrefs))


def _html_in(element: _Element) -> str:
    if len(element):
        for inner in element.iterdescendants("{*}*"):  # an HTML parser knows no prefixes
            inner.tag = str(inner.tag).rpartition("}")[2]
        markup = "".join(etree.tostring(child, encoding="unicode") for child in element)
        return tree.html_of_xhtml(escape(element.text or "") + markup)
    is_text = "Atom}" in str(element.tag) and "html" not in element.get("type", "")
    return escape(element.text or "") if is_text else element.text or ""


def _under_the_entry(block: Block) -> Block:
    if isinstance(block, model.Heading):
        return msgspec.structs.replace(block, level=min(block.level + _ENTRY_LEVEL, 6))
    return block
