"""Evidence that a click or a scroll would show what is hidden. Without any, it stays hidden."""

import re
from collections import defaultdict
from enum import Enum, auto
from functools import cached_property
from itertools import islice

from lxml.html import HtmlElement

from ..tree import BLOCKS, HEADINGS
from . import boxes
from .boxes import Way
from .concealments import Concealment
from .css.budget import OverBudget
from .css.cascade import Cascade
from .css.declarations import Style
from .css.element_index import Inventory
from .css.values import remembered
from .tabs import Tab

_MAX_CHAIN = 20  # controls that are themselves hidden until another is clicked

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PANELS = frozenset(
    "tab tabs tabbed tabpanel tabpane tabcontent pane accordion collapse collapsed collapsible collapsable expandable "
    "carousel slide slides slider slideshow swiper spoiler faq answer more readmore toggle toggled".split()
)
_SETS = frozenset("tabs tabbed tabcontent carousel slider slides slideshow swiper slick accordion faq faqs".split())
_TRACKS = frozenset("track carousel slider slides slideshow swiper marquee ticker".split())
_FADES = frozenset(
    "fade fadein reveal animate animated animation anim appear wow aos scroll inview lazy lazyload".split()
)
_FADING_ATTRIBUTE = re.compile(r"data-(?:aos|anim|sal|scroll|reveal|sr|wow|w-id|framer-appear|motion|gsap|fade|src)")
_TOGGLES = frozenset("toggle toggler trigger accordion collapsible expand expander question more readmore".split())
_TOGGLING = ("aria-expanded", "onclick", "data-toggle", "data-bs-toggle", "@click", "x-on:click", "v-on:click")
_POINTING = (
    "aria-controls", "aria-owns", "data-target", "data-bs-target", "data-toggle", "data-tab", "data-href", "data-id",
    "data-panel", "data-modal", "for", "popovertarget", "commandfor", "onclick", "onchange",
)  # fmt: skip
_MORE = re.compile(r"(?i)\b(?:more|show|expand|reveal|toggle|continue|full|mehr|plus|más|mais)\b|更多|展开|もっと|ещё")
_OTHER_USE = re.compile(r"(?i)\b(?:copy|submit|close|send|share|print|subscribe|buy|cart|search|sign|log)")
_SWITCHED = (Way.REMOVED, Way.FADED, Way.COLLAPSED)


class Shown(Enum):
    BY_ITSELF = auto()  # as the page loads, or is scrolled
    BY_CLICK = auto()


@remembered
def _words_in(names: str) -> frozenset[str]:
    """Utility classes with a colon or a bracket name a style, and not a thing."""
    return frozenset(map(str.lower, _WORD.findall(re.sub(r"\S*[:\[]\S*", "", names[:400]))))


def names_of(element: HtmlElement) -> frozenset[str]:
    return _words_in(f"{element.get('id', '')[:80]} {element.get('class', '')[:300]}")


