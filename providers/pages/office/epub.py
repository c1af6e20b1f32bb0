"""An EPUB book: its chapters in order, each as a person sees it. A link between them becomes one within the page."""

import posixpath
import re
from urllib.parse import unquote

from lxml.html import HtmlElement

from ..document.body import Body
from ..document.media import text_of
from ..html import tree
from ..html.as_seen import as_seen
from ..html.bounds import MAX_ELEMENTS
from ..page import Extracted
from .archive import Archive, damage_named, unreadable, value_of
from .draft import Draft, metadata_in

# XHTML may close any element in its opening tag, which HTML does not.
_SELF_CLOSED = re.compile(r"""<(?!br\b)([a-zA-Z][\w:.-]*+)((?:[^<>"'/]++|"[^"<]*+"|'[^'<]*+')*+)/>""")
_MAX_SHEETS = 10


def read(body: Body) -> Extracted:
    with damage_named("EPUB book"):
        archive, draft = Archive(body.content), Draft()
        name = archive.beside("", value_of(archive.tree("META-INF/container.xml").find(".//{*}rootfile"), "full-path"))
        package = archive.tree(name)
        items = {
            each.get("id"): archive.beside(name, each.get("href", "")) for each in package.iterfind("{*}manifest/*")
        }
        spine = dict.fromkeys(
            items[each.get("idref")] for each in package.iterfind("{*}spine/*") if each.get("idref") in items
        )
        if "META-INF/encryption.xml" in archive:  # fonts are often listed there too, and do not matter
            locked = archive.tree("META-INF/encryption.xml").iter("{*}CipherReference")
            if any(archive.beside("", each.get("URI", "")) in spine for each in locked):
                raise unreadable("the EPUB book is locked for another reader")
        chapters, room = dict[str, HtmlElement](), MAX_ELEMENTS
        for chapter in spine:
            draft.truncated |= room <= 0 or chapter not in archive
            if chapter not in archive and len(chapters) < 10_000:
                chapters[chapter] = tree.parse("<p>[A chapter is missing from the file here.]").root[1]
            elif room > 0 and chapter in archive and not draft.is_full:
                chapters[chapter] = _chapter(archive, draft, chapter, archive.read(chapter))
                room -= sum(1 for _ in chapters[chapter].iter())
        return draft.finished(body, metadata_in(package.find("{*}metadata")), _as_one(archive, chapters))


def _chapter(archive: Archive, draft: Draft, name: str, data: bytes) -> HtmlElement:
    html = text_of("application/xhtml+xml", data) if data.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] == b"<" else ""
    root, cut = tree.parse(_SELF_CLOSED.sub(r"<\1\2></\1>", html))
    for link in [each for each in root.iter("link") if each.get("rel", "").lower() == "stylesheet"][:_MAX_SHEETS]:
        if (sheet := archive.beside(name, link.get("href", ""))) in archive:
            media, css = (
                link.get("media"),
                re.sub("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", text_of("text/css", archive.read(sheet))),
            )
            tree.become(link, "style", draft.spend(css))
            link.attrib.update({"media": media} if media else {})
    _, hidden, unsure = as_seen(root)
    draft.room, draft.hidden, draft.truncated = (
        draft.room - len(html),
        draft.hidden + hidden,
        draft.truncated or cut or unsure,
    )
    return root[1]


def _as_one(archive: Archive, chapters: dict[str, HtmlElement]) -> HtmlElement:
    whole, anchors, taken = tree.parse("").root[1], dict[tuple[str, str], str](), set[str]()
    for number, (name, chapter) in enumerate(chapters.items(), 1):
        chapter.tag = "section"
        chapter.set("id", chapter.get("id") or re.sub(r"[^\w.-]", "-", posixpath.splitext(posixpath.basename(name))[0]))
        for each in chapter.iter():
            if own := each.get("id") or (each.tag == "a" and each.get("name")):
                each.set("id", anchors.setdefault((name, own), f"{own}-{number}" if own in taken else own))
                taken.add(own)
        anchors[name, ""] = chapter.get("id", "")
        whole.append(chapter)
    for name, chapter in chapters.items():
        for link in chapter.iter("a"):
            if (href := link.get("href")) is not None and not re.match(r"\s*([a-zA-Z][\w+.-]*:|//)", href):
                path, _, fragment = href.partition("#")
                there = archive.beside(name, path) if path else name
                del link.attrib["href"]
                if anchor := anchors.get((there, unquote(fragment))) or anchors.get((there, "")):
                    link.set("href", f"#{anchor}")
    return whole
