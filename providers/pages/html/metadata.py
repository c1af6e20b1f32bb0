"""What a page says about itself. trafilatura reads the author and the date, from a bounded part of the page."""

import re
from collections.abc import Iterable
from copy import deepcopy
from html import unescape
from typing import Any, NamedTuple

from ..document.links import Location, Resolver
from ..document.reading import Metadata
from .content.headline import is_the_sites_name
from .content.measures import About, Measures
from .engine import trafilatura
from .for_trafilatura import lxml_page
from .linked_data import objects_in, strings_in
from .prices import amounts_in
from .tree import Element, outermost, select, words

_MAX_TAGS, _MAX_CHARACTERS = 400, 500_000  # of what trafilatura is shown of the head
_MAX_FIELD, _MAX_LINKED_TEXT = 1000, 30_000
_MAX_THINGS = 50  # of linked data, that are looked at
_SUBJECT = re.compile("Article|Posting|Product|Question|Recipe|Event|Course|Book|Movie|Report")  # of a whole page
_SOLD_OUT = re.compile("(?i)out.?of.?stock|sold.?out|discontinued")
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

    def __init__(self, root: Element, location: Location, saved_from: str | None = None) -> None:
        self._location = location
        self._language = root.get("lang", "").strip()
        self._meta: dict[str, str] = {}
        self._links: list[_Link] = []
        self.structured: list[dict[str, Any]] = []
        self.title = self.refresh = ""
        self._microdata_prices = [each.get("content", "") for each in select(root, "[itemprop=price][content]")]
        self.base_href = _base_href_in(root) or saved_from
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
        return About(
            title=title,
            description=self._description() or "",
            linked_text=linked_text,
            hints=tuple(hints),
            path_depth=path.count("/"),
            titles=self._titles(),
            site=self.site,
            site_names=self._site_names(),
            prices=self._prices(strings),
            is_in_stock=_is_in_stock(strings),
        )

    @property
    def site(self) -> str:
        if self._location.url is None:
            return ""
        return str(self._location.url.host).removeprefix("www.")

    def _titles(self) -> tuple[str, ...]:
        titles = [self.title, self._meta.get("og:title"), self._meta.get("twitter:title")]
        for thing in self.structured[:_MAX_THINGS]:
            for each in (thing, thing.get("mainEntity")):
                if isinstance(each, dict) and _SUBJECT.search(str(each.get("@type"))[:200]):
                    titles.append(each.get("headline") or each.get("name"))
        texts = (unescape(title[:_MAX_FIELD]) for title in titles if title and isinstance(title, str))
        return tuple(dict.fromkeys(texts))

    def _site_names(self) -> tuple[str, ...]:
        names = [self._meta.get("og:site_name"), self._meta.get("application-name")]
        names += [thing.get("name") for thing in self.structured[:_MAX_THINGS] if thing.get("@type") == "WebSite"]
        return tuple(name[:_MAX_FIELD] for name in names if name and isinstance(name, str))

    def _prices(self, strings: list[tuple[str, str]]) -> tuple[float, ...]:
        declared = [text for key, text in strings if key in ("price", "lowPrice")]
        declared += [text for name, text in self._meta.items() if name.endswith("price:amount")]
        declared += self._microdata_prices
        amounts = (amount for text in declared[:_MAX_THINGS] for amount in amounts_in(text[:40])[:1])
        return tuple(dict.fromkeys(filter(None, amounts)))

    def metadata(self, credits: list[Element], page: Measures | None) -> Metadata:
        """`credits` are all of the body that trafilatura is shown. In the rest it would find commenters and labels."""
        body = self._head.makeelement("body")
        for element in outermost(each for each in credits if each.xpath("string-length() < 1000 and not(.//label)")):
            body.append(_copy_of(element, tail=" "))
        url = str(self._location.url or "") or None
        found = trafilatura().extract_metadata(
            lxml_page(self._head, body), url, date_config=dict(_DATES), extensive=False
        )

        images = [*map(self._meta.get, _IMAGES), self._link("image_src")]
        images += (text for key, text in strings_in(self.structured) if key in ("image", "thumbnailUrl"))
        language = None
        if _LANGUAGE.fullmatch(self._language):
            language = self._language
        return Metadata(
            title=_field(self._title(found.title, page)),
            author=_field(found.author),
            published=_field(found.date),
            sitename=_field(found.sitename),
            language=language,
            description=self._description(),
            image=self._first_url(images),
            icon=self._first_url([self._link("icon"), self._link("apple-touch-icon")]),
            canonical=self._first_url([self._link("canonical"), self._meta.get("og:url")]),
        )

    def _title(self, found: str | None, page: Measures | None) -> str | None:
        """It is the one that the page gives for previews, or else its headline. Neither is the site's name."""
        for_previews = self._meta.get("og:title") or self._meta.get("twitter:title")
        if page is not None and page.headline is not None:
            if not for_previews or is_the_sites_name(for_previews, page):
                return page.layout.texts[page.headline]
        return for_previews or self.title or found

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


def _is_in_stock(strings: list[tuple[str, str]]) -> bool | None:
    """It is not known if the offers differ."""
    states = {_SOLD_OUT.search(text) is None for key, text in strings if key == "availability" and text}
    if len(states) == 1:
        return states.pop()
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
