"""Evidence that a click or a scroll would show what is hidden. Without any, it stays hidden."""

import re
from collections import defaultdict
from enum import Enum, auto
from functools import cached_property
from itertools import islice

from ..text_cache import cached_by_text
from ..tree import BLOCKS, HEADINGS, Element, ElementNode
from . import boxes
from .boxes import Technique
from .concealments import Concealment
from .css.budget import OverBudget
from .css.cascade import Cascade
from .css.declarations import Style
from .css.element_index import ElementIndex
from .tabs import Tab

_MAX_CHAIN = 20  # controls that are themselves hidden until another is clicked
_MAX_TOGGLE_ELEMENTS = 8
_MAX_TOGGLE_TEXT = 200  # characters

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# The sets of words are looked for in an element's id and classes.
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
_TOGGLE_ATTRIBUTES = ("aria-expanded", "onclick", "data-toggle", "data-bs-toggle", "@click", "x-on:click", "v-on:click")
_TARGET_ATTRIBUTES = (
    "aria-controls", "aria-owns", "data-target", "data-bs-target", "data-toggle", "data-tab", "data-href", "data-id",
    "data-panel", "data-modal", "for", "popovertarget", "commandfor", "onclick", "onchange",
)  # fmt: skip
_NAMES_A_TARGET = ", ".join(f"[{attribute}]" for attribute in _TARGET_ATTRIBUTES)
_NAME_IN_A_SCRIPT, _NAME_IN_A_LIST = re.compile(r"[\w-]+"), re.compile(r"[^\s,#]+")
_MORE = re.compile(r"(?i)\b(?:more|show|expand|reveal|toggle|continue|full|mehr|plus|más|mais)\b|更多|展开|もっと|ещё")
_OTHER_USE = re.compile(r"(?i)\b(?:copy|submit|close|send|share|print|subscribe|buy|cart|search|sign|log)")
_SWITCHED = (Technique.REMOVED, Technique.FADED, Technique.COLLAPSED)


class Shown(Enum):
    BY_ITSELF = auto()  # as the page loads, or is scrolled
    BY_CLICK = auto()


@cached_by_text
def _words_in(names: str) -> frozenset[str]:
    """Utility classes with a colon or a bracket name a style, and not a thing."""
    of_things = [name for name in names[:400].split() if ":" not in name and "[" not in name]
    words = _WORD.findall(" ".join(of_things))
    return frozenset(map(str.lower, words))


def names_of(element: Element) -> frozenset[str]:
    return _words_in(f"{element.get('id', '')[:80]} {element.get('class', '')[:300]}")


