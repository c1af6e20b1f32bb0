"""An EPUB book: its chapters in order, each as a person sees it. A link between them becomes one within the page."""

import posixpath
import re
from functools import partial
from urllib.parse import unquote

from ..document.body import Body
from ..document.media import text_of
from ..document.reading import Reading
from ..document.styles import LinkedSheets, SheetReference
from ..html import tree
from ..html.annotations import Annotations
from ..html.as_seen import as_seen
from ..html.to_document import document_of
from ..html.to_runs import anchor_of
from .archive import Archive, Element, damage_named, unreadable, value_of
from .draft import Draft
from .metadata import metadata_in

_LEADS_OUTSIDE = re.compile(r"\s*([a-zA-Z][\w+.-]*:|//)")
_BEFORE_A_TAG = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"  # byte order marks, and white space in any encoding
_CONTAINER, _ENCRYPTION = "META-INF/container.xml", "META-INF/encryption.xml"
_MAX_MISSING = 10_000

_Chapters = dict[str, tree.Element]  # each one's body, by the name of its part


def read(body: Body) -> Reading:
    with damage_named("EPUB book"):
        archive, draft, annotations = Archive(body.content), Draft(body), Annotations()
        package_name = archive.beside("", value_of(archive.tree(_CONTAINER).find(".//{*}rootfile"), "full-path"))
        package = archive.tree(package_name)
        spine = _spine_of(package, package_name, archive)
        _require_unlocked(spine, archive)

        chapters = _chapters(spine, archive, draft, annotations)
        _link_within_the_page(chapters, archive)
        whole = tree.body_of(tree.parse("").root)
        whole.extend(list(chapters.values()))
        draft.hrefs |= dict.fromkeys(link.get("href", "") for link in whole.iter("a"))
        draft.blocks += document_of(whole, annotations, draft.resolver, links=body.reading.links).blocks
        return draft.finished(metadata_in(package.find("{*}metadata")), "turbohtml", "tinycss2")


def _spine_of(package: Element, package_name: str, archive: Archive) -> list[str]:
    """Return the names of the chapters, in the order in which they are read."""
    hrefs = {item.get("id"): item.get("href", "") for item in package.iterfind("{*}manifest/*")}
    ids = [entry.get("idref") for entry in package.iterfind("{*}spine/*")]
    return list(dict.fromkeys(archive.beside(package_name, hrefs[each]) for each in ids if each in hrefs))


def _require_unlocked(spine: list[str], archive: Archive) -> None:
    if _ENCRYPTION not in archive:
        return
    locked = {archive.beside("", each.get("URI", "")) for each in archive.tree(_ENCRYPTION).iter("{*}CipherReference")}
    if not locked.isdisjoint(spine):  # fonts are often listed there too, and do not matter
        raise unreadable("the EPUB book is locked for another reader")


def _chapters(spine: list[str], archive: Archive, draft: Draft, annotations: Annotations) -> _Chapters:
    chapters: _Chapters = {}
    room = tree.MAX_ELEMENTS
    for name in spine:
        if name not in archive:
            draft.truncated = True
            if len(chapters) < _MAX_MISSING:
                chapters[name] = tree.body_of(tree.parse("<p>[A chapter is missing from the file here.]").root)
        elif room <= 0:
            draft.truncated = True
        elif not draft.is_full():
            chapters[name] = _chapter(name, archive, draft, annotations)
            room -= sum(1 for _ in chapters[name].iter())
    return chapters


def _chapter(name: str, archive: Archive, draft: Draft, annotations: Annotations) -> tree.Element:
    data, html = archive.read(name), ""
    if data.lstrip(_BEFORE_A_TAG).startswith(b"<"):  # or it is a picture
        html = text_of("application/xhtml+xml", data)
    root, is_cut = tree.parse(tree.html_of_xhtml(html))
    unseen = as_seen(root, annotations, LinkedSheets(partial(_stylesheet, name, archive, draft)))
    draft.room -= len(html)
    draft.hidden += unseen.hidden
    draft.truncated |= is_cut or unseen.unsure
    return tree.body_of(root)


def _stylesheet(chapter: str, archive: Archive, draft: Draft, reference: SheetReference) -> str | None:
    part = chapter
    for href in reference:
        part = archive.beside(part, href)
    if part not in archive:
        return None
    css = text_of("text/css", archive.read(part))
    return css if draft.may_repeat(len(css)) else None


def _link_within_the_page(chapters: _Chapters, archive: Archive) -> None:
    anchors = _make_anchors_unique(chapters)
    for name, chapter in chapters.items():
        for link in chapter.iter("a"):
            href = link.get("href")
            if href is None or _LEADS_OUTSIDE.match(href):
                continue
            path, _, fragment = href.partition("#")
            target = name
            if path:
                target = archive.beside(name, path)
            anchor = anchors.get((target, unquote(fragment))) or anchors.get((target, ""))
            del link.attrib["href"]
            if anchor:
                link.set("href", f"#{anchor}")


def _make_anchors_unique(chapters: _Chapters) -> dict[tuple[str, str], str]:
    """Return the new anchor for each chapter and old anchor. That of a chapter itself is under ""."""
    anchors: dict[tuple[str, str], str] = {}
    taken = set()
    for number, (name, chapter) in enumerate(chapters.items(), 1):
        chapter.tag = "section"
        stem = posixpath.splitext(posixpath.basename(name))[0]
        chapter.set("id", chapter.get("id") or re.sub(r"[^\w.-]", "-", stem))
        for element in chapter.iter():
            old = anchor_of(element)
            if old:
                new = f"{old}-{number}" if old in taken else old
                element.set("id", anchors.setdefault((name, old), new))
                taken.add(old)
        anchors[name, ""] = chapter.get("id", "")
    return anchors
