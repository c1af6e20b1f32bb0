"""What a page says about itself. trafilatura reads the title, author and date, from a bounded part of the page."""

import re
from collections.abc import Iterable
from copy import deepcopy
from typing import Any, NamedTuple

from ..document.links import Location, Resolver
from ..document.reading import Metadata
from .content.measures import About
from .engine import trafilatura
from .for_trafilatura import lxml_page
from .linked_data import objects_in, strings_in
from .tree import Element, outermost, words

_MAX_TAGS, _MAX_CHARACTERS = 400, 500_000  # of what trafilatura is shown of the head
_MAX_FIELD, _MAX_LINKED_TEXT = 1000, 30_000
_CREDITING = re.compile(r"(?i)title|headline|author|byl|creat|date|time|publi|modif|issued|site|url|name|copyright")
_LANGUAGE = re.compile(r"[A-Za-z0-9_-]{2,35}")
_RELATIONS = frozenset({"icon", "apple-touch-icon", "canonical", "image_src"})
# The best first
_DESCRIPTIONS = ("og:description", "description", "twitter:description")
_IMAGES = ("og:image:secure_url", "og:image", "og:image:url", "twitter:image", "twitter:image:src")
# The default upper bound is today, which would make the result depend on the day.
_DATES = {"original_date": True, "extensive_search": False, "max_date": "2199-12-31"}


class _Link(NamedTuple):
    relations: list[str]
    href: str


class Declared:
    """Make it before scripts are stripped. The tags are taken wherever on the page they stand."""

    def __init__(self, root: Element, location: Location) -> None:
        self._location = location
        self._language = root.get("lang", "").strip()
        self._meta: dict[str, str] = {}
        self._links: list[_Link] = []
        self.structured: list[dict[str, Any]] = []
        self.title = self.refresh = ""
        self.base_href = _base_href_in(root)
        self.resolver = Resolver(location, self.base_href)

        self._head = root.makeelement("head")  # with copies of what trafilatura is to see
        room, count = _MAX_CHARACTERS, 0
        for element in root.iter("title", "meta", "link", "script"):
            if count == _MAX_TAGS:
                break
            if element.tag == "script" and not _is_linked_data(element):  # Speed: its text is long, and is not read
                continue
            size = len(element.text or "") + sum(map(len, element.values()))
            if size <= room and self._take(element):
                room -= size
                count += 1
                self._head.append(_copy_of(element, tail=None))

    def about(self) -> About:
        """Return what the model of main content is told."""
        strings = list(strings_in(self.structured))
        path = (self._location.path or "/unknown/unknown").lower().rstrip("/")
        folder = path.rpartition("/")[0] or path
        hints = [f"@{text.lower()}" for key, text in strings if key == "@type"]
        hints.append(f"og:{self._meta.get('og:type', '').lower()}")
        hints += (f"={name}" for name in self._meta)
        hints += (f"/{word}" for word in re.findall("[a-z]+", folder))
        linked_text = " ".join(text for _, text in strings if " " in text)[:_MAX_LINKED_TEXT]
        title = f"{self.title} {self._meta.get('og:title', '')}"[:_MAX_FIELD]
        return About(title, self._description() or "", linked_text, tuple(hints), path.count("/"))

    def metadata(self, credits: list[Element]) -> Metadata:
        """`credits` are all of the body that trafilatura is shown. In the rest it would find commenters and labels."""
        body = self._head.makeelement("body")
        for element in outermost(each for each in credits if each.xpath("string-length() < 1000 and not(.//label)")):
            body.append(_copy_of(element, tail=" "))
        page = lxml_page(self._head, body)
        url = str(self._location.url or "") or None
        found = trafilatura().extract_metadata(page, url, date_config=dict(_DATES), extensive=False)

        images = [*map(self._meta.get, _IMAGES), self._link("image_src")]
        images += (text for key, text in strings_in(self.structured) if key in ("image", "thumbnailUrl"))
        language = None
        if _LANGUAGE.fullmatch(self._language):
            language = self._language
        return Metadata(
            title=_field(self._title(found.title, body)),
            author=_field(found.author),
            published=_field(found.date),
            sitename=_field(found.sitename),
            language=language,
            description=self._description(),
            image=self._first_url(images),
            icon=self._first_url([self._link("icon"), self._link("apple-touch-icon")]),
            canonical=self._first_url([self._link("canonical"), self._meta.get("og:url")]),
        )

    def _title(self, found: str | None, body: Element) -> str | None:
        """trafilatura drops all that cannot be printed, and some of that belongs to a flag or to Arabic."""
        shown = [self.title, *map(words, body.iter("h1"))]
        for own in (self._meta.get("og:title", ""), *shown):
            if "".join(filter(str.isprintable, own)) == found:
                found = own
                break
        return found or next(filter(None, shown), None)

    def _take(self, element: Element) -> bool:
        """Note what it says, and return whether trafilatura should see it too."""
        if element.tag == "meta":
            return self._take_meta(element)
        if element.tag == "link":
            relations = element.get("rel", "").lower().split()
            if not _RELATIONS.isdisjoint(relations):
                self._links.append(_Link(relations, element.get("href", "")))
            return "canonical" in relations
        if element.tag == "title":
            if self.title or _is_within(element, "svg"):
                return False
            self.title = words(element)
            return True
        self.structured += objects_in(element.text or "")  # it is a script of linked data
        return True

    def _take_meta(self, meta: Element) -> bool:
        name, header = meta.get("property") or meta.get("name", ""), meta.get("http-equiv", "")
        content = meta.get("content", "")
        if header.lower() == "refresh" and not self.refresh and not _is_within(meta, "noscript"):
            self.refresh = content
        if content.strip():
            self._meta.setdefault(name.lower(), " ".join(content.split()))
        return _CREDITING.search(name or meta.get("itemprop") or header) is not None

    def _description(self) -> str | None:
        for name in _DESCRIPTIONS:
            if name in self._meta:
                return self._meta[name][:_MAX_FIELD]
        return None

    def _link(self, relation: str) -> str | None:
        for link in self._links:
            if relation in link.relations and link.href:
                return link.href
        return None

    def _first_url(self, references: Iterable[str | None]) -> str | None:
        """Return the first that is an http or https URL."""
        for reference in filter(None, references):
            url = self.resolver.web_link(reference)
            if url:
                return url
        return None


def _base_href_in(root: Element) -> str | None:
    for base in root.iter("base"):
        if "href" in base.attrib:
            return base.get("href")
    return None


def _is_linked_data(script: Element) -> bool:
    return script.get("type", "").strip().lower().startswith("application/ld+json")


def _copy_of(element: Element, *, tail: str | None) -> Element:
    copy = deepcopy(element)
    copy.tail = tail
    return copy


def _is_within(element: Element, *tags: str) -> bool:
    return next(element.iterancestors(*tags), None) is not None


def _field(text: str | None) -> str | None:
    if not text:
        return None
    return text[:_MAX_FIELD].rstrip(" ¶")
