"""One line of a crawl folder's index, and the file that it stands for.

The index shows no secret, and what it shows scrubbed is never read back. A URL whose secret is all in the origin that
it shares with its page is stored without that origin. Any other that holds a secret is not stored, so the line is
marked `partial`, and its page is fetched again in every run.
"""

import json
import re
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from pinned_http import URL

from ..rules.bounds import all_listed, as_listed
from ..rules.secrets import REDACTED, Secrets
from .item import key_for, key_of, shown
from .journal import Line

_FILE = re.compile(r"(?:[\w~][\w.~-]*/)+[\w~][\w.~-]*\.md", re.ASCII)


class Change(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    GONE = "gone"
    FAILED = "failed"
    SKIPPED = "skipped"
    UNCHECKED = "unchecked"


FRESH = (Change.NEW, Change.CHANGED, Change.UNCHANGED)


class Facts(msgspec.Struct, frozen=True, kw_only=True):
    """What a line has under `crawl`."""

    file: str | None = None
    change: Change
    reason: str | None = None
    problem: str | None = None
    aliases: tuple[str, ...] = ()
    alias_sha256: tuple[str, ...] = ()  # of those that were scrubbed
    depth: int = 1
    unchecked: int = 0  # for how many runs
    start: str | None = None  # a digest of the URL that its crawl was given
    recipe: str | None = None  # a digest of the options that it was read with
    likeness: str | None = None
    own: str | None = None
    links: tuple[str, ...] = ()
    partial: bool = False
    reach: int = 1  # whether a public server had a say in its URL

    def __post_init__(self) -> None:
        if self.file is not None and not _FILE.fullmatch(self.file):
            raise ValueError("no crawl gives a file that name")


class Entry(NamedTuple):
    item: Line  # in the batch format
    facts: Facts

    @classmethod
    def of(cls, line: Line) -> "Entry":
        item = {name: value for name, value in line.items() if name != "crawl"}
        entry = cls(item, msgspec.convert(line["crawl"], Facts))
        return entry if "depth" in line["crawl"] else _upgraded(entry)

    @property
    def key(self) -> str:
        return key_of(self.item)

    @property
    def alias_keys(self) -> list[str]:
        return [*(key_for(url) for url in self.facts.aliases if REDACTED not in url), *self.facts.alias_sha256]

    def to_line(self) -> Line:
        return {**self.item, "crawl": msgspec.json.decode(msgspec.json.encode(self.facts))}

    def but(self, **facts: object) -> "Entry":
        return Entry(self.item, replace(self.facts, **facts))

    def with_aliases(self, urls: Iterable[URL], secrets: Secrets) -> "Entry":
        names = {str(url): shown(secrets, str(url)) for url in urls}
        keys = tuple(key_for(real) for real, name in names.items() if name != real)
        return self.but(aliases=tuple(dict.fromkeys(names.values())), alias_sha256=keys)

    def with_urls(self, own: URL, links: Iterable[URL], secrets: Secrets) -> "Entry":
        stored = [_reference(url, own, secrets) for url in links]
        partial = self.facts.partial or None in stored
        return self.but(own=_reference(own, own, secrets), links=tuple(filter(None, stored)), partial=partial)

    def url(self, near: URL) -> URL | None:
        """Return its real URL, if the line and another URL of its site together give it."""
        url = URL.parse(self.facts.own, near) if self.facts.own else None
        return url if url and key_for(str(url)) == self.key else None

    def links(self, own: URL) -> tuple[URL, ...]:
        return all_listed(URL.parse(text, own) for text in self.facts.links)

    def content(self, url: str | None = None) -> bytes:
        """Return what its file holds."""
        page = self.item["page"]
        head = {"url": url or self.item["url"], "title": page["title"], "digest": page["body_sha256"]}
        # JSON's quoting is YAML's too, but for the characters that YAML takes as line breaks or does not allow.
        fields = "".join(
            f"{name}: {json.dumps(text, ensure_ascii=not (text or '').isprintable())}\n" for name, text in head.items()
        )
        fields += "truncated: true\n" if page["truncated"] and self.facts.recipe else ""
        return f"---\n{fields}---\n\n{page['markdown']}\n".encode()

    def contents(self) -> list[bytes]:
        """Return all that a crawl may have written for this line. 0.2.0 spelled a scrubbed URL another way."""
        url = self.item["url"]
        return [self.content(each) for each in {url, url.replace(REDACTED, "redacted")}]


def _upgraded(entry: Entry) -> Entry:
    """0.2.0 had a line for each URL that it asked for, and not for the page that the URL led to."""
    item = entry.item
    final = item["page"]["url"] if entry.facts.file else item["url"]
    if REDACTED in final:
        return Entry({**item, "url": final.partition("#")[0]}, replace(entry.facts, links=(), partial=True))
    url = str(as_listed(URL.parse(final)))
    others = (item["url"],) if item["url"] != url else ()
    item = {name: value for name, value in item.items() if name != "url_sha256"}
    return Entry({**item, "url": url}, replace(entry.facts, own=url, aliases=others))


def _reference(url: URL, base: URL, secrets: Secrets) -> str | None:
    if not (concealed := secrets.concealed_in(url)):
        return str(url)
    if concealed.segments or concealed.query or url.origin != base.origin:
        return None
    return f"/.{url.target}" if url.path.startswith("//") else url.target  # or it would be read as a host
