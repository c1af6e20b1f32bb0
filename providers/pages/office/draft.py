"""A document on its way to a `Page`: its HTML so far, and the count of what was left out."""

from html import escape
from importlib.metadata import version

from lxml.html import HtmlElement

from pinned_http import __version__

from ..document.body import Body
from ..document.links import Resolver
from ..document.reading import Metadata, Method
from ..html.bounds import MAX_CHARACTERS
from ..html.tree import parse
from ..markdown.writer import to_markdown
from ..page import Extracted, Page
from ..verdicts.judge import Seen, judge
from .archive import Archive, Element

ENGINE = "; ".join(
    [*(f"{name} {version(name)}" for name in ("lxml", "tinycss2", "xlrd")), f"pinned-http {__version__}"]
)


class Draft:
    def __init__(self) -> None:
        self._parts: list[str] = []
        self.room, self.hidden, self.omitted, self.truncated = MAX_CHARACTERS, 0, 0, False
        self.repeated = 0

    @property
    def is_full(self) -> bool:
        """Ask only if there is more to add."""
        self.truncated |= self.room <= 0
        return self.room <= 0

    def add(self, html: str) -> None:
        if html and not self.is_full:
            self._parts.append(html)
            self.room -= len(html)

    def spend(self, html: str) -> str:
        """For what a small element can stand for any number of times. Nothing is given past the limit."""
        self.repeated += len(html)
        self.truncated |= self.repeated > MAX_CHARACTERS
        return "" if self.repeated > MAX_CHARACTERS else html

    def hide(self, text: str) -> str:
        self.hidden += len(text.strip())
        return ""

    def finished(self, body: Body, facts: Metadata, tree: HtmlElement | None = None) -> Extracted:
        """`tree` stands in for the HTML that was added."""
        if tree is None:
            root, cut = parse("".join(self._parts))
            tree, self.truncated = root[1], self.truncated or cut
        resolver = Resolver(body.location, None)
        written = to_markdown(tree, resolver, links=body.reading.links)
        page = Page(
            url=body.url, markdown=written.markdown, method=Method.DOCUMENT, engine=ENGINE, metadata=facts,
            title=facts.title or next((heading.text for heading in written.outline), None), links=written.links,
            outline=written.outline, verdict=judge(body.status, body.headers, Seen(written.markdown)),
            hidden=self.hidden, omitted=self.omitted,
            truncated=self.truncated or written.truncated,
        )  # fmt: skip
        hrefs = (each.get("href", "") for each in tree.iter("a")) if body.reading.all_links else ()
        return Extracted(
            page, written.anchors, references=tuple(resolver.marked), all_hrefs=tuple(dict.fromkeys(hrefs))
        )


def linked(html: str, target: str | None) -> str:
    return f'<a href="{escape(target[:8000])}">{html}</a>' if target and html else html


def metadata_in(root: Element | None) -> Metadata:
    """All of these formats use the Dublin Core's names."""

    def first(*names: str) -> str | None:
        texts = (each.text or "" for name in names for each in (() if root is None else root.iter(f"{{*}}{name}")))
        return next((" ".join(text[:1000].split()) for text in texts if text.strip()), None)

    date = first("date", "created", "creation-date")
    return Metadata(
        first("title"),
        first("creator"),
        date and date[:10],
        language=first("language"),
        description=first("description"),
    )


def office_metadata(archive: Archive) -> Metadata:
    return metadata_in(archive.tree(name) if (name := archive.related("", "core-properties")) else None)
