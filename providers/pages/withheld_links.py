"""Putting the real links into a page whose reader was not told its URL. See `document/links.py`."""

from dataclasses import replace

from pinned_http import URL, Deadline

from ..rules.edits import Edit
from .document.links import MARK, MAX_LINK_CHARACTERS, mark_for, resolved
from .document.reading import Link
from .markdown.escaping import link_target
from .page import Extracted


def with_links_resolved(found: Extracted, url: URL, deadline: Deadline) -> Extracted:
    real = {
        mark_for(number): str(each or "")
        for number, each in enumerate(resolved(found.references, url, found.base_href, deadline))
    }

    def unmarked(text: str) -> str:
        return real.get(text, text)

    edits, room = [], MAX_LINK_CHARACTERS
    for found_mark in MARK.finditer(found.page.markdown):
        room -= len(target := unmarked(found_mark[0]))
        edits.append(Edit(*found_mark.span(), link_target(target) if room > 0 and deadline.remaining() else ""))
    found, links, facts = found.edited(edits), dict[str, str](), found.page.metadata
    for link in found.page.links:
        links.setdefault(unmarked(link.url), link.text)
    urls = {name: unmarked(getattr(facts, name) or "") or None for name in ("image", "icon", "canonical")}
    page = replace(
        found.page, links=tuple(Link(*pair) for pair in links.items() if pair[0]), metadata=replace(facts, **urls)
    )
    return replace(found, page=page, references=())
