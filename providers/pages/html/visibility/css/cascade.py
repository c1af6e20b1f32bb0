"""The style that a page declares for an element, from its `style` attributes and its sheets.

Nothing is worked out until it is asked for. Work that runs past the budget raises `OverBudget`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from ...tree import BLOCKS, Element, ElementNode
from . import animations, containers
from .budget import Budget, OverBudget
from .declarations import WIDE_KEYWORDS, Block, Declarations, Style, has_variable, longhands
from .defaults import DefaultStyles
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
    merged: tuple[Style, Style] | None  # what they come to, and the important part of that, if no variable is used


class Cascade:
    def __init__(self, index: ElementIndex, sheets: PageSheets) -> None:
        self._index = index
        self.budget = Budget(index.size)
        self.has_unread_sheets = sheets.has_unread
        self._rules = PageRules(index, sheets.applied, self.budget)
        self._knows_classes = sheets.has_read and not sheets.has_unread
        self._defaults = DefaultStyles(index, self._rules.defines, guesses_classes=not self._knows_classes)

        # Each block of declarations, with the elements that it applies to
        block = self._rules.block
        self._blocks: list[tuple[Block, Sequence[ElementNode]]] = [
            *((block(text), nodes) for text, nodes in index.by_value("style").items()),
            *((block(self._defaults.of(node)), [node]) for node in self._defaults.may_hide),
            *((rule.block, rule.subjects) for rule in self._rules.at_rest.rules),
        ]

        written = {name: frames for each in sheets.applied for name, frames in each.sheet.keyframes.items()}
        self._keyframes = animations.Keyframes(written)
        initial = {name: value for each in sheets.applied for name, value in each.sheet.initial_values.items()}
        self._variables = Variables(self._blocks, initial, self.budget)

        # These are caches.
        self._applied: dict[ElementNode, _Applied] = {}
        self._shared: dict[tuple[object, ...], _Applied] = {}
        self._flags_by_animation: dict[str, int] = {}
        self._declared: dict[Element, Style] = {}
        self._declared_for_text: dict[Element, Style] = {}

    def values_of(self, *names: str) -> Iterator[tuple[str, str]]:
        """Yield the values that these properties may have anywhere on the page, except for those too many to list."""
        for name, value in self._longhands:
            if name in names:
                with suppress(OverBudget, RecursionError):
                    yield from self._possible_longhands(name, value)

    def flag_elements(self, flags_of: FlagsOf) -> dict[ElementNode, int]:
        """Give each element the flags of all the declarations that apply to it, whether or not they win."""
        flags_by_longhand = {each: self._flags(*each, flags_of) for each in self._longhands}
        flagged: dict[ElementNode, int] = defaultdict(int)

        def flag(nodes: Sequence[ElementNode], longhands: Iterable[tuple[str, str]]) -> None:
            flags = 0
            for each in longhands:
                flags |= flags_by_longhand[each]
            if flags:
                for node in nodes:
                    flagged[node] |= flags

        for block, nodes in self._blocks:
            flag(nodes, block.all_longhands())
        # A rule that is too costly to test may match any element with its key.
        for key, blocks in self._rules.at_rest.untested.items():
            flag(self._index.with_key(key), (each for block in blocks for each in block.all_longhands()))
        return flagged

    @cached_property
    def _longhands(self) -> dict[tuple[str, str], None]:
        """All that the page declares for any element."""
        blocks = chain((block for block, _ in self._blocks), *self._rules.at_rest.untested.values())
        return dict.fromkeys(chain.from_iterable(map(Block.all_longhands, blocks)))

    def declared(self, element: Element, *, for_text: bool = False) -> Style:
        """Return the value that wins for each property that is set on the element itself, and that applies to it.

        Speed: with `for_text`, the variables in its size and place are not looked up.
        """
        known = self._declared_for_text if for_text else self._declared
        if element in known:
            return known[element]
        node = element.node
        applied = self._applied_to(node)
        style, important = applied.merged or (
            self._merged(applied.normal + applied.important, node, for_text),
            self._merged(applied.important, node, for_text),
        )
        if not WIDE_KEYWORDS.isdisjoint(style.values()):
            style = self._without_wide_keywords(style, element)
        if "animation-name" in style and style.get("display") != "none":
            self._spend_on_animations(style)
            kept = {name: style[name] for name in important if name in style}
            style = style | animations.at_rest(style, self._keyframes) | kept
        if style.get("display") == "contents":  # it draws nothing of its own, and only hands down what is inherited
            style = {name: value for name, value in style.items() if name in _INHERITED or name == "display"}
        elif not _ONLY_FOR_BOXES.isdisjoint(style) and self.is_inline(element, style):
            unused = _ONLY_FOR_BOXES
            if len(element):
                unused -= {"text-indent"}  # a box inside it would inherit that
            style = {name: value for name, value in style.items() if name not in unused}
        known[element] = style
        return style

    def known_style(self, element: Element) -> Style:
        """Return what is declared for it, or nothing if that is too costly to work out."""
        with suppress(OverBudget, RecursionError):
            return self.declared(element)
        return {}

    def where_declared(self, pattern: re.Pattern[str], *names: str) -> list[Element]:
        """Return the elements that get a value with this pattern for one of these properties, even if it loses."""
        wanted = {each for each in self._longhands if each[0] in names and pattern.search(each[1])}
        if not wanted:
            return []
        found = (nodes for block, nodes in self._blocks if not wanted.isdisjoint(block.all_longhands()))
        return list(map(Element, dict.fromkeys(chain.from_iterable(found))))

    def in_other_states(self, element: Element) -> Iterator[Style]:
        """Yield what the rules declare that do not match the element now, but would after a click or a scroll."""
        for block in self._rules.matching_later(element.node):
            style = dict(block.all_longhands())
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
        styles: dict[str, Style] = {}
        for rule in self._rules.of_layers.of(element.node):
            declared = self._merged([rule.block.normal, rule.block.important], element.node, for_text=True)
            styles.setdefault(rule.selector.pseudo_element, {}).update(declared)
        return list(styles.values())

    def with_generated_text(self) -> list[Element]:
        """Return the elements beside which a rule may draw a counter or a currency's sign."""
        subjects = (rule.subjects for rule in self._rules.of_generated_text.rules)
        return list(map(Element, dict.fromkeys(chain.from_iterable(subjects))))

    def generated_text(self, element: Element, *pseudo_elements: str) -> str:
        """Return the `content` that such a rule gives to one of these, or nothing if that is too costly to work out."""
        with suppress(OverBudget, RecursionError):
            rules = self._rules.of_generated_text.of(element.node)
            blocks = [rule.block for rule in rules if rule.selector.pseudo_element in pseudo_elements]
            declarations = [block.normal for block in blocks] + [block.important for block in blocks]
            return self._merged(declarations, element.node, for_text=True).get("content", "")
        return ""

    def is_set_by_tag(self, element: Element, name: str) -> bool:
        """Whether a rule that needs no class, id or attribute sets this property of it."""
        rules = (rule for rule in self._rules.at_rest.of(element.node) if not rule.selector.keys)
        return any(name in dict(rule.block.all_longhands()) for rule in rules)

    def may_be_painted_by_script(self, element: Element) -> bool:
        """Whether an attribute or a class names a background that no rule at hand gives."""
        attribute = element.node.attr
        classes = attribute("class") or ""
        if "lazy" in classes and element.tag in BLOCKS:
            return True
        if "bg-" not in classes and not (attribute("data-bg") or attribute("data-background")):
            return False
        keys = [key for key in keys_of(element.node) if _PAINTS.match(key) and not self._rules.defines(key)]
        return any(key.startswith("[") or not self._knows_classes for key in keys)

    def may_be_styled(self, element: Element) -> bool:
        """Whether a sheet that we have not seen is likely to have a rule for it."""
        if not self.has_unread_sheets:
            return False
        return element.node.attr("class") is not None or element.tag in ("a", "th", "html", "body")

    def _spend_on_animations(self, style: Style) -> None:
        for name in animations.names_in(style.get("animation-name", "none")):
            self.budget.spend(5 + len(self._keyframes.of(name)))

    def _without_wide_keywords(self, style: Style, element: Element) -> Style:
        """Give each property that has one the value that it stands for. One that is left out inherits, or has none."""
        settled: Style = {}
        for name, value in style.items():
            if value in ("revert", "revert-layer"):
                value = dict(self._rules.block(self._defaults.of(element.node)).all_longhands()).get(name, "")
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

    def _merged(self, applied: list[Declarations], node: ElementNode, for_text: bool) -> Style:
        style: Style = {}
        steps = 0
        for declarations in applied:
            steps += 1 + len(declarations.longhands) // 8
            if not declarations.uses_variables:
                style.update(declarations.longhands)
                continue
            for name, value in declarations.longhands:
                if not has_variable(value):
                    style[name] = value
                elif not (for_text and name.startswith(_BOX_PROPERTIES)):
                    style.update(self._resolved(name, value, node))
        self.budget.spend(steps)
        return style

    def _resolved(self, name: str, value: str, node: ElementNode) -> Style:
        """Return what a declaration with variables sets on this element."""
        filled = self._variables.filled(value, node, self._declarations_of) or ""
        if not filled and self.has_unread_sheets and name in ("background", "background-color"):
            return longhands("background-image", "url()")  # a sheet from elsewhere says what it is
        return longhands(name, filled) or longhands(name, "unset")

    def _declarations_of(self, node: ElementNode) -> list[Declarations]:
        applied = self._applied_to(node)
        return applied.normal + applied.important

    def _applied_to(self, node: ElementNode) -> _Applied:
        """Speed: many elements match the same rules, and they share the work."""
        applied = self._applied.get(node)
        if applied is not None:
            return applied
        rules = self._rules.at_rest.of(node)
        self.budget.spend(1 + len(rules) // 2)
        rules = [rule for rule in rules if not rule.source.containers or self._holds_in_containers(rule, Element(node))]
        default, inline = self._defaults.of(node), node.attr("style")
        key = default, inline, *rules
        applied = self._shared.get(key)
        if applied is None:
            applied = self._shared[key] = self._in_order(rules, default, inline, node)
        self._applied[node] = applied
        return applied

    def _in_order(self, rules: list[Rule], default: str, inline: str | None, node: ElementNode) -> _Applied:
        normal = [rule.block.normal for rule in rules]
        # Among important declarations, the earlier layer wins.
        rules = [rule for rule in rules if rule.block.important.longhands or rule.block.important.variables]
        rules.sort(key=lambda rule: [-place for place in rule.rank[0]])
        important = [rule.block.important for rule in rules]
        if default:
            normal.insert(0, self._rules.block(default).normal)
        if inline:
            normal.append(self._rules.block(inline).normal)
            important.append(self._rules.block(inline).important)
        every = normal + important
        if any(each.uses_variables for each in every):
            return _Applied(normal, important, None)
        return _Applied(normal, important, (self._merged(every, node, False), self._merged(important, node, False)))

    def _holds_in_containers(self, rule: Rule, element: Element) -> bool:
        self.budget.spend(50 * len(rule.source.containers))
        answers = {containers.holds_for(prelude, element, self.declared) for prelude in rule.source.containers}
        if False in answers:
            return False
        # Only what is surely unseen is dropped. So where the layout decides, a rule counts unless it would hide.
        return None not in answers or not any(_HIDING.fullmatch(value) for _, value in rule.block.all_longhands())

    def _flags(self, name: str, value: str, flags_of: FlagsOf) -> int:
        if has_variable(value):
            return self._flags_with_variables(name, value, flags_of)
        if name == "animation-name":
            return self._flags_of_animations(value, flags_of)
        return flags_of(name, value)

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
