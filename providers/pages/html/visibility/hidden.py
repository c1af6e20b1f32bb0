"""Finding what no person would see, and taking it out of the tree."""

from copy import deepcopy
from itertools import islice

from turbohtml import etree

from ..annotations import Folds
from ..tree import BLOCKS, Element, ElementNode, become, outermost, words
from .boxes import Technique
from .concealments import Concealment, concealments
from .css.cascade import Cascade
from .css.element_index import ElementIndex
from .disclosures import Disclosures, Shown
from .empty_shells import VisibleText
from .tabs import Tab

_NOT_TEXT = "script style template svg iframe object canvas video audio select datalist textarea title rp".split()
_WITHOUT_CONTENT = "embed source track input meta link base wbr".split()
_FALLBACKS = "noscript object canvas video audio datalist meter progress".split()  # never drawn inside
# The later stages make words of these, so they go with the text.
_LABELS = ("alt", "title", "aria-label", "src", "data-src", "value", "datetime", "class")

_UNTIL_LOADED = (
    Technique.REMOVED,
    Technique.FADED,
    Technique.COLLAPSED,
)  # as a page hides itself until its script has run
_SHORT_LABEL = 40  # characters
_SMALL_CELL = 50  # elements


def never_shown(index: ElementIndex, cascade: Cascade, tabs: list[Tab], folds: Folds) -> list[Concealment]:
    """Return what the styles hide for good. What a click would show is noted in `folds`."""
    found = concealments(index, cascade)
    disclosures = Disclosures(index, cascade, found, tabs)
    hidden = []
    for concealment in found:
        shown = disclosures.shown(concealment)
        if shown is Shown.BY_CLICK:
            folds.fold(concealment.element)
        elif shown and concealment.technique is Technique.REMOVED:
            folds.unfold(concealment.element)
        if not (shown or _names_its_cell(concealment)):
            hidden.append(concealment)
    return hidden


def _names_its_cell(hidden: Concealment) -> bool:
    """Whether it is a label for screen readers beside an icon, and all that its table cell says."""
    if hidden.technique not in (Technique.CLIPPED, Technique.MOVED):
        return False
    cell = next(hidden.element.iterancestors("td", "th"), None)
    if cell is None:
        return False
    inner = list(islice(cell.iterdescendants(), _SMALL_CELL))
    if len(inner) == _SMALL_CELL or not any(map(_may_be_an_icon, inner)):
        return False
    text = words(hidden.element)
    return len(text) <= _SHORT_LABEL and text == _text_of(cell)


def _may_be_an_icon(element: Element) -> bool:
    return element.tag in ("svg", "img") or bool(element.get("class") and not words(element))


def fill_empty_shell(body: Element, hidden: list[Concealment], folds: Folds) -> list[Concealment]:
    """If a page shows next to nothing, show the `noscript` or the wrapper that holds it. Return what stays hidden."""
    wrappers = {each.element for each in hidden if each.technique in _UNTIL_LOADED and each.element.tag != "dialog"}
    fallbacks = outermost(body.iter("noscript"))
    if not (wrappers or fallbacks):
        return hidden
    visible = VisibleText(body, {each.element for each in hidden})
    if not visible.is_scant:
        return hidden
    for element in filter(visible.is_placeholder_for, fallbacks):
        element.tag = "div"
    shown = {
        element for element in wrappers if _is_only_wrapped(element, wrappers) and visible.is_placeholder_for(element)
    }
    # Beside the page itself there may be hidden notices and dialogs.
    sizes = {element: len(words(element)) for element in shown}
    largest = max(sizes.values(), default=0)
    shown = {element for element in shown if 2 * sizes[element] >= largest}
    for element in shown:
        folds.unfold(element)
    return [each for each in hidden if each.element not in shown or each.technique not in _UNTIL_LOADED]


def _is_only_wrapped(element: Element, hidden: set[Element]) -> bool:
    """Whether nothing hidden is around it, or at most an element that holds nothing else."""
    around = [each for each in element.iterancestors() if each in hidden]
    if not around:
        return True
    parent = around[0]
    return around == [element.getparent()] and len(parent) == 1 and not (parent.text or "").strip()


def drop_fallbacks(body: Element) -> str:
    """Empty what is only for other browsers. Return the text of the `noscript` elements, which a verdict needs."""
    noscript = " ".join(map(_text_of, outermost(body.iter("noscript"))))
    for element in list(body.iter(*_FALLBACKS)):
        _empty(element)
    return noscript


def drop_all_but_text(body: Element) -> None:
    etree.strip_elements(body, "noscript", *_NOT_TEXT, *_WITHOUT_CONTENT, with_tail=False)


def drop(hidden: Concealment, body: Element) -> int:
    """Take it out, and return how many characters of text that was."""
    count = 0
    for element in hidden.texts or [hidden.element]:
        around = [element, *element.iterancestors()]
        if body not in around:  # it has gone with something else
            continue
        if hidden.texts:
            text = _blank(element, with_labels=hidden.technique is Technique.FADED)
        else:
            if hidden.takes_its_line:
                _gather_its_line(element)
            text = _text_of(element)
            leave_a_gap(element)
        if text and not any(each.tag in _NOT_TEXT for each in around):
            count += len(text)
    return count


def _gather_its_line(element: Element) -> None:
    """Move into it all that follows, as far as a line break or the edge of a block."""
    for inline in (element, *element.iterancestors()):
        if inline.tag in BLOCKS:
            return
        while (node := inline.node.next_sibling) is not None:
            if isinstance(node, ElementNode) and next(Element(node).iter("br", *BLOCKS), None) is not None:
                return
            element.node.append(node)


def leave_a_gap(element: Element) -> None:
    """Take it out. A cell still holds its place in the table, and a block still parts the texts around it."""
    _empty(element)
    if element.tag in ("td", "th", "body", "template"):  # the parser lets no template change its tag
        become(element, element.tag, None)
    elif element.tag in BLOCKS:
        become(element, "div", None)
    else:
        become(element, "span", None)


def _blank(element: Element, *, with_labels: bool) -> str:
    """Take out the element's own text, and return it. Its children may be visible."""
    own_texts = [element.text or "", *(child.tail or "" for child in element)]
    element.text = _gap_for(element.text)
    for child in element:
        child.tail = _gap_for(child.tail)
    if with_labels:
        if element.tag in ("svg", "iframe", "img", "input"):
            become(element, "span", None)
        for name in _LABELS:
            element.attrib.pop(name, "")
    return " ".join("".join(own_texts).split())


def _gap_for(text: str | None) -> str | None:
    """Hidden words still part the lines and the words around them."""
    if not text or text.isspace():
        return text
    if "\n" in text:
        return "\n"
    if text != text.strip():
        return " "
    return None


def _empty(element: Element) -> None:
    """Clear each descendant too, since a caller's `select` may be holding one."""
    element.text = None
    for inner in list(element.iterdescendants()):
        inner.clear()


def _text_of(element: Element) -> str:
    """Return its text on one line, without that of scripts and the like."""
    if element.tag in _NOT_TEXT:
        return ""
    if next(element.iter(*_NOT_TEXT), None) is not None:
        element = deepcopy(element)
        etree.strip_elements(element, *_NOT_TEXT, with_tail=False)
    return words(element)