class Disclosures:
    def __init__(self, page: Inventory, cascade: Cascade, hidden: list[Concealment], tabs: list[Tab]) -> None:
        self._page, self._cascade = page, cascade
        self._labels = {panel: label for label, panel in tabs}
        self._hidden: dict[HtmlElement, list[Concealment]] = defaultdict(list)
        for each in hidden:
            self._hidden[each.element].append(each)
        self._known: dict[int, Shown | None] = {}
        self._chain = 0

    def shown(self, hidden: Concealment) -> Shown | None:
        if id(hidden) not in self._known and self._chain < _MAX_CHAIN:
            self._known[id(hidden)] = None  # a control cannot open what it is hidden in
            self._chain += 1
            try:
                self._known[id(hidden)] = self._evidence(hidden.element, hidden.way)
            except (OverBudget, RecursionError):
                pass
            finally:
                self._chain -= 1
        return self._known.get(id(hidden))

    def _evidence(self, element: HtmlElement, way: Way | None) -> Shown | None:
        # Code is pasted into a shell as it stands, so nothing excuses a hidden part of it.
        if way in (None, Way.SHRUNK) or next(element.iterancestors("pre", "code", "kbd", "samp"), None) is not None:
            return None
        if way is Way.BLENDED:
            return Shown.BY_CLICK if "spoiler" in names_of(element) else None
        if way is Way.REMOVED and re.fullmatch(r"S:\w+", element.get("id", "")):
            return Shown.BY_ITSELF
        if self._fades_in(element, way) or (element in self._labels and self._can_be_used(self._labels[element])):
            return Shown.BY_ITSELF
        if way is Way.MOVED and not _TRACKS.isdisjoint(names_of(element)):
            return Shown.BY_ITSELF
        opens = (
            element.get("role") == "tabpanel"
            or (way is not Way.CLIPPED and (_is_named_panel(element) or _is_one_of_a_set(element)))
            or (way in _SWITCHED and self._has_toggle(element))
            or (way in _SWITCHED and "height" in self._cascade.declared(element).get("transition", ""))
            or any(map(self._can_be_used, self._controls_of(element)))
        )
        if opens:
            return Shown.BY_CLICK
        if any(
            _undoes(style, self._cascade.declared(element), way) for style in self._cascade.in_other_states(element)
        ):
            return Shown.BY_ITSELF if way is Way.FADED else Shown.BY_CLICK
        return None

    def _fades_in(self, element: HtmlElement, way: Way | None) -> bool:
        if "x-cloak" in element.attrib or "v-cloak" in element.attrib:
            return True
        if way in (Way.REMOVED, Way.MOVED):
            return False
        style = self._cascade.declared(element)
        if style.get("animation", "none").split()[0] not in ("none", "initial", "unset", "inherit"):
            return True
        named = not _FADES.isdisjoint(names_of(element)) or "animation" in element.get("data-settings", "")
        if named or any(map(_FADING_ATTRIBUTE.match, element.keys())):
            return way is not Way.CLIPPED or "clip-path" in style
        if way is not Way.FADED:
            return False
        if "-" in str(element.tag) and style.get("visibility") == "hidden" and "style" not in element.attrib:
            return True  # a custom element waits so for its script
        # A script fades in a whole section, whose transition may be in a sheet that we have not seen.
        is_section = "class" in element.attrib and next(element.iterdescendants("img", *HEADINGS), None) is not None
        if self._cascade.is_partial and is_section and "opacity" in element.get("style", ""):
            return True
        shift = boxes.transformed(style)
        nudged = 0 < abs(shift.x) + abs(shift.y) < boxes.FAR / 2 or 0.5 <= shift.scale < 1
        return nudged or _eases(style, "opacity", "visibility") or "opacity" in style.get("will-change", "")

    def _has_toggle(self, element: HtmlElement) -> bool:
        before, after, parent = _beside(element, True), _beside(element, False), element.getparent()
        if after is None and parent is not None and element.tag not in BLOCKS:  # the rest of a paragraph
            after = _beside(parent, False)
        for neighbour in (before, after):
            if neighbour is None or len(inner := list(islice(neighbour.iter(), 9))) > 8:
                continue
            for control in inner if len(neighbour.text_content()) < 200 else ():
                if _is_toggle(control, neighbour is before and element.tag in BLOCKS) and self._can_be_used(control):
                    return True
        return False

    def _controls_of(self, element: HtmlElement) -> list[HtmlElement]:
        found = self._pointers.get(name, [])[:20] if (name := element.get("id")) else []
        if self._page.having("data-target") or self._page.having("data-bs-target"):
            classes = element.get("class", "").split()[:20]
            found += [each for name in classes for each in self._pointers.get(f".{name}", [])[:5]]
        labels = self._page.by_id.get(element.get("aria-labelledby", ""), [])[:1] if "role" in element.attrib else []
        return found + [each for each in labels if each.tag == "button" or _is_toggle(each, False)]

    @cached_property
    def _pointers(self) -> dict[str, list[HtmlElement]]:
        """The controls that name each id, and each `.class`."""
        found = defaultdict(list)
        for attribute in _POINTING:
            for control in self._page.having(attribute):
                if attribute != "data-id" or control.tag in ("a", "button", "li"):
                    pattern = r"[\w-]+" if attribute.startswith("on") else r"[^\s,#]+"
                    for name in re.findall(pattern, control.get(attribute, "")[:500]):
                        found[name].append(control)
        for link in self._page.having("href"):
            if (href := link.get("href", "")).startswith(("#", "javascript:")) and link.tag == "a":
                for name in [href[1:]] if href[0] == "#" else re.findall(r"[\w-]+", href[:500]):
                    found[name].append(link)
        return found

    def _can_be_used(self, control: HtmlElement) -> bool:
        self._cascade.budget.spend(10)
        around = (control, *control.iterancestors())
        return all(self.shown(each) for outer in around for each in self._hidden.get(outer, ()) if _hides_box(each))


