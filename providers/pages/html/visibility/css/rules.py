"""The rules of a page's sheets that could match something on it, and the elements that each does match."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

from ...tree import SHADOW_ROOT, Element
from .budget import Budget, OverBudget
from .declarations import Block, block_of
from .element_index import ElementIndex, keys_of
from .page_sheets import AppliedSheet, Layer
from .selectors import Selector, SelectorList, Specificity, in_any_state, selector_list, walks
from .states import is_state
from .stylesheet import ANY_PAGE, StyleRule

# Speed: this is for text in lower case, since a pattern that ignores case is tried at each character in turn.
_SWITCHES = re.compile(r"display|visib|opacity|height|width|transform|clip|left|right|top|scale|animation|0fr|1fr")
_OF_A_LAYER = re.compile(r"background|position|counter|content: ?.[ ,;|/·•–—]")
_TESTS_FOR_A_SEARCH = 20  # of single elements, which cost about as much as a search of the page
_ELEMENTS_FOR_A_STEP = 50  # that the library can test in the time of one step of ours


# Speed: a frozen dataclass takes several times as long to make.
@dataclass(slots=True, eq=False)
class Rule:
    """One selector of a list, with the list's declarations."""

    source: StyleRule
    selectors: SelectorList
    place: int  # in that list
    selector: Selector
    block: Block
    layer: Layer
    order: int
    scope: Element | None  # the root of the shadow tree that it belongs to
    tests: int = 0  # how many elements it has been tried on
    matched: dict[Element, None] | None = None  # once the whole page has been searched

    def specificity(self) -> Specificity | None:
        """It is `None` if the list is not valid."""
        if self.selectors.is_too_complex:
            raise OverBudget
        specificities = self.selectors.specificities
        return None if specificities is None else specificities[self.place]


RulesByKey = dict[str, list[Rule]]  # by one key of the element that each would match


