"""What a page says about itself. trafilatura reads the title, author and date, from a bounded part of the page."""

import json
import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from lxml.html import HtmlElement

from ..document.links import Location, Resolver
from ..document.reading import Metadata
from .content.measures import About
from .engine import trafilatura
from .tree import outermost, words

_MAX_TAGS, _MAX_LINKED_DATA, _MAX_FIELD = 400, 500_000, 1000
_MAX_DEPTH = 30
_CREDITING = re.compile(r"(?i)title|headline|author|byl|creat|date|time|publi|modif|issued|site|url|name|copyright")
# The default upper bound is today, which would make the result depend on the day.
_DATES = {"original_date": True, "extensive_search": False, "max_date": "2199-12-31"}


class Declared:
    """Make it before scripts are stripped. The tags are taken wherever on the page they stand."""

    def __init__(self, root: HtmlElement, location: Location) -> None:
        self._head, self._language, room = root.makeelement("head"), root.get("lang", "").strip(), _MAX_LINKED_DATA
        self._meta: dict[str, str] = {}
        self._links: list[tuple[list[str], str]] = []
        self.structured: list[dict[str, Any]] = []
        self._location, self.title, self.refresh = location, "", ""
        self.base_href = next(map(str, root.xpath("(//base/@href)[1]")), None)
        self.resolver = Resolver(location, self.base_href)
        for element in root.iter("title", "meta", "link", "script"):
            size = len(element.text or "") + sum(map(len, element.values()))
            if size <= room and len(self._head) < _MAX_TAGS and self._take(element):
                room -= size
                self._head.append(deepcopy(element))
                self._head[-1].tail = None

    def about(self) -> About:
        strings = list(_strings(self.structured))
        path = (self._location.path or "/unknown/unknown").lower()
        hints = [f"@{text.lower()}" for key, text in strings if key == "@type"]
        hints += [f"og:{self._meta.get('og:type', '').lower()}", *(f"={name}" for name in self._meta)]
        hints += [f"/{word}" for word in re.findall("[a-z]+", path.rstrip("/").rpartition("/")[0] or path)]
        linked = " ".join(text for _, text in strings if " " in text)[:30_000]
        title = f"{self.title} {self._meta.get('og:title', '')}"[:_MAX_FIELD]
        return About(title, self._description() or "", linked, tuple(hints), path.rstrip("/").count("/"))

    def metadata(self, credits: list[HtmlElement]) -> Metadata:
        """`credits` are all of the body that trafilatura is shown. In the rest it would find commenters and labels."""
        body = self._head.makeelement("body")
        for element in outermost(each for each in credits if each.xpath("string-length() < 1000 and not(.//label)")):
            body.append(deepcopy(element))
            body[-1].tail = " "

        page = deepcopy(self._head.makeelement("html"))  # a copy is a document of its own, so no XPath finds the rest
        page.extend([deepcopy(self._head), body])
        url = str(self._location.url or "") or None
        found = trafilatura().extract_metadata(page, url, date_config=dict(_DATES), extensive=False)
        # trafilatura drops all that cannot be printed, and some of that belongs to a flag or to a right-to-left script.
        own = [self._meta.get("og:title", ""), self.title, *map(words, body.iter("h1"))]
        title = next((each for each in own if "".join(filter(str.isprintable, each)) == found.title), found.title)
        title = title or next(filter(None, own[1:]), "")
        fields = [
            text[:_MAX_FIELD].rstrip(" ¶") if text else None
            for text in (title, found.author, found.date, found.sitename)
        ]
        pictures = [
            self._meta.get(name)
            for name in ("og:image:secure_url", "og:image", "og:image:url", "twitter:image", "twitter:image:src")
        ]
        pictures += [
            self._link("image_src"),
            *(text for key, text in _strings(self.structured) if key in ("image", "thumbnailUrl")),
        ]
        return Metadata(
            fields[0], fields[1], fields[2], fields[3],
            self._language if re.fullmatch(r"[A-Za-z0-9_-]{2,35}", self._language) else None,
            self._description(), self._absolute(*pictures),
            self._absolute(self._link("icon"), self._link("apple-touch-icon")),
            self._absolute(self._link("canonical"), self._meta.get("og:url")),
        )  # fmt: skip

    def _take(self, element: HtmlElement) -> bool:
        """Whether trafilatura should see it too."""
        get, tag = element.get, element.tag
        if tag == "meta":
            if (
                get("http-equiv", "").lower() == "refresh"
                and next(element.iterancestors("noscript", "template"), None) is None
            ):
                self.refresh = self.refresh or get("content", "")
            if content := " ".join(get("content", "").split()):
                self._meta.setdefault((get("property") or get("name", "")).lower(), content)
            return (
                _CREDITING.search(get("property") or get("name") or get("itemprop") or get("http-equiv", ""))
                is not None
            )
        if tag == "link":
            relations = get("rel", "").lower().split()
            if {"icon", "apple-touch-icon", "canonical", "image_src"}.intersection(relations):
                self._links.append((relations, get("href", "")))
            return "canonical" in relations
        if tag == "title":
            if first := not self.title and next(element.iterancestors("svg"), None) is None:
                self.title = words(element)
            return first
        if is_data := get("type", "").strip().lower().startswith("application/ld+json"):
            self.structured += _objects(element.text or "")
        return is_data

    def _description(self) -> str | None:
        found = (self._meta.get(name) for name in ("og:description", "description", "twitter:description"))
        return next((text[:_MAX_FIELD] for text in found if text), None)

    def _link(self, relation: str) -> str | None:
        return next((href for relations, href in self._links if relation in relations and href), None)

    def _absolute(self, *choices: str | None) -> str | None:
        """The first that is an http or https URL."""
        return next(filter(None, map(self.resolver.web_link, filter(None, choices))), None)


def _objects(text: str) -> list[dict[str, Any]]:
    """The objects in one script: itself, the items of a list, or those of its `@graph`. A broken one has none."""
    text = re.sub(r"^(?:<!--|(?://|/\*)?\s*<!\[CDATA\[(?:\s*\*/)?)", "", text.strip()).lstrip()
    try:
        found = _as_plain_data(json.JSONDecoder(strict=False).raw_decode(text)[0], 0)
    except (ValueError, RecursionError):
        return []
    items = [item for item in (found if isinstance(found, list) else [found]) if isinstance(item, dict)]
    graphs = [item["@graph"] if isinstance(item.get("@graph"), list) else [item] for item in items]
    return [item for graph in graphs for item in graph if isinstance(item, dict)]


def _as_plain_data(value: Any, depth: int) -> Any:
    """What any JSON writer takes: no half characters, no endless numbers, no great depth."""
    if depth > _MAX_DEPTH:
        raise ValueError
    if isinstance(value, dict):
        return {_as_plain_data(key, 0): _as_plain_data(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_plain_data(item, depth + 1) for item in value]
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    return str(value) if isinstance(value, int | float) and not abs(value) < 2**63 else value


def _strings(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, key)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _strings(item, key if name == "url" and key == "image" else name)