def _hides_box(hidden: Concealment) -> bool:
    return not hidden.texts or hidden.way is Way.FADED


def _beside(element: HtmlElement, preceding: bool) -> HtmlElement | None:
    siblings = islice(element.itersiblings(preceding=preceding), 3)
    unseen = ("br", "script", "style", "input")
    return next((each for each in siblings if each.tag not in unseen or each.get("type") == "button"), None)


def _is_toggle(control: HtmlElement, heads_block: bool) -> bool:
    """`heads_block` says that it stands just before a hidden block, where any button is likely to open it."""
    get, text = control.get, control.text_content()
    if get("aria-controls") or not get("href", "#").startswith(("#", "javascript:")) or _OTHER_USE.match(text.strip()):
        return False  # it says what it is for
    if get("aria-expanded") is not None or not _TOGGLES.isdisjoint(names_of(control)):
        return True
    is_control = control.tag in ("button", "label") or get("role") == "button" or any(map(get, _TOGGLING))
    return (is_control and heads_block) or ((is_control or control.tag == "a") and _MORE.search(text) is not None)


def _is_named_panel(element: HtmlElement) -> bool:
    switched = element.get("data-state") in ("closed", "inactive") or element.get("x-show") is not None
    return switched or element.get("aria-roledescription") == "slide" or not _PANELS.isdisjoint(names_of(element))


def _is_one_of_a_set(element: HtmlElement) -> bool:
    """Its parent is named as a set of panels, and it is like its neighbour or follows its own heading."""
    parent = element.getparent()
    if parent is None or element.tag not in BLOCKS or parent.get("role") == "tabpanel":
        return False
    names, outer = names_of(parent), parent.getparent()
    in_set = not _SETS.isdisjoint(names) or {"tab", "content"} <= names
    before, after = _beside(element, True), _beside(element, False)
    if before is not None and (before.tag in HEADINGS or before.tag == "dt"):
        return in_set or (outer is not None and not names_of(outer).isdisjoint(("accordion", "faq", "faqs")))
    if parent.tag in ("ul", "ol") and outer is not None:
        in_set = in_set or not _SETS.isdisjoint(names_of(outer))
    kind = element.get("class", "").split()[:1]
    alike = [each for each in (before, after) if each is not None and each.tag == element.tag != "p"]
    is_part = not names.isdisjoint(("pane", "panel", "body", "answer", "slide", "item"))
    return in_set and not is_part and any(not kind or kind[0] in each.get("class", "").split() for each in alike)


def _eases(style: Style, *names: str) -> bool:
    """Whether a transition covers one of these properties. One that names none covers them all."""
    value = re.sub(r"\([^)]*\)", "", style.get("transition", "none"))
    named = set(re.findall(r"(?<![\w.-])(?!ease|linear|cubic|step)[a-z][a-z-]*", value))
    if (times := re.findall(r"([0-9.]+)m?s\b", value)) and not re.search("[1-9]", "".join(times)):
        return False
    return not named or not named.isdisjoint(("all", *names))


def _undoes(later: Style, now: Style, way: Way | None) -> bool:
    if way is Way.FADED and later.get("visibility") == "visible":
        return True
    if way is Way.FADED and later.get("animation", "none") != "none":
        return True
    hidden_whole = boxes.hiding(now, "", True) is not None
    return hidden_whole and boxes.hiding(now | later, "", True) is not way
