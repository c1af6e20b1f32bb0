"""From the inline elements of a tree to the runs of the document model."""

from ..document.links import Resolver
from ..document.model import (
    MAX_LABEL,
    Code,
    Formula,
    Image,
    LineBreak,
    Link,
    Mark,
    Marked,
    Run,
    Script,
    has_text,
)  # fmt: skip
from .annotations import Annotations
from .rewrite import diffs
from .tree import BLOCKS, Element, words

MARKS = {
    **dict.fromkeys(("b", "strong"), Mark.STRONG),
    **dict.fromkeys(("i", "em", "var", "dfn", "cite"), Mark.EMPHASIS),
    **dict.fromkeys(("del", "s"), Mark.STRUCK),
}
_OF_CODE = frozenset({"code", "kbd", "samp"})
# A browser draws a quotation's marks, and sets a reading above its word.
_AROUND = {"q": ("“", "”"), "rt": ("(", ")")}
_SIGNS_IN_CODE = {"sup": "^", "sub": "_", "br": " "}
_LINE_BREAK = LineBreak()


class RunBuilder:
    def __init__(self, annotations: Annotations, resolver: Resolver, *, images: bool) -> None:
        self._annotations, self._resolver, self._with_images = annotations, resolver, images
        self.anchors: list[str] = []  # those that have been met, and that no text has followed yet

    def note_anchor(self, element: Element) -> None:
        name = anchor_of(element)
        if name:
            self.anchors.append(name)

    def inside(self, element: Element, in_link: bool = False) -> list[Run]:
        """Return all that is in an element as one line. A block in it is only set off by spaces."""
        runs: list[Run] = []
        self._add_inside(element, runs, in_link)
        return runs

    def add(self, element: Element, runs: list[Run], in_link: bool = False) -> None:
        """Add an inline element, without its tail."""
        tag = element.tag
        self.note_anchor(element)
        if tag == "br":
            runs.append(_LINE_BREAK)
        elif tag == "img":
            self._add_image(element, runs)
        elif not (element.text or len(element)):
            return
        elif tag == "a" and not in_link:
            runs += self._linked(element, self.inside(element, in_link=True))
        elif (
            tag in _OF_CODE and next(element.iterchildren("kbd"), None) is None
        ):  # keys that are pressed together are each code
            runs += self._code(element, in_link)
        elif tag == "math":
            runs.append(Formula(element.text or "", element in self._annotations.displayed_formulas))
        elif tag in MARKS:
            runs.append(Marked(MARKS[tag], self.inside(element, in_link)))
        elif tag in ("sup", "sub") and element.find(".//a") is None:  # with a link in it, it is a note's number
            self._add_script(element, runs, in_link)
        elif tag in _AROUND:
            runs += _between(_AROUND[tag], self.inside(element, in_link))
        else:
            self._add_inside(element, runs, in_link)

    def url_of(self, link: Element) -> str | None:
        href = link.node.attr("href")
        if href is None:
            return None
        return self._resolver.link(href)

    def _add_inside(self, element: Element, runs: list[Run], in_link: bool) -> None:
        if element.text:
            runs.append(element.text)
        for child in element:
            if child.tag in BLOCKS:
                runs.append(" ")
                self._add_inside(child, runs, in_link)
                runs.append(" ")
            else:
                self.add(child, runs, in_link)
            if child.tail:
                runs.append(child.tail)

    def _linked(self, link: Element, runs: list[Run]) -> list[Run]:
        label = words(link)[:MAX_LABEL]
        if not (label or has_text(runs)):
            return runs
        url = self.url_of(link)
        if url is None:
            return runs
        return [Link(url, runs, label)]

    def _add_image(self, image: Element, runs: list[Run]) -> None:
        if not self._with_images:
            return
        source = image.get("data-src") or image.get("src")  # with lazy loading, `src` is only a stand-in
        url = source and self._resolver.link(source)
        if url:
            runs.append(Image(url, " ".join(image.get("alt", "").split())))

    def _add_script(self, element: Element, runs: list[Run], in_link: bool) -> None:
        """Only text of the same element can run into a script. An empty run says that there is none."""
        parent = element.getparent()
        if element.getprevious() is None and not (parent is not None and parent.text):
            runs.append("")
        runs.append(Script(self.inside(element, in_link), is_raised=element.tag == "sup"))
        if not element.tail:
            runs.append("")

    def _code(self, element: Element, in_link: bool) -> list[Run]:
        text = _text_of_code(element)
        if diffs.has_marks(text):
            return _changed_code(text)
        if not text.strip():
            return [text]
        runs: list[Run] = [Code(" ".join(text.split()))]
        if text[0].isspace():
            runs.insert(0, " ")
        if text[-1].isspace():
            runs.append(" ")
        # A code span can hold no link, so the link goes around it.
        if len(element) == 1 and element[0].tag == "a" and not in_link:
            return self._linked(element[0], runs)
        return runs


def anchor_of(element: Element) -> str | None:
    node = element.node
    name = node.attr("id")
    if not name and node.tag == "a":
        return node.attr("name")
    return name


def _between(signs: tuple[str, str], runs: list[Run]) -> list[Run]:
    if not has_text(runs):
        return runs
    opening, closing = signs
    return [opening, *runs, closing]


def _text_of_code(element: Element) -> str:
    pieces = [element.text or ""]
    for child in element:
        pieces += [_SIGNS_IN_CODE.get(child.tag, ""), _text_of_code(child), child.tail or ""]
    text = "".join(pieces)
    if element.tag in diffs.SIGN_BY_TAG:
        return diffs.marked(text, diffs.SIGN_BY_TAG[element.tag])
    return text


def _changed_code(text: str) -> list[Run]:
    """Give the old version struck, and then the new one."""
    old, new = (" ".join(version.split()) for version in diffs.versions(text))
    runs: list[Run] = []
    if old:
        runs.append(Marked(Mark.STRUCK, [Code(old)]))
    if old and new:
        runs.append(" ")
    if new:
        runs.append(Code(new))
    return runs
