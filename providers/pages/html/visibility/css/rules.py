"""The rules of a page's sheets that could match something on it, and the elements that each does match."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import attrgetter

from msgspec import Struct
from turbohtml import SelectorSyntaxError

from ...tree import SHADOW_ROOT, Element, ElementNode
from .budget import Budget, OverBudget
from .declarations import Block, block_of
from .element_index import ElementIndex, keys_of
from .page_sheets import AppliedSheet, Layer
from .selectors import (
    Selector,
    Specificity,
    in_any_state,
    is_too_complex,
    is_valid,
    keys_in,
    keys_of_selector,
    selector_of,
    specificity_of,
    split,
    walks,
)
from .states import is_state
from .stylesheet import ANY_PAGE, StyleRule

# Speed: these are for text in lower case, since a pattern that ignores case is tried at each character in turn.
_SWITCHES = re.compile(r"display|visib|opacity|height|width|transform|clip|left|right|top|scale|animation|0fr|1fr")
_OF_A_LAYER = re.compile(r"background|position|content: ?.[ ,;|/·•–—]")
_GENERATES_TEXT = re.compile(r"counter\(|content: ?. ?(?:[$£¥₠-₿฿円元]|\\0*(?:20[ab]|a[35]\b|24\b))")
_POINTED_AT = re.compile(r"(?<!\\):(?:hover|focus|active)(?![\w\\-])")  # nothing is, so such a rule matches nothing
_ENDS_IN_DATA = re.compile(r"""(?<!\\)\[(?P<name>data-[a-z0-9-]++)=(["']?)(?P<value>[\w-]++)\2\]\Z""")
_MOST_HOLDERS = 3
_SEARCH_FROM = 5  # A search of the page costs as much as testing one element in so many.
_MOST_WALKS = 20  # tests of single elements, where each may walk over many others
_ELEMENTS_FOR_A_STEP = 50  # that the library can search in the time of one step of ours
_TESTS_FOR_A_STEP = 10


class _Written(Struct, frozen=True, gc=False):
    """One selector of a list, of which the page has the keys. Nothing has been matched or read for it yet."""

    source: StyleRule
    selector: Selector
    sheet: AppliedSheet


class Rule(Struct, frozen=True, eq=False, gc=False):
    """One selector of a list that matches something, with the list's declarations."""

    source: StyleRule
    selector: Selector
    block: Block
    rank: tuple[Layer, Specificity, int]
    subjects: Sequence[ElementNode]


class Matches:
    """Some rules, by the elements that they match."""

    def __init__(self) -> None:
        self.rules: list[Rule] = []  # in the order of the sheets
        self.untested: dict[str, list[Block]] = defaultdict(list)  # too costly to test, by a key of what they may match

    def of(self, node: ElementNode) -> Sequence[Rule]:
        """Return the rules that match it, the weakest first."""
        if self.untested and not self.untested.keys().isdisjoint(keys_of(node)):
            raise OverBudget
        return self._by_node.get(node, ())

    @cached_property
    def _by_node(self) -> dict[ElementNode, list[Rule]]:
        found = defaultdict(list)
        for rule in sorted(self.rules, key=attrgetter("rank")):
            for node in rule.subjects:
                found[node].append(rule)
        return found


class PageRules:
    def __init__(self, index: ElementIndex, sheets: list[AppliedSheet], budget: Budget) -> None:
        self._index = index
        self._budget = budget
        # Matching has its own, so that running out of it leaves in doubt only what the untested rules may match.
        self._for_matching = Budget(index.size)
        self._has_shadows = next(index.root.iter(SHADOW_ROOT), None) is not None
        self._selected: dict[str, Sequence[ElementNode]] = {}
        self._searched: dict[str, set[ElementNode]] = {}
        self._sizes: dict[Element, int] = {}  # of shadow trees
        self._blocks: dict[str, Block] = {}  # by their text
        self._validity: dict[str, bool] = {}
        self._later: dict[str, list[tuple[str, _Written]]] = {}
        self._for_elements: list[_Written] = []
        self._for_layers: list[_Written] = []
        self._for_generated_text: list[_Written] = []
        self._for_other_states: list[_Written] = []  # those that may match after a click or a scroll

        # Pages repeat a sheet for each copy of a component. Only the last copy can decide anything.
        last_copies: dict[tuple[object, ...], AppliedSheet] = {}
        for applied in reversed(sheets):
            last_copies.setdefault((id(applied.sheet), applied.scope, *applied.layers.values()), applied)
        for applied in reversed(last_copies.values()):
            rules = applied.sheet.rules
            keys = [ANY_PAGE, *(index.by_name.keys() & rules.keys())] if rules else []
            found = {rule.order: rule for key in keys for rule in rules.get(key, ())}
            budget.left -= len(found)
            for order in sorted(found):
                self._sort_in(found[order], applied)
        self.at_rest = self._matched(self._for_elements)

    @cached_property
    def of_layers(self) -> Matches:
        """Those for a `::before` or an `::after`."""
        return self._matched(
            [each for each in self._for_layers if _OF_A_LAYER.search(each.source.declarations.lower())]
        )

    @cached_property
    def of_generated_text(self) -> Matches:
        """Those that may put a counter or a currency's sign in a pseudo-element."""
        return self._matched(self._for_generated_text)

    def block(self, text: str) -> Block:
        block = self._blocks.get(text)
        if block is None:
            block = self._blocks[text] = block_of(text)
        return block

    def defines(self, selector: str) -> bool:
        """Whether a rule has just this selector, in whichever tree, and declares anything that matters."""
        return any(not self.block(source.declarations).is_empty() for source in self._by_selectors.get(selector, ()))

    @cached_property
    def _by_selectors(self) -> dict[str, list[StyleRule]]:
        found = defaultdict(list)
        for written in self._for_elements:
            found[written.source.selectors].append(written.source)
        return found

    def matching_later(self, node: ElementNode) -> Iterator[Block]:
        """Yield the blocks of the rules that do not match it now, but would after a click or a scroll."""
        for key in keys_of(node):
            if key not in self._by_lasting_key:
                continue
            if key not in self._later:
                self._later[key] = list(self._as_they_would_be(self._by_lasting_key[key]))
            self._budget.spend(len(self._later[key]) // 2)
            for later, written in self._later[key]:
                if self._is_in_scope(written, node) and self._matches(later, node):
                    if not self._matches(written.selector.text, node):
                        yield self.block(written.source.declarations)

    def _as_they_would_be(self, candidates: list[_Written]) -> Iterator[tuple[str, _Written]]:
        """Give each that can switch something on, with its selector for when all has been clicked."""
        for written in candidates:
            if _SWITCHES.search(written.source.declarations.lower()):
                if is_too_complex(written.selector):
                    raise OverBudget
                later = in_any_state(written.selector.written)
                if later != written.selector.text and self._is_valid(written.source):
                    yield later, written

    def _sort_in(self, source: StyleRule, sheet: AppliedSheet) -> None:
        names = self._index.by_name
        for text in split(source.selectors):
            text = text.strip()
            keys = keys_of_selector(text)
            missing = [key for key in keys if key not in names and not (key[0] == "[" and self._index.with_key(key))]
            if missing and (len(missing) == len(keys) or not all(map(is_state, missing))):
                continue
            selector = selector_of(text)
            written = _Written(source, selector, sheet)
            if not selector.pseudo_element:
                self._for_other_states.append(written)
                if not missing and not _POINTED_AT.search(selector.outline):
                    self._for_elements.append(written)
            elif not missing:
                if selector.pseudo_element in ("before", "after"):
                    self._for_layers.append(written)
                if _GENERATES_TEXT.search(source.declarations.lower()):
                    self._for_generated_text.append(written)

    def _is_valid(self, source: StyleRule) -> bool:
        if source.selectors not in self._validity:
            self._validity[source.selectors] = is_valid(source.selectors)
        return self._validity[source.selectors]

    def _matched(self, candidates: list[_Written]) -> Matches:
        """Speed: the declarations of a rule that matches nothing are never read."""
        matches = Matches()
        for order, written in enumerate(candidates):
            source, selector = written.source, written.selector
            try:
                subjects = self._subjects(written)
            except (OverBudget, RecursionError):
                if not (block := self.block(source.declarations)).is_empty():
                    matches.untested[self._rarest_key(selector)].append(block)
                continue
            if not subjects or (block := self.block(source.declarations)).is_empty():
                continue
            if self._is_valid(source):
                rank = written.sheet.layers[source.layer], specificity_of(selector), order
                matches.rules.append(Rule(source, selector, block, rank, subjects))
        return matches

    def _subjects(self, written: _Written) -> Sequence[ElementNode]:
        selector, scope = written.selector, written.sheet.scope
        nodes = None if scope is not None else self._selected.get(selector.text)
        if nodes is None:
            if is_too_complex(selector):
                raise OverBudget
            try:
                nodes = self._select(selector) if scope is None else self._select_in(scope, selector)
            except SelectorSyntaxError:
                return ()
            if self._has_shadows:
                self._for_matching.spend(len(nodes))
                nodes = [node for node in nodes if self._is_in_scope(written, node)]
            if scope is None:
                self._selected[selector.text] = nodes
        self._for_matching.spend(1 + len(nodes) // 2)
        return nodes

    def _select(self, selector: Selector) -> Sequence[ElementNode]:
        """Speed: only the elements that have its rarest key are tested, unless those are many."""
        text, search = selector.text, 1 + self._index.size // _ELEMENTS_FOR_A_STEP
        likely = self._index.with_key(self._rarest_key(selector))
        if text == "*" or (text.isalnum() and text.islower()):
            return likely
        if len(likely) > _MOST_WALKS and (data := _ENDS_IN_DATA.search(text)):
            likely = self._index.by_value(data["name"]).get(data["value"], ())
        if len(likely) > _MOST_WALKS and (holders := self._holders_for(selector)):
            self._for_matching.spend(len(holders) * search)
            return list(dict.fromkeys(node for holder in holders for node in holder.select(text)))
        if len(likely) > (_MOST_WALKS if selector.walks else self._index.size // _SEARCH_FROM):
            self._for_matching.spend(search)
            return self._index.document.select(text)
        self._for_matching.spend(search if selector.walks else len(likely) // _TESTS_FOR_A_STEP)
        return [node for node in likely if node.matches(text)]

    def _select_in(self, shadow_root: Element, selector: Selector) -> Sequence[ElementNode]:
        root = shadow_root.node
        if shadow_root not in self._sizes:
            self._sizes[shadow_root] = len(root.select("*"))
        self._for_matching.spend(1 + self._sizes[shadow_root] // _ELEMENTS_FOR_A_STEP)
        return [root] * root.matches(selector.text) + root.select(selector.text)

    def _rarest_key(self, selector: Selector) -> str:
        names = [key for key in selector.subject if key[0] in ".#"]
        if len(names) > 1:
            return min(names, key=lambda key: len(self._index.with_key(key)))
        return _filing_key(selector.subject)

    def _holders_for(self, selector: Selector) -> Sequence[ElementNode]:
        """Return a few elements that all of its subjects must be inside, if there are such."""
        after_siblings = selector.outline.replace("~", "+").rpartition("+")[2]
        if "\\" in selector.outline and after_siblings != selector.outline:  # that sign may be part of a name
            return ()
        for key in reversed(keys_in(after_siblings)):
            if key not in selector.subject and len(holders := self._index.with_key(key)) <= _MOST_HOLDERS:
                # The classes of these say what kind of page it is.
                return () if any(holder.tag in ("html", "body") for holder in holders) else holders
        return ()

    @cached_property
    def _by_lasting_key(self) -> dict[str, list[_Written]]:
        """The rules that may depend on a state, each by a key that an element has in every state."""
        found = defaultdict(list)
        for written in self._for_other_states:
            selector = written.selector
            states = sum(map(is_state, selector.keys))
            # A rule such as `.active` alone says nothing of which elements it is meant for.
            is_specific = states < len(selector.keys) or (selector.subject and not selector.keys)
            if is_specific and (states or ":" in selector.written or "[" in selector.written):
                found[_filing_key([key for key in selector.subject if not is_state(key)])].append(written)
        return found

    def _is_in_scope(self, written: _Written, node: ElementNode) -> bool:
        if not self._has_shadows:
            return True
        element = Element(node)
        if element.tag == SHADOW_ROOT:
            return written.sheet.scope is element
        return written.sheet.scope is next(element.iterancestors(SHADOW_ROOT), None)

    def _matches(self, selector: str, node: ElementNode) -> bool:
        try:
            if not walks(selector):
                return node.matches(selector)
            if selector not in self._searched:
                self._budget.spend(1 + self._index.size // _ELEMENTS_FOR_A_STEP)
                self._searched[selector] = set(self._index.document.select(selector))
                self._budget.spend(len(self._searched[selector]))
            return node in self._searched[selector]
        except SelectorSyntaxError:  # it was valid only as the page wrote it
            return False


def _filing_key(subject: Sequence[str]) -> str:
    """An attribute is the last choice."""
    for key in subject:
        if key[0] != "[":
            return key
    return subject[0] if subject else "*"