class Disclosures:
    def __init__(self, index: ElementIndex, cascade: Cascade, hidden: list[Concealment], tabs: list[Tab]) -> None:
        self._index = index
        self._cascade = cascade
        self._labels = {panel: label for label, panel in tabs}
        self._hidden: dict[Element, list[Concealment]] = defaultdict(list)
        for each in hidden:
            self._hidden[each.element].append(each)
        self._known: dict[int, Shown | None] = {}
        self._chain = 0

    def shown(self, hidden: Concealment) -> Shown | None:
        if id(hidden) not in self._known and self._chain < _MAX_CHAIN:
            self._known[id(hidden)] = None  # a control cannot open what it is hidden in
            self._chain += 1
            try:
                self._known[id(hidden)] = self._evidence(hidden.element, hidden.technique)
            except (OverBudget, RecursionError):
                pass
            finally:
                self._chain -= 1
        return self._known.get(id(hidden))

    def _evidence(self, element: Element, technique: Technique | None) -> Shown | None:
        # Code is pasted into a shell as it stands, so nothing excuses a hidden part of it.
        if (
            technique in (None, Technique.SHRUNK)
            or next(element.iterancestors("pre", "code", "kbd", "samp"), None) is not None
        ):
            return None
        if technique is Technique.BLENDED:
            return Shown.BY_CLICK if "spoiler" in names_of(element) else None
        # React streams the late parts of a page under such ids.
        if technique is Technique.REMOVED and re.fullmatch(r"S:\w+", element.get("id", "")):
            return Shown.BY_ITSELF
        if self._fades_in(element, technique) or (element in self._labels and self._can_be_used(self._labels[element])):
            return Shown.BY_ITSELF
        if technique is Technique.MOVED and not _TRACKS.isdisjoint(names_of(element)):
            return Shown.BY_ITSELF
        if self._opens_on_click(element, technique):
            return Shown.BY_CLICK
        for later_style in self._cascade.in_other_states(element):
            may_fade_in = technique is Technique.FADED and self._cascade.has_unknown_animation(later_style)
            if may_fade_in or _undoes(later_style, self._cascade.declared(element), technique):
                return Shown.BY_ITSELF if technique is Technique.FADED else Shown.BY_CLICK
        return None

    def _opens_on_click(self, element: Element, technique: Technique | None) -> bool:
        if element.get("role") == "tabpanel":
            return True
        if technique is not Technique.CLIPPED and (_is_named_panel(element) or _is_one_of_a_set(element)):
            return True
        if technique in _SWITCHED:
            if self._has_toggle(element):
                return True
            transition = self._cascade.declared(element).get("transition", "")
            if "height" in transition or "grid-template" in transition:  # it slides open
                return True
        return any(map(self._can_be_used, self._controls_of(element)))

    def _fades_in(self, element: Element, technique: Technique | None) -> bool:
        if "x-cloak" in element.attrib or "v-cloak" in element.attrib:  # Alpine and Vue remove these as they start
            return True
        if technique is Technique.REMOVED:
            return False
        style = self._cascade.declared(element)
        if any(_undoes(frame, style, technique) for frame in self._cascade.passing_styles(element)):
            return True
        if self._cascade.has_unknown_animation(style):
            return True
        if technique is Technique.MOVED:
            return False
        named = not _FADES.isdisjoint(names_of(element)) or "animation" in element.get("data-settings", "")
        if named or any(map(_FADING_ATTRIBUTE.match, element.keys())):
            return technique is not Technique.CLIPPED or "clip-path" in style
        if technique is not Technique.FADED:
            return False
        if "-" in element.tag and style.get("visibility") == "hidden":
            if self._cascade.is_set_by_tag(element, "visibility"):  # a custom element waits so for its script
                return True
        # A script fades in a whole section, whose transition may be in a sheet that we have not seen.
        is_section = "class" in element.attrib and next(element.iterdescendants("img", *HEADINGS), None) is not None
        if self._cascade.has_unread_sheets and is_section and "opacity" in element.get("style", ""):
            return True
        shift = boxes.transformed(style)
        nudged = 0 < abs(shift.x) + abs(shift.y) < boxes.OFF_SCREEN / 2 or 0.5 <= shift.scale < 1
        return nudged or _has_transition(style, "opacity", "visibility") or "opacity" in style.get("will-change", "")

    def _has_toggle(self, element: Element) -> bool:
        before = _neighbour(element, preceding=True)
        after = _neighbour(element, preceding=False)
        parent = element.getparent()
        if after is None and parent is not None and element.tag not in BLOCKS:  # the rest of a paragraph
            after = _neighbour(parent, preceding=False)
        for neighbour in (before, after):
            if neighbour is None:
                continue
            controls = list(islice(neighbour.iter(), _MAX_TOGGLE_ELEMENTS + 1))
            if len(controls) > _MAX_TOGGLE_ELEMENTS or len(neighbour.text_content()) >= _MAX_TOGGLE_TEXT:
                continue
            heads_block = neighbour is before and element.tag in BLOCKS
            for control in controls:
                if _is_toggle(control, heads_block) and self._can_be_used(control):
                    return True
        return False

    def _controls_of(self, element: Element) -> list[Element]:
        """The slices bound the work that one element can ask for."""
        controls: list[ElementNode] = []
        if element_id := element.get("id"):
            controls += self._controls_by_target.get(element_id, [])[:20]
        if self._index.with_key("[data-target") or self._index.with_key("[data-bs-target"):
            for name in element.get("class", "").split()[:20]:
                controls += self._controls_by_target.get(f".{name}", [])[:5]
        if "role" in element.attrib:
            labels = self._index.with_id(element.get("aria-labelledby", ""))
            if labels and (labels[0].tag == "button" or _is_toggle(labels[0], heads_block=False)):
                controls.append(labels[0].node)
        return list(map(Element, controls))

    @cached_property
    def _controls_by_target(self) -> dict[str, list[ElementNode]]:
        """The controls that name each id, and each `.class`."""
        found = defaultdict(list)
        controls = self._index.document.select(_NAMES_A_TARGET)
        for attribute in _TARGET_ATTRIBUTES:
            pattern = _NAME_IN_A_SCRIPT if attribute.startswith("on") else _NAME_IN_A_LIST
            for control in controls:
                value = control.attr(attribute)
                if value and (attribute != "data-id" or control.tag in ("a", "button", "li")):
                    for name in pattern.findall(value[:500]):
                        found[name].append(control)
        for link in self._index.with_key("a"):
            href = link.attr("href") or ""
            if href.startswith("#"):
                found[href[1:]].append(link)
            elif href.startswith("javascript:"):
                for name in _NAME_IN_A_SCRIPT.findall(href[:500]):
                    found[name].append(link)
        return found

    def _can_be_used(self, control: Element) -> bool:
        self._cascade.budget.spend(10)
        for outer in (control, *control.iterancestors()):
            for concealment in self._hidden.get(outer, ()):
                if _hides_box(concealment) and not self.shown(concealment):
                    return False
        return True


