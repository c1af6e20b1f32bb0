"""Finding rows of tabs, and the panels that they stand for."""

import re
from itertools import islice
from typing import NamedTuple

from ..tree import BLOCKS, Element, elements_at
from .css.element_index import ElementIndex

_MAX_ROWS = 10_000
# It leaves out "table", "taboo" and "tabular".
_NAMED = re.compile(r"(?<![a-z])tab(?!le|oo|ul)|Tab(?!le|oo|ul)|tabs\b")


class Tab(NamedTuple):
    label: Element
    panel: Element


def tabs_of(index: ElementIndex) -> list[Tab]:
    rows = index.select("[role=tablist]")
    rows += [element for element in index.select("div[class*=tab i]") if _NAMED.search(element.get("class", ""))]
    tabs = []
    for row in list(dict.fromkeys(rows))[:_MAX_ROWS]:
        labels = elements_at(row, "(*|*/*)[@role='tab']") or list(row.iterchildren("label", "button"))
        if not labels:
            continue
        for label, panel in zip(labels, _panels_of(row, labels, index), strict=False):
            # The label is moved into its panel, which cannot be done if one holds the other.
            if panel not in (label, *label.iterancestors()) and label not in panel.iterancestors():
                tabs.append(Tab(label, panel))
    return tabs


def _panels_of(row: Element, labels: list[Element], index: ElementIndex) -> list[Element]:
    """Return one for each label, or none."""
    names = [label.get("aria-controls") or label.get("href", " ")[1:] for label in labels]
    if all(name and index.with_id(name) for name in names):
        return [index.with_id(name)[-1] for name in names]

    # The labels do not name their panels. Those follow the row, side by side or in one box.
    parent = row.getparent()
    if row.getnext() is None and parent is not None:
        row = parent
    following = islice(row.itersiblings(), len(labels) + 1)
    beside = [element for element in following if element.tag not in ("script", "style")]
    if not beside:
        return []
    in_a_box = [element for element in beside[0] if element.tag in BLOCKS]
    choices = [[element for element in group if element.get("role") == "tabpanel"] for group in (beside, in_a_box)]
    choices += [group for group in (in_a_box, beside) if all(map(_holds_code, group))]
    if _NAMED.search(beside[0].get("class", "")):
        choices.append(in_a_box)
    for panels in choices:
        if len(panels) == len(labels):
            return panels
    return []


def _holds_code(element: Element) -> bool:
    return next(element.iter("pre"), None) is not None