class PageRules:
    def __init__(self, index: ElementIndex, sheets: list[AppliedSheet], budget: Budget) -> None:
        self._index = index
        self._budget = budget
        self._has_shadows = next(index.root.iter(SHADOW_ROOT), None) is not None
        self._count = 0
        self._keys: dict[Element, list[str]] = {}
        self._selected: dict[str, dict[Element, None]] = {}

        self.at_rest: RulesByKey = defaultdict(list)
        self._in_other_states: RulesByKey = defaultdict(list)  # those that may match after a click or a scroll
        self._of_layers: RulesByKey = defaultdict(list)  # those for a `::before` or an `::after`
        self.blocks: dict[str, Block] = {}  # by their text
        self.selector_lists: set[str] = set()  # of the rules at rest

        for applied in sheets:
            rules = applied.sheet.rules
            keys = [ANY_PAGE, *(index.names & rules.keys())]
            found = {rule.order: rule for key in keys for rule in rules.get(key, ())}
            budget.left -= len(found)
            for rule in sorted(found.values(), key=attrgetter("order")):
                self._add(rule, applied)

    def block(self, text: str) -> Block:
        block = self.blocks.get(text)
        if block is None:
            block = self.blocks[text] = block_of(text)
        return block

    def subjects(self, rule: Rule) -> list[Element]:
        """Return the elements that a rule matches."""
        rule.matched = self._select_for(rule)
        self._budget.spend(len(rule.matched) // 4)
        return [element for element in rule.matched if self._is_in_scope(rule, element)]

    def subjects_of_any(self, pattern: re.Pattern[str]) -> Iterator[Element]:
        """Yield the elements that a rule matches whose declarations, as they are written, have this pattern."""
        for rules in self.at_rest.values():
            for rule in rules:
                if pattern.search(rule.source.declarations):
                    yield from self.subjects(rule)

    def matching(self, element: Element) -> list[Rule]:
        """Return the rules that match it, the weakest first."""
        return self._ranked(self.at_rest, element)

    def matching_its_layers(self, element: Element) -> list[Rule]:
        """Return those that match its `::before` or its `::after`, the weakest first."""
        return self._ranked(self._of_layers, element)

    def matching_later(self, element: Element) -> Iterator[Rule]:
        """Yield the rules that do not match it now, but would after a click or a scroll."""
        for rule in self._filed_for(self._in_other_states, element):
            later = in_any_state(rule.selector.written)
            if later == rule.selector.text or rule.specificity() is None:
                continue
            if self._matches(later, element) and not self._matches(rule.selector.text, element):
                yield rule

    def _add(self, source: StyleRule, applied: AppliedSheet) -> None:
        selectors = selector_list(source.selectors)
        for place, selector in enumerate(selectors.selectors):
            missing = [key for key in selector.keys if not self._index.has(key)]
            if missing and (len(missing) == len(selector.keys) or not all(map(is_state, missing))):
                continue
            if selector.pseudo_element and not _may_make_a_layer(selector, source):
                continue
            block = self.block(source.declarations)
            if not (any(block.normal) or any(block.important)):
                return
            self._count += 1
            layer = applied.layers[source.layer]
            rule = Rule(source, selectors, place, selector, block, layer, self._count, applied.scope)
            if selector.pseudo_element:
                if not missing:
                    self._of_layers[_filing_key(selector.subject)].append(rule)
                continue
            if not missing:
                self.at_rest[_filing_key(selector.subject)].append(rule)
                self.selector_lists.add(source.selectors)
            self._add_for_other_states(rule)

    def _add_for_other_states(self, rule: Rule) -> None:
        """If the rule may depend on a state, file it by a key that an element has in every state."""
        selector = rule.selector
        lasting = [key for key in selector.keys if not is_state(key)]
        may_have_states = len(lasting) < len(selector.keys) or ":" in selector.written or "[" in selector.written
        # A rule such as `.active` alone says nothing of which elements it is meant for.
        is_specific = lasting or (selector.subject and not selector.keys)
        if may_have_states and is_specific and _SWITCHES.search(rule.source.declarations.lower()):
            subject = tuple(key for key in selector.subject if not is_state(key))
            self._in_other_states[_filing_key(subject)].append(rule)

    def _ranked(self, rules: RulesByKey, element: Element) -> list[Rule]:
        ranked = []
        for rule in self._filed_for(rules, element):
            # Speed: most rules for a tag are meant for it in some other place, and one search rules them out for all.
            if rule.matched is None:
                rule.tests += 1
                if rule.selector.walks or rule.tests > _TESTS_FOR_A_SEARCH:
                    rule.matched = self._select_for(rule)
                elif rule.specificity() is None or not element.node.matches(rule.selector.text):
                    continue
            if rule.matched is None or element in rule.matched:
                ranked.append((rule.layer, rule.specificity(), rule.order, rule))
        ranked.sort()
        return [rule for _, _, _, rule in ranked]

    def _select_for(self, rule: Rule) -> dict[Element, None]:
        return {} if rule.specificity() is None else self._select(rule.selector.text)

    def _filed_for(self, rules: RulesByKey, element: Element) -> list[Rule]:
        if not rules:
            return []
        if element not in self._keys:
            self._keys[element] = keys_of(element)
        filed = [rule for key in self._keys[element] for rule in rules.get(key, ())]
        self._budget.spend(len(filed) // 2)
        if self._has_shadows:
            return [rule for rule in filed if self._is_in_scope(rule, element)]
        return filed

    def _is_in_scope(self, rule: Rule, element: Element) -> bool:
        if not self._has_shadows:
            return True
        if element.tag == SHADOW_ROOT:
            return rule.scope is element
        return rule.scope is next(element.iterancestors(SHADOW_ROOT), None)

    def _matches(self, selector: str, element: Element) -> bool:
        if walks(selector):
            return element in self._select(selector)
        return element.node.matches(selector)

    def _select(self, selector: str) -> dict[Element, None]:
        """They are in the order of the page."""
        if selector not in self._selected:
            self._budget.spend(1 + self._index.size // _ELEMENTS_FOR_A_STEP)
            elements = self._index.select(selector)
            self._budget.spend(len(elements))
            self._selected[selector] = dict.fromkeys(elements)
        return self._selected[selector]


def _may_make_a_layer(selector: Selector, rule: StyleRule) -> bool:
    return selector.pseudo_element in ("before", "after") and _OF_A_LAYER.search(rule.declarations.lower()) is not None


def _filing_key(subject: tuple[str, ...]) -> str:
    """An attribute is the last choice."""
    for key in subject:
        if key[0] != "[":
            return key
    return subject[0] if subject else "*"