def _hides_box(hidden: Concealment) -> bool:
    return not hidden.texts or hidden.technique is Technique.FADED


def _neighbour(element: Element, *, preceding: bool) -> Element | None:
    for sibling in islice(element.itersiblings(preceding=preceding), 3):
        if sibling.tag not in ("br", "script", "style", "input") or sibling.get("type") == "button":
            return sibling
    return None


def _is_toggle(control: Element, heads_block: bool) -> bool:
    """`heads_block` says that it stands just before a hidden block, where any button is likely to open it."""
    get = control.get
    text = control.text_content()
    if get("aria-controls") or not get("href", "#").startswith(("#", "javascript:")) or _OTHER_USE.match(text.strip()):
        return False  # it says what it is for
    if get("aria-expanded") is not None or not _TOGGLES.isdisjoint(names_of(control)):
        return True
    is_control = control.tag in ("button", "label") or get("role") == "button" or any(map(get, _TOGGLE_ATTRIBUTES))
    return (is_control and heads_block) or ((is_control or control.tag == "a") and _MORE.search(text) is not None)


def _is_named_panel(element: Element) -> bool:
    switched = element.get("data-state") in ("closed", "inactive") or element.get("x-show") is not None
    return switched or element.get("aria-roledescription") == "slide" or not _PANELS.isdisjoint(names_of(element))


def _is_one_of_a_set(element: Element) -> bool:
    """Its parent is named as a set of panels, and it is like its neighbour or follows its own heading."""
    parent = element.getparent()
    if parent is None or element.tag not in BLOCKS or parent.get("role") == "tabpanel":
        return False
    names = names_of(parent)
    outer = parent.getparent()
    in_set = not _SETS.isdisjoint(names) or {"tab", "content"} <= names
    before = _neighbour(element, preceding=True)
    after = _neighbour(element, preceding=False)
    if before is not None and (before.tag in HEADINGS or before.tag == "dt"):
        return in_set or (outer is not None and not names_of(outer).isdisjoint(("accordion", "faq", "faqs")))
    if parent.tag in ("ul", "ol") and outer is not None:
        in_set = in_set or not _SETS.isdisjoint(names_of(outer))
    parent_is_one_panel = not names.isdisjoint(("pane", "panel", "body", "answer", "slide", "item"))
    if not in_set or parent_is_one_panel or element.tag == "p":
        return False
    return _is_alike(element, before) or _is_alike(element, after)


def _is_alike(element: Element, other: Element | None) -> bool:
    if other is None or other.tag != element.tag:
        return False
    classes = element.get("class", "").split()
    return not classes or classes[0] in other.get("class", "").split()


def _has_transition(style: Style, *names: str) -> bool:
    """Whether a transition covers one of these properties. One that names none covers them all."""
    value = re.sub(r"\([^)]*\)", "", style.get("transition", "none"))
    named = set(re.findall(r"(?<![\w.-])(?!ease|linear|cubic|step)[a-z][a-z-]*", value))
    times = re.findall(r"([0-9.]+)m?s\b", value)
    if times and not re.search("[1-9]", "".join(times)):  # it takes no time
        return False
    return not named or not named.isdisjoint(("all", *names))


def _undoes(later: Style, now: Style, technique: Technique | None) -> bool:
    if technique is Technique.FADED and later.get("visibility") == "visible":
        return True
    if boxes.hiding_technique(now, tag="", may_be_positioned=True) is None:
        return False
    return boxes.hiding_technique(now | later, tag="", may_be_positioned=True) is not technique
