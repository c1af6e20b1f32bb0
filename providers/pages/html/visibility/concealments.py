"""What a page's styles hide as it loads. Whether a click or a scroll would show it is asked elsewhere."""

from dataclasses import dataclass, field
from itertools import islice

from ..tree import BLOCKS, SHADOW_ROOT, Element
from . import boxes, shadow_trees
from .boxes import Technique
from .candidates import PROSE_TAGS, SURROUNDING_TEXT, Candidate, candidates
from .css.budget import OverBudget
from .css.cascade import Cascade
from .css.declarations import Style
from .css.element_index import ElementIndex
from .css.values import HEIGHT, WIDTH, length
from .layers import PICTURES, Layers
from .text_appearance import TextStyle, TextStyles

_MAX_INSIDE = 50  # elements of a box of no size, among which one that is placed apart is looked for
_FAR_RIGHT, _FAR_DOWN = 1.5 * WIDTH, 2 * HEIGHT
_ALONG_A_LINE = ("padding-left", "width", "min-width", "padding-right", "margin-right")
_MEANINGFUL = frozenset("a button label img iframe frame input progress meter time mjx-container slot".split())
_WITHOUT_TEXT = frozenset("html head body script style link meta title source track embed wbr br path".split())


@dataclass(slots=True)
class Concealment:
    element: Element  # where it is declared
    technique: Technique | None  # `None` if the style was too costly to work out
    texts: list[Element] = field(default_factory=list)  # if any, only their own text is hidden
    takes_its_line: bool = False  # what follows it on its line is hidden with it


def concealments(index: ElementIndex, cascade: Cascade) -> list[Concealment]:
    finder = _Finder(cascade, index.root)
    for candidate in candidates(cascade, index.root):
        try:
            finder.examine(candidate)
        except (OverBudget, RecursionError):
            finder.assume_hidden(candidate.element)
    found = list(finder.found.values())
    for shadow_root in index.root.iter(SHADOW_ROOT):
        for element in shadow_trees.unslotted(shadow_root):
            only_its_text = [element] if element is shadow_root.getparent() else []
            found.append(Concealment(element, None, only_its_text))
    return found


def _may_have_content(element: Element) -> bool:
    """Whether it has text, may be put into words, or may be a control."""
    if element.tag in _MEANINGFUL or (element.text and not element.text.isspace()) or len(element) > 1:
        return True
    if len(element) and element[0].tag != "svg":
        return True
    return bool(len(element) and element[0].tail) or next(element.iterancestors("td", "th"), None) is not None


