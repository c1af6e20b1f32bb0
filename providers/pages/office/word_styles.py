"""What a Word document's styles and numbering make of a paragraph or a run."""

import re
from collections import defaultdict
from functools import cache

from .archive import Element, name_of, number_in, value_of

Properties = dict[str, str]

_ROMAN = list(
    zip((1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1), "m cm d cd c xc l xl x ix v iv i".split(), strict=True)
)
_MAX_CHAIN = 20


def properties_in(element: Element | None) -> Properties:
    """Those that are set directly. One that is only named is on."""
    found: Properties = {}
    for each in () if element is None else element:
        if (name := name_of(each)) == "numPr":
            found |= properties_in(each)
        else:
            found[name] = value_of(each, {"shd": "fill", "rFonts": "ascii"}.get(name, "val"), "1")
    return found


def is_on(properties: Properties, name: str) -> bool:
    return properties.get(name, "0") not in ("0", "false", "off", "none", "auto")


class Styles:
    def __init__(self, root: Element | None) -> None:
        self._styles = {
            value_of(each, "styleId"): each for each in (() if root is None else root.iterchildren("{*}style"))
        }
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
            found |= {"outlineLvl": str(int(name[-1]) - 1)} if re.fullmatch("heading [1-9]", name) else {}
            found |= properties_in(each.find(f"{{*}}{part}")) | {"name": name}
        return found


class Numbering:
    """Counts the items as they come."""

    def __init__(self, root: Element | None) -> None:
        self._levels: dict[tuple[str, int], Properties] = {}
        self._lists: dict[str, tuple[str, dict[int, int]]] = {}  # its definition, and where its levels start afresh
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        for each in () if root is None else root.iterchildren("{*}abstractNum"):
            for level in each.iterchildren("{*}lvl"):
                self._levels[value_of(each, "abstractNumId"), number_in(value_of(level, "ilvl"))] = properties_in(level)
        for each in () if root is None else root.iterchildren("{*}num"):
            starts = each.iterfind("{*}lvlOverride/{*}startOverride")
            afresh = {number_in(value_of(it.getparent(), "ilvl")): number_in(value_of(it), 1) for it in starts}
            self._lists[value_of(each, "numId")] = value_of(each.find("{*}abstractNumId")), afresh

    def next(self, list_id: str, depth: int) -> str | None:
        """Return the next item's label, which is empty for a bullet, or None if this is no list."""
        definition, afresh = self._lists.get(list_id, ("", {}))
        if (level := self._levels.get((definition, depth))) is None or level.get("numFmt") == "none":
            return None
        counts = self._counts[definition]
        first = number_in(level.get("start", "1"), 1)
        counts[depth] = afresh.pop(depth, counts.get(depth, first - 1) + 1)
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]

        def spelled(mark: re.Match[str]) -> str:
            own = self._levels.get((definition, at := int(mark[1]) - 1), {})
            return _spelled(counts.get(at, number_in(own.get("start", "1"), 1)), own.get("numFmt", ""))

        return "" if level.get("numFmt") == "bullet" else re.sub("%([1-9])", spelled, level.get("lvlText", "")[:100])


def _spelled(number: int, form: str) -> str:
    text = str(number)
    if form.endswith("Letter") and 0 < number < 200:
        text = chr(97 + (number - 1) % 26) * ((number + 25) // 26)
    elif form.endswith("Roman") and 0 < number < 4000:
        text = ""
        for value, letters in _ROMAN:
            text, number = text + letters * (number // value), number % value
    return text.upper() if form.startswith("upper") else text
