"""The numbers of an OpenDocument file's lists and headings (ODF 1.3, part 3, 5.3 and 16.32).

anydoc counts wrongly where a list goes on below its first level, as it does after a paragraph between two subclauses.
"""

import re
from collections.abc import Iterator

from .archive import Element, name_of, number_in, value_of
from .list_numbers import spelled
from .odf_styles import Properties, Styles, properties_of

_FORMS = {
    "a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman", "01": "decimalZero", "1st": "ordinal",
    "One": "cardinalText", "First": "ordinalText", "а": "russianLower", "А": "russianUpper", "一": "chineseCounting",
    "①": "decimalEnclosedCircle", "001": "001",
}  # fmt: skip
_LONGEST_LABEL = 100

_Levels = dict[int, Properties]  # counted from 1
_Counts = dict[int, int]


class Numbering:
    def __init__(self, roots: list[Element], styles: Styles) -> None:
        """Of two list styles with one name, that of the later root counts."""
        self._styles = styles
        self._levels: dict[str, _Levels] = {}
        self._outline: _Levels = {}
        for style in (each for root in roots for each in root.iter("{*}list-style", "{*}outline-style")):
            numbered = (
                level for level in style if name_of(level) in ("list-level-style-number", "outline-level-style")
            )
            levels = {number_in(value_of(level, "level")): properties_of(level) for level in numbered}
            self._levels[value_of(style, "name")] = levels
            if name_of(style) == "outline-style":
                self._outline = levels
        self._by_id: dict[str, _Counts] = {}
        self._last_by_style: dict[str, _Counts] = {}
        self._of_headings: _Counts = {}

    def labels_in(self, parent: Element) -> Iterator[tuple[Element, str]]:
        """Give each paragraph or heading that has a number, with its label."""
        for child in parent:
            if name_of(child) == "list":
                yield from self._of_list(child, value_of(child, "style-name"), self._counts_of(child), level=1)
                continue
            is_taken_out = self._styles.of(value_of(child, "style-name")).get("list-style-name") == ""
            if name_of(child) == "h" and value_of(child, "is-list-header") != "true" and not is_taken_out:
                level = number_in(value_of(child, "outline-level"), 1)
                yield child, _next_label(child, self._outline, self._of_headings, level)
            yield from self.labels_in(child)

    def _counts_of(self, items: Element) -> _Counts:
        style = value_of(items, "style-name")
        counts = self._by_id.get(value_of(items, "continue-list") or " ")
        if counts is None:
            counts = self._last_by_style.get(style, {}) if value_of(items, "continue-numbering") == "true" else {}
        self._by_id[value_of(items, "id")] = self._last_by_style[style] = counts
        return counts

    def _of_list(self, items: Element, style: str, counts: _Counts, level: int) -> Iterator[tuple[Element, str]]:
        for entry in items:
            for at, child in enumerate(each for each in entry if name_of(each) != "soft-page-break"):
                if name_of(child) == "list":
                    yield from self._of_list(child, value_of(child, "style-name") or style, counts, level + 1)
                    continue
                if at == 0 and name_of(entry) == "list-item":
                    of_paragraph = self._styles.of(value_of(child, "style-name")).get("list-style-name", "")
                    levels = self._levels.get(value_of(entry, "style-override") or style or of_paragraph, {})
                    yield child, _next_label(entry, levels, counts, level)
                yield from self.labels_in(child)


def _next_label(entry: Element, levels: _Levels, counts: _Counts, level: int) -> str:
    def start_of(each: int) -> int:
        return number_in(levels.get(each, {}).get("start-value", ""), 1)

    def number_of(each: int) -> str:
        form = levels.get(each, {}).get("num-format", "").partition(",")[0]
        return form and spelled(counts.setdefault(each, start_of(each)), _FORMS.get(form, "decimal"))

    counts[level] = number_in(value_of(entry, "start-value"), counts[level] + 1 if level in counts else start_of(level))
    for deeper in [each for each in counts if each > level]:
        del counts[deeper]
    own = levels.get(level, {})
    if "num-list-format" in own and own.get("num-format"):  # LibreOffice's, in which "%2%" is the second level's number
        return re.sub(r"%(\d)%", lambda mark: number_of(int(mark[1])), own["num-list-format"][:_LONGEST_LABEL]).strip()
    shown = range(max(level - min(number_in(own.get("display-levels", ""), 1), 10), 0) + 1, level + 1)
    numbers = ".".join(filter(None, map(number_of, shown))) if own.get("num-format") else ""
    return f"{own.get('num-prefix', '')}{numbers}{own.get('num-suffix', '')}"[:_LONGEST_LABEL].strip()
