"""One line of a crawl folder's index, and the file that it stands for.

The index shows no secret, and what it shows scrubbed is never read back. A URL whose secret is all in the origin that
it shares with its page is stored without that origin. Any other that holds a secret is not stored, so the line is
marked `partial`, and its page is fetched again in every run.
"""

import json
import re
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple, TypedDict, Unpack

import msgspec
from msgspec import field
from msgspec.structs import replace

from pinned_http import URL

from ...pages.markdown.signs import SIGN
from ...rules.bounds import all_listed
from ...rules.secrets import REDACTED, Secrets
from ..item import key_for, shown
from ..line import Line
from .stored_item import StoredItem, StoredPage

_FILE = re.compile(r"(?:[\w~][\w.~-]*/)+[\w~][\w.~-]*\.md", re.ASCII)


class Change(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    GONE = "gone"
    FAILED = "failed"
    SKIPPED = "skipped"
    UNCHECKED = "unchecked"


FRESH = (Change.NEW, Change.CHANGED, Change.UNCHANGED)  # the file holds what the site has now


class CrawlFacts(msgspec.Struct, frozen=True, kw_only=True):
    """What a line has under `crawl`. A `name` is the key that the field is stored under."""

    file: str | None = None
    change: Change
    reason: str | None = None
    problem: str | None = None
    aliases: tuple[str, ...] = ()
    alias_sha256: tuple[str, ...] = ()  # of those that were scrubbed
    depth: int = 1
    unchecked_runs: int = field(default=0, name="unchecked")
    start_key: str | None = field(default=None, name="start")  # of the URL that its crawl was given
    options_digest: str | None = field(default=None, name="recipe")
    likeness: str | None = None  # see `aliases.likeness`
    own_url: str | None = field(default=None, name="own")
    links: tuple[str, ...] = ()
    partial: bool = False  # the line lacks something that only a full fetch can give
    after_public: int = field(default=1, name="reach")  # 1 if a public server had a say in its URL, or else 0

    def __post_init__(self) -> None:
        # An index could otherwise name a file outside its folder.
        if self.file is not None and not _FILE.fullmatch(self.file):
            raise ValueError("no crawl gives a file that name")


class _ChangingFacts(TypedDict, total=False):
    change: Change
    reason: str | None
    problem: str | None
    aliases: tuple[str, ...]
    alias_sha256: tuple[str, ...]
    depth: int
    unchecked_runs: int
    start_key: str
    own_url: str | None
    links: tuple[str, ...]
    partial: bool
    after_public: int


class IndexEntry(NamedTuple):
    item: StoredItem
    facts: CrawlFacts

    @classmethod
    def from_line(cls, line: Line) -> "IndexEntry":
        item = {name: value for name, value in line.items() if name != "crawl"}
        return cls(StoredItem.from_json(item), msgspec.convert(line["crawl"], CrawlFacts))

    def to_line(self) -> Line:
        return {**self.item.json, "crawl": msgspec.json.decode(msgspec.json.encode(self.facts))}

    @property
    def key(self) -> str:
        return self.item.key

    @property
    def alias_keys(self) -> list[str]:
        of_plain_urls = [key_for(url) for url in self.facts.aliases if REDACTED not in url]
        return [*of_plain_urls, *self.facts.alias_sha256]

    @property
    def page(self) -> StoredPage:
        """Only an entry that names a file has one."""
        if self.item.page is None:
            raise ValueError("the entry has no page")
        return self.item.page

    def with_facts(self, **facts: Unpack[_ChangingFacts]) -> "IndexEntry":
        return IndexEntry(self.item, replace(self.facts, **facts))

    def with_aliases(self, urls: Iterable[URL], secrets: Secrets) -> "IndexEntry":
        shown_as = {str(url): shown(secrets, str(url)) for url in urls}
        keys = tuple(key_for(real) for real, name in shown_as.items() if name != real)
        return self.with_facts(aliases=tuple(dict.fromkeys(shown_as.values())), alias_sha256=keys)

    def with_urls(self, own: URL, links: Iterable[URL], secrets: Secrets) -> "IndexEntry":
        references = [_reference(url, own, secrets) for url in links]
        return self.with_facts(
            own_url=_reference(own, own, secrets),
            links=tuple(reference for reference in references if reference),
            partial=self.facts.partial or None in references,
        )

    def real_url(self, near: URL) -> URL | None:
        """Return its URL, if the line and another URL of its site together give it."""
        if not self.facts.own_url:
            return None
        url = URL.parse(self.facts.own_url, near)
        if key_for(str(url)) != self.key:
            return None
        return url

    def links(self, own: URL) -> tuple[URL, ...]:
        return all_listed(URL.parse(text, own) for text in self.facts.links)

    def content(self, shown_url: str | None = None, *, inert: bool = True) -> bytes:
        """Return what its file holds. Before 0.4.0, its head was not made `inert`."""
        page = self.page
        head = [
            f"url: {_quoted(shown_url or self.item.url)}",
            f"title: {_quoted(page.title)}",
            f"digest: {_quoted(page.body_sha256)}",
        ]
        # An entry with no digest of its options is from a release that did not write this line.
        if page.truncated and self.facts.options_digest:
            head.append("truncated: true")
        if inert:  # a renderer that knows no front matter reads it as Markdown
            head = [SIGN.sub(_with_an_escape, line) for line in head]
        return "\n".join(["---", *head, "---", "", page.markdown, ""]).encode()


def _with_an_escape(sign: re.Match[str]) -> str:
    """In JSON and in YAML it still spells the same text. No definition can start where a key does."""
    if sign[0] == "]:":
        return sign[0]
    return f"{sign[0][:-1]}\\u{ord(sign[0][-1]):04x}"


def _quoted(text: str | None) -> str:
    """JSON's quoting is YAML's too, but for the characters that YAML takes as line breaks or does not allow."""
    return json.dumps(text, ensure_ascii=not (text or "").isprintable())


def _reference(url: URL, base: URL, secrets: Secrets) -> str | None:
    """Return a text with no secret that gives the URL when it is read against `base`, if there is one."""
    concealed = secrets.concealed_in(url)
    if not concealed:
        return str(url)
    if concealed.segments or concealed.query or url.origin != base.origin:
        return None
    route = f"#{url.fragment}" * bool(url.fragment)
    if url.path.startswith("//"):  # it would be read as a host
        return f"/.{url.target}{route}"
    return url.target + route
