"""What a page's styles hide as it loads. Whether a click or a scroll would show it is asked elsewhere."""

from dataclasses import dataclass, field
from itertools import islice

from lxml.html import HtmlElement

from . import boxes
from .boxes import Way
from .candidates import AMID, SENTENCES, suspects
from .css.budget import OverBudget
from .css.cascade import Cascade, is_shadow_root
from .css.declarations import Style
from .css.element_index import Inventory
from .text_appearance import Look, Looks

_PICTURES = ("img", "picture", "video", "svg", "canvas", "iframe")
_TELLING = frozenset("a button label img iframe frame input progress meter time mjx-container".split())
_SILENT = frozenset("html head body script style link meta title source track embed wbr br path".split())


@dataclass(slots=True)
class Concealment:
    element: HtmlElement  # where it is declared
    way: Way | None  # `None` if the style was too costly to work out
    texts: list[HtmlElement] = field(default_factory=list)  # if any, only their own text is hidden


def concealments(page: Inventory, cascade: Cascade) -> list[Concealment]:
    finder = _Finder(cascade, page.root)
    for element, whole, text, only_colour in suspects(cascade, page.root):
        try:
            if whole and element.tag not in _SILENT and _tells(element):
                finder.examine_box(element)
            if text and _tells(element) and not (only_colour and finder.leaves_colour_open(element)):
                finder.examine_text(element)
        except (OverBudget, RecursionError):
            for each in element.iter("body") if element.tag == "html" else [element]:
                finder.found[each, None] = Concealment(each, None)
    templates = page.having("shadowrootmode") + page.having("shadowroot")
    hosts = dict.fromkeys(each.getparent() for each in templates if is_shadow_root(each))
    return [*finder.found.values(), *(each for host in hosts if host is not None for each in _unslotted(host))]


def _tells(element: HtmlElement) -> bool:
    """Whether it has text, may be put into words, or may be a control."""
    if element.tag in _TELLING or (element.text and not element.text.isspace()) or len(element) > 1:
        return True
    if len(element) and element[0].tag != "svg":
        return True
    return bool(len(element) and element[0].tail) or next(element.iterancestors("td", "th"), None) is not None


