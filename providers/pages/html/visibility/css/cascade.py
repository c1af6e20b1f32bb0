"""The style that a page declares for an element, from its `style` attributes and its sheets.

Nothing is worked out until it is asked for. Work that runs past the budget raises `OverBudget`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ...tree import BLOCKS, Element
from . import animations, containers
from .budget import Budget, OverBudget
from .declarations import WIDE_KEYWORDS, Block, Declarations, Style, has_variable, longhands
from .defaults import MAY_HIDE, DefaultStyles
from .element_index import ElementIndex, keys_of
from .page_sheets import PageSheets
from .rules import PageRules, Rule
from .variables import Variables

_BOX_PROPERTIES = tuple("margin padding width height min- max- flex line- transition inset top".split())
# These do nothing to an element that flows within a line, and so has no box of its own.
_ONLY_FOR_BOXES = frozenset(
    "width height max-width max-height overflow-x overflow-y transform scale translate rotate margin-top "
    "content-visibility contain text-indent".split()
)
_HAVE_BOXES = BLOCKS | frozenset(
    "img iframe frame svg video audio canvas object embed button input select textarea meter progress marquee math "
    "xmp listing plaintext dir rt".split()
)
_INHERITED = frozenset(
    "visibility font-size line-height color color-scheme text-indent text-shadow -webkit-text-fill-color "
    "-webkit-text-stroke-width -webkit-text-stroke-color".split()
)
_HIDING = re.compile(r"none|hidden|collapse|0(?:px)?|transparent")
_PAINTS = re.compile(r"\[data-(?:bg|background)|\.bg-(?!white|transparent|light|.*-[12]?[05]0$)")  # for a script to do

FlagsOf = Callable[[str, str | None], int]  # flags for a property and its value, which is `None` if it may be any


class _Applied(NamedTuple):
    """The declarations that apply to an element, the weakest first. An animation ranks between the two kinds."""

    normal: list[Declarations]
    important: list[Declarations]


class Cascade:
    def __init__(self, index: ElementIndex, sheets: PageSheets) -> None:
        self._index = index
        self.budget = Budget(index.size)
        self.has_unread_sheets = sheets.has_unread
        self._rules = PageRules(index, sheets.applied, self.budget)
        self._knows_classes = sheets.has_read and not sheets.has_unread
        self._defaults = DefaultStyles(self._rules.selector_lists, guesses_classes=not self._knows_classes)

        block = self._rules.block
        self._inline = [(block(text), elements) for text, elements in index.by_value("style").items()]
        self._inline += [(block(self._defaults.of(each)), [each]) for each in index.select(MAY_HIDE)]

        self._keyframes = {name: frames for each in sheets.applied for name, frames in each.sheet.keyframes.items()}
        initial = {name: value for each in sheets.applied for name, value in each.sheet.initial_values.items()}
        self._variables = Variables(self._rules.blocks.values(), initial, self.budget)

        # These are caches.
        self._applied: dict[Element, _Applied] = {}
        self._flags_by_animation: dict[str, int] = {}
        self._declared: dict[Element, Style] = {}
        self._declared_for_text: dict[Element, Style] = {}

    def values_of(self, *names: str) -> Iterator[tuple[str, str]]:
        """Yield the values that these properties may have anywhere on the page, except for those too many to list."""
        blocks = self._rules.blocks.values()
        declared = (each for block in blocks for each in block.all_longhands() if each[0] in names)
        for name, value in dict.fromkeys(declared):
            with suppress(OverBudget, RecursionError):
                yield from self._possible_longhands(name, value)

    def flag_elements(self, flags_of: FlagsOf) -> dict[Element, int]:
        """Give each element the flags of all the declarations that apply to it, whether or not they win."""
        flagged: dict[Element, int] = defaultdict(int)
        known: dict[int, int] = {}

        def flags_of_block(block: Block) -> int:
            if id(block) not in known:
                known[id(block)] = self._flags(block, flags_of)
            return known[id(block)]

        for block, elements in self._inline:
            if flags := flags_of_block(block):
                for element in elements:
                    flagged[element] |= flags
        for key, rules in self._rules.at_rest.items():
            untested = 0
            for rule in rules:
                flags = flags_of_block(rule.block)
                if not flags:
                    continue
                try:
                    for element in self._rules.subjects(rule):
                        flagged[element] |= flags
                except (OverBudget, RecursionError):
                    untested |= flags
            if untested:  # a rule that is too costly to test may match any element with its key
                for element in self._index.by_key.get(key, ()):
                    flagged[element] |= untested
        return flagged

    def declared(self, element: Element, *, for_text: bool = False) -> Style:
        """Return the value that wins for each property that is set on the element itself, and that applies to it.

        Speed: with `for_text`, the variables in its size and place are not looked up.
        """
        known = self._declared_for_text if for_text else self._declared
        if element in known:
            return known[element]
        applied = self._applied_to(element)
        important = self._merged(applied.important, element, for_text)
        style = self._merged(applied.normal, element, for_text) | important
        if not WIDE_KEYWORDS.isdisjoint(style.values()):
            style = self._without_wide_keywords(style, element)
        if "animation-name" in style and style.get("display") != "none":
            self._spend_on_animations(style)
            style |= animations.at_rest(style, self._keyframes) | {
                name: style[name] for name in important if name in style
            }
        if style.get("display") == "contents":  # it draws nothing of its own, and only hands down what is inherited
            style = {name: value for name, value in style.items() if name in _INHERITED or name == "display"}
        elif not _ONLY_FOR_BOXES.isdisjoint(style) and self.is_inline(element, style):
            unused = _ONLY_FOR_BOXES
            if "text-indent" in style and any(inner.tag in BLOCKS for inner in element.iterdescendants()):
                unused -= {"text-indent"}  # they inherit it
            style = {name: value for name, value in style.items() if name not in unused}
        known[element] = style
        return style

    def known_style(self, element: Element) -> Style:
        """Return what is declared for it, or nothing if that is too costly to work out."""
        with suppress(OverBudget, RecursionError):
            return self.declared(element)
        return {}

    def where_written(self, pattern: re.Pattern[str]) -> list[Element]:
        """Return the elements to which a declaration with this pattern applies, whether or not it wins."""
        found = [element for element in self._index.having("style") if pattern.search(element.get("style", ""))]
        with suppress(OverBudget, RecursionError):
            found += self._rules.subjects_of_any(pattern)
        return list(dict.fromkeys(found))

    def in_other_states(self, element: Element) -> Iterator[Style]:
        """Yield what the rules declare that do not match the element now, but would after a click or a scroll."""
        for rule in self._rules.matching_later(element):
            style = dict(rule.block.all_longhands())
            yield style
            self._spend_on_animations(style)
            for name in animations.names_in(style.get("animation-name", "none")):
                yield from animations.frames_of(name, self._keyframes)

    def passing_styles(self, element: Element) -> Iterator[Style]:
        """Yield the frames of its animations that repeat, or that wait for a scroll."""
        style = self.declared(element)
        self._spend_on_animations(style)
        return animations.passing_styles(style, self._keyframes)

    def has_unknown_animation(self, style: Style) -> bool:
        names = animations.names_in(style.get("animation-name", "none"))
        return self.has_unread_sheets and any(name not in self._keyframes for name in names)

    def layers_of(self, element: Element) -> list[Style]:
        """Return the styles of its `::before` and its `::after`, if it has any."""
        styles: dict[str, Style] = defaultdict(dict)
        for rule in self._rules.matching_its_layers(element):
            styles[rule.selector.pseudo_element] |= self._merged(list(rule.block), element, for_text=True)
        return list(styles.values())

    def is_set_by_tag(self, element: Element, name: str) -> bool:
        """Whether a rule that needs no class, id or attribute sets this property of it."""
        rules = (rule for rule in self._rules.matching(element) if not rule.selector.keys)
        return any(name in dict(rule.block.all_longhands()) for rule in rules)

    def may_be_painted_by_script(self, element: Element) -> bool:
        """Whether an attribute or a class names a background that no rule at hand gives."""
        classes = element.get("class", "")
        if "lazy" in classes and element.tag in BLOCKS:
            return True
        if "bg-" not in classes and not (element.get("data-bg") or element.get("data-background")):
            return False
        keys = [key for key in keys_of(element) if _PAINTS.match(key) and key not in self._rules.selector_lists]
        return any(key.startswith("[") or not self._knows_classes for key in keys)

    def may_be_styled(self, element: Element) -> bool:
        """Whether a sheet that we have not seen is likely to have a rule for it."""
        return self.has_unread_sheets and (element.tag in ("a", "th", "html", "body") or "class" in element.attrib)

    def _spend_on_animations(self, style: Style) -> None:
        for name in animations.names_in(style.get("animation-name", "none")):
            self.budget.spend(5 + len(self._keyframes.get(name, ())))

    def _without_wide_keywords(self, style: Style, element: Element) -> Style:
        """Give each property that has one the value that it stands for. One that is left out inherits, or has none."""
        settled: Style = {}
        for name, value in style.items():
            if value in ("revert", "revert-layer"):
                value = dict(self._rules.block(self._defaults.of(element)).all_longhands()).get(name, "")
            elif value == "inherit" and name not in _INHERITED:
                parent = element.getparent()
                value = "" if parent is None else self.declared(parent).get(name, "")
            elif value in ("initial", "unset") and name == "display":
                value = "inline"
            elif value in WIDE_KEYWORDS and (value != "initial" or name not in _INHERITED):
                value = ""
            if value:
                settled[name] = value
        return settled

    def is_inline(self, element: Element, style: Style) -> bool:
        display = style.get("display")
        if display is None and (element.tag in _HAVE_BOXES or self.may_be_styled(element)):
            return False
        if display not in (None, "inline") or element.tag in _HAVE_BOXES - BLOCKS:
            return False
        if style.get("position") in ("absolute", "fixed") or style.get("float", "none") != "none":
            return False
        parent = element.getparent()
        layout = "" if parent is None else self.declared(parent, for_text=True).get("display", "")
        return not any(word in layout for word in ("flex", "grid", "box", "contents"))

    def _merged(self, applied: list[Declarations], element: Element, for_text: bool) -> Style:
        style: Style = {}
        for declarations in applied:
            self.budget.spend(1 + len(declarations.longhands) // 8)
            if not declarations.uses_variables:
                style.update(declarations.longhands)
                continue
            for name, value in declarations.longhands:
                if not has_variable(value):
                    style[name] = value
                elif not (for_text and name.startswith(_BOX_PROPERTIES)):
                    style.update(self._resolved(name, value, element))
        return style

    def _resolved(self, name: str, value: str, element: Element) -> Style:
        """Return what a declaration with variables sets on this element."""
        filled = self._variables.filled(value, element, self._declarations_of) or ""
        if not filled and self.has_unread_sheets and name in ("background", "background-color"):
            return longhands("background-image", "url()")  # a sheet from elsewhere says what it is
        return longhands(name, filled) or longhands(name, "unset")

    def _declarations_of(self, element: Element) -> list[Declarations]:
        applied = self._applied_to(element)
        return applied.normal + applied.important

    def _applied_to(self, element: Element) -> _Applied:
        if element in self._applied:
            return self._applied[element]
        rules = [rule for rule in self._rules.matching(element) if self._holds_in_containers(rule, element)]
        normal = [rule.block.normal for rule in rules]
        # Among important declarations, the earlier layer wins.
        rules = [rule for rule in rules if any(rule.block.important)]
        rules.sort(key=lambda rule: [-place for place in rule.layer])
        important = [rule.block.important for rule in rules]

        if default := self._defaults.of(element):
            normal.insert(0, self._rules.block(default).normal)
        if inline := element.get("style"):
            normal.append(self._rules.block(inline).normal)
            important.append(self._rules.block(inline).important)
        self._applied[element] = _Applied(normal, important)
        return self._applied[element]

    def _holds_in_containers(self, rule: Rule, element: Element) -> bool:
        if not rule.source.containers:
            return True
        self.budget.spend(50 * len(rule.source.containers))
        answers = {containers.holds_for(prelude, element, self.declared) for prelude in rule.source.containers}
        if False in answers:
            return False
        # Only what is surely unseen is dropped. So where the layout decides, a rule counts unless it would hide.
        return None not in answers or not any(_HIDING.fullmatch(value) for _, value in rule.block.all_longhands())

    def _flags(self, block: Block, flags_of: FlagsOf) -> int:
        flags = 0
        for name, value in block.all_longhands():
            if has_variable(value):
                flags |= self._flags_with_variables(name, value, flags_of)
            elif name == "animation-name":
                flags |= self._flags_of_animations(value, flags_of)
            else:
                flags |= flags_of(name, value)
        return flags

    def _flags_of_animations(self, names: str, flags_of: FlagsOf) -> int:
        flags = 0
        for name in animations.names_in(names):
            if name not in self._flags_by_animation:
                self._flags_by_animation[name] = 0
                for frame in animations.frames_of(name, self._keyframes):
                    for longhand, value in frame.items():
                        if not has_variable(value):
                            self._flags_by_animation[name] |= flags_of(longhand, value)
            flags |= self._flags_by_animation[name]
        return flags

    def _flags_with_variables(self, name: str, value: str, flags_of: FlagsOf) -> int:
        worst = 0
        for longhand in longhands(name, "unset"):
            worst |= flags_of(longhand, None)
        if not worst:
            return 0
        flags = 0
        try:
            for longhand, possible in self._possible_longhands(name, value):
                flags |= flags_of(longhand, possible)
        except (OverBudget, RecursionError):
            return worst
        return flags

    def _possible_longhands(self, name: str, value: str) -> Iterator[tuple[str, str]]:
        for possible in self._variables.possible_values(value):
            yield from longhands(name, possible).items()
