"""The style that a page declares for an element, from its `style` attributes and its own sheets.

Nothing is worked out until it is asked for. Work that runs past the budget raises `OverBudget`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product
from math import prod
from operator import itemgetter

from lxml.html import HtmlElement

from . import selectors as css_selectors
from .budget import Budget, OverBudget
from .conditions import media_holds
from .declarations import MAX_VALUE, Block, Declarations, Style, block_of, has_variable, longhands, substituted
from .defaults import default_style, styled_by_default
from .element_index import ElementIndex
from .selectors import Matcher, Selector, SelectorSummary, is_state
from .stylesheet import Layer, SheetParser

MAX_VARIABLE_DEPTH = 32
_MAX_POSSIBILITIES = 32  # values that one declaration with variables may come to
_MAX_VARIABLES = 8  # in such a declaration
_MASK_BITS = 512
_NO_MATCH = -1  # in place of a specificity
_FEW_ELEMENTS = 8
_MANY_ELEMENTS = 50
_FIRST_KEY = re.compile(r",\s*+[a-z0-9]*+([.#][\w-]++)(?![^\s.#:>+~\[,])")  # of each selector in a list
# Speed: this is for text in lower case, since a pattern that ignores case is tried at each character in turn.
_SWITCHES = re.compile(r"display|visib|opacity|height|width|transform|clip|left|right|top|scale|animation")
_BOX_PROPERTIES = tuple(
    "margin padding width height min- max- display flex line- transition animation inset top".split()
)
_SIMPLE = r"(?:[.#][A-Za-z_][\w-]*+|[a-z][a-z0-9]*+|\*|::?(?:before|after))"
_SIMPLE_LIST = re.compile(rf"{_SIMPLE}(?:\s*,\s*{_SIMPLE})*+")
_BEFORE_OR_AFTER = re.compile(r"([.#]?[\w-]{1,100}+)::?(?:before|after)")
_PAINTS = re.compile(r"\[data-(?:bg|background)|\.bg-(?!white|transparent|light|.*-[12]?[05]0$)")  # for a script to do
_VARIABLE = re.compile(r"(?i)var\(\s*(--[^\s,)]*)")

_RANK = itemgetter(0, 1, 2)

FlagsOf = Callable[[str, str | None], int]  # flags for a property and its value, which is `None` if it may be any


# Speed: a frozen dataclass takes several times as long to make.
@dataclass(slots=True, eq=False)
class Rule:
    """One selector of a list, with the list's declarations."""

    selectors: str
    place: int
    specificity: int | None  # known beforehand if the selector is no more than the key that the rule is filed under
    required_keys: int  # a bit for each key that the element or an ancestor must have
    anchor: str | None  # one of those keys, if it is an id
    block: Block
    layer: Layer
    order: int
    scope: HtmlElement | None  # the template of the shadow tree that it belongs to


def is_shadow_root(element: HtmlElement) -> bool:
    return element.tag == "template" and bool(element.get("shadowrootmode") or element.get("shadowroot"))


