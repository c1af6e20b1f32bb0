"""The style that a page declares for an element, from its `style` attributes and its own sheets.

Nothing is worked out until it is asked for. Work that runs past the budget raises `OverBudget`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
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
from .element_index import Inventory
from .selectors import Matcher, Selector, is_state
from .stylesheet import Layer, Sheets

MAX_VARIABLE_DEPTH = 32
_MAX_POSSIBILITIES = 32
_FIRST = re.compile(r",\s*+[a-z0-9]*+([.#][\w-]++)(?![^\s.#:>+~\[,])")  # of each selector in a list
_OPAQUE = frozenset("\\\"'")  # with these, a comma may be part of a name
_SWITCHES = re.compile(r"(?i)display|visib|opacity|height|width|transform|clip|left|right|top|scale|animation")
_OF_BOXES = tuple("margin padding width height min- max- display flex line- transition animation inset top".split())
_SIMPLE = r"(?:[.#][A-Za-z_][\w-]*+|[a-z][a-z0-9]*+|\*|::?(?:before|after))"
_SIMPLE_LIST = re.compile(rf"{_SIMPLE}(?:\s*,\s*{_SIMPLE})*+")
_LAYERED = re.compile(r"([.#]?[\w-]{1,100}+)::?(?:before|after)")
_PAINTS = re.compile(r"\[data-(?:bg|background)|\.bg-(?!white|transparent|light|.*-[12]?[05]0$)")  # for a script to do
_VARIABLE = re.compile(r"(?i)var\(\s*(--[^\s,)]*)")

Suspicion = Callable[[str, str | None], int]  # flags for a property and its value, which is `None` if it may be any


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """One selector of a list, with the list's declarations."""

    selectors: str
    place: int
    specificity: int | None  # known beforehand if the selector is no more than the key that the rule is filed under
    needs: int  # a bit for each key that the element or an ancestor must have
    holder: str | None  # one of those keys, if it is an id
    block: Block
    layer: Layer
    order: int
    scope: HtmlElement | None  # the template of the shadow tree that it belongs to


def is_shadow_root(element: HtmlElement) -> bool:
    return element.tag == "template" and bool(element.get("shadowrootmode") or element.get("shadowroot"))