class _Finder:
    def __init__(self, cascade: Cascade, root: Element) -> None:
        self.found: dict[tuple[Element, Technique | None], Concealment] = {}
        self._cascade = cascade
        self._may_be_styled = cascade.may_be_styled
        self._text_styles = TextStyles(cascade, root)
        self._examined: set[Element] = set()
        self._certain: dict[tuple[Element, object], bool] = {}
        self._layered: dict[Element, bool] = {}
        self._layers = Layers(cascade)
        self._counts: dict[Element, tuple[int, int]] = {}

    def examine(self, candidate: Candidate) -> None:
        element = candidate.element
        if candidate.may_hide_box and self._pulls_its_line_away(element):
            self.found[element, Technique.MOVED] = Concealment(element, Technique.MOVED, takes_its_line=True)
            return
        if not _may_have_content(element):
            return
        if candidate.may_hide_box and element.tag not in _WITHOUT_TEXT:
            self._examine_box(element)
        if candidate.may_hide_text and not (candidate.only_by_colour and self._leaves_colour_open(element)):
            self._examine_text(element)

    def assume_hidden(self, element: Element) -> None:
        self._cascade.budget.has_given_up = True
        hidden = element.iter("body") if element.tag == "html" else [element]
        for each in hidden:
            self.found[each, None] = Concealment(each, None)

    def _pulls_its_line_away(self, element: Element) -> bool:
        """The margin of an inline element also moves the text after it, even if it has none of its own."""
        if element.tag in BLOCKS or element.tag in _WITHOUT_TEXT:
            return False
        style = self._cascade.declared(element)
        if (length(style.get("margin-left", "0"), WIDTH) or 0) > -_FAR_RIGHT:
            return False
        # Its padding, its width or its other margin may bring the line back.
        if sum(max(length(style.get(name, "0"), WIDTH) or 0, 0) for name in _ALONG_A_LINE) > WIDTH / 2:
            return False
        if style.get("display", "").startswith("inline-"):
            style = style | {"display": "inline"}
        return self._cascade.is_inline(element, style)

    def _examine_box(self, element: Element) -> None:
        style = self._cascade.declared(element)
        overruled = self._overruled_sizes(element, style)
        if overruled:
            style = {name: value for name, value in style.items() if name not in overruled}
        if technique := boxes.hiding_technique(style, element.tag, self._may_be_styled(element)):
            self.found[element, technique] = Concealment(element, technique, self._left_behind(element, technique))
        elif (
            boxes.is_past_edge(style) and (style["position"] == "fixed" or self._is_placed_on_screen(element))
        ) or self._is_out_of_reach(element, style):
            self.found[element, Technique.MOVED] = Concealment(element, Technique.MOVED)

    def _left_behind(self, box: Element, technique: Technique) -> list[Element]:
        """A box of no size does not cut off what is placed apart from it. If any is, return all the other elements."""
        inner = list(islice(box.iter(), _MAX_INSIDE)) if technique is Technique.COLLAPSED else []
        style = self._cascade.declared(box)
        if not 0 < len(inner) < _MAX_INSIDE or any(name in style for name in ("transform", "scale", "contain")):
            return []
        escaped: set[Element] = set()
        held: set[Element] = set()  # they have a position, or are in something that has, or may have
        for element in inner:
            parent = element.getparent()
            position = self._cascade.declared(element).get("position", "static")
            escapes = position == "fixed" or (position == "absolute" and parent not in held)
            if parent in escaped or (escapes and element is not box):
                escaped.add(element)
            if parent in held or position != "static" or self._may_be_styled(element):
                held.add(element)
        return [element for element in inner if element not in escaped] if escaped else []

    def _is_out_of_reach(self, element: Element, style: Style) -> bool:
        """A page grows downwards to hold what is put there. Nobody scrolls sideways, unless a box is that wide."""
        x, y = boxes.reach_of(style)
        if x < _FAR_RIGHT and y < _FAR_DOWN:
            return False
        around = [self._cascade.declared(each) for each in element.iterancestors()]
        if x >= _FAR_RIGHT and not any((length(each.get("width", "")) or 0) > x for each in around):
            return True
        if y < _FAR_DOWN or style.get("position") not in ("absolute", "relative") or "margin-top" in style:
            return False
        for outer in around[:-2]:  # all but `body` and `html`
            if (length(outer.get("height", "")) or 0) > y:
                return False
            if outer.get("overflow-y") in ("hidden", "clip"):
                return True
        return False

    def _is_placed_on_screen(self, element: Element) -> bool:
        """Whether its offsets count from the screen's corner. In code, they take it out of the block in any case."""
        around = list(element.iterancestors())
        if any(each.tag in ("pre", "code") for each in around):
            return True
        for ancestor in around[:-2]:  # all but `body` and `html`
            if self._cascade.declared(ancestor).get("position", "static") != "static" or self._may_be_styled(ancestor):
                return False
        return True

    def _overruled_sizes(self, element: Element, style: Style) -> tuple[str, ...]:
        """A table or a flexible row gives a box a size, whatever its own style says."""
        display = style.get("display", "table" if element.tag in ("table", "tbody", "tr", "td", "th") else "")
        if display.startswith("table"):
            return ("width", "height", "max-width", "max-height")
        if style.get("grid-template-rows") == "0fr" and len(element) and not self._may_be_styled(element[0]):
            if not boxes.cuts_off(self._cascade.declared(element[0]), "y"):  # then the row is as tall as its content
                return ("grid-template-rows",)
        grows = style.get("flex", "0").split()[0] not in ("0", "none")
        parent = element.getparent()
        if grows and parent is not None:
            if self._may_be_styled(parent) or "flex" in self._cascade.declared(parent).get("display", ""):
                return ("width", "height")
        return ()

    def _leaves_colour_open(self, element: Element) -> bool:
        """Whether all its text is in children that a sheet which we have not seen may colour."""
        return all(map(self._may_be_styled, element)) and not _own_length(element)

    def _examine_text(self, start: Element) -> None:
        waiting = [start]
        while waiting:
            element = waiting.pop()
            if element in self._examined or element.tag in ("head", "noscript", "style"):
                continue
            self._examined.add(element)
            text = self._text_styles.of(element)
            # Where an element changes nothing for the worse, what is in it is a candidate of its own or is visible.
            if not text.conceals:
                continue
            self._judge(element, text, _own_length(element) > 0)
            if element.tag == "svg":
                continue
            if text.hidden_by is not None or text.indented_by is not None:
                waiting.extend(element)
            else:
                waiting.extend(child for child in element if not self._may_be_styled(child))

    def _judge(self, element: Element, text: TextStyle, has_text: bool) -> None:
        causes = [(text.hidden_by, Technique.FADED)]
        if has_text:
            if text.indented_by is not None and self._is_in_a_box_of(text.indented_by, element):
                causes.append((text.indented_by, Technique.MOVED))
            if text.is_tiny and text.size_source is not None and not self._may_be_reset(element, text.size_source):
                causes.append((text.size_source, Technique.SHRUNK))
            if text.is_clear or text.blends:
                causes.append((self._blending_cause(element, text), Technique.BLENDED))
        for cause, technique in causes:
            if cause is None:
                continue
            # A whole page is hidden only until its script has run, so that it does not flicker.
            if cause.tag in ("html", "body") and technique in (Technique.FADED, Technique.MOVED):
                continue
            concealment = self.found.get((cause, technique))
            if concealment is None:
                self.found[cause, technique] = Concealment(cause, technique, [element])
            elif concealment.texts and concealment.texts[-1] is not element:
                concealment.texts.append(element)

    def _is_in_a_box_of(self, origin: Element, element: Element) -> bool:
        """An indent that is set on an inline element moves only the text of the boxes inside that."""
        path = [element, *element.iterancestors()]
        inside = path[: path.index(origin) + 1]
        return not all(self._cascade.is_inline(each, self._cascade.declared(each)) for each in inside)

    def _may_be_reset(self, element: Element, origin: Element) -> bool:
        """Whether such a sheet may undo, on the way down to the element, what `origin` declares."""
        if not self._cascade.has_unread_sheets:
            return False
        path = [element, *element.iterancestors()]
        return origin.tag in ("html", "body") or any(map(self._may_be_styled, path[: path.index(origin)]))

    def _blending_cause(self, element: Element, text: TextStyle) -> Element | None:
        """Return the element that makes this text blend in, unless a colour or a picture that we lack may show it."""
        for origin in (element, *element.iterancestors()):
            if origin is text.colour_source or origin is text.background_source:
                break
        else:  # no colour is set, so opacities have multiplied
            return element
        if self._may_be_reset(element, origin if text.colour_source is None else text.colour_source):
            return None
        if text.is_clear:
            # An external sheet may clip the picture to the letters.
            if text.fill and text.image_source is origin and self._may_be_styled(origin):
                return None
            return origin
        if text.colour_source is None and self._cascade.has_unread_sheets:
            return None
        has_picture_inside = text.image_source is not None and origin in text.image_source.iterancestors()
        if has_picture_inside or self._layers.may_lie_behind(element, text):
            return None
        key = origin, text.background
        if key not in self._certain:
            self._certain[key] = self._is_background_certain(origin, text)
        return origin if self._certain[key] else None

    def _is_background_certain(self, origin: Element, text: TextStyle) -> bool:
        """Go up until the colour is known to be what is behind the text, or something else may be."""
        for outer in (origin, *origin.iterancestors()):
            blending, other = self._count_characters(outer) if outer is not origin else (0, 0)
            if other > max(blending, SURROUNDING_TEXT):
                return not self._lies_on_picture(origin)
            if (
                outer.tag in PROSE_TAGS
                and other
                and not self._text_styles.of(outer).blends
                and _starts_with_own_text(outer)
            ):
                return text.image_source is not origin
            if outer is text.image_source or (outer is not origin and self._may_have_layers(outer)):
                return False
            if outer is text.background_source:
                return outer.tag not in ("html", "body") or not self._cascade.has_unread_sheets
            if self._may_be_styled(outer) and (outer is not origin or outer.tag in ("a", "th", "button")):
                return False
        return True

    def _lies_on_picture(self, element: Element) -> bool:
        placed = self._cascade.declared(element).get("position") in ("absolute", "fixed")
        return placed and any(
            each is not None and each.tag in PICTURES for each in (element.getprevious(), element.getnext())
        )

    def _may_have_layers(self, element: Element) -> bool:
        """Whether a sheet that we have not seen may put a picture, or a layer of colour, behind its text."""
        if not self._cascade.has_unread_sheets:
            return False
        if element not in self._layered:
            is_placed = self._cascade.declared(element).get("position") in ("relative", "absolute", "fixed")
            has_picture = next(element.iter("img", "picture", "video", "canvas"), None) is not None
            self._layered[element] = element.tag not in ("html", "body") and (is_placed or has_picture)
        return self._layered[element]

    def _count_characters(self, element: Element) -> tuple[int, int]:
        """Count the characters inside it, on its own background, that blend in and that do not."""
        if element in self._counts:
            return self._counts[element]
        text = self._text_styles.of(element)
        blending = other = 0
        if text.blends:
            blending = _own_length(element)
        else:
            other = _own_length(element)
        for child in element:
            if other > 4 * SURROUNDING_TEXT and other > 4 * blending:
                break  # Speed: the rest is unlikely to change the answer
            if child.tag in _WITHOUT_TEXT or child.tag in PICTURES:
                continue
            inner = self._text_styles.of(child)
            if inner.background.is_near(text.background) and inner.image_source is text.image_source:
                inner_blending, inner_other = self._count_characters(child)
                blending += inner_blending
                other += inner_other
        self._counts[element] = blending, other
        return blending, other


def _starts_with_own_text(element: Element) -> bool:
    return any(text and not text.isspace() for text in (element.text, *(each.tail for each in islice(element, 20))))


def _own_length(element: Element) -> int:
    size = len((element.text or "").strip())
    if len(element):
        size += sum(len(child.tail.strip()) for child in element if child.tail)
    return size