class _Finder:
    def __init__(self, cascade: Cascade, root: HtmlElement) -> None:
        self.found: dict[tuple[HtmlElement, Way | None], Concealment] = {}
        self._cascade, self._looks = cascade, Looks(cascade, root)
        self._examined: set[HtmlElement] = set()
        self._sure: dict[tuple[HtmlElement, object], bool] = {}
        self._stages: dict[HtmlElement, bool] = {}
        self._amounts: dict[HtmlElement, tuple[int, int]] = {}

    def examine_box(self, element: HtmlElement) -> None:
        style = self._cascade.declared(element)
        if self._is_stretched(element, style):
            style = {name: value for name, value in style.items() if name not in ("width", "height")}
        if way := boxes.hiding(style, str(element.tag), self._may_be_styled(element)):
            self.found[element, way] = Concealment(element, way)
        elif boxes.is_past_edge(style) and (style["position"] == "fixed" or self._is_placed_on_screen(element)):
            self.found[element, Way.MOVED] = Concealment(element, Way.MOVED)

    def _is_placed_on_screen(self, element: HtmlElement) -> bool:
        """Whether its offsets count from the screen's corner. In code, they take it out of the block in any case."""
        around = list(element.iterancestors())
        return any(each.tag in ("pre", "code") for each in around) or not any(
            self._cascade.declared(each).get("position", "static") != "static" or self._may_be_styled(each)
            for each in around[:-2]
        )

    def _is_stretched(self, element: HtmlElement, style: Style) -> bool:
        """Whether a table or a flexible row gives it a size, whatever its own width and height say."""
        if element.tag in ("table", "tr", "td", "th"):
            return style.get("display", "table").startswith("table")
        if (
            style.get("flex", "0").split()[0] in ("0", "none", "initial", "unset")
            or (parent := element.getparent()) is None
        ):
            return False
        return self._may_be_styled(parent) or "flex" in self._cascade.declared(parent).get("display", "")

    def leaves_colour_open(self, element: HtmlElement) -> bool:
        """Whether all its text is in children that a sheet which we have not seen may colour."""
        return all(map(self._may_be_styled, element)) and not _own_length(element)

    def examine_text(self, suspect: HtmlElement) -> None:
        waiting = [suspect]
        while waiting:
            if (element := waiting.pop()) in self._examined or element.tag in ("head", "noscript", "style"):
                continue
            self._examined.add(element)
            # Where an element changes nothing for the worse, what is in it is a suspect of its own or is visible.
            if (look := self._looks.of(element)).conceals:
                self._judge(element, look, _own_length(element) > 0)
                sure = look.veiled is not None or look.indented is not None
                waiting += [each for each in element if sure or not self._may_be_styled(each)] * (element.tag != "svg")

    def _judge(self, element: HtmlElement, look: Look, has_text: bool) -> None:
        causes = [(look.veiled, Way.FADED)]
        if has_text:
            causes.append((look.indented, Way.MOVED))
            if look.is_tiny and look.sized is not None and not self._may_be_reset(element, look.sized):
                causes.append((look.sized, Way.SHRUNK))
            if look.is_clear or look.blends:
                causes.append((self._blender(element, look), Way.BLENDED))
        for cause, way in causes:
            # A whole page is hidden only until its script has run, so that it does not flicker.
            if cause is not None and (cause.tag not in ("html", "body") or way in (Way.SHRUNK, Way.BLENDED)):
                concealment = self.found.setdefault((cause, way), Concealment(cause, way, [element]))
                if concealment.texts and concealment.texts[-1] is not element:
                    concealment.texts.append(element)

    def _may_be_styled(self, element: HtmlElement) -> bool:
        """Whether a sheet that we have not seen is likely to have a rule for it."""
        return self._cascade.is_partial and (element.tag in ("a", "th", "html", "body") or "class" in element.attrib)

    def _may_be_reset(self, element: HtmlElement, origin: HtmlElement) -> bool:
        """Whether such a sheet may undo, on the way down to the element, what `origin` declares."""
        if not self._cascade.is_partial:
            return False
        path = [element, *element.iterancestors()]
        return origin.tag in ("html", "body") or any(map(self._may_be_styled, path[: path.index(origin)]))

    def _blender(self, element: HtmlElement, look: Look) -> HtmlElement | None:
        """Return the element that makes this text blend in, unless a colour or a picture that we lack may show it."""
        origin = next(
            (each for each in (element, *element.iterancestors()) if each in (look.inked, look.grounded)), None
        )
        if origin is None:  # opacities have multiplied
            return element
        if self._may_be_reset(element, origin if look.inked is None else look.inked):
            return None
        if look.is_clear:
            return None if look.fill and look.pictured is origin and self._may_be_styled(origin) else origin
        if look.inked is None and self._cascade.is_partial:
            return None
        if (origin, look.ground) not in self._sure:
            self._sure[origin, look.ground] = self._is_ground_sure(origin, look)
        return origin if self._sure[origin, look.ground] else None

    def _is_ground_sure(self, origin: HtmlElement, look: Look) -> bool:
        """Go up until the colour is known to be what is behind the text, or something else may be."""
        for outer in (origin, *origin.iterancestors()):
            blending, other = self._amount(outer) if outer is not origin else (0, 0)
            if other > max(blending, AMID):
                return not self._lies_on_picture(origin)
            if outer.tag in SENTENCES and other and not self._looks.of(outer).blends and _starts_with_own_text(outer):
                return look.pictured is not origin
            if outer is look.pictured or (outer is not origin and self._is_stage(outer)):
                return False
            if outer is look.grounded:
                return outer.tag not in ("html", "body") or not self._cascade.is_partial
            if self._may_be_styled(outer) and (outer is not origin or outer.tag in ("a", "th", "button")):
                return False
        return True

    def _lies_on_picture(self, element: HtmlElement) -> bool:
        placed = self._cascade.declared(element).get("position") in ("absolute", "fixed")
        return placed and any(
            each is not None and each.tag in _PICTURES for each in (element.getprevious(), element.getnext())
        )

    def _is_stage(self, element: HtmlElement) -> bool:
        """Whether it may have a picture, or a layer of colour, that lies behind its text."""
        if element not in self._stages:
            is_placed = self._cascade.declared(element).get("position") in ("relative", "absolute", "fixed")
            has_picture = next(element.iter("img", "picture", "video", "canvas"), None) is not None
            self._stages[element] = element.tag not in ("html", "body") and (is_placed or has_picture)
        return self._stages[element]

    def _amount(self, element: HtmlElement) -> tuple[int, int]:
        """Count the characters inside it, on its own backdrop, that blend in and that do not."""
        if element not in self._amounts:
            look, size = self._looks.of(element), _own_length(element)
            blending, other = (size, 0) if look.blends else (0, size)
            for child in element:
                if other > 4 * AMID and other > 4 * blending:
                    break  # Speed: the rest is unlikely to change the answer
                if child.tag not in _SILENT and child.tag not in _PICTURES:
                    inner = self._looks.of(child)
                    if inner.ground.is_near(look.ground) and inner.pictured is look.pictured:
                        amounts = self._amount(child)
                        blending, other = blending + amounts[0], other + amounts[1]
            self._amounts[element] = blending, other
        return self._amounts[element]


def _starts_with_own_text(element: HtmlElement) -> bool:
    return any(text and not text.isspace() for text in (element.text, *(each.tail for each in islice(element, 20))))


def _own_length(element: HtmlElement) -> int:
    size = len((element.text or "").strip())
    return size + sum(len(child.tail.strip()) for child in element if child.tail) if len(element) else size


def _unslotted(host: HtmlElement) -> list[Concealment]:
    """A shadow tree shows only those children of its host that it has a slot for."""
    shadow = next(filter(is_shadow_root, host))
    slots = {slot.get("name", "") for slot in shadow.iter("slot")}
    children = [each for each in host if each is not shadow and each.get("slot", "") not in slots]
    own = [] if "" in slots else [Concealment(host, None, [host])]
    return own + [Concealment(each, None) for each in children]