class Cascade:
    def __init__(self, index: ElementIndex) -> None:
        self._index = index
        self.budget = Budget(len(index.elements))
        self._matcher = Matcher(self.budget)
        self._parser = SheetParser(self.budget)
        self._rules: dict[str, list[Rule]] = defaultdict(list)  # by one key of the subject
        self._state_rules: dict[str, list[Rule]] = defaultdict(list)  # those that may match after a click or a scroll
        self._defined: set[str] = set()  # the selector lists of those in `_rules`
        self._with_backdrop: set[str] = (
            set()
        )  # the keys of elements that have a `::before` or an `::after` as a backdrop
        self._bits: dict[str, int] = {}  # for each key that a rule requires
        self._definitions: dict[str, set[str]] = defaultdict(set)  # every value that each variable is given
        self._has_shadows = bool(index.having("shadowrootmode") or index.having("shadowroot"))
        self._count = 0

        # These are caches.
        self._parsed: dict[str, list[Selector | None]] = {}
        self._keys: dict[HtmlElement, tuple[tuple[str, ...], int]] = {}
        self._shared_keys: dict[tuple[object, ...], tuple[tuple[str, ...], int]] = {}
        self._blocks: dict[str, Block] = {}
        self._applied: dict[HtmlElement, list[Declarations]] = {}
        self._declared: dict[HtmlElement, Style] = {}
        self._declared_for_text: dict[HtmlElement, Style] = {}
        self._variables: dict[tuple[HtmlElement, str], str | None] = {}
        self._possible: dict[str, list[str] | None] = {}

        self._inline = [(self._block(text), elements) for text, elements in index.by_value("style").items()]
        for sheet in index.root.iter("style"):
            if sheet.text and _applies(sheet):
                self._add(sheet.text, self._scope(sheet))
        self._inline += [(self._block(default_style(each, self._defined)), [each]) for each in styled_by_default(index)]
        # Sheets that we have not seen may give an element a colour, a backdrop or a size.
        self.has_external_sheets = self._parser.imports or any(map(_is_outside_sheet, index.root.iter("link")))

    def values_of(self, *names: str) -> Iterator[tuple[str, str]]:
        """Yield the values that these properties may have anywhere on the page, except for those too many to list."""
        declared = (each for block in self._blocks.values() for each in block.all_longhands() if each[0] in names)
        for name, value in dict.fromkeys(declared):
            with suppress(OverBudget, RecursionError):
                yield from self._possible_longhands(name, value)

    def _possible_longhands(self, name: str, value: str) -> Iterator[tuple[str, str]]:
        for possible in self._values(value):
            yield from longhands(name, possible).items()

    def flag_elements(self, flags_of: FlagsOf) -> dict[HtmlElement, int]:
        """Give each element the flags of all the declarations that apply to it, whether or not they win."""
        flagged: dict[HtmlElement, int] = defaultdict(int)
        known: dict[int, int] = {}

        def flags_of_block(block: Block) -> int:
            if id(block) not in known:
                known[id(block)] = self._flags(block, flags_of)
            return known[id(block)]

        for block, elements in self._inline:
            if flags := flags_of_block(block):
                for element in elements:
                    flagged[element] |= flags
        for key, rules in self._rules.items():
            untested = 0
            for rule in rules:
                flags = flags_of_block(rule.block)
                if not flags:
                    continue
                try:
                    for element in self._subjects(rule, key):
                        flagged[element] |= flags
                except (OverBudget, RecursionError):
                    untested |= flags
            if untested:  # a rule that is too costly to test may match any element with its key
                for element in self._index.with_key(key):
                    flagged[element] |= untested
        return flagged

    def declared(self, element: HtmlElement, *, for_text: bool = False) -> Style:
        """Return the value that wins for each property that is set on the element itself.

        Speed: with `for_text`, the variables in its size, place and motion are not looked up.
        """
        known = self._declared_for_text if for_text else self._declared
        if element in known:
            return known[element]
        style: Style = {}
        for declarations in self._in_order(element):
            self.budget.spend(1 + len(declarations.longhands) // 8)
            if not declarations.uses_variables:
                style.update(declarations.longhands)
                continue
            for name, value in declarations.longhands:
                if not has_variable(value):
                    style[name] = value
                elif not (for_text and name.startswith(_BOX_PROPERTIES)):
                    style.update(self._resolved(name, value, element))
        known[element] = style
        return style

    def _resolved(self, name: str, value: str, element: HtmlElement) -> Style:
        """Return what a declaration with variables sets on this element."""
        filled = self._filled(value, element, ()) or ""
        if not filled and self.has_external_sheets and name in ("background", "background-color"):
            return longhands("background-image", "url()")  # a sheet from elsewhere says what it is
        return longhands(name, filled) or longhands(name, "unset")

    def display_of(self, element: HtmlElement) -> str:
        with suppress(OverBudget, RecursionError):
            return self.declared(element).get("display", "")
        return ""

    def in_other_states(self, element: HtmlElement) -> Iterator[Style]:
        """Yield what the rules declare that do not match the element now, but would after a click or a scroll."""
        matcher = Matcher(self.budget, self._matcher, element)
        for rule in self._candidates(self._state_rules, element):
            if self._specificity(rule, element, matcher) > self._specificity(rule, element, self._matcher):
                yield dict(rule.block.all_longhands())

    def has_backdrop(self, element: HtmlElement, style: Style) -> bool:
        """Say whether something other than its background may lie behind its text."""
        if "inset" in style.get("box-shadow", "") or "invert" in style.get("filter", ""):
            return True
        keys = self._keys_of(element)[0]
        return not self._with_backdrop.isdisjoint(keys) or any(map(self._may_paint, keys))

    def _may_paint(self, key: str) -> bool:
        return key.startswith(("[data-b", ".bg-")) and key not in self._defined and _PAINTS.match(key) is not None

    def _add(self, css: str, scope: HtmlElement | None) -> None:
        """File the rules of a sheet that could match something on this page."""
        present = self._index.by_key
        for selectors, text, layer in self._parser.rules(css):
            if _all_start_with_absent_key(selectors, present):
                continue
            if ":" in selectors and "background" in text and ("absolute" in text or "fixed" in text):
                self._with_backdrop.update(_BEFORE_OR_AFTER.findall(selectors))
            summaries = list(css_selectors.summaries(selectors, present))
            if not summaries:
                continue
            block = self._block(text)
            if not (any(block.normal) or any(block.important)):
                continue
            is_simple = _SIMPLE_LIST.fullmatch(selectors) is not None
            may_reveal = not is_simple and _SWITCHES.search(text.lower()) is not None
            for summary in summaries:
                self._count += 1
                key = _filing_key(summary.subject)
                specificity = css_selectors.specificity_of(key) if is_simple else None
                mask = self._mask(summary.keys)
                anchor = _first_id(summary.keys)
                rule = Rule(selectors, summary.place, specificity, mask, anchor, block, layer, self._count, scope)
                if not summary.needs_state:
                    self._rules[key].append(rule)
                    self._defined.add(selectors)
                if may_reveal:
                    self._add_state_rule(rule, summary)

    def _add_state_rule(self, rule: Rule, summary: SelectorSummary) -> None:
        """If the rule may depend on a state, file it by the keys that an element has in every state."""
        if not (summary.needs_state or ":" in rule.selectors or any(map(is_state, summary.keys + summary.subject))):
            return
        lasting = [key for key in summary.keys if not is_state(key)]
        if lasting or (not summary.keys and summary.subject):
            key = next((key for key in summary.subject if not is_state(key)), "*")
            self._state_rules[key].append(replace(rule, required_keys=self._mask(lasting)))

    def _mask(self, keys: list[str]) -> int:
        """Keys share bits when they are many, so a mask can only rule a selector out."""
        mask = 0
        for key in keys:
            mask |= self._bits.setdefault(key, 1 << (len(self._bits) % _MASK_BITS))
        return mask

    def _keys_of(self, element: HtmlElement) -> tuple[tuple[str, ...], int]:
        """Return its own keys, and the mask of those and its ancestors'."""
        known = self._keys.get(element)
        if known is None:
            keys, mask = self._own_keys(element)
            parent = element.getparent()
            if parent is not None:
                mask |= self._keys_of(parent)[1]
            known = self._keys[element] = keys, mask
        return known

    def _own_keys(self, element: HtmlElement) -> tuple[tuple[str, ...], int]:
        """Speed: many elements have the same tag, classes and attributes, and share the answer."""
        element_id = element.get("id")
        classes = element.get("class", "")
        attributes = element.keys()
        signature = (element.tag, element_id, classes, *attributes)
        known = self._shared_keys.get(signature)
        if known is None:
            keys = ["*", str(element.tag), f"#{element_id}"]
            keys += [f".{name}" for name in classes.split()]
            keys += [f"[{name}" for name in attributes]
            mask = 0
            for key in keys:
                mask |= self._bits.get(key, 0)
            known = self._shared_keys[signature] = tuple(keys), mask
        return known

    def _block(self, text: str) -> Block:
        block = self._blocks.get(text)
        if block is None:
            block = self._blocks[text] = block_of(text)
            for declarations in block:
                for name, value in declarations.variables.items():
                    self._definitions[name].add(value)
        return block

    def _flags(self, block: Block, flags_of: FlagsOf) -> int:
        flags = 0
        for name, value in block.all_longhands():
            if has_variable(value):
                flags |= self._flags_with_variables(name, value, flags_of)
            else:
                flags |= flags_of(name, value)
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

    def _values(self, value: str) -> list[str]:
        """Return all that a value can come to anywhere on the page, if those are few."""
        if not has_variable(value):
            return [value]
        if value not in self._possible:
            self._possible[value] = None  # which is how it stays if it refers to itself, or is given up
            self._possible[value] = self._expanded(value)
        found = self._possible[value]
        if found is None:
            raise OverBudget
        return found

    def _expanded(self, value: str) -> list[str] | None:
        """Try each combination of its variables' values. A variable may also have none."""
        names = list(dict.fromkeys(_VARIABLE.findall(value)))
        if len(names) > _MAX_VARIABLES:
            return None
        definitions = [self._definitions.get(name, ()) for name in names]
        if prod(len(each) + 1 for each in definitions) > _MAX_POSSIBILITIES:
            return None
        choices: list[list[str | None]] = []
        for texts in definitions:
            choices.append([None])
            for text in texts:
                choices[-1] += self._values(text)
        if prod(map(len, choices)) > _MAX_POSSIBILITIES or "\\" in value:
            return None
        results = []
        for combination in product(*choices):
            variables = dict(zip(names, combination, strict=True))
            filled = self._substituted_within_limits(value, variables.get)
            if filled is not None and filled not in results:
                results.append(filled)
        return results

    def _subjects(self, rule: Rule, key: str) -> Iterator[HtmlElement]:
        """Yield the elements that the rule matches."""
        elements = self._index.with_key(key)
        if len(elements) > _MANY_ELEMENTS and rule.anchor:
            # Speed: what is inside the one element with this id is less than the page.
            anchors = self._index.with_key(rule.anchor)
            if len(anchors) == 1:
                inside = list(islice(anchors[0].iter(), len(elements)))
                self.budget.spend(len(inside) // 4)
                if len(inside) < len(elements):
                    elements = [each for each in inside if key in self._keys_of(each)[0]]
        self.budget.spend(len(elements) // 4)
        mask_helps = len(elements) > _FEW_ELEMENTS and rule.required_keys not in (0, self._bits.get(key))
        for element in elements:
            if mask_helps and rule.required_keys & ~self._keys_of(element)[1]:
                continue
            if self._specificity(rule, element, self._matcher) != _NO_MATCH:
                yield element

    def _candidates(self, rules_by_key: dict[str, list[Rule]], element: HtmlElement) -> list[Rule]:
        """Return the rules that the element's keys, and its ancestors', do not rule out."""
        if not rules_by_key:
            return []
        keys, mask = self._keys_of(element)
        lists = [rules_by_key[key] for key in keys if key in rules_by_key]
        self.budget.spend(sum(map(len, lists)) // 4)
        lacking = ~mask
        return [rule for rules in lists for rule in rules if not rule.required_keys & lacking]

    def _specificity(self, rule: Rule, element: HtmlElement, matcher: Matcher) -> int:
        """Return that of the rule's selector if it matches, or else `_NO_MATCH`."""
        if self._has_shadows and rule.scope is not self._scope(element):
            return _NO_MATCH
        if rule.specificity is not None:
            return rule.specificity
        selectors = self._parsed.get(rule.selectors)
        if selectors is None:
            self.budget.spend(len(rule.selectors) // 4)
            selectors = self._parsed[rule.selectors] = css_selectors.parse(rule.selectors)
        if rule.place >= len(selectors):  # the list is not valid
            return _NO_MATCH
        selector = selectors[rule.place]
        if selector and matcher.matches(selector, element):
            return selector.specificity
        return _NO_MATCH

    def _scope(self, element: HtmlElement) -> HtmlElement | None:
        return element if is_shadow_root(element) else next(element.iterancestors("template"), None)

    def _in_order(self, element: HtmlElement) -> list[Declarations]:
        """Return the declarations that apply, the weakest first."""
        if element in self._applied:
            return self._applied[element]
        rules = self._matching_rules(element)
        applied = []
        if default := default_style(element, self._defined):
            applied.append(self._block(default).normal)
        important = []
        for rule in rules:
            applied.append(rule.block.normal)
            if any(rule.block.important):
                important.append(rule)
        inline = element.get("style")
        if inline:
            applied.append(self._block(inline).normal)
        # Among important declarations, the earlier layer wins.
        important.sort(key=lambda rule: [-place for place in rule.layer])
        for rule in important:
            applied.append(rule.block.important)
        if inline:
            applied.append(self._block(inline).important)
        self._applied[element] = applied
        return applied

    def _matching_rules(self, element: HtmlElement) -> list[Rule]:
        """Return them by layer, then by specificity, then in the page's order."""
        ranked = []
        for rule in self._candidates(self._rules, element):
            specificity = self._specificity(rule, element, self._matcher)
            if specificity != _NO_MATCH:
                ranked.append((rule.layer, specificity, rule.order, rule))
        ranked.sort(key=_RANK)
        return [rule for _, _, _, rule in ranked]

    def _filled(self, value: str, element: HtmlElement, outer: tuple[str, ...]) -> str | None:
        return self._substituted_within_limits(value, lambda name: self._variable(name, element, outer))

    def _substituted_within_limits(self, value: str, look_up: Callable[[str], str | None]) -> str | None:
        room = MAX_VALUE - len(value)

        def counted(name: str) -> str | None:
            nonlocal room
            text = look_up(name)
            room -= len(text or "")
            if room < 0:
                raise OverBudget
            return text

        self.budget.spend(2 + len(value) // 4)
        filled = substituted(value, counted)
        self.budget.spend(len(filled or ""))
        return filled

    def _variable(self, name: str, element: HtmlElement, outer: tuple[str, ...]) -> str | None:
        """`outer` are the variables of this element whose values are waiting for this one."""
        if name in outer or name not in self._definitions:
            return None
        if len(outer) > MAX_VARIABLE_DEPTH:
            raise OverBudget
        passed = []
        value = None
        for holder in (element, *element.iterancestors()):
            if (holder, name) in self._variables:
                value = self._variables[holder, name]
                break
            passed.append((holder, name))
            own = self._own_variable(name, holder)
            if own in ("inherit", "unset"):
                continue
            if has_variable(own):
                if holder is not element:
                    outer = ("",) * len(outer)  # an ancestor's variables make no cycle with these, but the depth counts
                value = self._filled(own, holder, (*outer, name))
            elif own != "initial":
                value = own
            break
        self._variables.update(dict.fromkeys(passed, value))
        return value

    def _own_variable(self, name: str, element: HtmlElement) -> str:
        applied = self._in_order(element)
        self.budget.spend(len(applied))
        for declarations in reversed(applied):
            if name in declarations.variables:
                return declarations.variables[name]
        return "inherit"


def _all_start_with_absent_key(selectors: str, present: Container[str]) -> bool:
    """Speed: most rules start with a class that the page lacks."""
    if "\\" in selectors or '"' in selectors or "'" in selectors:  # with these, a comma may be part of a name
        return False
    first_keys = _FIRST_KEY.findall(f",{selectors}")
    if len(first_keys) <= selectors.count(","):
        return False
    for key in first_keys:  # noqa: SIM110
        if key in present or is_state(key):
            return False
    return True


def _filing_key(subject: list[str]) -> str:
    """Choose the key to file a rule under. An attribute is the last choice."""
    for key in subject:
        if key[0] != "[":
            return key
    return subject[0] if subject else "*"


def _first_id(keys: list[str]) -> str | None:
    for key in keys:
        if key[0] == "#":
            return key
    return None


def _applies(sheet: HtmlElement) -> bool:
    if sheet.get("type", "").strip().lower() not in ("", "text/css"):
        return False
    if not all(map(is_shadow_root, sheet.iterancestors("noscript", "template"))):
        return False
    try:
        return media_holds(sheet.get("media", ""))
    except RecursionError:
        return True


def _is_outside_sheet(link: HtmlElement) -> bool:
    is_sheet = "stylesheet" in link.get("rel", "").lower() or link.get("as") == "style"
    return is_sheet and "//fonts." not in link.get("href", "")