class Cascade:
    def __init__(self, page: Inventory) -> None:
        self._page, self.budget = page, Budget(len(page.elements))
        self._matcher, self._sheets = Matcher(self.budget), Sheets(self.budget)
        self._rules: dict[str, list[Rule]] = defaultdict(list)  # by one key of the subject
        self._later: dict[str, list[Rule]] = defaultdict(list)  # those that may match after a click or a scroll
        self._defined: set[str] = set()
        self._layered: set[str] = set()  # the keys of elements that have a `::before` or an `::after` as a backdrop
        self._parsed: dict[str, list[Selector | None]] = {}
        self._bits: dict[str, int] = {}
        self._keys: dict[HtmlElement, tuple[list[str], int]] = {}
        self._blocks: dict[str, Block] = {}
        self._applied: dict[HtmlElement, list[Declarations]] = {}
        self._declared: dict[tuple[HtmlElement, bool], Style] = {}
        self._variables: dict[tuple[HtmlElement, str], str | None] = {}
        self._definitions: dict[str, set[str]] = defaultdict(set)
        self._possible: dict[str, list[str] | None] = {}
        self._has_shadows = bool(page.having("shadowrootmode") or page.having("shadowroot"))
        self._count = 0
        self._inline = [(self._block(text), elements) for text, elements in page.by_value("style").items()]
        for sheet in page.root.iter("style"):
            if sheet.text and _applies(sheet):
                self._add(sheet.text, self._scope(sheet))
        self._inline += [(self._block(default_style(each, self._defined)), [each]) for each in styled_by_default(page)]
        # Sheets that we have not seen may give an element a colour, a backdrop or a size.
        self.is_partial = self._sheets.imports or any(map(_is_outside_sheet, page.root.iter("link")))

    def values_of(self, *names: str) -> Iterator[tuple[str, str]]:
        """Yield the values that these properties may have anywhere on the page, except for those too many to list."""
        blocks = (block.normal.longhands + block.important.longhands for block in self._blocks.values())
        for name, value in dict.fromkeys(each for block in blocks for each in block if each[0] in names):
            with suppress(OverBudget, RecursionError):
                yield from (each for one in self._values(value) for each in longhands(name, one).items())

    def suspects(self, suspicion: Suspicion) -> dict[HtmlElement, int]:
        """Return the elements that a suspect declaration applies to, whether or not it wins, with its flags."""
        found: dict[HtmlElement, int] = defaultdict(int)
        known: dict[int, int] = {}

        def flags_of(block: Block) -> int:
            if id(block) not in known:
                known[id(block)] = self._flags(block, suspicion)
            return known[id(block)]

        for block, elements in self._inline:
            for element in elements if (flags := flags_of(block)) else ():
                found[element] |= flags
        for key, rules in self._rules.items():
            untested = 0
            for rule in rules:
                flags = flags_of(rule.block)
                try:
                    for element in self._subjects(rule, key) if flags else ():
                        found[element] |= flags
                except (OverBudget, RecursionError):
                    untested |= flags
            for element in self._page.with_key(key) if untested else ():
                found[element] |= untested
        return found

    def declared(self, element: HtmlElement, *, for_text: bool = False) -> Style:
        """Return the value that wins for each property that is set on the element itself.

        Speed: with `for_text`, the variables in its size, place and motion are not looked up.
        """
        if (style := self._declared.get((element, for_text))) is None:
            style = {}
            for declarations in self._in_order(element):
                self.budget.spend(1 + len(declarations.longhands) // 8)
                for name, value in declarations.longhands if declarations.waiting else ():
                    if not has_variable(value):
                        style[name] = value
                    elif not (for_text and name.startswith(_OF_BOXES)):
                        filled = self._filled(value, element, ()) or ""
                        if not filled and self.is_partial and name in ("background", "background-color"):
                            name, filled = "background-image", "url()"  # a sheet from elsewhere says what it is
                        style.update(longhands(name, filled) or longhands(name, "unset"))
                if not declarations.waiting:
                    style.update(declarations.longhands)
            self._declared[element, for_text] = style
        return style

    def display_of(self, element: HtmlElement) -> str:
        with suppress(OverBudget, RecursionError):
            return self.declared(element).get("display", "")
        return ""

    def in_other_states(self, element: HtmlElement) -> Iterator[Style]:
        """Yield what the rules declare that do not match the element now, but would after a click or a scroll."""
        matcher = Matcher(self.budget, self._matcher, element)
        for rule in self._candidates(self._later, element):
            if self._specificity(rule, element, matcher) > self._specificity(rule, element, self._matcher):
                yield dict(rule.block.normal.longhands + rule.block.important.longhands)

    def has_backdrop(self, element: HtmlElement, style: Style) -> bool:
        """Say whether something other than its background may lie behind its text."""
        if "inset" in style.get("box-shadow", "") or "invert" in style.get("filter", ""):
            return True
        keys = self._keys_of(element)[0]
        return not self._layered.isdisjoint(keys) or any(map(self._may_paint, keys))

    def _may_paint(self, key: str) -> bool:
        return key.startswith(("[data-b", ".bg-")) and key not in self._defined and _PAINTS.match(key) is not None

    def _add(self, css: str, scope: HtmlElement | None) -> None:
        present = self._page.by_key
        for selectors, text, layer in self._sheets.rules(css):
            # Speed: most rules start with a class that the page lacks.
            firsts = _FIRST.findall(f",{selectors}") if _OPAQUE.isdisjoint(selectors) else []
            lacking = sum(first not in present and not is_state(first) for first in firsts)
            if lacking > selectors.count(","):
                continue
            if ":" in selectors and "background" in text and ("absolute" in text or "fixed" in text):
                self._layered.update(_LAYERED.findall(selectors))
            if not (sketches := list(css_selectors.sketches(selectors, present))):
                continue
            if not (any((block := self._block(text)).normal) or any(block.important)):
                continue
            is_simple = _SIMPLE_LIST.fullmatch(selectors) is not None
            switches = not is_simple and _SWITCHES.search(text) is not None
            for place, keys, subject, is_later in sketches:
                self._count += 1
                key = min(subject, key=lambda each: each[0] == "[", default="*")
                specificity = css_selectors.specificity_of(key) if is_simple else None
                holder = next((each for each in keys if each[0] == "#"), None)
                rule = Rule(selectors, place, specificity, self._mask(keys), holder, block, layer, self._count, scope)
                if not is_later:
                    self._rules[key].append(rule)
                    self._defined.add(selectors)
                if switches and (is_later or ":" in selectors or any(map(is_state, keys + subject))):
                    lasting = [key for key in keys if not is_state(key)]
                    if lasting or (not keys and subject):
                        key = next((key for key in subject if not is_state(key)), "*")
                        self._later[key].append(replace(rule, needs=self._mask(lasting)))

    def _mask(self, keys: list[str]) -> int:
        """Keys share bits when they are many, so a mask can only rule a selector out."""
        mask = 0
        for key in keys:
            mask |= self._bits.setdefault(key, 1 << len(self._bits) % 512)
        return mask

    def _keys_of(self, element: HtmlElement) -> tuple[list[str], int]:
        """Return its own keys, and the mask of those and its ancestors'."""
        if (known := self._keys.get(element)) is None:
            keys = ["*", str(element.tag), f"#{element.get('id')}"]
            keys += [f".{name}" for name in element.get("class", "").split()]
            keys += [f"[{name}" for name in element.keys()]  # noqa: SIM118
            mask = 0 if (parent := element.getparent()) is None else self._keys_of(parent)[1]
            for key in keys:
                mask |= self._bits.get(key, 0)
            known = self._keys[element] = keys, mask
        return known

    def _block(self, text: str) -> Block:
        if (block := self._blocks.get(text)) is None:
            block = self._blocks[text] = block_of(text)
            for declarations in block:
                for name, value in declarations.variables.items():
                    self._definitions[name].add(value)
        return block

    def _flags(self, block: Block, suspicion: Suspicion) -> int:
        flags = 0
        for name, value in block.normal.longhands + block.important.longhands:
            if not has_variable(value):
                flags |= suspicion(name, value)
            elif any(anything := [suspicion(each, None) for each in longhands(name, "unset")]):
                try:
                    found = [suspicion(*each) for one in self._values(value) for each in longhands(name, one).items()]
                except (OverBudget, RecursionError):
                    found = anything
                for each in found:
                    flags |= each
        return flags

    def _values(self, value: str) -> list[str]:
        """Return all that a value can come to anywhere on the page, if those are few."""
        if not has_variable(value):
            return [value]
        if value not in self._possible:
            self._possible[value] = None  # which is how it stays if it refers to itself, or is given up
            names = list(dict.fromkeys(_VARIABLE.findall(value)))
            definitions = [self._definitions.get(name, ()) for name in names]
            if prod(len(each) + 1 for each in definitions[:9]) <= _MAX_POSSIBILITIES and len(names) < 9:
                choices = [[None, *(one for text in each for one in self._values(text))] for each in definitions]
                if prod(map(len, choices)) <= _MAX_POSSIBILITIES and "\\" not in value:
                    filled = [
                        self._checked(value, dict(zip(names, each, strict=True)).get) for each in product(*choices)
                    ]
                    self._possible[value] = list(dict.fromkeys(text for text in filled if text is not None))
        if (found := self._possible[value]) is None:
            raise OverBudget
        return found

    def _subjects(self, rule: Rule, key: str) -> Iterator[HtmlElement]:
        elements = self._page.with_key(key)
        if len(elements) > 50 and rule.holder and len(holders := self._page.with_key(rule.holder)) == 1:
            # Speed: what is inside the one element with this key is less than the page.
            self.budget.spend(len(inside := list(islice(holders[0].iter(), len(elements)))) // 4)
            if len(inside) < len(elements):
                elements = [each for each in inside if key in self._keys_of(each)[0]]
        self.budget.spend(len(elements) // 4)
        is_sifted = len(elements) > 8 and rule.needs not in (0, self._bits.get(key))
        for element in elements:
            if is_sifted and rule.needs & ~self._keys_of(element)[1]:
                continue
            if self._specificity(rule, element, self._matcher) >= 0:
                yield element

    def _candidates(self, index: dict[str, list[Rule]], element: HtmlElement) -> list[Rule]:
        if not index:
            return []
        keys, mask = self._keys_of(element)
        lists, lacking = [index[key] for key in keys if key in index], ~mask
        self.budget.spend(sum(map(len, lists)) // 4)
        return [rule for rules in lists for rule in rules if not rule.needs & lacking]

    def _specificity(self, rule: Rule, element: HtmlElement, matcher: Matcher) -> int:
        """Return that of the rule's selector if it matches, or else -1."""
        if self._has_shadows and rule.scope is not self._scope(element):
            return -1
        if rule.specificity is not None:
            return rule.specificity
        if (selectors := self._parsed.get(rule.selectors)) is None:
            self.budget.spend(len(rule.selectors) // 4)
            selectors = self._parsed[rule.selectors] = css_selectors.parse(rule.selectors)
        selector = selectors[rule.place] if rule.place < len(selectors) else None
        return selector.specificity if selector and matcher.matches(selector, element) else -1

    def _scope(self, element: HtmlElement) -> HtmlElement | None:
        return element if is_shadow_root(element) else next(element.iterancestors("template"), None)

    def _in_order(self, element: HtmlElement) -> list[Declarations]:
        """Return the declarations that apply, the weakest first."""
        if element not in self._applied:
            ranked = [
                (rule.layer, specificity, rule.order, rule.block)
                for rule in self._candidates(self._rules, element)
                if (specificity := self._specificity(rule, element, self._matcher)) >= 0
            ]
            ranked.sort(key=itemgetter(0, 1, 2))
            applied = [each[3].normal for each in ranked]
            if default := default_style(element, self._defined):
                applied.insert(0, self._block(default).normal)
            inline = [self._block(text)] if (text := element.get("style")) else []
            applied += [each.normal for each in inline]
            if important := [each for each in ranked if any(each[3].important)]:
                important.sort(key=lambda each: [-place for place in each[0]])  # here the earlier layer wins
            applied += [each[3].important for each in important] + [each.important for each in inline]
            self._applied[element] = applied
        return self._applied[element]

    def _filled(self, value: str, element: HtmlElement, outer: tuple[str, ...]) -> str | None:
        return self._checked(value, lambda name: self._variable(name, element, outer))

    def _checked(self, value: str, look_up: Callable[[str], str | None]) -> str | None:
        room = MAX_VALUE - len(value)

        def counted(name: str) -> str | None:
            nonlocal room
            if (room := room - len((text := look_up(name)) or "")) < 0:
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
        passed, value = [], None
        for holder in (element, *element.iterancestors()):
            if (holder, name) in self._variables:
                value = self._variables[holder, name]
                break
            passed.append((holder, name))
            self.budget.spend(len(applied := self._in_order(holder)))
            own = next((each.variables[name] for each in reversed(applied) if name in each.variables), "inherit")
            if own not in ("inherit", "unset"):
                waiting = (*outer, name) if holder is element else (*[""] * len(outer), name)
                value = None if own == "initial" else self._filled(own, holder, waiting) if has_variable(own) else own
                break
        self._variables.update(dict.fromkeys(passed, value))
        return value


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
