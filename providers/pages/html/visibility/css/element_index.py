"""The elements of an untouched tree, by attribute, class and id."""

from collections import defaultdict
from functools import cached_property

from lxml.html import HtmlElement


class ElementIndex:
    def __init__(self, root: HtmlElement) -> None:
        self.root = root
        self.elements = list(root.iter())
        self.by_attribute: defaultdict[str, list[HtmlElement]] = defaultdict(list)
        self.by_classes: dict[str, list[HtmlElement]] = defaultdict(list)
        for element in self.elements:
            for name in element.keys():  # noqa: SIM118
                self.by_attribute[name].append(element)
                if name == "class":  # Speed: most elements have one, so `by_value` would be a second walk of the page
                    self.by_classes[element.get(name, "")].append(element)

    def having(self, attribute: str) -> list[HtmlElement]:
        return self.by_attribute.get(attribute, [])

    def by_value(self, attribute: str) -> dict[str, list[HtmlElement]]:
        found = defaultdict(list)
        for element in self.having(attribute):
            found[element.get(attribute, "")].append(element)
        return found

    @cached_property
    def by_id(self) -> dict[str, list[HtmlElement]]:
        return dict(self.by_value("id"))

    @cached_property
    def by_key(self) -> dict[str, list[HtmlElement]]:
        """A key is written `.class`, `#id` or `[attribute`, as in a `SelectorSummary`."""
        found: dict[str, list[HtmlElement]] = defaultdict(list)
        for classes, elements in self.by_classes.items():
            for name in classes.split():
                found[f".{name}"] += elements
        found.update((f"#{name}", elements) for name, elements in self.by_id.items())
        found.update((f"[{name}", elements) for name, elements in self.by_attribute.items())
        return dict(found)

    def with_key(self, key: str) -> list[HtmlElement]:
        if key == "*":
            return self.elements
        if key[0] in ".#[":
            return self.by_key[key]
        return self._by_tag.get(key, [])

    @cached_property
    def _by_tag(self) -> dict[str, list[HtmlElement]]:
        found = defaultdict(list)
        for element in self.elements:
            found[str(element.tag)].append(element)
        return dict(found)
