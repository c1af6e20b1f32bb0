"""What a Word document's styles and numbering make of a paragraph or a run."""

import re
from collections import defaultdict
from functools import cache

from .archive import Element, name_of, number_in, value_of

Properties = dict[str, str]

_ROMAN = list(
    zip((1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1), "m cm d cd c xc l xl x ix v iv i".split(), strict=True)
)
_MAX_CHAIN = 20  # of styles that are based on one another, which may be a circle
_ATTRIBUTES = {"shd": "fill", "rFonts": "ascii"}  # all other properties have their value in `val`


def properties_in(element: Element | None) -> Properties:
    """Those that are set directly. One that is only named is on."""
    found: Properties = {}
    if element is None:
        return found
    for child in element:
        name = name_of(child)
        if name == "numPr":
            found |= properties_in(child)
        else:
            found[name] = value_of(child, _ATTRIBUTES.get(name, "val"), "1")
    return found


def is_on(properties: Properties, name: str) -> bool:
    return properties.get(name, "0") not in ("0", "false", "off", "none", "auto")


class Styles:
    def __init__(self, root: Element | None) -> None:
        self._styles = {value_of(style, "styleId"): style for style in _children(root, "style")}
        self.of = cache(self._of)

    def _of(self, style: str, part: str) -> Properties:
        """Return the `pPr` or `rPr` of a style, with those that it inherits, and its name."""
        chain: list[Element] = []
        while style in self._styles and len(chain) < _MAX_CHAIN:
            chain.append(self._styles[style])
            style = value_of(chain[-1].find("{*}basedOn"))
        found: Properties = {}
        for each in reversed(chain):
            name = value_of(each.find("{*}name")).lower()
            if re.fullmatch("heading [1-9]", name):
                found["outlineLvl"] = str(int(name[-1]) - 1)
            found |= properties_in(each.find(f"{{*}}{part}")) | {"name": name}
        return found


class Numbering:
    """Counts the items as they come."""

    def __init__(self, root: Element | None) -> None:
        self._levels: dict[tuple[str, int], Properties] = {}
        self._lists: dict[str, tuple[str, dict[int, int]]] = {}  # its definition, and where its levels start afresh
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        for each in _children(root, "abstractNum"):
            for level in each.iterchildren("{*}lvl"):
                self._levels[value_of(each, "abstractNumId"), number_in(value_of(level, "ilvl"))] = properties_in(level)
        for each in _children(root, "num"):
            starts = each.iterfind("{*}lvlOverride/{*}startOverride")
            afresh = {number_in(value_of(it.getparent(), "ilvl")): number_in(value_of(it), 1) for it in starts}
            self._lists[value_of(each, "numId")] = value_of(each.find("{*}abstractNumId")), afresh

    def next(self, list_id: str, depth: int) -> str | None:
        """Return the next item's label, which is empty for a bullet, or None if this is no list."""
        definition, afresh = self._lists.get(list_id, ("", {}))
        level = self._levels.get((definition, depth))
        if level is None or level.get("numFmt") == "none":
            return None
        counts = self._counts[definition]
        first = number_in(level.get("start", "1"), 1)
        counts[depth] = afresh.pop(depth, counts.get(depth, first - 1) + 1)
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]

        def spelled(mark: re.Match[str]) -> str:
            """In a level's text, `%2` stands for the number of the second level."""
            meant = int(mark[1]) - 1
            own = self._levels.get((definition, meant), {})
            return _spelled(counts.get(meant, number_in(own.get("start", "1"), 1)), own.get("numFmt", ""))

        if level.get("numFmt") == "bullet":
            return ""
        return re.sub("%([1-9])", spelled, level.get("lvlText", "")[:100])


def _children(root: Element | None, name: str) -> list[Element]:
    if root is None:
        return []
    return root.findall(f"{{*}}{name}")


def _spelled(number: int, form: str) -> str:
    text = str(number)
    if form.endswith("Letter") and 0 < number < 200:
        rounds, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter) * (rounds + 1)  # after z come aa and bb
    elif form.endswith("Roman") and 0 < number < 4000:
        text = ""
        for value, letters in _ROMAN:
            text, number = text + letters * (number // value), number % value
    if form.startswith("upper"):
        return text.upper()
    return text
