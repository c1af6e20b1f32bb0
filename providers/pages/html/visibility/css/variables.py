"""Custom properties: the value that a `var()` has on one element, and all that it can have anywhere on a page."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import chain, product
from math import prod
from typing import NamedTuple

from turbohtml import Node

from ...text_cache import cached_by_text
from ...tree import ElementNode
from .budget import Budget, OverBudget
from .declarations import MAX_VALUE, Block, Declarations, has_variable
from .stylesheet import STRING, after_closing

MAX_VARIABLE_DEPTH = 32
_MAX_POSSIBILITIES = 32  # values that one declaration with variables may come to
_MAX_VARIABLES = 8  # in such a declaration
_MANY_HOLDERS = 32
_VARIABLE = re.compile(r"(?i)var\(\s*(--[^\s,)]*)")
_REFERENCE = re.compile(rf"(?is){STRING}|\\.|(?<![\w-])var\((?P<name>(?:[^,()\\]|\\.)*+)(?P<comma>,?)")

DeclarationsOf = Callable[[ElementNode], list[Declarations]]  # those that apply to an element, the weakest first


class _Reference(NamedTuple):
    name: str
    fallback: str | None


class _Holders(NamedTuple):
    """The elements that one variable is declared on. A rule such as `*` may declare hundreds, which share its set."""

    few: set[Node]
    shared: list[set[Node]]

    def among(self, nodes: Iterable[Node]) -> Iterable[Node]:
        if not self.shared:
            return filter(self.few.__contains__, nodes)
        return (node for node in nodes if node in self.few or any(node in each for each in self.shared))


class Variables:
    def __init__(
        self,
        blocks: Iterable[tuple[Block, Collection[ElementNode]]],
        initial_values: Mapping[str, str],
        budget: Budget,
    ) -> None:
        """Each block comes with the elements that it applies to."""
        self._budget = budget
        self._initial_values = initial_values
        self._definitions: dict[str, list[tuple[str, Collection[ElementNode]]]] = defaultdict(list)
        for block, nodes in blocks:
            for declarations in (block.normal, block.important):
                for name, value in declarations.variables.items():
                    self._definitions[name].append((value, nodes))
        self._values: dict[str, set[str]] = {}
        self._holders: dict[str, _Holders] = {}
        self._sets: dict[int, set[Node]] = {}  # by the id of a rule's list of elements
        self._known: dict[tuple[Node, str], str | None] = {}
        self._possible: dict[str, list[str] | None] = {}

    def filled(
        self, value: str, node: ElementNode, declarations_of: DeclarationsOf, outer: tuple[str, ...] = ()
    ) -> str | None:
        """Return a value as it is on this element. `outer` are the variables that are waiting for it."""
        return self._substituted(value, lambda name: self._variable(name, node, declarations_of, outer))

    def possible_values(self, value: str) -> list[str]:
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
        definitions = [self._values_of(name) for name in names]
        if prod(len(each) + 1 for each in definitions) > _MAX_POSSIBILITIES:
            return None
        choices: list[list[str | None]] = []
        for texts in definitions:
            choices.append([None])
            for text in texts:
                choices[-1] += self.possible_values(text)
        if prod(map(len, choices)) > _MAX_POSSIBILITIES or "\\" in value:
            return None
        results = []
        for combination in product(*choices):
            variables = dict(zip(names, combination, strict=True))
            filled = self._substituted(value, variables.get)
            if filled is not None and filled not in results:
                results.append(filled)
        return results

    def _substituted(self, value: str, look_up: Callable[[str], str | None]) -> str | None:
        """Put each variable's value in its place. Return `None` if one has neither a value nor a fallback."""
        self._budget.spend(2 + len(value) // 4)
        filled = ""
        for part in _parts_of(value):
            if isinstance(part, str):
                filled += part
                continue
            text = look_up(part.name)
            if text is None and part.fallback is not None:
                text = self._substituted(part.fallback, look_up)
            if text is None:
                return None
            filled += text
            if len(filled) > MAX_VALUE:
                raise OverBudget
        self._budget.spend(len(filled))
        return filled

    def _values_of(self, name: str) -> set[str]:
        if name not in self._values:
            self._values[name] = {value for value, _ in self._definitions.get(name, ())}
            if name in self._initial_values:
                self._values[name].add(self._initial_values[name])
        return self._values[name]

    def _holders_of(self, name: str) -> _Holders:
        if name not in self._holders:
            holders = _Holders(set(), [])
            for key, nodes in {id(nodes): nodes for _, nodes in self._definitions.get(name, ())}.items():
                if len(nodes) < _MANY_HOLDERS:
                    self._budget.spend(len(nodes))
                    holders.few.update(nodes)
                    continue
                if key not in self._sets:
                    self._sets[key] = set(nodes)
                holders.shared.append(self._sets[key])
            self._holders[name] = holders
        return self._holders[name]

    def _variable(
        self, name: str, node: ElementNode, declarations_of: DeclarationsOf, outer: tuple[str, ...]
    ) -> str | None:
        if name in outer:
            return None
        if len(outer) > MAX_VARIABLE_DEPTH:
            raise OverBudget
        holders = self._holders_of(name)
        passed = []
        value = self._initial_values.get(name)
        self._budget.spend(5 + 2 * len(holders.shared))
        for holder in holders.among(chain([node], node.ancestors) if name in self._definitions else ()):
            if (holder, name) in self._known:
                value = self._known[holder, name]
                break
            assert isinstance(holder, ElementNode)
            passed.append((holder, name))
            own = self._own_variable(name, declarations_of(holder))
            if own in ("inherit", "unset"):
                continue
            if has_variable(own):
                if holder is not node:
                    outer = ("",) * len(outer)  # an ancestor's variables make no cycle with these, but the depth counts
                value = self.filled(own, holder, declarations_of, (*outer, name))
            elif own != "initial":
                value = own
            break
        for key in passed:
            self._known[key] = value
        return value

    def _own_variable(self, name: str, applied: list[Declarations]) -> str:
        self._budget.spend(len(applied))
        for declarations in reversed(applied):
            if name in declarations.variables:
                return declarations.variables[name]
        return "inherit"


@cached_by_text
def _parts_of(value: str) -> list[str | _Reference]:
    parts: list[str | _Reference] = []
    start = at = 0
    while found := _REFERENCE.search(value, at):
        at = found.end()
        if found["name"] is None:  # a string or an escape
            continue
        end = after_closing(value, at, "(")
        fallback = value[at:end].removesuffix(")") if found["comma"] else None
        parts += value[start : found.start()], _Reference(found["name"].strip(), fallback)
        start = at = end
    return [part for part in (*parts, value[start:]) if part]
