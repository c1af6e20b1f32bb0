"""Custom properties: the value that a `var()` has on one element, and all that it can have anywhere on a page."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import product
from math import prod

from ...tree import Element
from .budget import Budget, OverBudget
from .declarations import MAX_VALUE, Block, Declarations, has_variable, substituted

MAX_VARIABLE_DEPTH = 32
_MAX_POSSIBILITIES = 32  # values that one declaration with variables may come to
_MAX_VARIABLES = 8  # in such a declaration
_VARIABLE = re.compile(r"(?i)var\(\s*(--[^\s,)]*)")

DeclarationsOf = Callable[[Element], list[Declarations]]  # those that apply to an element, the weakest first


class Variables:
    def __init__(self, blocks: Iterable[Block], initial_values: Mapping[str, str], budget: Budget) -> None:
        self._budget = budget
        self._initial_values = initial_values
        self._definitions: dict[str, set[str]] = defaultdict(set)  # every value that each variable is given
        for block in blocks:
            for declarations in block:
                for name, value in declarations.variables.items():
                    self._definitions[name].add(value)
        for name, value in initial_values.items():
            self._definitions[name].add(value)
        self._known: dict[tuple[Element, str], str | None] = {}
        self._possible: dict[str, list[str] | None] = {}

    def filled(
        self, value: str, element: Element, declarations_of: DeclarationsOf, outer: tuple[str, ...] = ()
    ) -> str | None:
        """Return a value as it is on this element. `outer` are the variables that are waiting for it."""
        return self._substituted_within_limits(
            value, lambda name: self._variable(name, element, declarations_of, outer)
        )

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
        definitions = [self._definitions.get(name, ()) for name in names]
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
            filled = self._substituted_within_limits(value, variables.get)
            if filled is not None and filled not in results:
                results.append(filled)
        return results

    def _substituted_within_limits(self, value: str, look_up: Callable[[str], str | None]) -> str | None:
        room = MAX_VALUE - len(value)

        def counted(name: str) -> str | None:
            nonlocal room
            text = look_up(name)
            room -= len(text or "")
            if room < 0:
                raise OverBudget
            return text

        self._budget.spend(2 + len(value) // 4)
        filled = substituted(value, counted)
        self._budget.spend(len(filled or ""))
        return filled

    def _variable(
        self, name: str, element: Element, declarations_of: DeclarationsOf, outer: tuple[str, ...]
    ) -> str | None:
        if name in outer or name not in self._definitions:
            return None
        if len(outer) > MAX_VARIABLE_DEPTH:
            raise OverBudget
        passed = []
        value = self._initial_values.get(name)
        for holder in (element, *element.iterancestors()):
            if (holder, name) in self._known:
                value = self._known[holder, name]
                break
            passed.append((holder, name))
            own = self._own_variable(name, declarations_of(holder))
            if own in ("inherit", "unset"):
                continue
            if has_variable(own):
                if holder is not element:
                    outer = ("",) * len(outer)  # an ancestor's variables make no cycle with these, but the depth counts
                value = self.filled(own, holder, declarations_of, (*outer, name))
            elif own != "initial":
                value = own
            break
        self._known.update(dict.fromkeys(passed, value))
        return value

    def _own_variable(self, name: str, applied: list[Declarations]) -> str:
        self._budget.spend(len(applied))
        for declarations in reversed(applied):
            if name in declarations.variables:
                return declarations.variables[name]
        return "inherit"
