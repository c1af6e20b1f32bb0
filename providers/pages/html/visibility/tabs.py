"""Rows of tabs, and the panels that they stand for."""

import re
from itertools import islice
from typing import NamedTuple

from lxml import etree
from lxml.html import HtmlElement

from ..tree import BLOCKS, become, words
from .css.element_index import Inventory

_MAX_ROWS = 10_000
_NAMED = re.compile(r"(?<![a-z])tab(?!le|oo|ul)|Tab(?!le|oo|ul)|tabs\b")


class Tab(NamedTuple):
    label: HtmlElement
    panel: HtmlElement


def tabs_of(page: Inventory) -> list[Tab]:
    rows = [each for each in page.having("role") if each.get("role") == "tablist"]
    for classes, elements in page.by_classes.items():
        if "ab" in classes and _NAMED.search(classes):
            rows += [each for each in elements if each.tag == "div"]
    found = []
    for row in list(dict.fromkeys(rows))[:_MAX_ROWS]:
        if labels := row.xpath("(*|*/*)[@role='tab']") or list(row.iterchildren("label", "button")):
            pairs = zip(labels, _panels(row, labels, page), strict=False)
            found += [Tab(label, panel) for label, panel in pairs if panel not in (label, *label.iterancestors())]
    return found


def _panels(row: HtmlElement, labels: list[HtmlElement], page: Inventory) -> list[HtmlElement]:
    names = [label.get("aria-controls") or label.get("href", " ")[1:] for label in labels]
    if all(name and name in page.by_id for name in names):
        return [page.by_id[name][-1] for name in names]
    last = row if row.getnext() is not None or (parent := row.getparent()) is None else parent
    after = [each for each in islice(last.itersiblings(), len(labels) + 1) if each.tag not in ("script", "style")]
    inner = [each for each in after[0] if each.tag in BLOCKS] if after else []
    sets = [[each for each in group if each.get("role") == "tabpanel"] for group in (after, inner)]
    sets += [group for group in (inner, after) if all(next(each.iter("pre"), None) is not None for each in group)]
    sets += [inner] if after and _NAMED.search(after[0].get("class", "")) else []
    return next((group for group in sets if len(group) == len(labels)), [])


def label(tabs: list[Tab]) -> None:
    """Move each label from its row to the top of its own panel."""
    for tab, panel in tabs:
        if (len(panel) or panel.text) and panel.getparent() is not None and (text := words(tab)):
            heading = panel.makeelement("p", {"class": "tab-label"})
            etree.SubElement(heading, "strong").text = text
            if panel.tag == "pre":
                panel.addprevious(heading)
            else:
                heading.tail, panel.text = panel.text, None
                panel.insert(0, heading)
            become(tab, "span", None)
            panel.attrib.pop("aria-hidden", "")
