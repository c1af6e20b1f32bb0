"""The numbers that Word gives to the items of its lists (ECMA-376, part 1, 17.9)."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from .archive import Element, children_of, name_of, number_in, value_of
from .list_numbers import spelled
from .word_styles import Properties, Styles, children_named, is_on, properties_in

_LEVELS = range(9)
_MAX_LINKS = 5  # from one definition to another, which may be a circle

_Levels = dict[int, Properties]


@dataclass(slots=True)
class _List:
    """A use of a definition. All that use one definition count together."""

    definition: str
    levels: _Levels
    afresh: dict[int, int] = field(default_factory=dict)  # the levels that start again at its first item, and at what


class Numbering:
    """Counts the items as they come."""

    def __init__(self, root: Element | None, styles: Styles) -> None:
        self._definitions = {value_of(each, "abstractNumId"): each for each in children_named(root, "abstractNum")}
        self._uses = {value_of(each, "numId"): each for each in children_named(root, "num")}
        self._styles = styles
        self._lists: dict[str, _List] = {}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)

    def level_of_style(self, list_id: str, style_id: str) -> int | None:
        """A level may name the style whose paragraphs are its items."""
        for depth, level in self._list(list_id).levels.items():
            if style_id and level.get("pStyle") == style_id:
                return depth
        return None

    def next(self, list_id: str, depth: int) -> str | None:
        """Return the next item's label, which is empty for a bullet, or None if this is no list."""
        items = self._list(list_id)
        level = items.levels.get(depth)
        if level is None:
            return None
        counts = self._counts[items.definition]
        # An item that comes before any of the levels above it stands in their first.
        for each in range(depth + 1):
            if each in items.afresh:
                counts[each] = items.afresh.pop(each)
            elif each not in counts:
                counts[each] = number_in(items.levels.get(each, {}).get("start", "0"))
            elif each == depth:
                counts[each] += 1
        for deeper in [each for each in counts if each > depth]:
            # It names the deepest level that restarts it, counted from 1. With 0, none does.
            if depth < number_in(items.levels.get(deeper, {}).get("lvlRestart", ""), deeper):
                del counts[deeper]

        def number_of(mark: re.Match[str]) -> str:
            """In a level's text, `%2` stands for the number of the second level."""
            meant = int(mark[1]) - 1
            own = items.levels.get(meant, {})
            form = own.get("numFmt", "decimal")
            if form in ("none", "bullet"):
                return ""
            if is_on(level, "isLgl") and form != "decimalZero":
                form = "decimal"
            return spelled(counts.get(meant, number_in(own.get("start", "0"))), form)

        if level.get("numFmt") == "bullet":
            return ""
        return re.sub("%([1-9])", number_of, level.get("lvlText", "")[:100]).strip() or None

    def _list(self, list_id: str) -> _List:
        if list_id not in self._lists:
            self._lists[list_id] = self._made(self._uses.get(list_id))
        return self._lists[list_id]

    def _made(self, use: Element | None) -> _List:
        if use is None:
            return _List("", {})
        name = value_of(use.find("{*}abstractNumId"))
        for _ in range(_MAX_LINKS):
            definition = self._definitions.get(name)
            style = "" if definition is None else value_of(definition.find("{*}numStyleLink"))
            linked = self._uses.get(self._styles.of(style, "pPr").get("numId", ""))
            if linked is None:
                break
            name = value_of(linked.find("{*}abstractNumId"))
        made = _List(name, _levels_in(self._definitions.get(name)))
        for override in use.iterfind("{*}lvlOverride"):
            depth = number_in(value_of(override, "ilvl"))
            made.levels |= _levels_in(override)
            start = override.find("{*}startOverride")
            if start is not None and depth in made.levels:
                made.afresh[depth] = number_in(value_of(start), 1)
                made.levels[depth] = made.levels[depth] | {"start": str(made.afresh[depth])}
        return made


def _levels_in(parent: Element | None) -> _Levels:
    levels = {}
    for element in children_named(parent, "lvl"):
        depth = number_in(value_of(element, "ilvl"))
        level = properties_in(element) | {"lvlText": value_of(element.find("{*}lvlText"))}
        for child in children_of(element):
            if name_of(child) == "numFmt":
                level["numFmt"] = value_of(child, "format") or value_of(child)
        if depth in _LEVELS:
            levels[depth] = level
    return levels
