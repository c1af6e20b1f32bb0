"""Putting the real links into a page whose reader was not told its URL. See `document/links.py`."""

from dataclasses import replace

from pinned_http import URL, Deadline

from ..rules.edits import Edit
from .document.links import MARK, MAX_LINK_CHARACTERS, mark_for, resolved
from .document.reading import Link
from .markdown.escaping import link_target
from .page import Extracted


def with_links_resolved(found: Extracted, url: URL, deadline: Deadline) -> Extracted:
    urls = resolved(found.references, url, found.base_href, deadline)
    by_mark = {mark_for(number): str(real or "") for number, real in enumerate(urls)}

    def real(text: str | None) -> str | None:
        """A reference that leads nowhere has no URL."""
        return by_mark.get(text or "", text) or None

    edits, room = [], MAX_LINK_CHARACTERS
    for mark in MARK.finditer(found.page.markdown):
        target = real(mark[0]) or ""
        room -= len(target)
        if room <= 0 or not deadline.remaining():
            target = ""
        edits.append(Edit(mark.start(), mark.end(), link_target(target)))
    found = found.with_edits(edits)

    labels: dict[str, str] = {}  # two references may lead to one URL
    for link in found.page.links:
        labels.setdefault(real(link.url) or "", link.text)
    links = tuple(Link(target, label) for target, label in labels.items() if target)
    facts = found.page.metadata
    facts = replace(facts, image=real(facts.image), icon=real(facts.icon), canonical=real(facts.canonical))
    return replace(found, page=replace(found.page, links=links, metadata=facts), references=())
